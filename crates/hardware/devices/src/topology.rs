//! How close a machine's devices are to each other, for a job that uses several.

use crate::device::Device;
use crate::distance::{DIRECT_LINK, FAR, SAME_NODE, UNLIKE};
use crate::kind::Kind;
use crate::machine::Machine;
use crate::vendors;

/// The distances among some devices of one kind, which are known by their positions in a list.
pub struct Topology {
    distances: Vec<Vec<u32>>,
}

impl Topology {
    /// Asks `machine` how `devices` are connected.
    pub fn of(machine: &dyn Machine, devices: &[&Device]) -> Self {
        let is_nvidia = devices.iter().any(|device| device.kind == Kind::Cuda);
        let links = if is_nvidia { vendors::nvidia_links(machine) } else { Default::default() };
        let numa_node = |device: &&Device| {
            let address = device.pci_bus_id.as_ref()?.to_lowercase();
            machine.attribute(&format!("/sys/bus/pci/devices/{address}/numa_node"))
        };
        let nodes: Vec<Option<String>> = devices.iter().map(numa_node).collect();
        let distance = |from: usize, to: usize| {
            let (a, b) = (devices[from], devices[to]);
            let listed = a.board.zip(b.board).and_then(|pair| links.get(&pair));
            let link = match listed {
                Some(&distance) => distance,
                None if a.hive.is_some() && a.hive == b.hive => DIRECT_LINK,
                None if nodes[from].is_some() && nodes[from] == nodes[to] => SAME_NODE,
                None => FAR,
            };
            if a.name == b.name { link } else { link + UNLIKE }
        };
        let all = 0..devices.len();
        Self {
            distances: all.clone().map(|from| all.clone().map(|to| distance(from, to)).collect()).collect(),
        }
    }

    /// The topology of devices that are all equally close.
    pub fn flat() -> Self {
        Self { distances: Vec::new() }
    }

    /// The sum of the distances between each two of `set`.
    pub fn spread(&self, set: &[usize]) -> u64 {
        (0..set.len()).map(|at| self.distance_to(&set[..at], set[at])).sum()
    }

    /// Chooses `count` of `free` that are close to each other, in the order of `free`. There must be that many.
    pub fn closest(&self, free: &[usize], count: usize) -> Vec<usize> {
        let mut best = free[..count].to_vec();
        if self.distances.is_empty() {
            return best;
        }
        // Trying every set would take too long on 64 partitions, so one is grown from each device.
        for &seed in free {
            let mut set = vec![seed];
            while set.len() < count {
                let rest = free.iter().copied().filter(|device| !set.contains(device));
                set.extend(rest.min_by_key(|&device| self.distance_to(&set, device)));
            }
            if self.spread(&set) < self.spread(&best) {
                best = free.iter().copied().filter(|device| set.contains(device)).collect();
            }
        }
        best
    }

    fn distance_to(&self, set: &[usize], device: usize) -> u64 {
        let Some(row) = self.distances.get(device) else { return 0 };
        set.iter().map(|&other| u64::from(row[other])).sum()
    }
}
