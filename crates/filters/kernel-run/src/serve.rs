//! `--serve`: one worker process takes request after request, and is replaced when a kernel may have damaged it.
//!
//! A thread writes the requests into a pipe, from which each worker takes only the line that it is about to run.
//! The next worker thus goes on where the last one ended.

use std::io::{self, PipeWriter, Write};
use std::os::fd::AsRawFd;

use anyhow::{Result, bail, ensure};
use child::{End, Supervisor};
use cli::{Exit, Output};
use records::{Record, field};

use crate::args::Args;
use crate::requests::Requests;
use crate::supervise::{run_worker, worker_command};
use crate::worker::{BAD_LINE, REQUESTS_VARIABLE};

pub fn run(args: &Args) -> Result<Exit> {
    let cases: Vec<_> = args.cases.iter().filter(|path| path.as_os_str() != "-").collect();
    ensure!(cases.len() <= 1, "--serve answers each line with one record, so it takes one CASE at most");
    let case = cases.first().map(cli::paths::to_text);
    crate::search::declare_lock(args);
    let mut supervisor = Supervisor::new()?;
    let (reader, writer) = io::pipe()?;
    let requests = child::keeper::inheritable(reader)?;
    std::thread::Builder::new().spawn(move || feed(case, writer))?;
    let (mut out, mut status) = (Output::stdout()?, 0);
    loop {
        let mut command = worker_command();
        command.env(REQUESTS_VARIABLE, requests.as_raw_fd().to_string());
        let (end, needs_successor) = run_worker(&mut supervisor, command, None, |answer| {
            status = status.max(answer.status);
            // The note comes first, so that a search does not take it for the next configuration's.
            answer.note_problems();
            answer.print(&mut out)
        })?;
        match end {
            End::Interrupted(signal) => return Ok(Exit::Signal(signal)),
            _ if needs_successor => {}
            _ if end.is_success() => return Ok(Exit::Status(status)),
            _ => bail!("the worker ended between two requests: {end}"),
        }
    }
}

/// Passes the requests on. A line that is no request is passed on as such, since it needs its answer too.
fn feed(case: Option<String>, mut pipe: PipeWriter) -> io::Result<()> {
    for request in Requests::of_stdin(case.clone()) {
        let request = request.unwrap_or_else(|error| {
            let mut record = Record::default();
            record.set_text(field::CASE, case.as_deref().unwrap_or_default());
            record.set_text(BAD_LINE, &format!("{error:#}"));
            record
        });
        let mut line = Vec::new();
        records::write_json(&mut line, request.iter())?;
        pipe.write_all(&line)?;
    }
    Ok(())
}
