//! AMD: KFD's topology or `rocminfo`, and the two layers of masks.
//!
//! `ROCR_VISIBLE_DEVICES` picks from the machine's GPUs, and the upper mask from what that left.

use crate::device::{Details, Device};
use crate::kfd::property;
use crate::kind::{HIP_MASKS, Kind, ROCR_MASK};
use crate::machine::{Machine, ProbeError};
use crate::visible::{Visible, describe_masks, on_trust, only, push_new, uuid_matches};

pub fn visible(machine: &dyn Machine, with_details: bool) -> Visible {
    // Only OpenCL reads the last of them, whatever ROCm's guide to isolating GPUs says.
    let [hip_masks @ .., _opencl_mask] = HIP_MASKS;
    let masks = describe_masks(machine, &[&[ROCR_MASK], &hip_masks[..]].concat());
    let lower = machine.variable(ROCR_MASK);
    // Slurm writes one list to all but HIP's variable. That is one mask said twice, not two layers.
    let upper = hip_masks.iter().enumerate().find_map(|(rank, name)| {
        machine.variable(name).filter(|mask| rank == 0 || Some(mask) != lower.as_ref())
    });
    let (all, probe_error) = match probe(machine, with_details) {
        Ok(devices) => (Some(devices), None),
        Err(error) => (None, Some(error)),
    };
    let installed = all.as_ref().map_or(0, Vec::len);
    let below = match lower {
        Some(mask) => Some(apply_lower(&mask, all.as_deref())),
        None => all,
    };
    let devices = match upper {
        Some(mask) => apply_upper(&mask, below.as_deref()),
        None => below.unwrap_or_default(),
    };
    Visible { devices, installed, probe_error, masks }
}

/// ROCr's rules: entries are trimmed, integers are in C's syntax, and a bad or repeated one ends the list.
fn apply_lower(mask: &str, all: Option<&[Device]>) -> Vec<Device> {
    let mut devices = Vec::new();
    for token in mask.split(',').map(str::trim) {
        let index = match token.strip_prefix("0x").or_else(|| token.strip_prefix("0X")) {
            Some(hex) => usize::from_str_radix(hex, 16),
            None => usize::from_str_radix(token, if token.starts_with('0') { 8 } else { 10 }),
        };
        let device = match (all, index) {
            (Some(all), Ok(index)) => all.get(index).cloned(),
            (Some(all), Err(_)) => {
                only(all.iter().filter(|device| uuid_matches(device.uuid.as_deref(), token))).cloned()
            }
            (None, Ok(index)) => on_trust(Kind::Rocm, &index.to_string()),
            (None, Err(_)) => on_trust(Kind::Rocm, token),
        };
        let Some(device) = device else { break };
        let is_new = push_new(&mut devices, Device { token: token.into(), ..device });
        if !is_new {
            break;
        }
    }
    devices
}

/// HIP's rules: entries are not trimmed, integers are plain, a bad one ends the list, repeats are skipped.
fn apply_upper(mask: &str, below: Option<&[Device]>) -> Vec<Device> {
    let named_by = |token: &str| {
        let index = token.parse::<usize>().ok().filter(|index| index.to_string() == token);
        match (below, index) {
            (Some(below), Some(index)) => below.get(index).cloned(),
            (Some(below), None) => below
                .iter()
                .find(|device| uuid_matches(device.uuid.as_deref().or(Some(&device.token)), token))
                .cloned(),
            (None, _) => on_trust(Kind::Rocm, token),
        }
    };
    let mut devices = Vec::new();
    for device in mask.split(',').map_while(named_by) {
        push_new(&mut devices, device);
    }
    devices
}

/// A GPU as either listing describes it.
#[derive(Default)]
struct Agent {
    arch: Option<String>,
    name: Option<String>,
    uuid: Option<String>,
    domain: Option<u64>,
    /// Its PCI address as one number: bus x 256 + device x 8 + function.
    location: Option<u64>,
    /// The group of GPUs that XGMI links it to.
    hive: Option<u64>,
    /// Its PCI device's folder in sysfs.
    folder: Option<String>,
    details: Details,
}

