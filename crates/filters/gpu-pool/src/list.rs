//! `--list` and `--status`: a record per device.

use anyhow::Result;
use cli::{Exit, Output};
use devices::{Selection, ThisMachine};
use records::{Record, field};

use crate::leasing::lock::{Lock, Use};
use crate::leasing::target;

pub fn run(selection: &Selection) -> Result<Exit> {
    let mut out = Output::stdout()?;
    for device in selection.resolve(&ThisMachine, true)? {
        let mut record = Record::default();
        record.set_text(field::DEVICE, &device.to_string());
        record.set_text("kind", device.kind.name());
        let details = [
            (field::DEVICE_NAME, device.name),
            ("arch", device.arch),
            ("uuid", device.uuid),
            ("pci_bus_id", device.pci_bus_id),
            ("driver_version", device.details.driver_version),
        ];
        for (name, text) in details {
            if let Some(text) = text {
                record.set_text(name, &text);
            }
        }
        for (name, mib) in
            [("memory_total_mib", device.details.total_mib), ("memory_free_mib", device.details.free_mib)]
        {
            if let Some(mib) = mib {
                record.set_number(name, mib);
            }
        }
        record.set_text(field::HOST, &devices::host_name());
        records::write_json(&mut out, record.iter())?;
    }
    out.finish()?;
    Ok(Exit::Good)
}

/// Prints who holds each device.
pub fn status(selection: &Selection) -> Result<Exit> {
    let (mut out, folder) = (Output::stdout()?, target::lock_folder()?);
    for device in selection.resolve(&ThisMachine, false)? {
        let mut record = Record::default();
        record.set_text(field::DEVICE, &device.to_string());
        let found = Lock::use_of(&folder, &device.lock_name());
        record.set_flag("leased", matches!(found, Use::Held(_)));
        if let Use::Held(Some(holder)) = found {
            record.set_text("user", &holder.user);
            record.set_number("pid", holder.pid);
            record.set_text("command", &holder.command);
            record.set_text("since", &holder.since);
        }
        records::write_json(&mut out, record.iter())?;
    }
    out.finish()?;
    Ok(Exit::Good)
}
