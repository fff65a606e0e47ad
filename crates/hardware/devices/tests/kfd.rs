//! The public KFD topologies, which no stand-in for a tool can show to the real binary.

use std::collections::BTreeSet;
use std::io::Write;

use gpupipe_devices::{Details, Device, Machine, ProbeError, Selection};

struct Topology {
    listing: String,
    mask: Option<String>,
}

impl Machine for Topology {
    fn variable(&self, name: &str) -> Option<String> {
        self.mask.clone().filter(|_| name == "ROCR_VISIBLE_DEVICES")
    }

    fn partial_output(&self, program: &str, _: &[&str]) -> (String, Option<ProbeError>) {
        (String::new(), Some(ProbeError::Absent(program.into())))
    }

    fn entries(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn kfd_nodes(&self) -> Vec<String> {
        self.listing.split("==> nodes/").skip(1).map(str::to_owned).collect()
    }

    fn attribute(&self, path: &str) -> Option<String> {
        let text = match path.strip_prefix("/sys/class/drm/renderD128/device/").unwrap_or(path) {
            "product_name" => "Made-up M1",
            "mem_info_vram_total" => "68719476736",
            "mem_info_vram_used" => "1073741824",
            "/sys/module/amdgpu/version" => "6.8.5",
            _ => return None,
        };
        Some(text.into())
    }

    fn cores(&self) -> usize {
        1
    }
}

fn topology(name: &str) -> Option<Topology> {
    let path = format!("{}/../../../../shared/data/devices/{name}", env!("CARGO_MANIFEST_DIR"));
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

#[test]
fn sysfs_tells_name_memory_and_driver_but_not_a_partitions_free_memory() {
    for (bank, total_mib, free_mib) in [(64u64 << 30, Some(65536), Some(64512)), (8 << 30, Some(8192), None)]
    {
        let listing = format!("==> nodes/1\nsimd_count 4\ndrm_render_minor 128\nsize_in_bytes {bank}\n");
        let device = resolve("rocm", &Topology { listing, mask: None }).unwrap().remove(0);
        assert_eq!(device.name.as_deref(), Some("Made-up M1"));
        assert_eq!(device.details, Details { total_mib, free_mib, driver_version: Some("6.8.5".into()) });
    }
}

#[test]
fn gpus_of_one_hive_are_closest() {
    let Some(machine) = topology("kfd-8x-mi210.txt") else { return };
    let devices = resolve("rocm", &machine).unwrap();
    let topology = gpupipe_devices::Topology::of(&machine, &Vec::from_iter(&devices));
    assert_eq!(topology.closest(&[1, 2, 3, 4, 5, 6, 7], 4), [4, 5, 6, 7]);
    assert_eq!(topology.closest(&[3, 5, 7], 2), [5, 7]);
}