fn probe(machine: &dyn Machine, with_details: bool) -> Result<Vec<Device>, ProbeError> {
    let mut agents: Vec<Agent> =
        machine.kfd_nodes().iter().filter_map(|properties| parse_kfd_node(properties)).collect();
    if agents.is_empty() {
        let installed =
            format!("{}/bin/rocminfo", machine.variable("ROCM_PATH").unwrap_or_else(|| "/opt/rocm".into()));
        agents = parse_rocminfo(&machine.output("rocminfo", &[]).or_else(|error| match error {
            ProbeError::Absent(_) => machine.output(&installed, &[]),
            failed => Err(failed),
        })?);
    }
    let mut devices: Vec<Device> = Vec::new();
    for (index, agent) in agents.into_iter().enumerate() {
        // Partitions share a UUID and some cards have none, so the PCI location is part of the identity,
        // and the mask entry is the index.
        let mut identity =
            format!("{}-{:x}", agent.uuid.as_deref().unwrap_or("pci"), agent.location.unwrap_or(0));
        if devices.iter().any(|device| device.identity == identity) {
            identity = format!("{identity}-{index}");
        }
        let domain = agent.domain.map_or_else(String::new, |domain| format!("{domain:04x}:"));
        let pci_bus_id =
            agent.location.map(|at| format!("{domain}{:02x}:{:02x}.{}", at >> 8, at >> 3 & 31, at & 7));
        let attribute = |name: &str| machine.attribute(&format!("{}/{name}", agent.folder.as_ref()?));
        let name = agent.name.or_else(|| attribute("product_name")).or_else(|| agent.arch.clone());
        let mut details = agent.details;
        if with_details {
            let mib = |name| Some(attribute(name)?.parse::<u64>().ok()? >> 20);
            let card = mib("mem_info_vram_total");
            details.total_mib = details.total_mib.or(card);
            // A partition has only a part of the card's memory, so the card's use says nothing of its own.
            let whole = card.filter(|&card| details.total_mib >= Some(card / 4 * 3));
            details.free_mib = whole
                .and(details.total_mib)
                .and_then(|total| Some(total.saturating_sub(mib("mem_info_vram_used")?)));
            details.driver_version =
                details.driver_version.or_else(|| machine.attribute("/sys/module/amdgpu/version"));
        }
        let numbered = Device::unprobed(Kind::Rocm, &index.to_string());
        devices.push(Device {
            identity,
            name,
            uuid: agent.uuid,
            pci_bus_id,
            arch: agent.arch,
            hive: agent.hive,
            details,
            ..numbered
        });
    }
    Ok(devices)
}

fn parse_kfd_node(properties: &str) -> Option<Agent> {
    let nonzero = |name: &str| property(properties, name).filter(|&value| value > 0);
    nonzero("simd_count")?;
    Some(Agent {
        arch: nonzero("gfx_target_version")
            .map(|gfx| format!("gfx{}{:x}{:x}", gfx / 10_000, gfx / 100 % 100, gfx % 100)),
        name: None,
        uuid: nonzero("unique_id").map(|id| format!("GPU-{id:016x}")),
        domain: property(properties, "domain"),
        location: property(properties, "location_id"),
        hive: nonzero("hive_id"),
        folder: property(properties, "drm_render_minor")
            .map(|minor| format!("/sys/class/drm/renderD{minor}/device")),
        details: Details {
            total_mib: nonzero("size_in_bytes").map(|bytes| bytes >> 20),
            ..Details::default()
        },
    })
}

fn parse_rocminfo(listing: &str) -> Vec<Agent> {
    let driver_version =
        listing.split_once("ROCk module version ").and_then(|(_, rest)| rest.split_whitespace().next());
    let parse_agent = |block: &str| {
        // An agent's own fields are indented by exactly two spaces; deeper ones repeat their names.
        let field = |name: &str| {
            let value = block
                .lines()
                .find_map(|line| line.strip_prefix("  ")?.strip_prefix(name)?.strip_prefix(':'))?;
            Some(value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        (field("Device Type")? == "GPU").then(|| Agent {
            arch: field("Name"),
            name: field("Marketing Name"),
            uuid: field("Uuid").filter(|uuid| uuid != "GPU-XX"),
            domain: None,
            location: field("BDFID").and_then(|id| id.parse().ok()),
            hive: None,
            folder: None,
            details: Details {
                total_mib: first_pool_mib(block),
                free_mib: None,
                driver_version: driver_version.map(String::from),
            },
        })
    };
    listing.split("\nAgent ").filter_map(parse_agent).collect()
}

/// The size of an agent's first memory pool, from a line such as `Size: 201310208(0xbffc000) KB`.
fn first_pool_mib(agent: &str) -> Option<u64> {
    let pool = agent.split_once("Pool Info:")?.1.split_once("GLOBAL")?.1;
    Some(pool.split_once("Size:")?.1.split_once('(')?.0.trim().parse::<u64>().ok()? >> 10)
}
