//! Joins what the `injected` library left of each process into one timeline.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use injected::{Device, Event, EventReader, Kernel, Report, Task};
use trace::{Activity, Facts, Geometry, Memory, Resources, Timeline, What};

use crate::peak::Peak;
use crate::versions;

const DRIVER: &str = "cuda";

/// What the processes share.
#[derive(Default)]
pub struct Processes {
    count: u32,
    /// The GPUs that were used, each with its memory. Their places here are their numbers in the timeline.
    devices: Vec<(Device, Peak)>,
    libraries: BTreeSet<(String, PathBuf)>,
}

impl Processes {
    /// Adds the process of `report`, whose events are in the file at `path`.
    pub fn add(&mut self, report: &Report, path: &Path, timeline: &mut Timeline) -> io::Result<()> {
        if report.event_bytes == 0 {
            return Ok(());
        }
        self.count += 1;
        self.libraries.extend(report.libraries.iter().cloned());
        let codes: Vec<Option<String>> =
            report.kernels.iter().map(|kernel| kernel.code.map(|hash| format!("{hash:016x}"))).collect();
        let (mut held, mut last_ns) = (BTreeMap::new(), 0);
        let mut events = EventReader::new(BufReader::new(File::open(path)?.take(report.event_bytes)));
        while let Some((at_ns, event)) = events.read()? {
            last_ns = last_ns.max(at_ns);
            match event {
                Event::Wait => timeline.add_wait(at_ns),
                Event::Memory { device, bytes } => {
                    let place = self.place_of(report, device);
                    self.devices[place].1.add(at_ns, bytes);
                    *held.entry(place).or_insert(0) += bytes;
                }
                Event::Work(work) => timeline.add(Activity {
                    what: what(work.task, &report.kernels, &codes).ok_or(ErrorKind::InvalidData)?,
                    process: self.count,
                    device: self.place_of(report, work.device) as u32,
                    stream: work.stream.into(),
                    start_ns: at_ns,
                    end_ns: at_ns.saturating_add(work.nanoseconds),
                    is_in_graph: Some(work.is_in_graph),
                }),
            }
        }
        // A process that ends gives back all that it still holds.
        for (place, bytes) in held {
            self.devices[place].1.add(last_ns, -bytes);
        }
        Ok(())
    }

    pub fn facts(&self) -> Facts {
        let (mut driver, mut libraries) = (None, BTreeSet::new());
        for (name, path) in &self.libraries {
            match versions::of_library(path) {
                Some(version) if name == DRIVER => driver = Some(version),
                Some(version) => _ = libraries.insert(format!("{name} {version}")),
                None => {}
            }
        }
        let sizes: BTreeSet<u32> = self.devices.iter().map(|(device, _)| device.multiprocessors).collect();
        Facts {
            driver,
            libraries: Some(Vec::from_iter(libraries).join(", ")).filter(|text| !text.is_empty()),
            // GPUs of different sizes have no one figure.
            multiprocessors: sizes
                .first()
                .filter(|&&size| size > 0 && sizes.len() == 1)
                .map(|&size| size.into()),
            peak_device_bytes: self.devices.iter().map(|(_, peak)| peak.bytes()).max(),
            ..Facts::default()
        }
    }

    /// The place of the GPU that a process knows by `number`. If the driver did not describe it, the number must do.
    fn place_of(&mut self, report: &Report, number: u32) -> usize {
        let unknown = Device { uuid: number.into(), multiprocessors: 0 };
        let device = report.devices.get(number as usize).copied().unwrap_or(unknown);
        self.devices.iter().position(|(known, _)| known.uuid == device.uuid).unwrap_or_else(|| {
            self.devices.push((device, Peak::default()));
            self.devices.len() - 1
        })
    }
}

/// What a task did, unless it names a kernel that is not listed. `codes` has the kernels' hashes as text.
fn what<'a>(task: Task, kernels: &'a [Kernel], codes: &'a [Option<String>]) -> Option<What<'a>> {
    Some(match task {
        Task::Kernel(place) => {
            let Kernel { name, shape, stack_bytes, .. } = kernels.get(place as usize)?;
            let [x, y, z, block @ ..] = shape.geometry;
            let resources = Resources {
                registers: Some(shape.registers.into()),
                shared_bytes: Some(shape.shared_bytes.into()),
                stack_bytes: stack_bytes.map(u64::from),
                code: codes[place as usize].as_deref(),
            };
            What::kernel(name, Some(Geometry { grid: [x, y, z], block }), resources)
        }
        Task::Copy { from, to, bytes } => {
            What::Copy { from: memory(from), to: memory(to), bytes: Some(bytes) }
        }
        Task::Memset(bytes) => What::Memset { bytes: Some(bytes) },
    })
}

/// The memory that a `CUpti_ActivityMemoryKind` stands for.
fn memory(kind: u8) -> Memory {
    match kind {
        1 => Memory::Pageable,
        2 => Memory::Pinned,
        3 | 4 | 6 => Memory::Device,
        5 | 7 => Memory::Managed,
        _ => Memory::Unknown,
    }
}
