//! Gives each request a worker process, and a record whatever becomes of that.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use child::{End, Event, Limits, Supervisor, Wiring};
use cli::{Exit, Output, Progress, note};
use records::{Record, Status, field};

use crate::Args;
use crate::requests::Requests;
use crate::worker::{DUMP_VARIABLE, STAGE, TROUBLE};

/// Shorter than a pool's, so that the record of a stopped case is out before the pool sends KILL.
const LIMITS: Limits = Limits { timeout: None, grace: Duration::from_millis(1000) };

pub fn run(args: &Args) -> Result<Exit> {
    let mut requests: Box<dyn Iterator<Item = Result<Record>>> = Box::new(Requests::new(args));
    if args.dump.is_some() {
        // Where the files go depends on how many cases there are.
        requests = Box::new(requests.collect::<Vec<_>>().into_iter());
    }
    // A case from standard input may be one of many that a pool hands out.
    let is_single = args.cases.len() == 1 && requests.size_hint().0 == 1;
    let mut dumps = Dumps { is_single, taken: HashSet::new() };
    let (mut supervisor, mut out, progress) = (Supervisor::new()?, Output::stdout()?, Progress::start());
    let (mut done, mut status) = (0, 0);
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
        let case = request.text(field::CASE).unwrap_or_default();
        progress.update(done, (done + 1).max(args.cases.len() as u64), || cli::printable(case));
        let dump = args.dump.as_deref().map(|folder| dumps.folder_for(folder, case));
        let (record, is_trouble) = run_worker(&mut supervisor, &request, dump, &progress)?;
        let written =
            progress.suspend(|| records::write_json(&mut out, record.iter()).and_then(|()| out.flush()));
        for message in [field::WARNING, field::ERROR].into_iter().filter_map(|name| record.text(name)) {
            let place =
                if message.contains(case) { String::new() } else { format!("{}: ", cli::printable(case)) };
            note!("{place}{message}");
        }
        status = status.max(if is_trouble { TROUBLE } else { record.status().is_failure().into() });
        done += 1;
        if written.is_err() {
            cli::ignore_closed_pipe(written)?;
            break;
        }
    }
    ensure!(done > 0 || status > 0, "no case is given, as an argument or on standard input");
    Ok(Exit::Status(status))
}

/// The record, and whether the worker could not do its job.
fn run_worker(
    supervisor: &mut Supervisor,
    request: &Record,
    dump: Option<PathBuf>,
    progress: &Progress,
) -> Result<(Record, bool)> {
    let (mut input, mut reports) = (Vec::new(), Vec::new());
    records::write_json(&mut input, request.iter())?;
    let mut arguments = std::env::args_os();
    let mut command = Command::new("/proc/self/exe");
    command.arg0(arguments.next().unwrap_or_default()).arg("--worker").args(arguments);
    command.env(DUMP_VARIABLE, dump.unwrap_or_default());
    let end = supervisor.run(command, Wiring::Separate { input: &input }, LIMITS, None, |event| {
        match event {
            Event::Stdout(bytes) => reports.extend_from_slice(bytes),
            Event::Stderr(bytes) => progress.suspend(|| drop(io::stderr().write_all(bytes))),
        }
        Ok(())
    })?;
    let parsed = |line: &[u8]| {
        let mut record = Record::default();
        records::parse_json(line, &mut record).ok().map(|()| record)
    };
    let mut record = reports.rsplit(|&byte| byte == b'\n').find_map(parsed).unwrap_or_else(|| {
        let mut record = Record::default();
        record.set_text(field::CASE, request.text(field::CASE).unwrap_or_default());
        record.set_text(STAGE, "starting");
        record
    });
    if let Some(stage) = record.text(STAGE).map(str::to_owned) {
        record.remove(STAGE);
        let status = match end {
            End::Interrupted(signal) if signal == rustix::process::Signal::TERM.as_raw() => Status::Timeout,
            End::Interrupted(_) => Status::Incomplete,
            _ => Status::Crashed,
        };
        record.fail(status, &format!("{end} while {stage}"));
        return Ok((record, false));
    }
    Ok((record, end == End::Exited(TROUBLE.into())))
}

/// Keeps one case's files from replacing another's.
struct Dumps {
    is_single: bool,
    taken: HashSet<PathBuf>,
}

impl Dumps {
    fn folder_for(&mut self, parent: &Path, case: &str) -> PathBuf {
        let stem = Path::new(case).file_stem().unwrap_or_default().to_string_lossy();
        let names = (1..)
            .map(|turn| parent.join(if turn == 1 { stem.to_string() } else { format!("{stem}-{turn}") }));
        let mut free = names.filter(|path| self.taken.insert(path.clone()));
        if self.is_single { parent.into() } else { free.next().unwrap_or_default() }
    }
}
