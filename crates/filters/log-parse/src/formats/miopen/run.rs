//! The lines of one driver run, gathered into a record per direction.
//!
//! Lines are paired by direction, never by position: through a pipe, stdout can trail stderr.

use miopen::{Command, Direction, PROGRAM};
use records::{Record, Status, field, number};

use super::checks::Checks;
use super::fact::{Clock, Fact, Pass};
use super::outcome::{Outcome, Time};
use crate::formats::units::set_time;
use crate::parser::Found;

#[derive(Default)]
pub struct Run {
    command: Option<Command>,
    /// The command is known to have started.
    has_started: bool,
    outcomes: Vec<Outcome>,
    heading: Option<Direction>,
    keys: [Option<(String, bool)>; 3],
    machine: Record,
    checks: Checks,
    library_error: Option<String>,
    /// Whether it was the forward call, and the reason.
    failed_calls: Vec<(bool, String)>,
    fatal: Option<(Status, String)>,
}

impl Run {
    pub fn new(command: Option<Command>, has_started: bool) -> Self {
        Self { command, has_started, ..Self::default() }
    }

    /// Another run of the same command, for a log that does not echo it.
    pub fn again(&self) -> Self {
        Self::new(self.command.clone(), true)
    }

    /// Whether nothing but the command has been seen.
    pub fn is_empty(&self) -> bool {
        self.outcomes.is_empty()
            && self.failed_calls.is_empty()
            && self.fatal.is_none()
            && self.checks.is_empty()
    }

    /// Whether `fact` repeats one of this run, and so belongs to the next.
    pub fn already_has(&self, fact: &Fact<'_>) -> bool {
        let of = |pass: &Pass| {
            self.outcomes.iter().filter({
                let pass = self.under_heading(*pass);
                move |outcome| outcome.pass == pass
            })
        };
        match fact {
            Fact::Time { pass, clock, label, .. } => of(pass)
                .flat_map(|outcome| &outcome.times)
                .any(|time| time.clock == *clock && time.label == *label),
            Fact::Solver { pass, .. } => of(pass).any(|outcome| {
                outcome.time(Clock::Kernel).is_some() && outcome.fields.get(field::SOLVER_ID).is_some()
            }),
            Fact::Performance { pass, .. } => of(pass).any(|outcome| outcome.time(Clock::Kernel).is_some()),
            _ => false,
        }
    }

    pub fn add(&mut self, fact: Fact<'_>) {
        match fact {
            Fact::Noise | Fact::Command(..) => {}
            Fact::Time { pass, clock, label, milliseconds } => {
                self.add_time(pass, clock, label, milliseconds)
            }
            Fact::Solver { pass, solution } => self.outcome(pass).set_solver(solution),
            Fact::Gflops { pass, gflops } => self.outcome(pass).fields.set_number("gflops", gflops),
            Fact::Performance { pass, report } => {
                let pass = Pass {
                    direction: pass.direction.or(self.requested_directions().first().copied()),
                    ..pass
                };
                self.add_time(pass, Clock::Kernel, "", &report["results"]["average_time_ms"].to_string());
                let outcome = self.outcome(pass);
                if let Some(solution) = report["solution"].as_str() {
                    outcome.set_solver(solution);
                }
                let fields = &mut outcome.fields;
                if let Some(key) = report["db_key"].as_str() {
                    fields.set_text(field::FDB_KEY, key);
                }
                fields.set_number("gflops", &report["results"]["gflops"]);
            }
            Fact::Heading(direction) => self.heading = Some(direction),
            Fact::Key { direction, key, is_sure } => {
                let known = &mut self.keys[direction as usize];
                if known.as_ref().is_none_or(|(_, was_sure)| is_sure && !was_sure) {
                    *known = Some((key.to_owned(), is_sure));
                }
            }
            Fact::Machine(line) => self.add_machine(line),
            Fact::Verified(pass) => {
                self.checks.add(pass, None);
            }
            Fact::Wrong { pass, line } => {
                let pass = self.checks.add(pass, Some(line));
                self.outcome(pass);
            }
            Fact::CallFailed { is_forward, line } => {
                let cause =
                    self.library_error.take().map_or_else(String::new, |error| format!(" after {error}"));
                self.failed_calls.push((is_forward, format!("{line}{cause}")));
            }
            Fact::LibraryError(line) => self.library_error = Some(line.into()),
            Fact::Fatal(status, line) => {
                self.fatal.get_or_insert((status, line.into()));
            }
            Fact::Exception(message) => {
                if let Some((_, reason)) = &mut self.fatal {
                    *reason += &format!(": {message}");
                }
            }
        }
    }

