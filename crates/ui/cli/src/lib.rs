//! What all filters have in common at their edges: one exit point ([`main`]), messages on stderr
//! ([`note!`]), output that is replaced atomically ([`Output`]) and a progress bar ([`Progress`]).

mod exit;
mod generate;
mod message;
mod output;
mod overwrite;
pub mod paths;
mod progress;
mod refusal;
pub mod values;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Context;

pub use exit::{Exit, ignore_closed_pipe, is_closed_pipe, verdict_if_reader_left};
pub use message::{excerpt, first_few, printable, use_colour, write_note, write_stderr};
pub use output::Output;
pub use overwrite::{TakenFiles, is_stream, refuse_to_overwrite, would_overwrite};
pub use progress::Progress;
pub use refusal::{Allocator, on_refusal_exit_with};

/// Parses the command line, runs the filter and turns its result into the exit status.
pub fn main<A: clap::Parser>(run: fn(A) -> anyhow::Result<Exit>) -> ExitCode {
    main_from(std::env::args_os().collect(), run)
}

/// Like [`main`], with `words` as the command line.
pub fn main_from<A: clap::Parser>(words: Vec<OsString>, run: fn(A) -> anyhow::Result<Exit>) -> ExitCode {
    let command = A::command();
    message::PROGRAM.get_or_init(|| command.get_name().to_owned());
    refusal::catch_lack_of_threads();
    match parse_and_run(command, words, run) {
        Ok(Exit::Good) => ExitCode::SUCCESS,
        Ok(Exit::Bad) => ExitCode::from(1),
        Ok(Exit::Status(status)) => ExitCode::from(status),
        Ok(Exit::Signal(signal)) => {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            ExitCode::from(128 + signal as u8)
        }
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            note!("{error:#}");
            ExitCode::from(2)
        }
    }
}

/// Gives `--help` the whole description but a line for each option, so that the common ones fit on a screen.
fn with_compact_help(command: clap::Command) -> clap::Command {
    let help =
        clap::Arg::new("help").short('h').long("help").action(clap::ArgAction::HelpShort).help("Print help");
    let about = command.get_long_about().or(command.get_about()).cloned().unwrap_or_default();
    command.about(about).disable_help_flag(true).arg(help).mut_subcommands(with_compact_help)
}

fn parse_and_run<A: clap::Parser>(
    command: clap::Command,
    words: Vec<OsString>,
    run: fn(A) -> anyhow::Result<Exit>,
) -> anyhow::Result<Exit> {
    if let Some(page) = generate::asked_for() {
        generate::print(command, &page)?;
        return Ok(Exit::Good);
    }
    match with_compact_help(command)
        .try_get_matches_from(words)
        .and_then(|matches| A::from_arg_matches(&matches))
    {
        Ok(args) => run(args),
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => {
            help.print().context("cannot write standard output")?;
            Ok(Exit::Good)
        }
    }
}
