//! Runs one invocation and describes it in a record.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use child::{End, Event, Limits, Supervisor, Wiring};
use records::{Record, Status, field};
use signal_hook::consts::SIGTERM;

use crate::build::Invocation;
use crate::case::Case;
use crate::log::Log;
use crate::{Args, measure};

/// Shorter than a pool's, so that the record of a stopped run is out before the pool sends KILL.
const GRACE: Duration = Duration::from_millis(1500);

pub struct Runner<'a> {
    args: &'a Args,
    pub supervisor: Supervisor,
    /// Device and host.
    place: Record,
}

impl<'a> Runner<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        if let Some(folder) = &args.log_dir {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot make the log folder {}", folder.display()))?;
        }
        let mut place = Record::default();
        for (name, variable) in
            [(field::DEVICE, devices::LABEL_VARIABLE), (field::DEVICE_NAME, devices::NAME_VARIABLE)]
        {
            if let Ok(value) = std::env::var(variable) {
                place.set_text(name, &value);
            }
        }
        place.set_text(field::HOST, &devices::host_name());
        Ok(Self { args, supervisor: Supervisor::new()?, place })
    }

    /// The record of one run. A command that cannot be run is a record too.
    pub fn run(
        &mut self,
        case: &Case,
        build: Option<&str>,
        invocation: Result<Invocation, String>,
    ) -> Result<Record> {
        let mut record = case.record.clone();
        invocation.iter().flat_map(|invocation| &invocation.warnings).for_each(|doubt| record.warn(doubt));
        let (end, log, seconds) = match invocation {
            Ok(invocation) => self.execute(invocation).context("cannot keep a log")?,
            Err(reason) => (End::Error(reason), Log::new(None)?, Duration::ZERO),
        };
        if let Some(build) = build {
            record.set_text(field::BUILD, build);
        }
        describe(&end, &log.tail(), &mut record);
        record.fill_from(&self.place);
        record.set_number(field::SECONDS, format_args!("{:.6}", seconds.as_secs_f64()));
        log.attach(&mut record).context("cannot keep a log")?;
        Ok(record)
    }

    fn execute(&mut self, mut invocation: Invocation) -> std::io::Result<(End, Log, Duration)> {
        loop {
            let mut command = Command::new(&invocation.program);
            command
                .args(&invocation.arguments)
                .args(invocation.measuring.iter().flat_map(|&(flag, value)| [flag, value]));
            command.args(&invocation.appended).envs(invocation.environment.iter().cloned());
            let mut log = Log::new(self.args.log_dir.as_deref())?;
            let limits = Limits { timeout: self.args.timeout, grace: GRACE };
            let started = Instant::now();
            let keep = |event: Event<'_>| {
                let (Event::Stdout(bytes) | Event::Stderr(bytes)) = event;
                log.append(bytes)
            };
            let end = self.supervisor.run(command, Wiring::Merged, limits, None, keep)?;
            if !(matches!(end, End::Exited(_)) && measure::drop_rejected_flag(&mut invocation, &log.tail())) {
                return Ok((end, log, started.elapsed()));
            }
        }
    }
}

/// Sets `status`, `error` and `exit`.
fn describe(end: &End, log_tail: &str, record: &mut Record) {
    let (status, exit) = match *end {
        End::Exited(0) => (Status::Ok, Some(0)),
        End::Exited(exit) => (Status::Failed, Some(exit)),
        End::Signaled(signal) => (Status::Crashed, Some(128 + signal)),
        // TERM is how a pool or a scheduler says that time is up.
        End::TimedOut(_) | End::Interrupted(SIGTERM) => (Status::Timeout, None),
        End::Interrupted(_) | End::Cancelled => (Status::Incomplete, None),
        End::Error(_) => (Status::Failed, None),
    };
    let last_line = log_tail.lines().map(str::trim).rfind(|line| !line.is_empty());
    match (status, last_line) {
        (Status::Ok, _) => record.set_text(field::STATUS, status.name()),
        (Status::Failed | Status::Crashed, Some(line)) => {
            record.fail(status, &format!("{end}: {}", cli::excerpt(line, 200)))
        }
        _ => record.fail(status, &end.to_string()),
    }
    if let Some(exit) = exit {
        record.set_number(field::EXIT, exit);
    }
}
