//! Runs each request in a worker process of its own.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use child::Supervisor;
use cli::{Exit, Output, Progress, note};
use records::{Record, field};

use crate::args::Args;
use crate::requests::Requests;
use crate::supervise::{self, Answer};
use crate::worker::{DUMP_VARIABLE, TROUBLE};

pub fn run(args: &Args) -> Result<Exit> {
    if let (Some(_), Some(folder)) = (&args.prepare, &args.prepared) {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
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
        let outcome = run_request(&mut supervisor, &request, dump);
        // What goes wrong in preparing goes wrong again in the case's run, which gives the verdict.
        let answer = if args.prepare.is_some() { Answer { record: request, status: 0 } } else { outcome? };
        let written = progress.suspend(|| answer.print(&mut out));
        answer.note_problems();
        status = status.max(answer.status);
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

fn run_request(supervisor: &mut Supervisor, request: &Record, dump: Option<PathBuf>) -> Result<Answer> {
    let mut command = supervise::worker_command();
    command.env(DUMP_VARIABLE, dump.unwrap_or_default());
    let mut only_answer = None;
    supervise::run_worker(supervisor, command, Some(request), |answer| {
        only_answer = Some(answer);
        Ok(())
    })?;
    only_answer.context("the worker gave no answer")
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
