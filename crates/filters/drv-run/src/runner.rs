//! Runs one invocation and describes it in a record.

use std::time::Duration;

use anyhow::{Context, Result};
use child::{End, Limits, Stamp};
use records::{Record, field};

use crate::args::Args;
use crate::build::Build;
use crate::case::Case;
use crate::invocation::Invocation;
use crate::launcher::Launcher;
use crate::log::Log;
use crate::measure;

pub struct Runner<'a> {
    args: &'a Args,
    pub launcher: Launcher,
    /// The fields that name the device and the host.
    place: Record,
}

impl<'a> Runner<'a> {
    pub fn new(args: &'a Args, launcher: Launcher) -> Result<Self> {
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
        Ok(Self { args, launcher, place })
    }

    /// Gives the record of one run, and how it ended. A command that cannot be run gets a record too.
    pub fn run(
        &mut self,
        case: &Case,
        build: &Build,
        invocation: Result<Invocation, String>,
    ) -> Result<(Record, End)> {
        let mut record = case.record.clone();
        let stamp = Stamp::now();
        let (end, log, elapsed) = match invocation {
            Ok(invocation) => {
                for warning in &invocation.warnings {
                    record.warn(warning);
                }
                self.execute(invocation)?
            }
            Err(reason) => (End::Error(reason), Log::new(None)?, Duration::ZERO),
        };
        if let Some(name) = &build.name {
            record.set_text(field::BUILD, name);
        }
        end.describe(log.last_line().as_deref(), &mut record);
        record.fill_from(&self.place);
        stamp.describe(&mut record);
        if record.text(field::COMMIT).is_none() {
            record.fill_from(&build.commit);
        }
        record.set_number(field::SECONDS, format_args!("{:.6}", elapsed.as_secs_f64()));
        log.attach(&mut record).context("cannot keep a log")?;
        Ok((record, end))
    }

    /// Runs the command, and again for as long as the driver rejects one of the measuring flags.
    fn execute(&mut self, mut invocation: Invocation) -> Result<(End, Log, Duration)> {
        let limits = Limits::with_timeout(self.args.timeout);
        loop {
            let mut log = Log::new(self.args.log_dir.as_deref()).context("cannot keep a log")?;
            let (end, elapsed) = self.launcher.run(invocation.command(), limits, &mut log)?;
            let has_exited = matches!(end, End::Exited(_));
            if has_exited && measure::drop_rejected_flag(&mut invocation, &log.tail()) {
                continue;
            }
            return Ok((end, log, elapsed));
        }
    }
}
