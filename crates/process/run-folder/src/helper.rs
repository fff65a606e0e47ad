//! The `run-folder` program, through which a shell script keeps a run.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cli::Exit;

use crate::run::{Run, lock};
use crate::subject::Subject;

const EXAMPLES: &str = "\
Exit status: 0 if the run may go ahead, 2 if not.

Examples:
  exec 3>>out/run.lock && run-folder lock out/run.lock <&3
  run-folder start --lock out/run.lock --journal out/journal --build /opt/rocm
  run-folder resume --lock out/run.lock --journal out/journal --build /opt/rocm";

/// Keep the files of a script's run, so that it can be resumed and no earlier result is lost.
#[derive(clap::Parser)]
#[command(name = "run-folder", version, after_help = EXAMPLES)]
enum Verb {
    /// Lock the file that is open on standard input, for as long as the caller keeps it open
    Lock {
        /// The file's path, for messages
        lock: PathBuf,
    },
    /// Move the last run's journals and results aside, and note what this run measures
    Start(Files),
    /// Keep the last run's journals, or refuse if what it measured has changed
    Resume(Files),
}

#[derive(clap::Args)]
struct Files {
    /// The run's lock, which the caller holds; the fingerprint lies beside it
    #[arg(long, value_name = "FILE")]
    lock: PathBuf,

    /// Finished work, which a resumed run keeps; a * in the name stands for any text
    #[arg(long, value_name = "FILE")]
    journal: Vec<PathBuf>,

    /// A file that every run writes anew
    #[arg(long, value_name = "FILE")]
    result: Vec<PathBuf>,

    /// Move earlier files to DIR instead of .previous beside them
    #[arg(long, value_name = "DIR")]
    previous: Option<PathBuf>,

    /// Watch every program and library in DIR
    #[arg(long, value_name = "DIR")]
    build: Vec<PathBuf>,

    /// Watch every source file in DIR, outside DIR/build
    #[arg(long, value_name = "DIR")]
    source: Vec<PathBuf>,

    /// Watch the programs that the lines of FILE name
    #[arg(long, value_name = "FILE")]
    commands: Option<PathBuf>,

    /// Watch the programs that these words name; a word may be a whole shell command
    #[arg(last = true)]
    words: Vec<OsString>,
}

/// Runs the program.
pub fn main() -> ExitCode {
    cli::main(|verb| {
        match verb {
            Verb::Lock { lock } => lock_stdin(&lock)?,
            Verb::Start(files) => files.run().start(&files.subject())?,
            // Only the filter that wrote a journal can tell whether it is another command's.
            Verb::Resume(files) => files.run().resume(&files.subject(), |_| Ok(()))?,
        }
        Ok(Exit::Good)
    })
}

/// A lock belongs to the open file, so it outlasts this process, and holds until the script and all that it
/// started have ended.
fn lock_stdin(path: &Path) -> Result<()> {
    let stdin = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    ensure!(stdin.metadata()?.is_file(), "{} must be a plain file, open on standard input", path.display());
    lock(&stdin, path)
}

impl Files {
    fn run(&self) -> Run {
        Run {
            lock: self.lock.clone(),
            journals: self.journal.clone(),
            results: self.result.clone(),
            previous: self.previous.clone(),
        }
    }

    fn subject(&self) -> Subject {
        Subject {
            builds: self.build.clone(),
            sources: self.source.clone(),
            command_list: self.commands.clone(),
            commands: vec![shell_words::join(self.words.iter().map(|word| word.to_string_lossy()))],
            ..Subject::default()
        }
    }
}
