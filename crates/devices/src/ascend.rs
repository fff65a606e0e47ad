//! Ascend: `npu-smi info -m` and `ASCEND_RT_VISIBLE_DEVICES`.

use crate::{Device, Kind, Machine, Visible, describe_masks, on_trust};

pub const MASK: &str = "ASCEND_RT_VISIBLE_DEVICES";

pub fn visible(machine: &dyn Machine) -> Visible {
    let listing = machine.output("npu-smi", &["info", "-m"]);
    let all: Vec<Device> = listing.iter().flat_map(|listing| listing.lines()).filter_map(parse_row).collect();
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
            tokens.map_while(named_by).filter(|_| ascends).collect()
        }
    };
    Visible { devices, probe_error: listing.err(), masks: describe_masks(machine, &[MASK]) }
}

/// `NPU ID, Chip ID, Chip Logic ID, Chip Name`. A management chip has `-` for its logic id.
fn parse_row(row: &str) -> Option<Device> {
    let mut words = row.split_whitespace();
    let mut number = || words.next()?.parse::<u32>().ok();
    let (card, chip, logic_id) = (number()?, number()?, number()?);
    // A container renumbers the logic ids, but keeps the host's card numbers.
    let identity = format!("{card}-{chip}");
    Some(Device {
        identity,
        name: Some(words.collect::<Vec<_>>().join(" ")),
        ..Device::unprobed(Kind::Ascend, &logic_id.to_string())
    })
}
