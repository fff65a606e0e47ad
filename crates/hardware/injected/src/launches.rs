//! The launches that the program has made, kept until their records come.
//!
//! This is the evidence that no record is missing, and it places a kernel inside or outside the range by when it
//! was launched. A launch and its records share a correlation number.

use std::collections::HashMap;

/// How many launches of the uncounted kind are remembered at least. Records come far sooner than that.
const REMEMBERED: usize = 100_000;
/// With this many launches waiting, their records are not coming, and memory must not grow further.
const MOST_WAITING: usize = 1_000_000;

/// What a function of the driver does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// It launches one kernel.
    Kernel,
    /// It launches any number of kernels.
    Graph,
    BeginCapture,
    EndCapture,
}

/// The functions that are watched, by CUPTI's callback ids. Most have a second id for per-thread streams.
pub const CALLS: [(Call, &[u32]); 4] = [
    // cuLaunchKernel, cuLaunchKernelEx, cuLaunchCooperativeKernel, and the old cuLaunch and cuLaunchGrid.
    (Call::Kernel, &[307, 442, 652, 653, 477, 478, 115, 116, 117]),
    // cuGraphLaunch and cuLaunchCooperativeKernelMultiDevice.
    (Call::Graph, &[514, 515, 480]),
    // cuStreamBeginCapture, and its _v2, ToGraph and ToCig.
    (Call::BeginCapture, &[495, 496, 539, 540, 720, 721, 783, 814]),
    // cuStreamEndCapture, and its ToCig.
    (Call::EndCapture, &[497, 498, 815, 816]),
];

/// The launches by correlation number, each with whether it was made inside the range.
#[derive(Default)]
pub struct Launches {
    /// Those that must get exactly one record.
    waiting: HashMap<u32, bool>,
    /// Those whose records cannot be counted: graphs, and launches that a capture may have taken.
    uncounted: HashMap<u32, bool>,
    /// What `uncounted` held when it was last full.
    older: HashMap<u32, bool>,
    /// The latest launch, if that is a graph without a record so far. A profiler that takes CUPTI over keeps
    /// it, so a record of the latest launch vouches for the graphs before it.
    last_graph: Option<u32>,
    open_captures: usize,
    given_up: usize,
}

impl Launches {
    /// Notes a call as it begins, since its record may come before it returns.
    pub fn begin(&mut self, call: Call, correlation: u32, is_in_range: bool) {
        match call {
            Call::Kernel if self.open_captures == 0 => {
                if self.waiting.len() >= MOST_WAITING {
                    self.given_up += self.waiting.len();
                    self.waiting.clear();
                }
                self.waiting.insert(correlation, is_in_range);
                self.last_graph = None;
            }
            Call::Kernel | Call::Graph => {
                if self.uncounted.len() >= REMEMBERED {
                    std::mem::swap(&mut self.uncounted, &mut self.older);
                    self.uncounted.clear();
                }
                self.uncounted.insert(correlation, is_in_range);
                if self.open_captures == 0 {
                    self.last_graph = Some(correlation);
                }
            }
            Call::BeginCapture => self.open_captures += 1,
            Call::EndCapture => self.open_captures = self.open_captures.saturating_sub(1),
        }
    }

    /// Takes back a call that the driver refused.
    pub fn refuse(&mut self, call: Call, correlation: u32) {
        if call == Call::BeginCapture {
            self.open_captures = self.open_captures.saturating_sub(1);
        }
        self.settle(correlation);
    }

    /// Notes that a record has come. Says whether its launch was inside the range, if that launch is known.
    pub fn settle(&mut self, correlation: u32) -> Option<bool> {
        if self.last_graph == Some(correlation) {
            self.last_graph = None;
        }
        let counted = self.waiting.remove(&correlation);
        counted.or_else(|| self.uncounted.get(&correlation).or(self.older.get(&correlation)).copied())
    }

    /// How many launches have had no record, at least.
    pub fn unrecorded(&self) -> usize {
        self.given_up + self.waiting.len() + usize::from(self.last_graph.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_bounded_when_no_record_comes() {
        let mut launches = Launches::default();
        for correlation in 0..MOST_WAITING as u32 + 5 {
            launches.begin(Call::Kernel, correlation, true);
        }
        assert_eq!((launches.waiting.len(), launches.unrecorded()), (5, MOST_WAITING + 5));
    }

    #[test]
    fn a_graph_is_remembered_for_long_but_not_for_ever() {
        let mut launches = Launches::default();
        let count = 3 * REMEMBERED as u32;
        for correlation in 0..count {
            launches.begin(Call::Graph, correlation, correlation % 2 == 0);
        }
        assert_eq!(launches.settle(0), None);
        assert_eq!(launches.settle(count - REMEMBERED as u32 - 1), Some(false));
        assert_eq!(launches.unrecorded(), 1);
        assert_eq!(launches.settle(count - 1), Some(false));
        assert_eq!(launches.unrecorded(), 0);
    }
}
