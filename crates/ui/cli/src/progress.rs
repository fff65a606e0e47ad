//! The progress bar, drawn on stderr and only on a terminal.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressStyle};

static BAR: OnceLock<ProgressBar> = OnceLock::new();

/// A count of finished work with an estimate of the time left. The bar goes when this is dropped.
pub struct Progress {
    is_on_terminal: bool,
}

impl Progress {
    /// Starts the program's one bar, which shows from its first update on.
    pub fn start() -> Self {
        Self { is_on_terminal: io::stderr().is_terminal() }
    }

    /// Shows `done` of `total`, followed by `message`.
    pub fn update(&self, done: u64, total: u64, message: impl FnOnce() -> String) {
        if !self.is_on_terminal {
            return;
        }
        let bar = BAR.get_or_init(|| {
            let style = ProgressStyle::with_template("{bar:30} {pos}/{len}, {eta} left {wide_msg}");
            ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        });
        bar.set_length(total);
        bar.set_message(message());
        bar.set_position(done);
    }

    /// Runs `write` with the bar off the screen.
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        hidden(write)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = BAR.get() {
            bar.finish_and_clear();
        }
    }
}

/// Runs `write` with the bar, if there is one, off the screen.
pub fn hidden<T>(write: impl FnOnce() -> T) -> T {
    match BAR.get() {
        Some(bar) if !bar.is_finished() => bar.suspend(write),
        _ => write(),
    }
}