    pub fn finish(mut self, found: &mut Vec<Found>) {
        if self.is_empty() && !(self.has_started && self.command.is_some()) {
            return;
        }
        // A command that is only shown, followed by a crash, does not tell which direction crashed.
        if self.has_started || self.fatal.is_none() || !self.outcomes.is_empty() {
            for direction in self.requested_directions() {
                self.outcome(Pass { direction: Some(direction), is_bias: false });
            }
        }
        self.join_lone_pass();
        self.assign_failures();
        self.outcomes.sort_by_key(|outcome| (outcome.pass.is_bias, outcome.pass.direction));
        let command = self.command.as_ref().map(|command| {
            shell_words::join(
                [PROGRAM, command.op()].into_iter().chain(command.arguments().iter().map(String::as_str)),
            )
        });
        for outcome in &self.outcomes {
            found.push(Found {
                command: command.clone(),
                name: outcome.name(),
                is_single_problem: true,
                record: self.record_of(outcome),
                ..Found::default()
            });
        }
    }

    /// Makes one outcome of a pass that some lines call forward and others give no direction, as gemm's and
    /// ctc's do. It is named as its kernel time was.
    fn join_lone_pass(&mut self) {
        let position = |direction: Option<Direction>| {
            self.outcomes.iter().position(|outcome| outcome.pass == Pass { direction, is_bias: false })
        };
        let (Some(unnamed), Some(forward)) = (position(None), position(Some(Direction::Forward))) else {
            return;
        };
        let (kept, dropped) = match [unnamed, forward].map(|at| self.outcomes[at].kernel_time().is_some()) {
            [true, true] => return,
            [true, false] => (unnamed, forward),
            [false, _] => (forward, unnamed),
        };
        let times = std::mem::take(&mut self.outcomes[dropped].times);
        self.outcomes[kept].times.extend(times);
        self.outcomes.remove(dropped);
    }

    /// Gives each failure to the passes that it can have hit: those without a time, else all of them.
    fn assign_failures(&mut self) {
        let calls = std::mem::take(&mut self.failed_calls)
            .into_iter()
            .map(|(is_forward, reason)| (Some(is_forward), (Status::Failed, reason)));
        for (side, failure) in calls.chain(self.fatal.take().map(|fatal| (None, fatal))) {
            let is_hit = |outcome: &Outcome| {
                let direction = outcome.pass.direction.unwrap_or(Direction::Forward);
                side.is_none_or(|is_forward| is_forward == (direction == Direction::Forward))
            };
            if !self.outcomes.iter().any(is_hit) {
                self.outcome(Pass {
                    direction: side.map(|is_forward| Direction::ALL[usize::from(!is_forward)]),
                    is_bias: false,
                });
            }
            let has_untimed =
                self.outcomes.iter().any(|outcome| is_hit(outcome) && outcome.kernel_time().is_none());
            for outcome in self.outcomes.iter_mut().filter(|outcome| is_hit(outcome)) {
                if !has_untimed || outcome.kernel_time().is_none() {
                    outcome.failure.get_or_insert_with(|| failure.clone());
                }
            }
        }
        if self.outcomes.is_empty() {
            self.outcome(Pass { direction: None, is_bias: false });
        }
    }

