//! The public KFD topologies, which no stand-in for a tool can show to the real binary.

use std::collections::BTreeSet;
use std::io::Write;

use gpupipe_devices::{Device, Machine, ProbeError, Selection};

struct Topology {
    listing: String,
    mask: Option<String>,
}

impl Machine for Topology {
    fn variable(&self, name: &str) -> Option<String> {
        self.mask.clone().filter(|_| name == "ROCR_VISIBLE_DEVICES")
    }

    fn output(&self, program: &str, _: &[&str]) -> Result<String, ProbeError> {
        Err(ProbeError::Absent(program.into()))
    }

    fn kfd_nodes(&self) -> Vec<String> {
        self.listing.split("==> nodes/").skip(1).map(str::to_owned).collect()
    }

    fn cores(&self) -> usize {
        1
    }
}

fn topology(name: &str) -> Option<Topology> {
    let path = format!("{}/../../../shared/data/devices/{name}", env!("CARGO_MANIFEST_DIR"));
    let listing = std::fs::read_to_string(path).ok();
    if listing.is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI must have {name}");
        let _ = writeln!(std::io::stderr(), "skipped a KFD test: it needs ../shared/data/devices/{name}");
    }
    Some(Topology { listing: listing?, mask: None })
}

fn resolve(list: &str, machine: &Topology) -> anyhow::Result<Vec<Device>> {
    list.parse::<Selection>().unwrap().resolve(machine, true)
}

#[test]
fn mi210s_are_numbered_in_node_order() {
    let Some(machine) = topology("kfd-8x-mi210.txt") else { return };
    let devices = resolve("auto", &machine).unwrap();
    let buses: Vec<&str> = devices.iter().map(|device| &device.pci_bus_id.as_ref().unwrap()[5..7]).collect();
    assert_eq!(buses, ["63", "43", "03", "26", "e3", "c3", "83", "a3"]);
    assert!(devices.iter().all(|device| device.arch.as_deref() == Some("gfx90a")));
    assert_eq!(resolve("rocm:0000:03:00.0", &machine).unwrap()[0].token, "2");
}

#[test]
fn partitions_that_share_a_uuid_have_their_own_locks_and_tokens() {
    let Some(machine) = topology("kfd-mi300-cpx.txt") else { return };
    let devices = resolve("auto", &machine).unwrap();
    let distinct = |key: fn(&Device) -> String| devices.iter().map(key).collect::<BTreeSet<_>>().len();
    assert_eq!(distinct(Device::lock_name), 63);
    assert_eq!(distinct(|device| device.token.clone()), 63);
    assert_eq!(distinct(|device| device.uuid.clone().unwrap()), 8);
    assert!(devices.iter().all(|device| device.arch.as_deref() == Some("gfx942")));
    // ROCr takes such a UUID for ambiguous.
    assert!(resolve("rocm", &Topology { mask: devices[0].uuid.clone(), ..machine }).is_err());
}
