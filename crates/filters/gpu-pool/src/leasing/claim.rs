//! A wait for a lock that can be given up, which a blocking `flock` cannot.

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Error, Result};

use super::lock::{Lease, Lock};
use crate::threads::start_thread;

pub struct Claim {
    lock: Arc<Lock>,
    state: Arc<Mutex<State>>,
    /// This gets a message when a wait has ended.
    wake: SyncSender<()>,
}

enum State {
    Idle,
    /// A thread waits for the lock. If that is no longer wanted when it comes, the thread lets it go at once.
    Waiting {
        is_wanted: bool,
    },
    Granted(Lease),
    Failed(Error),
}

impl Claim {
    pub fn new(lock: Arc<Lock>, wake: SyncSender<()>) -> Self {
        Self { lock, state: Arc::new(Mutex::new(State::Idle)), wake }
    }

    /// Says whether the lock is ours now. If it is not and `should_queue`, it becomes ours in its turn.
    pub fn ask(&self, should_queue: bool) -> Result<bool> {
        let mut state = locked(&self.state);
        *state = match std::mem::replace(&mut *state, State::Idle) {
            State::Idle => match self.lock.try_acquire()? {
                Some(lease) => State::Granted(lease),
                None if should_queue => self.queue()?,
                None => State::Idle,
            },
            State::Waiting { .. } => State::Waiting { is_wanted: should_queue },
            State::Granted(lease) => State::Granted(lease),
            State::Failed(error) => return Err(error),
        };
        Ok(matches!(*state, State::Granted(_)))
    }

    /// Tells others what the lock is kept for, if it is ours.
    pub fn announce(&self, purpose: &str) {
        if let State::Granted(lease) = &*locked(&self.state) {
            lease.announce(purpose);
        }
    }

    /// Gives up the claim, and returns the lease if it had been granted.
    pub fn end(&self) -> Option<Lease> {
        let mut state = locked(&self.state);
        match std::mem::replace(&mut *state, State::Idle) {
            State::Granted(lease) => return Some(lease),
            State::Waiting { .. } => *state = State::Waiting { is_wanted: false },
            State::Idle | State::Failed(_) => {}
        }
        None
    }

    fn queue(&self) -> Result<State> {
        let (lock, state, wake) = (Arc::clone(&self.lock), Arc::clone(&self.state), self.wake.clone());
        start_thread(move || {
            let acquired = lock.acquire();
            let mut state = locked(&state);
            *state = match (acquired, matches!(*state, State::Waiting { is_wanted: true })) {
                (Ok(lease), true) => State::Granted(lease),
                (Err(error), true) => State::Failed(error),
                (_, false) => State::Idle,
            };
            let _ = wake.try_send(());
        })?;
        Ok(State::Waiting { is_wanted: true })
    }
}

fn locked(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
