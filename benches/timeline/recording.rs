//! Turns a recording of `../shared/data/timelines` into the records of a trace.
//!
//! A recording does not say how many multiprocessors the GPU has, or which launches came from a graph. Both are known
//! of these programs, and are added. It has no stack sizes and no machine code, so no cause can name those.

use std::path::Path;
use std::process::Command;

use records::{Record, field};
use trace::{Activity, Geometry, Memory, Resources, Timeline, What};

/// Those of an H200.
const MULTIPROCESSORS: u64 = 132;

/// One process.
pub struct Recording {
    name: String,
    /// The fields of each row, in the order of the starts.
    rows: Vec<Vec<String>>,
}

impl Recording {
    /// Reads `NAME.csv.xz` in `folder`.
    pub fn read(folder: &Path, name: &str) -> Self {
        let xz = Command::new("xz")
            .arg("-dc")
            .arg(folder.join(format!("{name}.csv.xz")))
            .output()
            .expect("xz runs");
        assert!(xz.status.success(), "xz cannot read {name}");
        let text = String::from_utf8_lossy(&xz.stdout);
        let mut rows: Vec<Vec<String>> =
            text.lines().skip(1).map(|line| line.splitn(11, ',').map(str::to_owned).collect()).collect();
        rows.sort_by_key(|row| span(row));
        Self { name: name.into(), rows }
    }

    /// What the program's own timer measured, which ran between its last two waits for the whole GPU.
    pub fn own_time_ns(&self) -> f64 {
        let waits = self.rows.iter().filter(|row| row[0] == "sync" && row[10] == "context");
        let ends: Vec<u64> = waits.map(|row| span(row)[1]).collect();
        (ends[ends.len() - 1] - ends[ends.len() - 2]) as f64
    }

    /// The records of the run, as if each idle gap had been `stretch` times as long.
    pub fn records(&self, case: &str, stretch: f64) -> Vec<Record> {
        let mut timeline = Timeline::default();
        timeline.facts.multiprocessors = Some(MULTIPROCESSORS);
        let (mut delay, mut busy_until, mut held) = (0, 0, 0);
        for row in &self.rows {
            let [start, end] = span(row);
            let bytes: Option<u64> = row[4].parse().ok();
            match row[0].as_str() {
                "sync" => timeline.add_wait(start + delay),
                "alloc" => held += bytes.unwrap_or(0),
                "free" => held = held.saturating_sub(bytes.unwrap_or(0)),
                _ => {
                    delay += ((stretch - 1.0) * start.saturating_sub(busy_until) as f64) as u64;
                    busy_until = busy_until.max(end);
                    timeline.add(Activity {
                        what: what(row, bytes),
                        process: 0,
                        device: 0,
                        stream: row[3].parse().expect("a stream is a number"),
                        start_ns: start + delay,
                        end_ns: end + delay,
                        is_in_graph: Some(self.name.starts_with("graph-old") && row[0] == "kernel"),
                    });
                }
            }
            timeline.facts.peak_device_bytes = timeline.facts.peak_device_bytes.max(Some(held));
        }
        let mut run = Record::default();
        run.set_text(field::CASE, case);
        run.set_text(field::RUN_ID, &self.name);
        timeline.records(&run, None)
    }
}

fn span(row: &[String]) -> [u64; 2] {
    let [start, duration] = [1, 2].map(|column| row[column].parse::<u64>().expect("a time is a number"));
    [start, start + duration]
}

fn what(row: &[String], bytes: Option<u64>) -> What<'_> {
    let memory = |name| match name {
        "device" => Memory::Device,
        "pinned" => Memory::Pinned,
        "pageable" => Memory::Pageable,
        _ => Memory::Unknown,
    };
    let size = |text: &str| {
        let mut numbers = text.split('x').map(|number| number.parse().expect("a size is a number"));
        [(); 3].map(|()| numbers.next().expect("a size has three numbers"))
    };
    match (row[0].as_str(), row[10].split_once(" to ")) {
        ("memset", _) => What::Memset { bytes },
        ("copy", Some((from, to))) => What::Copy { from: memory(from), to: memory(to), bytes },
        _ => What::kernel(
            &row[10],
            Some(Geometry { grid: size(&row[8]), block: size(&row[9]) }),
            Resources {
                registers: row[5].parse().ok(),
                shared_bytes: row[6].parse().ok(),
                ..Resources::default()
            },
        ),
    }
}
