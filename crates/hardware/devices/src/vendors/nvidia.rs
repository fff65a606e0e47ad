//! NVIDIA: `nvidia-smi -L` and `CUDA_VISIBLE_DEVICES`.

use crate::device::{Details, Device};
use crate::kind::{CUDA_MASK as MASK, Kind};
use crate::machine::Machine;
use crate::pci::pci_address;
use crate::visible::{Visible, describe_masks, on_trust, only, push_new, uuid_matches};

/// A physical card.
struct Board {
    index: String,
    name: String,
    uuid: String,
    /// Its MIG slices, or else the card itself.
    units: Vec<Device>,
}

pub fn visible(machine: &dyn Machine, with_details: bool) -> Visible {
    let masks = describe_masks(machine, &[MASK]);
    let mask = machine.variable(MASK);
    let tokens = || mask.iter().flat_map(|mask| mask.split(',')).map(str::trim);
    let mut devices = Vec::new();
    let mut boards = match machine.output("nvidia-smi", &["-L"]) {
        Ok(listing) => parse_listing(&listing),
        Err(error) => {
            for device in tokens().map_while(|token| on_trust(Kind::Cuda, token)) {
                push_new(&mut devices, device);
            }
            return Visible { devices, probe_error: Some(error), masks };
        }
    };
    if with_details {
        add_details(machine, &mut boards);
    }
    if mask.is_none() {
        devices.extend(boards.iter().flat_map(|board| board.units.clone()));
    }
    // As in CUDA, an entry that names nothing ends the list.
    for device in tokens().map_while(|token| named_by(token, &boards)).flatten() {
        push_new(&mut devices, device);
    }
    let is_mixed = boards.iter().any(|board| board.name != boards[0].name);
    let is_pci_order = machine.variable("CUDA_DEVICE_ORDER").is_some_and(|order| order == "PCI_BUS_ID");
    if is_mixed && !is_pci_order && tokens().any(|token| token.parse::<u32>().is_ok()) {
        cli::note!(
            "CUDA may number these unlike GPUs otherwise than nvidia-smi; set CUDA_DEVICE_ORDER=PCI_BUS_ID or put UUIDs in {MASK}"
        );
    }
    Visible { devices, probe_error: None, masks }
}

/// The devices that one mask entry stands for. The entry itself is what a job gets, unless it names a
/// card that is split into slices.
fn named_by(token: &str, boards: &[Board]) -> Option<Vec<Device>> {
    let as_given = |unit: &Device| Device { token: token.into(), ..unit.clone() };
    let units = boards.iter().flat_map(|board| &board.units);
    if let Some(unit) = only(units.filter(|unit| uuid_matches(unit.uuid.as_deref(), token))) {
        return Some(vec![as_given(unit)]);
    }
    // This is the older spelling of a slice, which a newer listing does not show.
    if token.starts_with("MIG-GPU-") {
        return Some(vec![Device::unprobed(Kind::Cuda, token)]);
    }
    let board =
        only(boards.iter().filter(|board| board.index == token || uuid_matches(Some(&board.uuid), token)))?;
    let is_whole = |unit: &Device| unit.uuid.as_ref() == Some(&board.uuid);
    Some(board.units.iter().map(|unit| if is_whole(unit) { as_given(unit) } else { unit.clone() }).collect())
}

fn parse_listing(listing: &str) -> Vec<Board> {
    // CUDA and nvidia-smi can number cards differently, so a job is pinned by UUID.
    let unit = |name: String, uuid: &str| Device {
        name: Some(name),
        uuid: Some(uuid.into()),
        ..Device::unprobed(Kind::Cuda, uuid)
    };
    let mut boards: Vec<Board> = Vec::new();
    for line in listing.lines() {
        let Some((head, uuid)) = line.trim().trim_end_matches(')').rsplit_once("(UUID:") else { continue };
        let uuid = uuid.trim();
        if let Some((index, name)) = head.strip_prefix("GPU ").and_then(|rest| rest.split_once(':')) {
            boards.push(Board {
                index: index.into(),
                name: name.trim().into(),
                uuid: uuid.into(),
                units: Vec::new(),
            });
        } else if let (Some(rest), Some(board)) = (head.strip_prefix("MIG "), boards.last_mut()) {
            board.units.push(unit(
                format!("{} MIG {}", board.name, rest.split_whitespace().next().unwrap_or("")),
                uuid,
            ));
        }
    }
    for board in boards.iter_mut().filter(|board| board.units.is_empty()) {
        board.units.push(unit(board.name.clone(), &board.uuid));
    }
    for (place, unit) in boards.iter_mut().flat_map(|board| &mut board.units).enumerate() {
        unit.place = place.to_string();
    }
    boards
}

fn add_details(machine: &dyn Machine, boards: &mut [Board]) {
    let query = |fields: &str| {
        let fields = format!("--query-gpu=uuid,pci.bus_id,memory.total,memory.free,driver_version{fields}");
        machine.output("nvidia-smi", &[&fields, "--format=csv,noheader,nounits"])
    };
    // An older driver refuses the whole query for the one field that it does not know.
    for row in query(",compute_cap").or_else(|_| query("")).unwrap_or_default().lines() {
        let cells: Vec<&str> = row.split(',').map(str::trim).collect();
        // A value that it cannot tell is in brackets, as in `[N/A]`.
        let cell = |at: usize| {
            cells.get(at).copied().filter(|cell| cell.starts_with(|first: char| first.is_ascii_digit()))
        };
        let pci_bus_id = cells.iter().find(|cell| pci_address(cell).is_some());
        for board in boards.iter_mut().filter(|board| cells.contains(&board.uuid.as_str())) {
            for unit in &mut board.units {
                // A MIG slice has only a part of its card's memory.
                let memory = |at| cell(at).filter(|_| unit.uuid.as_ref() == Some(&board.uuid))?.parse().ok();
                unit.details = Details {
                    total_mib: memory(2),
                    free_mib: memory(3),
                    driver_version: cell(4).map(String::from),
                };
                unit.arch = cell(5)
                    .and_then(|version| version.split_once('.'))
                    .map(|(major, minor)| format!("sm_{major}{minor}"));
                unit.pci_bus_id = pci_bus_id.map(|&id| id.into());
            }
        }
    }
}
