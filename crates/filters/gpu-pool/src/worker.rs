//! The worker that `srun` starts on a node. It says which GPU it was given, and runs jobs there.
//!
//! It takes no lease, because Slurm keeps its GPUs apart and may call each of them 0.

use anyhow::Result;
use devices::{Device, Kind, Label, Machine, ThisMachine};

pub fn run() -> Result<()> {
    let host = ThisMachine.variable("SLURMD_NODENAME").unwrap_or_else(devices::host_name);
    let device = devices::first_accelerator(&ThisMachine);
    let label = label_on_node(device.as_ref()).to_string();
    let about = format!("{host} {label}");
    let environment = [
        (devices::LABEL_VARIABLE, Some(label)),
        (devices::NAME_VARIABLE, device.and_then(|device| device.name)),
        (devices::HOST_VARIABLE, Some(host)),
    ];
    Ok(child::remote::serve(&about, &environment.map(|(name, value)| (name.to_owned(), value)))?)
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
