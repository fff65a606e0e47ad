//! Gives the build of a commit: a kept one, or a new one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use child::End;
use git::{Commit, Repository};
use run_folder::Subject;

use crate::edits::Edits;
use crate::steps::Steps;
use crate::store::{Build, Claim, Entry, Store};
use crate::{checkout, lending, toolchain};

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
    /// Whether all commits are built in one tree, from which each finished build is copied.
    is_incremental: bool,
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
            is_incremental: false,
        })
    }

    /// Builds all commits in one tree from now on, so that only what changed is compiled again.
    pub fn make_incremental(&mut self) {
        // A build system can miss a change, so these builds must not serve a run that did not ask for them.
        self.toolchain.settings.insert("--incremental".into(), String::new());
        self.toolchain_hash = run_folder::digest(&self.toolchain);
        self.is_incremental = true;
    }

    /// Whether there is a build command that does something.
    pub fn has_command(&self) -> bool {
        self.command != "true"
    }

    /// The edits in the checkout at `top`, whose commit is `head`.
    pub fn edits(&self, top: &Path, head: &Commit) -> Result<Edits> {
        Edits::find(top, &head.hash, &self.store.folder)
    }

    /// The build of `head` with the user's `edits`. A checkout has one such build, which each call brings up to date.
    pub fn build_edited(&self, head: &Commit, edits: &Edits) -> Result<Outcome> {
        let entry = self.lasting_entry("edits")?;
        let state = format!("{} {}", head.hash, edits.digest());
        if entry.claim_again()? != state {
            cli::note!("building the working tree");
            if let Some(failure) = self.build_again(head, edits, &entry, &state)? {
                return Ok(Outcome::Failed(failure));
            }
            self.store.trim()?;
        }
        Ok(Outcome::Built(entry.into_build()))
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
            let build = if self.is_incremental { Self::build_and_copy } else { Self::build_afresh };
            if let Some(failure) = build(self, commit, &entry)? {
                return Ok(Outcome::Failed(failure));
            }
            self.store.trim()?;
        }
        Ok(Outcome::Built(entry.into_build()))
    }

    /// The place in which this repository is built again and again, for one `purpose`.
    fn lasting_entry(&self, purpose: &str) -> Result<Entry> {
        let owner = blake3::hash(
            format!("{purpose} {}", self.repository.path("--git-dir")?.canonicalize()?.display()).as_bytes(),
        );
        self.store.entry(&format!(
            "{:.40}-{:.DIGITS$}-{:.DIGITS$}",
            owner.to_hex(),
            self.command_hash,
            self.toolchain_hash
        ))
    }

    fn build_afresh(&self, commit: &Commit, entry: &Entry) -> Result<Option<Failure>> {
        let failure = self.build_in(commit, &Edits::default(), entry);
        if matches!(failure, Ok(None)) {
            entry.finish("")?
        } else {
            entry.remove()?
        }
        failure
    }

    /// Builds on top of what `entry` holds. A build that fails leaves its objects for the next.
    fn build_again(
        &self,
        commit: &Commit,
        edits: &Edits,
        entry: &Entry,
        state: &str,
    ) -> Result<Option<Failure>> {
        entry.reopen()?;
        lending::take_back(&entry.tree())?;
        Edits::undo(&entry.tree())?;
        let failure = self.build_in(commit, edits, entry)?;
        match failure {
            None => entry.finish(state)?,
            Some(Failure { cause: Cause::Command(_), .. }) => entry.finish("")?,
            Some(Failure { cause: Cause::Checkout(_), .. }) => entry.remove()?,
        }
        Ok(failure)
    }

    /// Two commits are measured at once, so each needs its own copy of the tree in which it was built.
    fn build_and_copy(&self, commit: &Commit, entry: &Entry) -> Result<Option<Failure>> {
        let shared = self.lasting_entry("commits")?;
        shared.claim_again()?;
        if let Some(failure) = self.build_again(commit, &Edits::default(), &shared, &commit.hash)? {
            return Ok(Some(failure));
        }
        let mut copy = Command::new("cp");
        copy.args(["-a", "--reflink=auto"]).args([
            shared.tree(),
            shared.prefix(),
            entry.tree().with_file_name(""),
        ]);
        let end = Steps::start(&entry.lock, &entry.log(), self.timeout)?.run(&copy)?;
        ensure!(
            end.is_success(),
            "cannot copy the build of {:.10}; see {}",
            commit.hash,
            entry.log().display()
        );
        entry.finish("")?;
        Ok(None)
    }

    /// Builds in `entry`, and keeps the log if that fails.
    fn build_in(&self, commit: &Commit, edits: &Edits, entry: &Entry) -> Result<Option<Failure>> {
        let ended = self.run(commit, edits, entry);
        if matches!(ended, Ok(None)) {
            return Ok(None);
        }
        let log = self.logs.join(format!("build-{:.10}.log", commit.hash));
        let kept = fs::create_dir_all(&self.logs).and_then(|()| fs::copy(entry.log(), &log));
        entry.check_room()?;
        kept.with_context(|| format!("cannot write {}", log.display()))?;
        let cause =
            ended.with_context(|| format!("cannot build {:.10} (see {})", commit.hash, log.display()))?;
        Ok(cause.map(|cause| Failure { cause, log }))
    }

    /// Checks `commit` out and builds it, and says what went wrong.
    fn run(&self, commit: &Commit, edits: &Edits, entry: &Entry) -> Result<Option<Cause>> {
        let mut steps = Steps::start(&entry.lock, &entry.log(), self.timeout)?;
        if let Err(error) = checkout::write(&self.repository, &commit.hash, &entry.tree(), &mut steps) {
            return Ok(Some(Cause::Checkout(error)));
        }
        edits.apply(&entry.tree())?;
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
