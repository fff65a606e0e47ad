//! What the driver said of its own results.
//!
//! Each operation words a failure its own way, so a run that was asked to verify needs the line of success.

use miopen::Direction;
use records::Status;

use super::fact::Pass;

#[derive(Default)]
pub struct Checks {
    /// Each check, with its line if it failed.
    all: Vec<(Pass, Option<String>)>,
    /// The pass that was last timed or checked.
    latest: Pass,
}

impl Checks {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn note_timed(&mut self, pass: Pass) {
        self.latest = pass;
    }

    /// Adds a check, and gives the pass that it is of. One that names no direction follows its pass.
    pub fn add(&mut self, pass: Pass, failure: Option<&str>) -> Pass {
        if pass.direction.is_some() {
            self.latest = pass;
        }
        self.all.push((self.latest, failure.map(str::to_owned)));
        self.latest
    }

    /// Why `pass` is not ok. `is_required` says that the command asked for verification.
    pub fn failure_of(&self, pass: Pass, is_required: bool) -> Option<(Status, &str)> {
        let mut own = self.all.iter().filter(|(checked, _)| covers(*checked, pass)).peekable();
        if own.peek().is_none() && is_required {
            let reason = "verification was asked for, but the driver did not say that it passed";
            return Some((Status::Incomplete, reason));
        }
        own.find_map(|(_, failure)| Some((Status::Wrong, failure.as_deref()?)))
    }
}

/// Whether a check of `checked` speaks for `timed`. An operation with one pass may call it forward in one
/// line and nothing in another, and the forward bias is added before the forward result is checked.
fn covers(checked: Pass, timed: Pass) -> bool {
    let is_forward = |pass: Pass| pass.direction.is_none_or(|direction| direction == Direction::Forward);
    checked == timed || (is_forward(checked) && is_forward(timed))
}
