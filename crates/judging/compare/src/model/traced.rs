//! The role of a row in a traced job, and what the trace says of it besides the metric.

use records::field;
use trace::{Geometry, Part, Stretch};

use super::side::Sides;

/// What a row is to its traced job.
#[derive(Clone)]
pub enum Traced {
    /// It decides. It is the part `job`, or `gpu` against a baseline without one.
    Total(JobUse),
    /// It is the part `busy`.
    Busy,
    /// It is the part `gpu` beside a `job`, and decides nothing.
    KernelSum,
    /// It is a kernel or a kind of copy.
    Work(Work),
}

/// Whether `part` is a kernel or a kind of copy.
pub fn is_work<Text>(part: &Part<Text>) -> bool {
    matches!(part, Part::Kernel { .. } | Part::Copy(_))
}

/// What the trace says of a whole job. It is empty for a trace without time stamps.
#[derive(Clone, Default)]
pub struct JobUse {
    /// The steps of each side, if all kernels are launched less often by one factor.
    pub fewer_steps: Option<Sides<f64>>,
    /// The share of the old side's steady time in which the GPU is idle, from 0 to 1.
    pub idle_share: f64,
    /// The share of the steady launches that come from a graph, if both sides tell.
    pub graph_shares: Option<Sides<f64>>,
    /// How often the host waits, if that has changed.
    pub syncs: Option<Sides<f64>>,
    /// The most device memory held, in MiB, if that has changed.
    pub peak_memory: Option<Sides<f64>>,
    /// The GPU, its driver and the libraries.
    pub traits: Sides<Traits>,
    /// A piece of the timeline of a typical run, if both sides have one.
    pub stretches: Option<Sides<Stretch>>,
}

/// The geometries of a kernel. `None` stands for records without one.
pub type Geometries = Vec<Option<Geometry<Box<str>>>>;

/// One kernel with one launch geometry, or one kind of copy. Times are in milliseconds and of a typical run. Where
/// a harness picks the count, those of both sides are for the same count.
#[derive(Clone, Default)]
pub struct Work {
    /// The name under which reports for people show it.
    pub short_name: String,
    /// The number of launches.
    pub launches: Sides<f64>,
    /// The number of launches that belong to the steady time.
    pub steady_launches: Sides<f64>,
    /// Its share of `busy`, or of `gpu` where that decides.
    pub totals: Sides<f64>,
    /// The recurring idle time just before it.
    pub idle: Sides<f64>,
    /// Its time beside other work.
    pub overlap: Sides<f64>,
    /// What all its copies move.
    pub bytes: Sides<f64>,
    /// The count at which the sides are compared, if a harness picks their own so that those mean nothing.
    pub chosen_count: Option<f64>,
    /// The geometries that only one side has. Those of one kernel share a row if both sides have some.
    pub own_geometries: Sides<Geometries>,
    /// Its resources and its neighbours.
    pub traits: Sides<Traits>,
}

impl Work {
    /// Whether both sides launch it, each its own number of times.
    pub fn is_launched_otherwise(&self) -> bool {
        let Sides { old, new } = self.launches;
        self.chosen_count.is_none() && old > 0.0 && new > 0.0 && old != new
    }

    /// Whether the sides launch it with different geometries.
    pub fn is_reshaped(&self) -> bool {
        !self.own_geometries.old.is_empty() && !self.own_geometries.new.is_empty()
    }
}

/// The fields on which all records of one side agree. A report states nothing that only some runs show.
#[derive(Clone, Default)]
pub struct Traits(Vec<(&'static str, Box<str>)>);

const TRAITS: [&str; 9] = [
    field::REGISTERS,
    field::SHARED_BYTES,
    field::STACK_BYTES,
    field::CODE,
    field::IDLE_AFTER,
    field::OVERLAPS,
    field::MULTIPROCESSORS,
    field::DRIVER,
    field::LIBRARIES,
];

impl Traits {
    /// Starts from one record, whose fields `text_of` gives.
    pub fn new<'a>(text_of: impl Fn(&str) -> Option<&'a str>) -> Self {
        Self(TRAITS.into_iter().filter_map(|name| Some((name, text_of(name)?.into()))).collect())
    }

    /// Forgets the fields in which another record differs.
    pub fn keep_common<'a>(&mut self, text_of: impl Fn(&str) -> Option<&'a str>) {
        self.0.retain(|(name, text)| text_of(name) == Some(text));
    }

    /// The text of the field `name`.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| *own == name).map(|(_, text)| &**text)
    }

    /// The field `name` as a number.
    pub fn number(&self, name: &str) -> Option<u64> {
        self.text(name)?.parse().ok()
    }
}
