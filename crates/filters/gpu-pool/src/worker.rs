//! What `srun` starts on a node: says which GPU it was given, and runs jobs there.
//!
//! It takes no lease. Slurm keeps its GPUs apart, and may call each of them 0.

use anyhow::Result;
use devices::{Device, Kind, Machine, Selection, ThisMachine};

pub fn run() -> Result<()> {
    let host = ThisMachine.variable("SLURMD_NODENAME").unwrap_or_else(devices::host_name);
    let device = granted();
    // The place on the node, where the mask may count within the step.
    let place = ThisMachine.variable("SLURM_STEP_GPUS").filter(|place| place.parse::<u32>().is_ok());
    let kind = device.as_ref().map_or(Kind::Cpu, |device| device.kind);
    let place = place.or_else(|| Some(device.as_ref()?.place.clone())).unwrap_or_else(|| "0".into());
    let label = format!("{}:{place}", kind.name());
    let about = format!("{host} {label}");
    let environment = [
        (devices::LABEL_VARIABLE, Some(label)),
        (devices::NAME_VARIABLE, device.and_then(|device| device.name)),
        (devices::HOST_VARIABLE, Some(host)),
    ];
    Ok(child::remote::serve(&about, &environment.map(|(name, value)| (name.to_owned(), value)))?)
}

/// Slurm sets every vendor's mask, so a device that its vendor's tool lists comes before one taken on trust.
fn granted() -> Option<Device> {
    let first = |kind: Kind| {
        kind.name().parse::<Selection>().ok()?.resolve(&ThisMachine, false).ok()?.into_iter().next()
    };
    [Kind::Cuda, Kind::Rocm, Kind::Ascend]
        .into_iter()
        .filter_map(first)
        .min_by_key(|device| device.name.is_none() && device.arch.is_none())
}
