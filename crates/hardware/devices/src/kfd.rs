//! The topology that KFD, AMD's kernel driver, shows in sysfs.

use std::fs::{self, File};
use std::path::Path;

/// One value of a KFD `properties` file.
pub fn property(properties: &str, name: &str) -> Option<u64> {
    properties.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.trim().parse().ok())
}

/// The properties of the nodes that this process may use, in node order.
///
/// sysfs also lists GPUs that a container or job may not use. ROCr skips those before it numbers the rest.
pub fn usable_nodes(root: &Path) -> Vec<String> {
    usable_nodes_with_ids(root).into_iter().map(|(_, properties)| properties).collect()
}

/// The driver's id and the render node's minor number of each AMD GPU, in the order of their places. `root` is
/// `/` outside tests.
pub fn kfd_gpus(root: &Path) -> Vec<(u64, u64)> {
    let mut gpus = Vec::new();
    for (gpu_id, properties) in usable_nodes_with_ids(root) {
        if property(&properties, "simd_count") > Some(0) {
            gpus.extend(property(&properties, "drm_render_minor").map(|minor| (gpu_id, minor)));
        }
    }
    gpus
}

fn usable_nodes_with_ids(root: &Path) -> Vec<(u64, String)> {
    let folder = root.join("sys/class/kfd/kfd/topology/nodes");
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut numbers: Vec<u32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    numbers.sort_unstable();
    let usable = |number: u32| {
        let node = folder.join(number.to_string());
        let gpu_id = fs::read_to_string(node.join("gpu_id")).ok()?;
        let properties = fs::read_to_string(node.join("properties")).ok()?;
        let minor = property(&properties, "drm_render_minor")?;
        File::options().read(true).write(true).open(root.join(format!("dev/dri/renderD{minor}"))).ok()?;
        let memory = fs::read_to_string(node.join("mem_banks/0/properties")).unwrap_or_default();
        Some((gpu_id.trim().parse().unwrap_or(0), properties + &memory))
    };
    numbers.into_iter().filter_map(usable).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kfd_nodes_come_in_numeric_order_and_only_with_a_render_node() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("dev/dri")).unwrap();
        for (node, minor, is_passed_in) in [(10, 130, true), (2, 128, true), (3, 129, false)] {
            let folder = root.path().join(format!("sys/class/kfd/kfd/topology/nodes/{node}"));
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("gpu_id"), "7").unwrap();
            fs::write(folder.join("properties"), format!("drm_render_minor {minor}")).unwrap();
            if is_passed_in {
                fs::write(root.path().join(format!("dev/dri/renderD{minor}")), "").unwrap();
            }
        }
        assert_eq!(usable_nodes(root.path()), ["drm_render_minor 128", "drm_render_minor 130"]);
    }
}
