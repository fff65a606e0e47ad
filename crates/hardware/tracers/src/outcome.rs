//! What tracing a command gave.

use trace::Timeline;

/// A job of many workers can lose each of them for the same reason.
const MOST_GAPS_SHOWN: usize = 3;

/// What a command and all its processes did on the GPU.
#[derive(Default)]
pub struct Trace {
    /// What was recorded.
    pub timeline: Timeline,
    gaps: Vec<String>,
}

impl Trace {
    /// Why the trace is not whole, if it is not.
    pub fn flaw(&self) -> Option<String> {
        if self.gaps.is_empty() {
            return None;
        }
        Some(cli::first_few(&self.gaps, MOST_GAPS_SHOWN))
    }

    pub(crate) fn add_gap(&mut self, reason: impl Into<String>) {
        self.gaps.push(reason.into());
    }

    pub(crate) fn add_outlived(&mut self, pid: u32) {
        self.add_gap(format!("process {pid} was still running when the command ended, and was stopped"));
    }

    /// Says why there is no launch, unless there is one or a reason has been given.
    pub(crate) fn explain_if_empty(&mut self, range: Option<&str>, saw_range: bool) {
        if !self.timeline.is_empty() || !self.gaps.is_empty() {
            return;
        }
        self.add_gap(match range {
            Some(name) if saw_range => format!("no kernel was launched inside the range \"{name}\""),
            Some(name) => format!("the range \"{name}\" never occurred in a process that used the GPU"),
            None => "no kernel was launched".into(),
        });
    }
}
