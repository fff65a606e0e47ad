//! Gives the build of a commit: a kept one, or a new one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use child::End;
use git::{Commit, Repository};
use run_folder::Subject;

use crate::steps::Steps;
use crate::store::{Build, Claim, Entry, Store};
use crate::{checkout, toolchain};

/// This many digits of a hash go into the name of a build.
const DIGITS: usize = 12;

/// What came of building a commit. Trouble that says nothing about the commit is an error instead.
pub enum Outcome {
    /// The commit builds.
    Built(Build),
    /// The commit cannot be checked out, or the build command failed or ran out of time.
    Failed(Failure),
}

/// Why a commit has no build.
pub enum Cause {
    /// Its files could not all be checked out, for this reason.
    Checkout(anyhow::Error),
    /// The build command ended so.
    Command(End),
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Checkout(error) => write!(out, "its files cannot all be checked out: {error:#}"),
            Self::Command(end) => end.fmt(out),
        }
    }
}

/// A build that failed.
pub struct Failure {
    /// Why it did.
    pub cause: Cause,
    /// The file with all that it printed.
    pub log: PathBuf,
}

/// Builds the commits of one repository with one command.
pub struct Builder {
    repository: Repository,
    command: String,
    timeout: Duration,
    /// The folder for the logs of builds that fail.
    logs: PathBuf,
    store: Store,
    /// The compilers and the environment.
    pub toolchain: Subject,
    command_hash: String,
    toolchain_hash: String,
}

impl Builder {
    /// `command` runs in `sh` for at most `timeout`. The log of a build that fails goes into the folder `logs`.
    pub fn new(repository: &Repository, command: &str, timeout: Duration, logs: &Path) -> Result<Self> {
        let toolchain = toolchain::describe(repository, command);
        Ok(Self {
            repository: repository.clone(),
            command: command.into(),
            timeout,
            logs: logs.into(),
            store: Store::open()?,
            command_hash: repository.ask_about(&["hash-object", "--stdin"], &format!("{command}\n"))?,
            toolchain_hash: run_folder::digest(&toolchain),
            toolchain,
        })
    }

    /// The build of `commit`. A resumed run passes the folders that it has `measured`, and goes on with those
    /// even if today's environment would give another build.
    pub fn build(&self, commit: &Commit, measured: &[PathBuf]) -> Result<Outcome> {
        let start = format!("{}-{:.DIGITS$}", commit.hash, self.command_hash);
        let own_name = format!("{start}-{:.DIGITS$}", self.toolchain_hash);
        let mut homes = measured.iter().filter_map(|folder| folder.parent()?.file_name()?.to_str());
        let name = homes.find(|name| name.starts_with(&start)).unwrap_or(&own_name);
        let entry = self.store.entry(name)?;
        while entry.claim()? == Claim::Empty {
            ensure!(
                name == own_name,
                "the build of {:.10} that the last run measured is gone; without --resume it starts afresh",
                commit.hash
            );
            cli::note!("building {:.10} {}", commit.hash, cli::excerpt(&commit.subject, 100));
            if let Some(failure) = self.build_afresh(commit, &entry)? {
                return Ok(Outcome::Failed(failure));
            }
            self.store.trim()?;
        }
        Ok(Outcome::Built(entry.into_build()))
    }

    fn build_afresh(&self, commit: &Commit, entry: &Entry) -> Result<Option<Failure>> {
        let ended = self.run(commit, entry);
        if matches!(ended, Ok(None)) {
            entry.finish()?;
            return Ok(None);
        }
        let has_room = entry.check_room();
        let log = self.logs.join(format!("build-{:.10}.log", commit.hash));
        let kept = fs::create_dir_all(&self.logs).and_then(|()| fs::copy(entry.log(), &log));
        entry.remove()?;
        has_room?;
        kept.with_context(|| format!("cannot write {}", log.display()))?;
        let cause =
            ended.with_context(|| format!("cannot build {:.10} (see {})", commit.hash, log.display()))?;
        Ok(cause.map(|cause| Failure { cause, log }))
    }

    /// Checks `commit` out and builds it, and says what went wrong.
    fn run(&self, commit: &Commit, entry: &Entry) -> Result<Option<Cause>> {
        let mut steps = Steps::start(&entry.lock, &entry.log(), self.timeout)?;
        if let Err(error) = checkout::write(&self.repository, &commit.hash, &entry.tree(), &mut steps) {
            return Ok(Some(Cause::Checkout(error)));
        }
        let mut shell = Command::new("sh");
        git::confine(shell.args(["-c", &self.command]).env("PREFIX", entry.prefix()), &entry.tree());
        let end = steps.run(&shell)?;
        ensure!(!end.is_cut_short(), "the build was stopped: {end}");
        if end.is_success() {
            return Ok(None);
        }
        // A scheduler signals each process of a job in turn, and ninja answers by exiting with 2. This leaves time
        // for the signal to end this process too, before the commit is called broken.
        std::thread::sleep(child::signals::SPREAD);
        Ok(Some(Cause::Command(end)))
    }
}
