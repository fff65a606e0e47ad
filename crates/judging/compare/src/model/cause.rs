//! Why a traced job changed, as far as its trace shows. `report::causes` puts it into words.

use super::side::{Side, Sides};
use super::traced::Geometries;

/// One thing that differs between the traces. Times are in milliseconds.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum Cause {
    /// These shares of the launches come from a graph.
    Graph(Sides<f64>),
    /// The host waits for the GPU so many times.
    Waits(Sides<f64>),
    /// The GPU is idle for these `times`: `before` each launch of one thing on average, or else in all. Much of the
    /// difference comes `after` something that only NEW launches.
    Idle { times: Sides<f64>, before: Option<Subject>, after: Option<Subject> },
    /// The `pair` runs side by side for these `times`.
    Overlap { pair: [Subject; 2], times: Sides<f64> },
    /// `side` makes the `copy` with pageable memory, and the other side with pinned memory.
    Pageable { side: Side, copy: Subject },
    /// What NEW launches takes the place of what OLD launches.
    Replaced(Sides<Vec<Subject>>),
    /// The sides launch `subject` these different numbers of `times`, of which one may be 0.
    Launches { subject: Subject, times: Sides<f64> },
    /// `subject` takes `ratio` times as long in NEW, and this is known of it.
    Speed { subject: Subject, ratio: f64, details: Vec<Detail> },
    /// Both sides launch `subject`, but it belongs to the steady time only on `side`.
    CountsOnlyIn { side: Side, subject: Subject },
    /// `subject` was left out as start-up, and its total `times` are clearly longer in NEW.
    StartUp { subject: Subject, times: Sides<f64> },
    /// No kernel stands out among so many.
    Spread(usize),
    /// The most device memory held, in MiB.
    PeakMemory(Sides<f64>),
    /// The driver's versions.
    Driver(Sides<String>),
    /// The libraries, with their versions, that only one side loads.
    Libraries(Sides<Vec<String>>),
}

/// What a cause speaks of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A kernel, by its short name.
    Kernel(String),
    /// A kind of copy or memset, by its `part`.
    Copy(String),
}

/// What is known of a kernel or copy whose time changed.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum Detail {
    /// The registers of a thread.
    Registers(Sides<u64>),
    /// It has fewer registers, and so many bytes of stack where it had none.
    Spills(u64),
    /// The bytes of a thread's stack.
    Stack(Sides<u64>),
    /// The bytes of a block's shared memory.
    SharedMemory(Sides<u64>),
    /// Its grid shrank to fewer `blocks` than the GPU has `multiprocessors`.
    SmallGrid { blocks: Sides<u64>, multiprocessors: u64 },
    /// The geometries that only one side uses.
    Geometries(Sides<Geometries>),
    /// The bytes of one copy.
    Bytes(Sides<f64>),
    /// Both sides run the same machine code.
    SameCode,
    /// They run different machine code.
    OtherCode,
}
