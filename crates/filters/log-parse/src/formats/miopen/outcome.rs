//! What is known of one pass of a run.

use records::{Record, Status, field};

use super::fact::{Clock, Pass};

/// A time as the driver printed it.
pub struct Time {
    pub clock: Clock,
    pub label: String,
    pub milliseconds: String,
}

#[derive(Default)]
pub struct Outcome {
    pub pass: Pass,
    /// The label that names this outcome, if its direction already has a time under another label.
    pub own_name: Option<String>,
    pub times: Vec<Time>,
    pub fields: Record,
    pub failure: Option<(Status, String)>,
}

impl Outcome {
    pub fn name(&self) -> Option<String> {
        let bias = if self.pass.is_bias { "-bias" } else { "" };
        self.own_name
            .clone()
            .or_else(|| self.pass.direction.map(|direction| format!("{}{bias}", direction.part())))
    }

    pub fn time(&self, clock: Clock) -> Option<&str> {
        self.times.iter().find(|time| time.clock == clock).map(|time| time.milliseconds.as_str())
    }

    pub fn kernel_time(&self) -> Option<&str> {
        self.time(Clock::Kernel).or_else(|| self.time(Clock::KernelMinimum))
    }

    /// Sets the solver's id and name from text such as `139/ConvWinoFuryRxS<2-3>`.
    pub fn set_solver(&mut self, solution: &str) {
        let (id, name) = solution.split_once('/').unwrap_or(("", solution));
        self.fields.set_number(field::SOLVER_ID, id);
        self.fields.set_text(field::SOLVER_NAME, name);
    }
}
