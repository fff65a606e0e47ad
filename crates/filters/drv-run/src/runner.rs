//! Runs one invocation and describes it in a record.

use std::time::Duration;

use anyhow::{Context, Result};
use child::{End, Limits, Stamp};
use records::{Record, Status, field};

use crate::args::Args;
use crate::build::{Build, Builds};
use crate::case::Case;
use crate::invocation::Invocation;
use crate::launcher::Launcher;
use crate::log::Log;
use crate::result_file::ResultFile;
use crate::used_files::Watch;
use crate::{benchmark_filter, measure, own_code};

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
    pub fn run(&mut self, case: &Case, build: &Build, builds: &Builds<'_>) -> Result<(Record, End)> {
        let mut record = case.record.clone();
        let result_file = self.args.result_file.as_deref().map(ResultFile::before_run).transpose()?;
        let stamp = Stamp::now();
        let (end, mut log, elapsed) = match builds.invocation(build, case) {
            Ok(mut invocation) => {
                let watch = builds.checks_code().then(|| Watch::start(&mut invocation)).transpose()?;
                let (end, log, elapsed) = self.execute(&mut invocation)?;
                if let (Some(watch), Some(folder)) = (watch, &build.folder) {
                    own_code::describe(&watch.finish(&invocation), folder, &builds.folders(), &mut record);
                }
                (end, log, elapsed)
            }
            Err(reason) => (End::Error(reason), Log::new(None)?, Duration::ZERO),
        };
        if let Some(name) = &build.name {
            record.set_text(field::BUILD, name);
        }
        end.describe(log.last_line().as_deref(), &mut record);
        if end.could_not_start() {
            record.set_flag(field::NOT_STARTED, true);
        }
        if let Some(file) = result_file
            && let Err(reason) = file.add_to(&mut log)?
            && end.is_success()
        {
            record.fail(Status::Incomplete, &reason);
        }
        record.fill_from(&self.place);
        stamp.describe(&mut record);
        if record.text(field::COMMIT).is_none() {
            record.fill_from(&build.commit);
        }
        record.set_number(field::SECONDS, format_args!("{:.6}", elapsed.as_secs_f64()));
        log.attach(&mut record).context("cannot keep a log")?;
        Ok((record, end))
    }

    /// Runs the command, and again for as long as the driver rejects one of the flags that were added.
    fn execute(&mut self, invocation: &mut Invocation) -> Result<(End, Log, Duration)> {
        let limits = Limits::with_timeout(self.args.timeout);
        loop {
            let mut log = Log::new(self.args.log_dir.as_deref()).context("cannot keep a log")?;
            let (end, elapsed) = self.launcher.run(invocation.command(), limits, &mut log)?;
            let has_exited = matches!(end, End::Exited(_));
            if has_exited && measure::drop_rejected_flag(invocation, &log.tail()) {
                continue;
            }
            if has_exited
                && invocation.filter.take_if(|_| benchmark_filter::was_rejected(&log.tail())).is_some()
            {
                continue;
            }
            return Ok((end, log, elapsed));
        }
    }
}
