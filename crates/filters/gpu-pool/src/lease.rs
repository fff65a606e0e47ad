//! `--lease`: one command under one lease.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use child::Request;
use child::keeper::inheritable;
use child::{End, EndKind, Supervisor, Wiring};
use cli::Exit;
use records::tuning;

use crate::args::Args;
use crate::leasing::group::{self, Group, Groups};
use crate::leasing::target::{Placement, Target};
use crate::waiting::Waiting;

/// The exit status after a timeout is the one that `timeout` uses.
const TIMED_OUT: u8 = 124;

pub fn run(args: &Args, targets: &[Arc<Target>]) -> Result<Exit> {
    declare_to_search();
    let group = wait_for_group(args, targets)?;
    let mut inherited = Vec::new();
    for lease in &group.leases {
        lease.announce(&args.command_text());
        for file in lease.files.inherited() {
            inherited.push(inheritable(file)?);
        }
    }
    let limits = args.limits();
    let request = Request::new(
        args.command.clone(),
        Placement::new(&group.targets(), 0).environment,
        Vec::new(),
        limits,
    );
    let end = Supervisor::new()?.run(request.command(), Wiring::Inherit, limits, None, |_| Ok(()))?;
    if let Some(code) = end.exit_code() {
        Ok(Exit::Status(code as u8))
    } else if let End::Interrupted(signal) = end {
        Ok(Exit::Signal(signal))
    } else if end.kind() == EndKind::TimedOut {
        cli::note!("{end}");
        Ok(Exit::Status(TIMED_OUT))
    } else {
        bail!("{end}")
    }
}

/// Tells an enclosing tune-search that its evaluations take turns on the devices.
fn declare_to_search() {
    if let Some(mut path) = std::env::var_os(tuning::LOCK_VARIABLE) {
        path.push(tuning::LEASE_ENDING);
        // Without the declaration the search only runs one job at a time.
        let _ = std::fs::File::open(path);
    }
}

/// Leases whichever of `targets` are free first.
fn wait_for_group(args: &Args, targets: &[Arc<Target>]) -> Result<Group> {
    let groups = match args.gpus {
        1 => Groups::new(targets.to_vec(), 1)?,
        count => group::by_kind(targets, count.into())?.swap_remove(0),
    };
    let (mut waiting, mut checked) = (Waiting::new(args, targets), Ok(()));
    let group = groups.lease(&[], || {
        checked = waiting.check();
        checked.is_ok()
    })?;
    checked?;
    group.context("no device was leased")
}
