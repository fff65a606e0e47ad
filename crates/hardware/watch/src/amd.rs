//! AMD's devices, through the files that the kernel driver shows in sysfs.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::sensor::{Attribution, HARDWARE, Sensor, SlowdownCounters, Snapshot, THERMAL, Work};

const JOULES_PER_COUNT: f64 = 1.0 / 65536.0;

pub struct Amd {
    /// The card's folder.
    card: PathBuf,
    /// The folder in which the driver lists processes.
    clients: PathBuf,
    /// The driver's number for the device.
    gpu_id: String,
    counters: SlowdownCounters,
}

impl Amd {
    /// Opens the device at `place` among those that this process may use. `root` is `/` outside tests.
    pub fn open(root: &Path, place: usize) -> Option<Self> {
        let (gpu_id, minor) = devices::kfd_gpus(root).into_iter().nth(place)?;
        Some(Self {
            card: root.join(format!("sys/class/drm/renderD{minor}/device")),
            clients: root.join("sys/class/kfd/kfd/proc"),
            gpu_id: gpu_id.to_string(),
            counters: SlowdownCounters::default(),
        })
    }

    /// The current level in `pp_dpm_sclk` is the line that ends with a star, as in `1: 1700Mhz *`.
    fn clock_mhz(&self) -> Option<u32> {
        let levels = text(&self.card.join("pp_dpm_sclk"))?;
        let current = levels.lines().find(|line| line.trim_end().ends_with('*'))?;
        current.split_whitespace().nth(1)?.trim_end_matches(char::is_alphabetic).parse().ok()
    }

    /// Reads the energy and slowdowns in `gpu_metrics`. Each revision has its own layout, and unknown ones are
    /// left alone.
    fn add_metrics(&mut self, snapshot: &mut Snapshot) {
        let table = fs::read(self.card.join("gpu_metrics")).unwrap_or_default();
        let number = |offset: usize, size: usize| {
            let mut bytes = [0; 8];
            bytes[..size].copy_from_slice(table.get(offset..offset + size)?);
            // A value that the card does not have is all ones.
            bytes[..size].iter().any(|&byte| byte != 0xff).then_some(u64::from_le_bytes(bytes))
        };
        let energy = match table.get(2..4) {
            Some([1, 3]) => {
                // Bits 32 to 47 are limits of temperature. Some cards always set bit 36, the hot spot's.
                if number(112, 8).is_some_and(|reasons| reasons >> 32 & 0xffef != 0) {
                    snapshot.slowdown = Some(THERMAL);
                }
                number(24, 8)
            }
            Some(&[1, revision @ 6..=8]) => {
                // Revision 7 put the memory's bandwidth before these fields.
                let number = |offset, size| number(if revision == 6 { offset } else { offset + 8 }, size);
                let counters = [(THERMAL, 44), (THERMAL, 48), (THERMAL, 52), (HARDWARE, 36)];
                snapshot.slowdown = self.counters.update(&counters.map(|(cause, at)| (cause, number(at, 4))));
                number(16, 8)
            }
            _ => None,
        };
        snapshot.energy_j = energy.map(|count| count as f64 * JOULES_PER_COUNT);
    }
}

impl Sensor for Amd {
    fn attribution(&self) -> Attribution {
        Attribution::Exact
    }

    /// The processes that occupy compute units at this moment.
    fn work(&mut self) -> Option<Vec<Work>> {
        let (now, mut work) = (SystemTime::now(), Vec::new());
        for pid in self.processes()? {
            let folder = self.clients.join(pid.to_string());
            match text(&folder.join(format!("stats_{}/cu_occupancy", self.gpu_id))) {
                Some(units) if units != "0" => work.push(Work { pid, from: now, to: now }),
                None if folder.exists() => return None,
                _ => {}
            }
        }
        Some(work)
    }

    fn read(&mut self, _: bool) -> Snapshot {
        let mut snapshot = Snapshot {
            clock_mhz: self.clock_mhz(),
            busy_pct: text(&self.card.join("gpu_busy_percent")).and_then(|share| share.parse().ok()),
            ..Snapshot::default()
        };
        self.add_metrics(&mut snapshot);
        snapshot
    }

    fn processes(&mut self) -> Option<Vec<u32>> {
        let mut pids = Vec::new();
        for client in fs::read_dir(&self.clients).ok()?.flatten() {
            let mut queues = fs::read_dir(client.path().join("queues")).into_iter().flatten().flatten();
            if queues.any(|queue| text(&queue.path().join("gpuid")).as_ref() == Some(&self.gpu_id)) {
                pids.extend(client.file_name().to_string_lossy().parse::<u32>());
            }
        }
        Some(pids)
    }

    fn device_file(&self) -> &'static str {
        "/dev/kfd"
    }
}

fn text(path: &Path) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_is_read_from_sysfs() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, content: &[u8]| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        };
        write("dev/dri/renderD128", b"");
        write("sys/class/kfd/kfd/topology/nodes/1/gpu_id", b"77\n");
        write("sys/class/kfd/kfd/topology/nodes/1/properties", b"simd_count 8\ndrm_render_minor 128\n");
        write("sys/class/drm/renderD128/device/pp_dpm_sclk", b"0: 500Mhz\n1: 1700Mhz *\n");
        for (pid, gpu, units) in [(10, 77, 0), (11, 77, 40), (12, 78, 40)] {
            write(&format!("sys/class/kfd/kfd/proc/{pid}/queues/0/gpuid"), gpu.to_string().as_bytes());
            write(
                &format!("sys/class/kfd/kfd/proc/{pid}/stats_{gpu}/cu_occupancy"),
                units.to_string().as_bytes(),
            );
        }
        let mut card = Amd::open(root.path(), 0).unwrap();
        let working: Vec<u32> = card.work().unwrap().iter().map(|work| work.pid).collect();
        let mut read_with = |revision: u8, changed_byte: usize| {
            let mut table = [0; 120];
            (table[2], table[3], table[18], table[changed_byte]) = (1, revision, 5, 1);
            write("sys/class/drm/renderD128/device/gpu_metrics", &table);
            card.read(true)
        };
        let first = read_with(6, 0);
        assert_eq!((first.clock_mhz, first.energy_j, first.slowdown), (Some(1700), Some(5.0), None));
        assert_eq!(working, [11]);
        assert_eq!(read_with(6, 40).slowdown, None, "the power cap is no slowdown");
        assert_eq!(read_with(6, 44).slowdown, Some(THERMAL));
        for revision in [7, 8] {
            assert_eq!(read_with(revision, 26).energy_j, Some(1.0));
            assert_eq!(read_with(revision, 48).slowdown, None, "the power cap is no slowdown");
            assert_eq!(read_with(revision, 60).slowdown, Some(THERMAL));
            assert_eq!(read_with(revision, 44).slowdown, Some(HARDWARE));
        }
        assert_eq!(read_with(3, 116).slowdown, Some(THERMAL));
        assert_eq!(read_with(9, 0).energy_j, None);
    }
}
