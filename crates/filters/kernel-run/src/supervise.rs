//! Gives each request a worker process, and a record whatever becomes of that.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use child::{End, EndKind, Event, Limits, Supervisor, Wiring};
use cli::{Exit, Output, Progress, note};
use records::{Record, Status, field};

use crate::args::Args;
use crate::requests::Requests;
use crate::worker::{DUMP_VARIABLE, IS_LAST, IS_TROUBLE, STAGE, TROUBLE};

pub fn run(args: &Args) -> Result<Exit> {
    let mut requests: Box<dyn Iterator<Item = Result<Record>>> = Box::new(Requests::new(args));
    if args.dump.is_some() {
        // Where the files go depends on how many cases there are.
        requests = Box::new(requests.collect::<Vec<_>>().into_iter());
    }
    // A case from standard input may be one of many that a pool hands out.
    let is_single = args.cases.len() == 1 && requests.size_hint().0 == 1;
    let mut dumps = Dumps { is_single, taken: HashSet::new() };
    let mut supervisor = Supervisor::new()?;
    let mut out = Output::stdout()?;
    let progress = Progress::start();
    let (mut done, mut status) = (0, 0);
    let mut closed_pipe = None;
    loop {
        let request = match supervisor.idle(|| requests.next()) {
            Err(signal) => return Ok(Exit::Signal(signal)),
            Ok(None) => break,
            Ok(Some(Ok(request))) => request,
            Ok(Some(Err(error))) => {
                note!("{error:#}");
                status = TROUBLE;
                continue;
            }
        };
        if let Some(error) = closed_pipe {
            // Cases are left, so only a failure is a verdict.
            return if status > 0 {
                Ok(Exit::Status(status))
            } else {
                cli::verdict_if_reader_left(Err(error), false)
            };
        }
        let case = request.text(field::CASE).unwrap_or_default();
        progress.update(done, (done + 1).max(args.cases.len() as u64), || cli::printable(case));
        let dump = args.dump.as_deref().map(|folder| dumps.folder_for(folder, case));
        let (record, is_trouble) = run_worker(&mut supervisor, &request, dump, &progress)?;
        let written =
            progress.suspend(|| records::write_json(&mut out, record.iter()).and_then(|()| out.flush()));
        note_problems(case, &record);
        status = status.max(if is_trouble { TROUBLE } else { record.status().is_failure().into() });
        done += 1;
        match written.map_err(anyhow::Error::from) {
            Ok(()) => {}
            Err(error) if cli::is_closed_pipe(&error) => closed_pipe = Some(error),
            Err(error) => return Err(error),
        }
    }
    ensure!(done > 0 || status > 0, "no case is given, as an argument or on standard input");
    Ok(Exit::Status(status))
}

pub fn note_problems(case: &str, record: &Record) {
    for name in [field::WARNING, field::ERROR] {
        match record.text(name) {
            Some(message) if message.contains(case) => note!("{message}"),
            Some(message) => note!("{}: {message}", cli::printable(case)),
            None => {}
        }
    }
}

/// Runs one request. It gives the record, and whether the worker could not do its job.
fn run_worker(
    supervisor: &mut Supervisor,
    request: &Record,
    dump: Option<PathBuf>,
    progress: &Progress,
) -> Result<(Record, bool)> {
    let (mut input, mut reports) = (Vec::new(), Vec::new());
    records::write_json(&mut input, request.iter())?;
    let mut command = worker_command();
    command.env(DUMP_VARIABLE, dump.unwrap_or_default());
    // The worker keeps its own time limits, which differ from stage to stage.
    let limits = Limits::with_timeout(None);
    let stamp = child::Stamp::now();
    let end = supervisor.run(command, Wiring::Separate { input: &input }, limits, None, |event| {
        match event {
            Event::Stdout(bytes) => reports.extend_from_slice(bytes),
            Event::Stderr(bytes) => progress.suspend(|| drop(io::stderr().write_all(bytes))),
        }
        Ok(())
    })?;
    if end.kind() == EndKind::NotStarted {
        bail!("cannot start a worker: {end}");
    }
    check_refusal(&end)?;
    let mut record = last_report(&reports, request);
    stamp.describe(&mut record);
    let is_trouble = record.get(IS_TROUBLE).is_some();
    record.remove(IS_TROUBLE);
    record.remove(IS_LAST);
    finish_report(&mut record, &end);
    Ok((record, is_trouble))
}

/// A worker that got no memory or no thread says nothing about its case.
pub fn check_refusal(end: &End) -> Result<()> {
    ensure!(
        *end != End::Exited(crate::worker::REFUSED.into()),
        "the machine refused the worker what it needs"
    );
    Ok(())
}

/// This program with its own arguments, as a worker.
pub fn worker_command() -> Command {
    let mut arguments = std::env::args_os();
    let mut command = Command::new("/proc/self/exe");
    command.arg0(arguments.next().unwrap_or_default()).arg("--worker").args(arguments);
    command.env_remove(DUMP_VARIABLE);
    child::signals::kill_when_orphaned(&mut command);
    command
}

/// Makes a failure of a worker's last report if that is unfinished.
pub fn finish_report(record: &mut Record, end: &End) {
    let Some(stage) = record.text(STAGE).map(str::to_owned) else { return };
    record.remove(STAGE);
    // A worker that exits in the middle of a stage was taken down by the kernel, whatever its exit status.
    let status = if let End::Exited(_) = end { Status::Crashed } else { end.status() };
    record.fail(status, &format!("{end} while {stage}"));
    // By this field a pool or a search knows that the record is no result.
    if end.kind() == EndKind::Stopped
        && let Some(code) = end.exit_code()
    {
        record.set_number(field::EXIT, code);
    }
}

/// The last whole record that the worker wrote, or one that says that it was still starting.
fn last_report(reports: &[u8], request: &Record) -> Record {
    for line in reports.rsplit(|&byte| byte == b'\n') {
        let mut record = Record::default();
        if records::parse_json(line, &mut record).is_ok() {
            return record;
        }
    }
    let mut record = Record::default();
    record.set_text(field::CASE, request.text(field::CASE).unwrap_or_default());
    record.set_text(STAGE, "starting");
    record
}

/// Keeps one case's files from replacing another's.
struct Dumps {
    is_single: bool,
    taken: HashSet<PathBuf>,
}

impl Dumps {
    fn folder_for(&mut self, parent: &Path, case: &str) -> PathBuf {
        if self.is_single {
            return parent.into();
        }
        let stem = Path::new(case).file_stem().unwrap_or_default().to_string_lossy();
        let mut folder = parent.join(&*stem);
        let mut number = 1;
        while !self.taken.insert(folder.clone()) {
            number += 1;
            folder = parent.join(format!("{stem}-{number}"));
        }
        folder
    }
}
