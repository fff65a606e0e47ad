//! Runs one command at a time, and stops it when drv-run is told to stop.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use child::{End, Event, Keeper, Limits, Supervisor, Wiring};
use signal_hook::iterator::Signals;

use crate::log::Log;

pub struct Launcher {
    supervisor: Supervisor,
    /// The process that runs the commands, if this one does not. It stops them even when this one gets KILL.
    keeper: Option<Keeper>,
    /// The stopping signal that the keeper got, after which it takes no more commands.
    keeper_signal: Option<i32>,
}

impl Launcher {
    /// A launcher that runs commands as children of this process.
    pub fn direct() -> Result<Self> {
        Ok(Self { supervisor: Supervisor::new()?, keeper: None, keeper_signal: None })
    }

    /// A launcher that runs commands under a keeper, for a program that can act as one.
    pub fn with_keeper() -> Result<Self> {
        let supervisor = Supervisor::new()?;
        let keeper = Keeper::start(None).context("cannot start a supervising process")?;
        let canceller = keeper.canceller();
        let mut signals = Signals::new(child::signals::stopping())?;
        let cancel_at_signal = move || {
            for _ in signals.forever() {
                canceller.cancel();
            }
        };
        std::thread::Builder::new().spawn(cancel_at_signal).context("cannot start a thread")?;
        Ok(Self { supervisor, keeper: Some(keeper), keeper_signal: None })
    }

    /// Runs `wait`, during which a stopping signal ends the process. The error is a signal that came before.
    pub fn idle<T>(&mut self, wait: impl FnOnce() -> T) -> Result<T, i32> {
        match self.keeper_signal {
            Some(signal) => Err(signal),
            None => self.supervisor.idle(wait),
        }
    }

    /// Runs `command` with its output going to `log`, and gives how it ended and how long it took.
    pub fn run(&mut self, command: Command, limits: Limits, log: &mut Log) -> Result<(End, Duration)> {
        let started = Instant::now();
        let mut append = |(Event::Stdout(bytes) | Event::Stderr(bytes)): Event<'_>| log.append(bytes);
        let Some(keeper) = &mut self.keeper else {
            let end = self.supervisor.run(command, Wiring::Merged, limits, None, append)?;
            return Ok((end, started.elapsed()));
        };
        let canceller = keeper.canceller();
        let mut appended = Ok(());
        let result = keeper.run_merged(&command, limits, |event| {
            if appended.is_ok() {
                appended = append(event);
            }
            if appended.is_err() {
                canceller.cancel();
            }
        });
        appended?;
        match (result, self.supervisor.stop_signal()) {
            (Ok((End::Interrupted(signal), elapsed)), _) => {
                self.keeper_signal = Some(signal);
                Ok((End::Interrupted(signal), elapsed))
            }
            (Ok((End::Cancelled, elapsed)), Some(signal)) => Ok((End::Interrupted(signal), elapsed)),
            (Ok((end, elapsed)), signal) => Ok((end.given_our_signal(signal), elapsed)),
            (Err(_), Some(signal)) => Ok((End::Interrupted(signal), started.elapsed())),
            (Err(error), None) if child::is_machine_trouble(&error) => Err(error.into()),
            (Err(error), None) => Err(error).context("the process that supervised the command was killed"),
        }
    }
}
