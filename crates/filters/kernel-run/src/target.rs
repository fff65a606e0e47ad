//! Chooses and opens the device for a case.

use anyhow::{Result, bail};
use devices::{Kind, Label};
use records::field;
use runtimes::Device;

use crate::worker::Job;

/// An open device.
pub struct Target {
    pub kind: Kind,
    pub device: Box<dyn Device>,
}

impl Target {
    pub fn new(kind: Kind) -> runtimes::Result<Self> {
        Ok(Self { kind, device: runtimes::open(kind)? })
    }

    /// Opens the kind that was asked for or leased, or else the first of `possible` that this machine has,
    /// and names it in the record.
    pub fn choose(job: &mut Job<'_>, possible: &[Kind]) -> Result<Self> {
        job.enter("opening the device")?;
        let lease = devices::leased_label();
        let leased = lease.as_ref().map(Label::kind);
        let target = match job.args.device.or(leased.filter(|kind| possible.contains(kind))) {
            Some(kind) if possible.contains(&kind) => job.watched(|| Self::new(kind))?,
            Some(kind) => {
                let names: Vec<&str> = possible.iter().map(|kind| kind.name()).collect();
                bail!(
                    "{}: the kernel is for {}, not for {}",
                    job.case().display(),
                    names.join(" or "),
                    kind.name()
                )
            }
            None => job.watched(|| Self::first_of(possible))?,
        };
        let label = lease.filter(|label| label.kind() == target.kind).unwrap_or(target.kind.into());
        job.record.set_text(field::DEVICE, &label.to_string());
        if let Some(name) = target.device.name() {
            job.record.set_text(field::DEVICE_NAME, &name);
        }
        job.record.set_text(field::HOST, &devices::host_name());
        Ok(target)
    }

    /// A driver that is there but broken is an error: a time from the CPU must not pass for the GPU's.
    fn first_of(possible: &[Kind]) -> Result<Self> {
        let mut reasons = Vec::new();
        for &kind in possible {
            match Self::new(kind) {
                Err(runtimes::Error::Absent(reason)) => reasons.push(reason),
                opened => return Ok(opened?),
            }
        }
        bail!("there is no device for the kernel: {}", reasons.join("; "))
    }
}
