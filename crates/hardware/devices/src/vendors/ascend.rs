//! Ascend: `npu-smi info -m` and `ASCEND_RT_VISIBLE_DEVICES`.

use crate::device::{Details, Device};
use crate::kind::{ASCEND_MASK as MASK, Kind};
use crate::machine::Machine;
use crate::pci::pci_address;
use crate::visible::{Visible, describe_masks, on_trust};

pub fn visible(machine: &dyn Machine, with_details: bool) -> Visible {
    let listing = machine.output("npu-smi", &["info", "-m"]);
    let mut all: Vec<Device> =
        listing.iter().flat_map(|listing| listing.lines()).filter_map(parse_row).collect();
    if with_details && !all.is_empty() {
        add_details(&machine.output("npu-smi", &["info"]).unwrap_or_default(), &mut all);
    }
    let installed = all.len();
    let devices = match machine.variable(MASK) {
        None => all,
        Some(mask) => {
            let tokens = mask.split(',').map(str::trim);
            let named_by = |token: &str| match listing {
                Ok(_) => all.iter().find(|device| device.token == token).cloned(),
                Err(_) => on_trust(Kind::Ascend, token),
            };
            // The runtime shows no device at all for a list that does not ascend.
            let ascends =
                tokens.clone().filter_map(|token| token.parse::<u32>().ok()).is_sorted_by(|a, b| a < b);
            if ascends { tokens.map_while(named_by).collect() } else { Vec::new() }
        }
    };
    Visible { devices, installed, probe_error: listing.err(), masks: describe_masks(machine, &[MASK]) }
}

/// Reads a row of `NPU ID, Chip ID, Chip Logic ID, Chip Name`. A management chip has `-` for its logic id.
fn parse_row(row: &str) -> Option<Device> {
    let mut words = row.split_whitespace();
    let mut number = || words.next()?.parse::<u32>().ok();
    let (card, chip, logic_id) = (number()?, number()?, number()?);
    // A container renumbers the logic ids, but keeps the host's card numbers.
    let identity = format!("{card}-{chip}");
    let name: Vec<&str> = words.collect();
    Some(Device {
        identity,
        name: Some(name.join(" ")),
        // CANN's compilers spell the name without spaces, as in `Ascend910B4`.
        arch: Some(name.concat()).filter(|arch| !arch.is_empty()),
        ..Device::unprobed(Kind::Ascend, &logic_id.to_string())
    })
}

/// `npu-smi info` has two rows a chip. One starts with the card; the next with the chip, then the bus id,
/// then pairs of `used / total` in MiB, of which the last that is not zero is the chip's main memory.
fn add_details(table: &str, devices: &mut [Device]) {
    let driver_version = table.split_once("Version:").and_then(|(_, rest)| rest.split_whitespace().next());
    let rows: Vec<Vec<&str>> =
        table.lines().map(|row| row.split('|').skip(1).map(str::trim).collect()).collect();
    for pair in rows.windows(2) {
        let ([card, ..], [chip, bus, usage, ..]) = (&pair[0][..], &pair[1][..]) else { continue };
        let identity = [card, chip].map(|cell| cell.split(' ').next().unwrap_or_default()).join("-");
        let device = devices.iter_mut().find(|device| device.identity == identity);
        let Some(device) = device.filter(|_| pci_address(bus).is_some()) else { continue };
        let sides: Vec<&str> = usage.split('/').map(str::trim).collect();
        let memory = sides.windows(2).rev().find_map(|sides| {
            let used: u64 = sides[0].rsplit(' ').next()?.parse().ok()?;
            let total: u64 = sides[1].split(' ').next()?.parse().ok().filter(|&total| total > 0)?;
            Some((total, total.saturating_sub(used)))
        });
        let (total_mib, free_mib) = memory.unzip();
        device.details = Details { total_mib, free_mib, driver_version: driver_version.map(String::from) };
        device.pci_bus_id = Some((*bus).into());
    }
}
