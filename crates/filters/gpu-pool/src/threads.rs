//! Starting a thread.

use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};

/// Starts a thread. Unlike [`thread::spawn`], this does not panic on a machine that has none left.
pub fn start_thread(work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    thread::Builder::new().spawn(work).context("cannot start a thread")
}
