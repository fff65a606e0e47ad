//! `drv-run`: runs each input line as a command and emits a record with its log.
//!
//! A line becomes a `case::Case`, a `build::Build` turns that into an `Invocation`, and `runner` runs it
//! and makes the record. `relocate` points a command into its build's `folder`; `used_files` and `own_code`
//! then show whether it stayed there. A side may also run in its own `tree`, which `tree_check` and `opened_files`
//! watch.

mod args;
mod benchmark_filter;
mod build;
mod case;
mod commit;
mod folder;
mod invocation;
mod launcher;
mod lease;
mod log;
mod measure;
mod opened_files;
mod own_code;
mod relocate;
mod result_file;
mod runner;
mod tree;
mod tree_check;
mod used_files;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use child::EndKind;
use cli::{Exit, Output, note};
use input::{COMMAND_LIMIT, Input, Line};
use records::field;

use args::Args;
use build::Builds;
use case::Case;
use launcher::Launcher;
use runner::Runner;

/// Runs the filter as a program, which starts itself again to supervise its commands.
pub fn main() -> ExitCode {
    child::keeper::serve_if_asked().unwrap_or_else(|| cli::main(run))
}

fn run(args: Args) -> Result<Exit> {
    let builds = Builds::new(&args)?;
    let mut runner = Runner::new(&args, Launcher::new()?)?;
    let mut has_failure = false;
    let result = run_lines(&args, &builds, &mut runner, &mut has_failure);
    if args.strict { cli::verdict_if_reader_left(result, has_failure) } else { result }
}

fn run_lines(
    args: &Args,
    builds: &Builds<'_>,
    runner: &mut Runner<'_>,
    has_failure: &mut bool,
) -> Result<Exit> {
    let mut out = Output::stdout()?;
    let mut input = Input::stdin().with_limit(COMMAND_LIMIT);
    let mut line = Line::default();
    loop {
        let has_line = match runner.launcher.idle(|| input.read(&mut line)) {
            Ok(read) => read?,
            Err(signal) => return Ok(Exit::Signal(signal)),
        };
        if !has_line {
            return Ok(Exit::bad_if(args.strict && *has_failure));
        }
        if line.is_blank_or_comment() {
            continue;
        }
        let case = Case::parse(&line);
        if args.miopen.is_some() && !case.command().contains(miopen::PROGRAM) {
            note!("Skipping line '{}': it has no {}", cli::excerpt(case.text(), 200), miopen::PROGRAM);
            continue;
        }
        for build in builds.turns() {
            let (record, end) = runner.run(&case, build, builds)?;
            let written = records::write_json(&mut out, record.iter()).and_then(|()| out.flush());
            if let Some(reason) = record.text(field::ERROR) {
                note!("{}: {reason}", cli::excerpt(case.text(), 1000));
                *has_failure = true;
            }
            // A scheduler or a shutdown may signal the command before drv-run, so wait for that signal to come.
            let wait = if end.kind() == EndKind::Stopped { child::signals::SPREAD } else { Duration::ZERO };
            if let Err(signal) = runner.launcher.idle(|| std::thread::sleep(wait)) {
                return Ok(Exit::Signal(signal));
            }
            written?;
        }
    }
}
