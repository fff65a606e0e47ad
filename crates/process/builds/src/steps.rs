//! Runs the commands of one build under a keeper, so that they stop when the tool does.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use child::{End, Event, Keeper, Limits, Request};

/// The commands of one build, which share a log and a time limit.
pub struct Steps {
    keeper: Keeper,
    log: File,
    limit: Duration,
    started: Instant,
}

impl Steps {
    /// The build's folder stays locked through `lock` until the last process of the build is gone.
    pub fn start(lock: &File, log: &Path, limit: Duration) -> Result<Self> {
        Ok(Self {
            keeper: Keeper::start_guarding(lock).context("cannot start a supervising process")?,
            log: File::create(log).with_context(|| format!("cannot write {}", log.display()))?,
            limit,
            started: Instant::now(),
        })
    }

    /// Runs `command` for as long as the limit still allows.
    pub fn run(&mut self, command: &Command) -> Result<End> {
        let limits = Limits::with_timeout(Some(self.limit.saturating_sub(self.started.elapsed())));
        let mut written = Ok(());
        let end = self.keeper.run(&Request::merged(command, limits), |event| {
            let (Event::Stdout(bytes) | Event::Stderr(bytes)) = event;
            if written.is_ok() {
                written = self.log.write_all(bytes);
            }
        });
        written.context("cannot write the build's log")?;
        match end.context("the process that supervised the build was killed")? {
            End::TimedOut(_) => Ok(End::TimedOut(self.limit)),
            end => Ok(end),
        }
    }

    /// Runs a git command that must succeed. Nobody is there to type a password.
    pub fn git(&mut self, repository: &git::Repository, arguments: &[&str]) -> Result<()> {
        let end = self.run(repository.command(arguments).env("GIT_TERMINAL_PROMPT", "0"))?;
        ensure!(end.is_success(), "git {}: {end}", arguments[0]);
        Ok(())
    }
}
