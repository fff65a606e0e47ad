//! The launches that the program has made, kept until their records come.
//!
//! This is the evidence that no record is missing, and it places work inside or outside the range by when it was
//! launched. A launch and its records share a correlation number.

use std::collections::{HashMap, HashSet};

use crate::calls::Call;

/// How many launches of the uncounted kind are remembered at least. Records come far sooner than that.
const REMEMBERED: usize = 100_000;
/// With this many launches waiting, their records are not coming, and memory must not grow further.
const MOST_WAITING: usize = 1_000_000;

/// The launches by correlation number.
#[derive(Default)]
pub struct Launches {
    /// The kernels inside the range, each of which must get exactly one record.
    waiting: HashSet<u32>,
    /// Those whose records cannot or need not be counted, each with whether it was made inside the range: graphs,
    /// transfers, launches that a capture may have taken, and all outside the range.
    uncounted: HashMap<u32, bool>,
    /// What `uncounted` held when it was last full.
    older: HashMap<u32, bool>,
    /// The latest launch inside the range, if it is uncounted and has no record so far. A profiler that takes
    /// CUPTI over keeps it, so a record of the latest launch vouches for those before it.
    unconfirmed: Option<u32>,
    open_captures: usize,
    given_up: usize,
    has_steered_graph: bool,
    /// Whether a graph that the GPU steers may have been launched inside the range.
    pub may_have_run_steered_graph: bool,
}

impl Launches {
    /// Notes a call as it begins, since its record may come before it returns.
    pub fn begin(&mut self, call: Call, correlation: u32, is_in_range: bool) {
        let must_run = is_in_range && self.open_captures == 0;
        match call {
            Call::Kernel if must_run => {
                if self.waiting.len() >= MOST_WAITING {
                    self.given_up += self.waiting.len();
                    self.waiting.clear();
                }
                self.waiting.insert(correlation);
                self.unconfirmed = None;
            }
            Call::Kernel | Call::Graph | Call::Transfer | Call::ReadBack => {
                if self.uncounted.len() >= REMEMBERED {
                    std::mem::swap(&mut self.uncounted, &mut self.older);
                    self.uncounted.clear();
                }
                self.uncounted.insert(correlation, is_in_range);
                if must_run {
                    self.unconfirmed = Some(correlation);
                }
                self.may_have_run_steered_graph |=
                    call == Call::Graph && is_in_range && self.has_steered_graph;
            }
            Call::BeginCapture => self.open_captures += 1,
            Call::EndCapture => self.open_captures = self.open_captures.saturating_sub(1),
            Call::SteerGraph => self.has_steered_graph = true,
            _ => {}
        }
    }

    /// Takes back a call that the driver refused.
    pub fn refuse(&mut self, call: Call, correlation: u32) {
        if call == Call::BeginCapture {
            self.open_captures = self.open_captures.saturating_sub(1);
        }
        self.waiting.remove(&correlation);
    }

    /// Notes that a kernel's record has come. Says whether its launch was inside the range, if that is known.
    pub fn settle_kernel(&mut self, correlation: u32) -> Option<bool> {
        if self.waiting.remove(&correlation) { Some(true) } else { self.settle_uncounted(correlation) }
    }

    /// Does the same for a record that need not be the only one of its launch.
    pub fn settle_uncounted(&mut self, correlation: u32) -> Option<bool> {
        if self.unconfirmed == Some(correlation) {
            self.unconfirmed = None;
        }
        self.uncounted.get(&correlation).or_else(|| self.older.get(&correlation)).copied()
    }

    /// How many kernels have had no record, at least.
    pub fn unrecorded(&self) -> usize {
        self.given_up + self.waiting.len()
    }

    /// Whether the latest launch has had no record. It may have had nothing to run, as an empty graph has.
    pub fn is_last_unconfirmed(&self) -> bool {
        self.unconfirmed.is_some()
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
            launches.begin(Call::Graph, correlation, correlation % 2 == 1);
        }
        assert_eq!(launches.settle_kernel(0), None);
        assert_eq!(launches.settle_kernel(count - REMEMBERED as u32 - 2), Some(false));
        assert!(launches.is_last_unconfirmed());
        assert_eq!(launches.settle_kernel(count - 1), Some(true));
        assert!(!launches.is_last_unconfirmed());
    }
}
