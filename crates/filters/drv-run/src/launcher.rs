//! Runs one command at a time, and stops it when drv-run is told to stop.

use std::process::Command;

use anyhow::{Context, Result};
use child::{End, Event, Keeper, Limits, Request, Supervisor, Usage};
use signal_hook::iterator::Signals;

use crate::log::Log;

pub struct Launcher {
    supervisor: Supervisor,
    /// The keeper stops a command even when this process gets KILL. It is started for the first command.
    keeper: Option<Keeper>,
    /// The stopping signal that the keeper got, after which it takes no more commands.
    keeper_signal: Option<i32>,
}

impl Launcher {
    pub fn new() -> Result<Self> {
        Ok(Self { supervisor: Supervisor::new()?, keeper: None, keeper_signal: None })
    }

    /// Starts a keeper whose command is cancelled by any stopping signal, even one that has come already.
    fn start_keeper(&mut self) -> Result<Keeper> {
        let keeper = Keeper::start(None).context("cannot start a supervising process")?;
        let canceller = keeper.canceller();
        let mut signals = Signals::new(child::signals::stopping())?;
        if self.supervisor.stop_signal().is_some() {
            canceller.cancel();
        }
        let cancel_at_signal = move || {
            for _ in signals.forever() {
                canceller.cancel();
            }
        };
        std::thread::Builder::new().spawn(cancel_at_signal).context("cannot start a thread")?;
        Ok(keeper)
    }

    /// Runs `wait`, during which a stopping signal ends the process. The error is a signal that came before.
    pub fn idle<T>(&mut self, wait: impl FnOnce() -> T) -> Result<T, i32> {
        match self.keeper_signal {
            Some(signal) => Err(signal),
            None => self.supervisor.idle(wait),
        }
    }

    /// Runs `command` with its output going to `log`, and gives how it ended and what it took.
    pub fn run(&mut self, command: Command, limits: Limits, log: &mut Log) -> Result<(End, Usage)> {
        let keeper = match self.keeper.take() {
            Some(keeper) => keeper,
            None => self.start_keeper()?,
        };
        let keeper = self.keeper.insert(keeper);
        let canceller = keeper.canceller();
        let mut appended = Ok(());
        let result = keeper.run(&Request::merged(&command, limits), |event| {
            let (Event::Stdout(bytes) | Event::Stderr(bytes)) = event;
            if appended.is_ok() {
                appended = log.append(bytes);
            }
            if appended.is_err() {
                canceller.cancel();
            }
        });
        appended?;
        let result = result.map(|end| (end, keeper.usage()));
        match (result, self.supervisor.stop_signal()) {
            (Ok((End::Interrupted(signal), usage)), _) => {
                self.keeper_signal = Some(signal);
                Ok((End::Interrupted(signal), usage))
            }
            (Ok((End::Cancelled, usage)), Some(signal)) => Ok((End::Interrupted(signal), usage)),
            (Ok((end, usage)), signal) => Ok((end.given_our_signal(signal), usage)),
            (Err(_), Some(signal)) => Ok((End::Interrupted(signal), Usage::default())),
            (Err(error), None) if child::is_machine_trouble(&error) => Err(error.into()),
            (Err(error), None) => Err(error).context("the process that supervised the command was killed"),
        }
    }
}
