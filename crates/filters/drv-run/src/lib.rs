//! `drv-run`: runs each input line as a command and emits a record with its log.
//!
//! A line becomes a `case::Case`, a `build::Build` turns that into an `Invocation`, and `runner` runs it
//! and makes the record.

mod args;
mod build;
mod case;
mod log;
mod measure;
mod runner;

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use child::End;
use cli::{Exit, Output, note};
use input::{COMMAND_LIMIT, Input, Line};
use records::{Status, field};

pub use args::Args;
use build::Builds;
use case::Case;
use runner::Runner;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    let builds = Builds::new(&args)?;
    let mut runner = Runner::new(&args)?;
    let mut out = Output::stdout()?;
    let (mut input, mut line) = (Input::stdin().with_limit(COMMAND_LIMIT), Line::default());
    let mut has_failure = false;
    loop {
        match runner.supervisor.idle(|| input.read(&mut line)) {
            Err(signal) => return Ok(Exit::Signal(signal)),
            Ok(read) => {
                if !read? {
                    return Ok(Exit::bad_if(args.strict && has_failure));
                }
            }
        }
        if line.is_blank_or_comment() {
            continue;
        }
        let case = Case::parse(&line);
        if args.miopen.is_some() && !case.text().contains(miopen::PROGRAM) {
            note!("Skipping line '{}': it has no {}", cli::excerpt(case.text(), 200), miopen::PROGRAM);
            continue;
        }
        for build in builds.turns() {
            let record = runner.run(&case, build.name.as_deref(), builds.invocation(build, &case))?;
            records::write_json(&mut out, record.iter())?;
            out.flush()?;
            if let Some(reason) = record.text(field::ERROR) {
                note!("{}: {reason}", cli::excerpt(case.text(), 1000));
                has_failure = true;
            }
            // A scheduler or a shutdown may signal our command before us. Its death is then no result of ours.
            let exit = record.text(field::EXIT).and_then(|exit| exit.parse().ok());
            let was_signaled = record.status() == Status::Crashed
                && exit.is_some_and(|exit| End::Exited(exit).is_cut_short());
            let wait = if was_signaled { child::signals::SPREAD } else { Duration::ZERO };
            if let Err(signal) = runner.supervisor.idle(|| std::thread::sleep(wait)) {
                return Ok(Exit::Signal(signal));
            }
        }
    }
}
