//! The worker that `srun` starts on a node. It says which GPU it was given, and runs jobs there.
//!
//! It takes no lease, because Slurm keeps its GPUs apart and may call each of them 0.

use std::io;

use anyhow::{Result, ensure};
use child::Request;
use child::{End, Event, Keeper};
use devices::{Device, Kind, Label, Machine, ThisMachine};
use watch::{Monitor, Own};

use crate::readings;
use crate::spool::Spool;

/// Serves jobs that each need this many GPUs.
pub fn run(gpus: usize) -> Result<()> {
    let host = ThisMachine.variable("SLURMD_NODENAME").unwrap_or_else(devices::host_name);
    let mut devices = devices::accelerators(&ThisMachine);
    ensure!(gpus == 1 || devices.len() >= gpus, "a job needs {gpus} GPUs, and Slurm gave {}", devices.len());
    devices.truncate(gpus);
    let label = label_on_node(&devices).to_string();
    let monitor = Monitor::of_all(devices.iter().map(Monitor::of));
    let about = format!("{host} {label}");
    let environment = [
        (devices::LABEL_VARIABLE, Some(label)),
        (devices::NAME_VARIABLE, devices.first().and_then(|device| device.name.clone())),
        (devices::HOST_VARIABLE, Some(host)),
    ];
    let environment = environment.map(|(name, value)| (name.to_owned(), value));
    Ok(child::remote::serve(&about, &environment, |keeper, request, send| {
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

/// Names `devices` by Slurm's indices for them where it tells, because the mask may count within the step.
fn label_on_node(devices: &[Device]) -> Label {
    let (kind, places) = match devices.first() {
        Some(first) => (first.kind, devices.iter().map(|device| device.place.as_str()).collect()),
        None => (Kind::Cpu, vec!["0"]),
    };
    let granted = ThisMachine.variable("SLURM_STEP_GPUS").unwrap_or_default();
    let indices: Vec<&str> = granted.split(',').collect();
    let are_usable =
        indices.len() == places.len() && indices.iter().all(|index| index.parse::<u32>().is_ok());
    Label::new(kind, if are_usable { indices } else { places })
}
