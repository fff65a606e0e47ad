//! The worker that `srun` starts on a node. It says which GPU it was given, and runs jobs there.
//!
//! It takes no lease, because Slurm keeps its GPUs apart and may call each of them 0.

use std::io;

use anyhow::Result;
use child::keeper::Request;
use child::{End, Event, Keeper};
use devices::{Device, Kind, Label, Machine, ThisMachine};
use watch::{Monitor, Own};

use crate::readings;
use crate::spool::Spool;

pub fn run() -> Result<()> {
    let host = ThisMachine.variable("SLURMD_NODENAME").unwrap_or_else(devices::host_name);
    let device = devices::first_accelerator(&ThisMachine);
    let label = label_on_node(device.as_ref()).to_string();
    let monitor = device.as_ref().map(Monitor::of).unwrap_or_default();
    let about = format!("{host} {label}");
    let environment = [
        (devices::LABEL_VARIABLE, Some(label)),
        (devices::NAME_VARIABLE, device.and_then(|device| device.name)),
        (devices::HOST_VARIABLE, Some(host)),
    ];
    let environment = environment.map(|(name, value)| (name.to_owned(), value));
    Ok(child::remote::serve_with(&about, &environment, |keeper, request, send| {
        run_job(&monitor, keeper, request, send)
    })?)
}

/// Runs one job. If the device is watched, the job's stdout waits here for its readings.
fn run_job(
    monitor: &Monitor,
    keeper: &mut Keeper,
    request: &Request,
    send: &mut dyn FnMut(Event<'_>),
) -> io::Result<End> {
    let watch = monitor.start(Own::Below(keeper.id()));
    if !watch.is_running() {
        return keeper.run(request, send);
    }
    let mut stdout = Spool::new();
    let end = keeper.run(request, |event| match event {
        Event::Stdout(bytes) => stdout.append(bytes),
        Event::Stderr(_) => send(event),
    })?;
    readings::add(watch, &mut stdout);
    stdout.read_in_pieces(|piece| send(Event::Stdout(piece)))?;
    Ok(end)
}

/// Names `device` by Slurm's index for it where there is one, because the mask may count within the step.
fn label_on_node(device: Option<&Device>) -> Label {
    let (kind, place) = match device {
        Some(device) => (device.kind, device.place.as_str()),
        None => (Kind::Cpu, "0"),
    };
    match ThisMachine.variable("SLURM_STEP_GPUS") {
        Some(index) if index.parse::<u32>().is_ok() => Label::new(kind, [index]),
        _ => Label::new(kind, [place]),
    }
}
