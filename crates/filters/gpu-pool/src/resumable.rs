//! The options with which a flow keeps a run that can be resumed.

use std::ffi::OsString;

use anyhow::Result;
use cli::Exit;

#[derive(clap::Args)]
pub struct Options {}

/// Does what `options` ask for, or returns `None` if they ask for nothing.
pub fn run_if_asked(_options: &Options, _command: &[OsString]) -> Result<Option<Exit>> {
    Ok(None)
}
