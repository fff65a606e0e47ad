//! NVIDIA: `nvidia-smi -L` and `CUDA_VISIBLE_DEVICES`.

use std::collections::HashMap;

use crate::device::{Details, Device};
use crate::distance::{DIRECT_LINK, FAR, SAME_NODE};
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

impl Board {
    /// A card that the driver no longer reaches.
    fn lost(index: usize) -> Self {
        let unit = Device { is_lost: true, ..Device::unprobed(Kind::Cuda, &format!("lost-{index}")) };
        Self { index: index.to_string(), name: String::new(), uuid: String::new(), units: vec![unit] }
    }

    fn is_lost(&self) -> bool {
        self.uuid.is_empty()
    }
}

pub fn visible(machine: &dyn Machine, with_details: bool) -> Visible {
    let masks = describe_masks(machine, &[MASK]);
    let mask = machine.variable(MASK);
    let tokens = || mask.iter().flat_map(|mask| mask.split(',')).map(str::trim);
    let mut devices = Vec::new();
    // With one card lost, the tool lists the others and then fails.
    let (listing, probe_error) = machine.partial_output("nvidia-smi", &["-L"]);
    let mut boards = parse_listing(&listing, probe_error.is_some());
    if probe_error.is_some() && boards.iter().all(Board::is_lost) {
        for device in tokens().map_while(|token| on_trust(Kind::Cuda, token)) {
            push_new(&mut devices, device);
        }
        return Visible { devices, installed: 0, probe_error, masks };
    }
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
    let installed = boards.len();
    boards.retain(|board| !board.is_lost());
    let is_mixed = boards.iter().any(|board| board.name != boards[0].name);
    let is_pci_order = machine.variable("CUDA_DEVICE_ORDER").is_some_and(|order| order == "PCI_BUS_ID");
    if is_mixed && !is_pci_order && tokens().any(|token| token.parse::<u32>().is_ok()) {
        cli::note!(
            "CUDA may number these unlike GPUs otherwise than nvidia-smi; set CUDA_DEVICE_ORDER=PCI_BUS_ID or put UUIDs in {MASK}"
        );
    }
    Visible { devices, installed, probe_error: None, masks }
}

/// The devices that one mask entry stands for. The entry itself is what a job gets, unless it names a
/// card that is split into slices.
fn named_by(token: &str, boards: &[Board]) -> Option<Vec<Device>> {
    // CUDA leaves a lost card out when it numbers the rest, so then only a UUID is safe.
    let is_any_lost = boards.iter().any(Board::is_lost);
    let as_given = |unit: &Device| {
        if is_any_lost { unit.clone() } else { Device { token: token.into(), ..unit.clone() } }
    };
    let units = boards.iter().flat_map(|board| &board.units);
    if let Some(unit) = only(units.filter(|unit| uuid_matches(unit.uuid.as_deref(), token))) {
        return Some(vec![as_given(unit)]);
    }
    // This is the older spelling of a slice, which a newer listing does not show.
    if token.starts_with("MIG-GPU-") {
        return Some(vec![Device::unprobed(Kind::Cuda, token)]);
    }
    let named =
        only(boards.iter().filter(|board| board.index == token || uuid_matches(Some(&board.uuid), token)));
    // The listing does not give a lost card's UUID.
    let board = named.or_else(|| boards.iter().find(|board| board.is_lost() && token.starts_with("GPU-")))?;
    let is_whole = |unit: &Device| unit.uuid.as_ref() == Some(&board.uuid);
    Some(board.units.iter().map(|unit| if is_whole(unit) { as_given(unit) } else { unit.clone() }).collect())
}

/// Reads `nvidia-smi -L`. If the tool `has_failed`, a gap in the numbers is a lost card too.
fn parse_listing(listing: &str, has_failed: bool) -> Vec<Board> {
    // CUDA and nvidia-smi can number cards differently, so a job is pinned by UUID.
    let unit = |name: String, uuid: &str| Device {
        name: Some(name),
        uuid: Some(uuid.into()),
        ..Device::unprobed(Kind::Cuda, uuid)
    };
    let mut boards: Vec<Board> = Vec::new();
    for line in listing.lines() {
        if line.starts_with("Unable to determine the device handle") {
            boards.push(Board::lost(boards.len()));
        }
        let Some((head, uuid)) = line.trim().trim_end_matches(')').rsplit_once("(UUID:") else { continue };
        let uuid = uuid.trim();
        if let Some((index, name)) = head.strip_prefix("GPU ").and_then(|rest| rest.split_once(':')) {
            while has_failed && index.parse().is_ok_and(|index: u8| boards.len() < index.into()) {
                boards.push(Board::lost(boards.len()));
            }
            // The complaint about a lost card can come before the cards that it follows.
            if boards.last().is_some_and(Board::is_lost)
                && index.parse().is_ok_and(|index: usize| index < boards.len())
            {
                boards.pop();
            }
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
    for board in &mut boards {
        for unit in &mut board.units {
            unit.board = board.index.parse().ok();
        }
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

/// The distance between each two cards, from the rows of `nvidia-smi topo -m`, such as `GPU0 X NV12 SYS 0-63`.
pub fn links(machine: &dyn Machine) -> HashMap<(usize, usize), u32> {
    let index_in = |word: &str| word.strip_prefix("GPU")?.parse::<usize>().ok();
    let (table, _) = machine.partial_output("nvidia-smi", &["topo", "-m"]);
    let mut rows = table
        .lines()
        .map(|row| row.split_whitespace())
        .filter(|row| row.clone().next().and_then(index_in).is_some());
    let columns: Vec<usize> = rows.next().into_iter().flatten().map_while(index_in).collect();
    let mut links = HashMap::new();
    for mut row in rows {
        let Some(from) = row.next().and_then(index_in) else { continue };
        for (&to, cell) in columns.iter().zip(row) {
            let distance = match (cell, cell.strip_prefix("NV").and_then(|count| count.parse::<u32>().ok())) {
                // More links carry more.
                (_, Some(count)) => DIRECT_LINK.saturating_sub(count),
                // These are paths through one PCIe bridge, through several, and through the host's.
                ("PIX", _) => SAME_NODE - 30,
                ("PXB", _) => SAME_NODE - 20,
                ("PHB", _) => SAME_NODE - 10,
                ("NODE", _) => SAME_NODE,
                _ => FAR,
            };
            links.insert((from, to), distance);
        }
    }
    links
}
