//! Chooses and opens the device for a case.

use anyhow::{Result, bail};
use devices::{Kind, Label};
use records::{Record, field};
use runtimes::Device;
use watch::{Monitor, Own};

use crate::worker::Job;

/// An open device.
pub struct Target {
    pub kind: Kind,
    pub device: Box<dyn Device>,
    pub monitor: Monitor,
}

impl Target {
    pub fn new(kind: Kind) -> runtimes::Result<Self> {
        let (device, monitor) = (runtimes::open(kind)?, Monitor::of_visible(kind));
        // A first look, while the kernel compiles, loads the vendor's library and starts its record of others' work.
        if !monitor.is_blind() {
            let monitor = monitor.clone();
            let _ = std::thread::Builder::new().spawn(move || drop(monitor.start(Own::ThisProcess)));
        }
        Ok(Self { kind, device, monitor })
    }

    /// Opens the kind that was asked for or leased, or else the first of `possible` that this machine has,
    /// and names it in the record.
    pub fn choose(job: &mut Job<'_>, possible: &[Kind]) -> Result<Self> {
        job.enter("opening the device")?;
        let leased = devices::leased_label().as_ref().map(Label::kind);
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
        target.describe(&mut job.record);
        Ok(target)
    }

    /// Names the device and its machine.
    pub fn describe(&self, record: &mut Record) {
        let lease = devices::leased_label().filter(|label| label.kind() == self.kind);
        record.set_text(field::DEVICE, &lease.unwrap_or(self.kind.into()).to_string());
        if let Some(name) = self.device.name() {
            record.set_text(field::DEVICE_NAME, &name);
        }
        record.set_text(field::HOST, &devices::host_name());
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
