//! The rows of `cuda_gpu_trace`, each of which is one kernel, copy or memset.

use records::dialect::Cell;
use records::number;
use trace::{Activity, Geometry, Memory, Resources, Timeline, What};

use super::super::sums::{Columns, count};
use super::{NO_GRAPH_NODES, UnitColumn};

const SIZES: [&str; 6] = ["grdx", "grdy", "grdz", "blkx", "blky", "blkz"];

pub struct Launches {
    pub timeline: Timeline,
    pub kernels: u64,
    start: UnitColumn,
    duration: UnitColumn,
    bytes: Option<UnitColumn>,
    static_shared: Option<UnitColumn>,
    dynamic_shared: Option<UnitColumn>,
}

impl Launches {
    pub fn new(columns: &Columns) -> Option<Self> {
        let column = |start| UnitColumn::find(columns, start);
        Some(Self {
            timeline: Timeline::default(),
            kernels: 0,
            start: column("start")?,
            duration: column("duration")?,
            bytes: column("bytes"),
            static_shared: column("stcsmem"),
            dynamic_shared: column("dymsmem"),
        })
    }

    pub fn add(&mut self, columns: &Columns, cells: &[Cell<'_>]) -> Result<(), String> {
        let cell = |name: &str| columns.cell(cells, name);
        let size = |column: &Option<UnitColumn>| bytes(column.as_ref()?, cells);
        let (name, lower_name) = (cell("name"), cell("name").to_lowercase());
        let what = if !["", "None"].contains(&cell(SIZES[0])) {
            let mut sizes = [0; 6];
            for (size, name) in sizes.iter_mut().zip(SIZES) {
                *size = count(cell(name))? as u32;
            }
            let [x, y, z, block @ ..] = sizes;
            let shared_bytes =
                size(&self.static_shared).zip(size(&self.dynamic_shared)).map(|(a, b)| a.saturating_add(b));
            let resources =
                Resources { registers: count(cell("reg/trd")).ok(), shared_bytes, ..Resources::default() };
            self.kernels += 1;
            What::kernel(name, Some(Geometry { grid: [x, y, z], block }), resources)
        } else if lower_name.contains("memset") {
            What::Memset { bytes: size(&self.bytes) }
        } else if lower_name.contains("memcpy") {
            let [from, to] = ["srcmemkd", "dstmemkd"].map(|end| Memory::named(cell(end)));
            What::Copy { from, to, bytes: size(&self.bytes) }
        } else if lower_name.contains("graph") {
            return Err(NO_GRAPH_NODES.into());
        } else {
            return Err("this is no kernel, copy or memset".into());
        };
        // A device is written as in `NVIDIA H100 (0)`.
        let (model, index) = cell("device").rsplit_once(" (").unwrap_or((cell("device"), ""));
        if self.timeline.facts.device_name.is_none() && !model.is_empty() {
            self.timeline.facts.device_name = Some(model.to_owned());
        }
        let start_ns = self.start.nanoseconds(cells)?;
        self.timeline.add(Activity {
            what,
            process: 0,
            device: index.trim_end_matches(')').parse().unwrap_or(0),
            stream: cell("strm").parse().unwrap_or(0),
            start_ns,
            end_ns: start_ns.saturating_add(self.duration.nanoseconds(cells)?),
            is_in_graph: None,
        });
        Ok(())
    }
}

/// A size, which nsys rounds to a thousandth of its unit.
fn bytes(column: &UnitColumn, cells: &[Cell<'_>]) -> Option<u64> {
    let unit = match column.unit.as_str() {
        "" | "b" => 1,
        "kb" => 1000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        "kib" => 1 << 10,
        "mib" => 1 << 20,
        "gib" => 1 << 30,
        _ => return None,
    };
    Some((number::to_f64(&cells[column.position].value)? * f64::from(unit)).round() as u64)
}
