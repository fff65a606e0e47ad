//! `kernel-trace`: runs a program under the tracer of the `tracers` crate, and prints its timeline's records.

mod args;

use std::ffi::OsString;
use std::io;

use anyhow::{Context, Result};
use child::{End, EndKind, Limits, Stamp, Supervisor, Wiring};
use cli::{Exit, Output};
use records::{Record, field};
use tracers::{Trace, Tracer};

use args::Args;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    let (program, arguments) = args.command.split_first().context("there is no command")?;
    let mut supervisor = Supervisor::new().context("cannot watch for signals")?;
    let named = args.command.iter().map(OsString::as_os_str);
    cli::refuse_to_overwrite(args.output.as_deref(), named.chain(["-".as_ref()]))?;
    // Opened first, so that a bad path does not cost a whole run.
    let out = Output::create(args.output.as_deref())?;
    let tracer = Tracer::new(args.range.as_deref())?;
    let mut command = tracer.command(program, arguments)?;
    command.stdout(io::stderr());

    let run = run_fields(&args.command);
    let end = supervisor.run(command, Wiring::Inherit, Limits::with_timeout(None), None, |_| Ok(()))?;
    let trace = tracer.finish(supervisor.outlived())?;

    let mut records = trace.timeline.records(&run, problem(&end, &trace).as_deref());
    // The timeline finds flaws of its own, such as times that cannot be true.
    let problem = records.last().and_then(|record| record.text(field::ERROR)).map(str::to_owned);
    if let Some(problem) = &problem {
        cli::note!("{}", cli::printable(problem));
        if !end.is_success() {
            for record in &mut records {
                end.describe(None, record);
                record.set_text(field::ERROR, problem);
                if end.could_not_start() {
                    record.set_flag(field::NOT_STARTED, true);
                }
            }
        }
    }
    cli::ignore_closed_pipe(write(&records, out))?;
    Ok(match supervisor.stop_signal() {
        Some(signal) => Exit::Signal(signal),
        None => Exit::bad_if(problem.is_some()),
    })
}

/// The fields that all records of the run share.
fn run_fields(command: &[OsString]) -> Record {
    let mut run = Record::default();
    run.set_text(field::CASE, &shell_words::join(command.iter().map(|word| word.to_string_lossy())));
    Stamp::now().describe(&mut run);
    run
}

/// What is wrong with the run or its trace, if anything.
fn problem(end: &End, trace: &Trace) -> Option<String> {
    match (end.kind(), trace.flaw()) {
        (EndKind::Ok, flaw) => flaw,
        (EndKind::NotStarted, _) | (_, None) => Some(end.to_string()),
        (_, Some(flaw)) => Some(format!("{end}; {flaw}")),
    }
}

fn write(records: &[Record], mut out: Output) -> io::Result<()> {
    for record in records {
        records::write_json(&mut out, record.iter())?;
    }
    out.finish()
}