    fn record_of(&self, outcome: &Outcome) -> Record {
        let mut record = Record::default();
        for (name, time) in
            [(field::TIME_MS, outcome.kernel_time()), (field::WALL_MS, outcome.time(Clock::Wall))]
        {
            if let Some(time) = time {
                set_time(&mut record, name, time, "ms");
            }
        }
        record.fill_from(&outcome.fields);
        let key = outcome.pass.direction.and_then(|direction| {
            let computed = self.command.as_ref().map_or(direction, |command| command.computed_as(direction));
            self.keys[computed as usize].as_ref()
        });
        if let Some((key, _)) = key.filter(|_| record.get(field::FDB_KEY).is_none() && !outcome.pass.is_bias)
        {
            record.set_text(field::FDB_KEY, key);
        }
        record.fill_from(&self.machine);
        if let Some((status, reason)) = self.failure_of(outcome) {
            record.fail(status, reason);
        }
        record
    }

    /// Why `outcome` is not ok: the first of the reasons, from the most telling to the least.
    fn failure_of<'a>(&'a self, outcome: &'a Outcome) -> Option<(Status, &'a str)> {
        let is_on = |flag: &str| self.command.as_ref().map(|command| command.is_on(flag));
        let check = self.checks.failure_of(outcome.pass, is_on("verify") == Some(true));
        if let Some((Status::Wrong, _)) = check {
            return check;
        }
        if let Some((status, reason)) = &outcome.failure {
            return Some((*status, reason));
        }
        let time = outcome.kernel_time();
        let is_zero = time.and_then(number::to_f64) == Some(0.0);
        // Most drivers but the convolution's ignore a failed call, and print the time of an earlier kernel.
        let ignores_errors = self.command.as_ref().is_some_and(|command| !command.op().starts_with("conv"));
        match (time, &self.library_error) {
            (_, Some(error)) if time.is_none() || is_zero || ignores_errors => Some((Status::Failed, error)),
            (Some(_), _) if is_zero => Some((Status::Failed, "the time is 0, so nothing was measured")),
            (Some(_), _) => check,
            (None, _) if is_on("time") == Some(false) => {
                Some((Status::Incomplete, "no time was printed; the driver needs -t 1"))
            }
            (None, _) => Some((Status::Incomplete, "the log ends without a time")),
        }
    }

    fn add_time(&mut self, pass: Pass, clock: Clock, label: &str, milliseconds: &str) {
        self.checks.note_timed(self.under_heading(pass));
        let time = Time { clock, label: label.to_owned(), milliseconds: milliseconds.to_owned() };
        let outcome = self.outcome(pass);
        if outcome.time(clock).is_none() {
            outcome.times.push(time);
        } else if clock != Clock::Wall {
            let pass = outcome.pass;
            let own_name = Some(label.into());
            self.outcomes.push(Outcome { pass, own_name, times: vec![time], ..Outcome::default() });
        }
    }

    /// Reads a line such as `Timestamp: ...; Host Name: h; ...; GPU Model: 8 x AMD Instinct MI300X; ...`
    fn add_machine(&mut self, line: &str) {
        for (name, value) in
            line.split("; ").filter_map(|item| item.split_once(": ")).filter(|(_, value)| !value.is_empty())
        {
            match name {
                "Host Name" => self.machine.set_text(field::HOST, value),
                "GPU Model" => self
                    .machine
                    .set_text(field::DEVICE_NAME, value.split_once(" x ").map_or(value, |(_, model)| model)),
                _ => {}
            }
        }
    }

    fn requested_directions(&self) -> Vec<Direction> {
        self.command.as_ref().map(Command::directions).unwrap_or_default()
    }

    /// `pass`, with the direction of the last heading if it has none of its own.
    fn under_heading(&self, pass: Pass) -> Pass {
        Pass { direction: pass.direction.or(self.heading), ..pass }
    }

    /// The outcome of `pass`, which is added if it is new.
    fn outcome(&mut self, pass: Pass) -> &mut Outcome {
        let pass = self.under_heading(pass);
        let known = self.outcomes.iter().position(|outcome| outcome.pass == pass);
        let position = known.unwrap_or(self.outcomes.len());
        if known.is_none() {
            self.outcomes.push(Outcome { pass, ..Outcome::default() });
        }
        &mut self.outcomes[position]
    }
}
