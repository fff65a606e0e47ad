//! `triton-tune`: tunes the Triton kernels of an unmodified program, checks them, and pins the winners.
//!
//! `program` runs the command with the Python code that `folder` writes out, which saves a `launch` for each new kernel
//! and key. Meanwhile `compilers` fill Triton's cache. When the program has ended, `tuning` chooses what `trials` try,
//! a `ballot` tells the right outputs from the wrong ones, and the winners go to `pins` and into the `report`.

mod args;
mod ballot;
mod compilers;
mod folder;
mod launch;
mod pins;
mod program;
mod python;
mod report;
mod spaces;
mod stop;
mod trials;
mod tuning;

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use cli::{Exit, TakenFiles, note};

use args::Args;
use compilers::Compilers;
use folder::{Folder, NoteKind};
use pins::Pins;
use stop::Stop;
use trials::Trials;
use tuning::Tuning;

/// Runs the tool, or one of its supervising processes.
pub fn main() -> ExitCode {
    child::keeper::serve_if_asked().unwrap_or_else(|| cli::main(run))
}

fn run(args: Args) -> Result<Exit> {
    let program = Path::new(&args.command[0]);
    ensure!(child::is_runnable(program), "cannot run {}: there is no such program", program.display());
    if let Some(path) = &args.used {
        return program::run_with_pins(&args, &folder::for_using(&Pins::read(path)?)?);
    }
    let mut taken = TakenFiles::default();
    taken.add("the program", &args.command);
    for (option, path) in
        [("--pins", Some(&args.pins)), ("--emit", args.emit.as_ref()), ("--html", args.html.as_ref())]
    {
        path.map_or(Ok(()), |path| taken.claim(option, path))?;
    }
    let stop = Stop::on_signals()?;
    let outcome = tune(&args, &stop);
    stop.signal().map_or(outcome, |signal| Ok(Exit::Signal(signal)))
}

fn tune(args: &Args, stop: &Stop) -> Result<Exit> {
    let (started, pins) = (Instant::now(), Pins::read_if_there(&args.pins)?);
    let folder = Folder::for_tuning(&pins, args)?;
    let (mut compilers, mut trials) =
        (Compilers::new(args.jobs(), &folder, stop), Trials::new(&folder, stop, args.absolute));
    let (mut launches, mut are_ready) = (Vec::new(), false);
    let end = program::run(args, &folder, stop, || {
        if !are_ready && let Some(interpreter) = folder.interpreter() {
            compilers.get_ready(&interpreter)?;
            trials.get_ready(&interpreter)?;
            are_ready = true;
        }
        for launch in folder.new_launches(&launches)? {
            let order = tuning::untried(&launch);
            if order.len() <= args.budget() {
                compilers.submit(&launch, &order)?;
            }
            trials.get_ready(&launch.python)?;
            launches.push(launch);
        }
        Ok(())
    })?;
    stop.check()?;
    let notes = folder.notes()?;
    if let Some(refusal) = notes.of(NoteKind::Refused).next() {
        bail!("{refusal}");
    }
    if !end.is_success() {
        note!("the program failed: {end}");
    }
    let offered = notes.pinned_lists().chain(launches.iter().map(|launch| launch.offered.as_str())).collect();
    let verdicts = Tuning::new(args, offered, &mut compilers, &mut trials)?.run(&launches)?;
    let summary =
        report::Summary { verdicts: &verdicts, notes: &notes, seconds: started.elapsed().as_secs_f64() };
    summary.tell();
    let has_kernels = !verdicts.is_empty() || notes.of(NoteKind::Pinned).next().is_some();
    if !has_kernels && end.is_success() {
        bail!(
            "the program launched no @triton.autotune kernel that could be tuned; it must pass PYTHONPATH on, and \
             start Python without -I, -E or -S"
        );
    }
    if let Some(path) = &args.html {
        summary.write_page(path)?;
    }
    if let Some(path) = args.emit.as_ref().filter(|_| has_kernels) {
        Pins::read_if_there(&args.pins)?.write_module(path)?;
    }
    let troubled = verdicts.iter().filter(|verdict| verdict.trouble.is_some()).count();
    ensure!(troubled == 0, "the trials of {troubled} kernels could not be done");
    Ok(Exit::bad_if(!end.is_success() || verdicts.iter().any(tuning::Verdict::is_bad)))
}
