//! Runs one invocation and describes it in a record.

use std::time::Duration;

use anyhow::{Context, Result};
use child::{End, EndKind, Limits, Stamp, Usage};
use records::{Record, Status, field};

use crate::args::Args;
use crate::build::{self, Build, Builds};
use crate::case::Case;
use crate::invocation::Invocation;
use crate::launcher::Launcher;
use crate::log::Log;
use crate::own_code::Code;
use crate::result_file::ResultFile;
use crate::tree_check::TreeCheck;
use crate::used_files::Watch;
use crate::{benchmark_filter, measure, own_code};

/// The start of a shell is timed this often, and the shortest time is taken off the commands that need one.
const SHELL_STARTS: usize = 5;

/// How one run went.
struct Attempt {
    end: End,
    log: Log,
    usage: Usage,
    /// Which code ran, if that was checked.
    code: Option<Code>,
}

pub struct Runner<'a> {
    args: &'a Args,
    pub launcher: Launcher,
    /// The fields that name the device and the host.
    place: Record,
    /// The time that a shell takes to start, if every command gets one.
    shell_start: Duration,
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
        if place.text(field::DEVICE).and_then(devices::Label::kind_in) == Some(devices::Kind::Cpu)
            && let Some(name) = devices::cpu_name()
        {
            place.set_text(field::CPU_NAME, &name);
        }
        place.set_text(field::HOST, &devices::host_name());
        let mut runner = Self { args, launcher, place, shell_start: Duration::ZERO };
        if build::needs_shell(args) {
            let starts = (0..SHELL_STARTS).map(|_| runner.run_shell(&Invocation::default(), ""));
            let times: Vec<Duration> = starts.map(|start| Ok(start?.usage.wall)).collect::<Result<_>>()?;
            runner.shell_start = times.into_iter().min().unwrap_or_default();
        }
        Ok(runner)
    }

    /// Gives the record of one run, and how it ended. A command that cannot be run gets a record too.
    pub fn run(&mut self, case: &Case, build: &Build, builds: &Builds<'_>) -> Result<(Record, End)> {
        let mut record = case.record.clone();
        let folder = builds.checkout.as_ref().zip(build.tree.as_deref());
        let folder = folder.map(|(checkout, tree)| checkout.working_folder(tree)).unwrap_or_default();
        let result_path = self.args.result_file.as_ref().map(|name| folder.join(name));
        let result_file = result_path.as_deref().map(ResultFile::before_run).transpose()?;
        let stamp = Stamp::now();
        let mut attempt = self.attempt(case, build, builds)?;
        // An editor may have opened the checkout's file, and would hardly do so again during the next run.
        if build.tree.is_some() && matches!(attempt.code, Some(Code::Foreign(_))) {
            attempt = self.attempt(case, build, builds)?;
        }
        let Attempt { end, mut log, usage, code } = attempt;
        if let Some(code) = code {
            code.describe(&mut record);
        }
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
        let wall = usage.wall.saturating_sub(self.shell_start).max(Duration::from_micros(1));
        record.set_number(field::SECONDS, format_args!("{:.6}", wall.as_secs_f64()));
        if self.args.usage {
            record.set_number(field::USER_MS, format_args!("{:.3}", usage.user.as_secs_f64() * 1e3));
            record.set_number(field::PEAK_MIB, format_args!("{:.2}", usage.peak_kib as f64 / 1024.0));
        }
        log.attach(&mut record).context("cannot keep a log")?;
        Ok((record, end))
    }

    /// Prepares, runs the command, and checks which code that ran.
    fn attempt(&mut self, case: &Case, build: &Build, builds: &Builds<'_>) -> Result<Attempt> {
        let mut invocation = match builds.invocation(build, case) {
            Ok(invocation) => invocation,
            Err(reason) => {
                return Ok(Attempt {
                    end: End::Error(reason),
                    log: Log::new(None)?,
                    usage: Usage::default(),
                    code: None,
                });
            }
        };
        if let Some(script) = &self.args.prepare {
            let mut prepared = self.run_shell(&invocation, script)?;
            if prepared.end.kind() == EndKind::Failed {
                prepared.end = End::Error(format!(
                    "--prepare failed: {}",
                    prepared.end.reason(prepared.log.last_line().as_deref())
                ));
            }
            if !prepared.end.is_success() {
                return Ok(prepared);
            }
        }
        // Watching a whole tree takes time, and the repeats of a line open the same files.
        let is_checked = builds.checks_code() && (build.tree.is_none() || build::round() == 0);
        let Some(folder) = build.folder.as_ref().filter(|_| is_checked) else {
            return self.execute(&mut invocation);
        };
        let in_tree = builds.checkout.as_ref().zip(build.tree.as_deref());
        let tree_check = in_tree
            .map(|(checkout, tree)| TreeCheck::start(&checkout.top, builds.trees(), tree))
            .transpose()?;
        let watch = Watch::start(&mut invocation)?;
        let attempt = self.execute(&mut invocation)?;
        let code = match tree_check {
            Some(check) => check.finish(|| watch.finish(&invocation), folder, &builds.folders()),
            None => own_code::judge(&watch.finish(&invocation), folder, &builds.folders()),
        };
        // A run in a tree that failed would only be repeated in vain.
        let is_worth_telling = attempt.end.is_success() || build.tree.is_none();
        Ok(Attempt { code: is_worth_telling.then_some(code), ..attempt })
    }

    fn run_shell(&mut self, beside: &Invocation, script: &str) -> Result<Attempt> {
        let (mut log, limits) = (Log::new(None)?, Limits::with_timeout(self.args.timeout));
        let (end, usage) = self.launcher.run(beside.shell_beside(script), limits, &mut log)?;
        Ok(Attempt { end, log, usage, code: None })
    }

    /// Runs the command, and again for as long as the driver rejects one of the flags that were added.
    fn execute(&mut self, invocation: &mut Invocation) -> Result<Attempt> {
        let limits = Limits::with_timeout(self.args.timeout);
        loop {
            let mut log = Log::new(self.args.log_dir.as_deref()).context("cannot keep a log")?;
            let (end, usage) = self.launcher.run(invocation.command(), limits, &mut log)?;
            let has_exited = matches!(end, End::Exited(_));
            if has_exited && measure::drop_rejected_flag(invocation, &log.tail()) {
                continue;
            }
            if has_exited
                && invocation.filter.take_if(|_| benchmark_filter::was_rejected(&log.tail())).is_some()
            {
                continue;
            }
            return Ok(Attempt { end, log, usage, code: None });
        }
    }
}
