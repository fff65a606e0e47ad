//! The rows of `cuda_gpu_kern_sum`, one for each kernel, and of `cuda_gpu_sum`, which has the copies too.

use records::dialect::Cell;
use records::number;
use trace::{Geometry, Memory, Totals, What};

use super::super::sums::{Columns, count};
use super::UnitColumn;

/// nsys prints the shares with one decimal, and older releases round them down.
const SHARE_STEP: f64 = 0.1;

pub struct Summary {
    pub totals: Totals,
    pub has_copies: bool,
    time: UnitColumn,
    /// The time of the rows so far, and the least that all rows can have by the shares that were printed.
    nanoseconds: f64,
    least_nanoseconds: f64,
}

impl Summary {
    pub fn new(columns: &Columns) -> Option<Self> {
        Some(Self {
            totals: Totals::default(),
            has_copies: columns.position("category").is_some(),
            time: UnitColumn::find(columns, "total time")?,
            nanoseconds: 0.0,
            least_nanoseconds: 0.0,
        })
    }

    pub fn add(&mut self, columns: &Columns, cells: &[Cell<'_>]) -> Result<(), String> {
        let cell = |name: &str| columns.cell(cells, name);
        let (launches, time) = (count(cell("instances"))?, self.time.nanoseconds(cells)?);
        let name = cell(if self.has_copies { "operation" } else { "name" });
        if cell("category").eq_ignore_ascii_case("MEMORY_OPER") {
            self.totals.add_other(copy_or_memset(name), launches, time);
        } else {
            let geometry = sizes(cell("gridxyz")).zip(sizes(cell("blockxyz")));
            self.totals.add_many(
                name,
                geometry.map(|(grid, block)| Geometry { grid, block }),
                launches,
                time,
            );
        }
        self.nanoseconds += time as f64;
        if let Some(share) = number::to_f64(&cells[0].value).filter(|_| columns.names[0].contains('%')) {
            self.least_nanoseconds = self.least_nanoseconds.max(100.0 * time as f64 / (share + SHARE_STEP));
        }
        Ok(())
    }

    /// Whether the shares show that rows are missing, as they often are from a table that was pasted.
    pub fn lacks_rows(&self) -> bool {
        self.nanoseconds < self.least_nanoseconds * (1.0 - SHARE_STEP / 100.0)
    }
}

/// Reads `[CUDA memcpy Host-to-Device]`, which older releases write as `HtoD`, or `[CUDA memset]`.
fn copy_or_memset(operation: &str) -> What<'static> {
    let last_word = operation.trim_end_matches(']').rsplit(' ').next().unwrap_or_default();
    let memory = |end: &str| match end {
        "H" | "Host" => Memory::Host,
        "D" | "Device" | "A" | "Array" | "P" | "Peer" => Memory::Device,
        _ => Memory::Unknown,
    };
    match last_word.split_once("-to-").or_else(|| last_word.split_once("to")) {
        _ if operation.contains("memset") => What::Memset { bytes: None },
        ends => {
            let (from, to) = ends.unwrap_or_default();
            What::Copy { from: memory(from), to: memory(to), bytes: None }
        }
    }
}

/// Reads `256    1    1`.
fn sizes(text: &str) -> Option<[u32; 3]> {
    text.split_whitespace().map(|size| size.parse().ok()).collect::<Option<Vec<u32>>>()?.try_into().ok()
}
