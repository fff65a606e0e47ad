//! Ends every wait when a signal comes, so that the copies of the program's tensors are removed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};

/// How often a wait looks for a signal.
pub const TICK: Duration = Duration::from_millis(50);

/// The signal that has come, or 0.
#[derive(Clone)]
pub struct Stop(Arc<AtomicUsize>);

impl Stop {
    pub fn on_signals() -> Result<Self> {
        let stop = Self(Arc::default());
        for signal in child::signals::stopping() {
            signal_hook::flag::register_usize(signal, Arc::clone(&stop.0), signal as usize)?;
        }
        Ok(stop)
    }

    pub fn signal(&self) -> Option<i32> {
        Some(self.0.load(Ordering::SeqCst) as i32).filter(|&signal| signal != 0)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.signal().is_none(), "stopped by a signal");
        Ok(())
    }
}
