//! The options with which a flow keeps a run that can be resumed. The rules are in [`run_folder`].
//!
//! A flow opens its lock file and passes it as standard input. A lock belongs to the open file, so it
//! outlasts this process, and holds until the flow and all that it started have ended.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cli::Exit;
use run_folder::{Run, Subject};

use crate::history;

#[derive(clap::Args)]
#[group(id = "resumable")]
pub struct Options {
    /// Lock FILE, which must be open on standard input, for as long as the caller keeps it open
    #[arg(long, value_name = "FILE", hide = true, conflicts_with_all = ["lease", "list", "journal"])]
    run_lock: Option<PathBuf>,

    /// Under that lock, start a run afresh or go on with the last one, whose journal must be COMMAND's
    #[arg(long, value_name = "HOW", hide = true, requires = "run_lock")]
    run_begin: Option<Beginning>,

    /// Name a journal, which a resumed run keeps; a * in the name stands for any text
    #[arg(long, value_name = "FILE", hide = true, requires = "run_begin")]
    run_journal: Vec<PathBuf>,

    /// Name a result, which every run moves aside before it writes its own
    #[arg(long, value_name = "FILE", hide = true, requires = "run_begin")]
    run_result: Vec<PathBuf>,

    /// Move earlier files to DIR instead of .previous beside them
    #[arg(long, value_name = "DIR", hide = true, requires = "run_begin")]
    run_previous: Option<PathBuf>,

    /// Refuse to resume if a program or library anywhere in DIR has changed
    #[arg(long, value_name = "DIR", hide = true, requires = "run_begin")]
    run_build: Vec<PathBuf>,

    /// Refuse to resume if a source file in DIR, outside DIR/build, has changed
    #[arg(long, value_name = "DIR", hide = true, requires = "run_begin")]
    run_source: Vec<PathBuf>,

    /// Refuse to resume if one of the files in LIST, each ended by a NUL, has changed
    #[arg(long, value_name = "LIST", hide = true, requires = "run_begin")]
    run_case_files: Option<PathBuf>,

    /// Refuse to resume if a program that a line of FILE names has changed
    #[arg(long, value_name = "FILE", hide = true, requires = "run_begin")]
    run_commands: Option<PathBuf>,

    /// Refuse to resume if a program that TEXT names has changed
    #[arg(long, value_name = "TEXT", hide = true, requires = "run_begin")]
    run_command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Beginning {
    Afresh,
    Resume,
}

/// Does what `options` ask for, or returns `None` if they ask for nothing.
pub fn run_if_asked(options: &Options, command: &[OsString]) -> Result<Option<Exit>> {
    let Some(lock) = &options.run_lock else { return Ok(None) };
    run_folder::lock(&stdin_as(lock)?, lock)?;
    let run = Run {
        lock: lock.clone(),
        journals: options.run_journal.clone(),
        results: options.run_result.clone(),
        previous: options.run_previous.clone(),
    };
    match options.run_begin {
        Some(Beginning::Afresh) => run.start(&subject(options, command)?)?,
        Some(Beginning::Resume) => {
            run.resume(&subject(options, command)?, |path| check_journal(path, command))?
        }
        None => {}
    }
    Ok(Some(Exit::Good))
}

/// Standard input, which must be the file at `path`.
fn stdin_as(path: &Path) -> Result<File> {
    let stdin = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let named = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    let open = stdin.metadata()?;
    ensure!(
        open.is_file() && (open.dev(), open.ino()) == (named.dev(), named.ino()),
        "--run-lock needs the plain file {} open on standard input",
        path.display()
    );
    Ok(stdin)
}

fn subject(options: &Options, command: &[OsString]) -> Result<Subject> {
    let mut subject = Subject {
        builds: options.run_build.clone(),
        sources: options.run_source.clone(),
        command_list: options.run_commands.clone(),
        ..Subject::default()
    };
    for text in &options.run_command {
        subject.commands.push(text.to_string_lossy().into_owned());
    }
    // COMMAND's options can name programs too. Its first word is a filter, which is not what is measured.
    for word in command.iter().skip(1) {
        subject.commands.push(shell_words::quote(&word.to_string_lossy()).into_owned());
    }
    if let Some(list) = &options.run_case_files {
        let names = fs::read(list).with_context(|| format!("cannot read {}", list.display()))?;
        subject.case_files =
            names.split(|&byte| byte == 0).map(|name| OsStr::from_bytes(name).into()).collect();
    }
    Ok(subject)
}

fn check_journal(path: &Path, command: &[OsString]) -> Result<()> {
    if !command.is_empty() {
        history::open(path, command)?;
    }
    Ok(())
}
