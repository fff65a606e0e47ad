//! What one line of values says.

use records::{Record, Status, field, number};

use super::table::TIMES;
use super::tolerance::largest_error;
use super::tool::Tool;
use crate::formats::table::Row;
use crate::formats::units;

/// The columns that come first in a problem's name. The rest are sorted, since versions order them differently.
const LEADING: [&str; 6] = ["function", "transa", "transb", "m", "n", "k"];
/// Parts of the names of columns that describe the measuring, not the problem.
const METHOD: [&str; 11] = [
    "rotating_buffer",
    "flush",
    "use_gpu_timer",
    "_iters",
    "freq",
    "mclk",
    "gran",
    "efficiency",
    "num_cu",
    "tiles_per",
    "mem_",
];
/// Values that mean "not used". Leaving them out keeps a name the same when a version adds a column.
const UNUSED: [&str; 4] = ["", "0", "none", "non-supported type"];

const NOTHING_MEASURED: &str = "the time or the number of iterations is 0, so nothing was measured";

pub struct Measured {
    pub problem: String,
    pub has_types: bool,
    /// Which candidate of a search it is.
    pub number: Option<u32>,
    pub is_winner: bool,
    /// Whether the row says how far its result is from the CPU's.
    is_checked: bool,
    pub record: Record,
}

impl Measured {
    pub fn new(tool: Tool, row: &Row<'_>, command: &str, number: Option<u32>, is_winner: bool) -> Self {
        let prefix = tool.program().trim_end_matches("bench");
        let mut columns: Vec<(String, &str)> = row
            .iter()
            .map(|(name, cell)| (name.to_lowercase(), cell))
            .take_while(|(name, _)| name != "us" && !name.starts_with(prefix))
            .filter(|(name, cell)| !UNUSED.contains(cell) && !METHOD.iter().any(|part| name.contains(part)))
            .collect();
        columns.sort_by_key(|(name, _)| {
            (LEADING.iter().position(|own| own == name).unwrap_or(LEADING.len()), name.clone())
        });
        let mut problem = tool.program().to_owned();
        for (name, cell) in &columns {
            problem += &format!(" {name}={cell}");
        }

        let mut record = Record::default();
        let time = TIMES.map(|name| row.get(name)).concat();
        if number::to_f64(&time) == Some(0.0) || row.get("hot_iters") == "0" {
            record.fail(Status::Failed, NOTHING_MEASURED);
        } else {
            units::set_time(&mut record, field::TIME_MS, &time, "us");
        }
        record.set_number("gflops", row.get(&format!("{prefix}gflops")));
        // hipBLASLt's gigabyte is 2^30.
        let bytes = units::scaled(row.get(&format!("{prefix}gb/s")), "G", tool == Tool::HipBlasLt);
        record.set_number("bytes_per_second", bytes.unwrap_or_default());
        for name in ["m", "n", "k"] {
            record.set_number(name, row.get(name));
        }
        record.set_number(field::SOLVER_ID, [row.get("solution_index"), row.get("soulution_index")].concat());
        units::set_text(&mut record, "kernel_name", Some(row.get("kernel_name")));
        if let Some(reason) = mismatch(row, || largest_error(tool, row, command)) {
            record.fail(Status::Wrong, &reason);
        }
        let is_checked =
            row.iter().any(|(name, cell)| name.to_lowercase().starts_with("norm_error") && !cell.is_empty());
        Self { problem, has_types: !row.get("a_type").is_empty(), number, is_winner, is_checked, record }
    }

    /// Fails a row that looks ok, but cannot be what `command` asked for.
    pub fn hold_to(&mut self, tool: Tool, command: &str) {
        if self.record.status() != Status::Ok {
            return;
        }
        if tool.times_nothing(command) {
            self.record.fail(Status::Failed, NOTHING_MEASURED);
        } else if tool.asks_to_verify(command) && !self.is_checked {
            let reason = "verification was asked for, but the row has no norm_error; --verify prints it";
            self.record.fail(Status::Incomplete, reason);
        }
    }
}

/// Both tools can exit 0 after a failed verification, so the columns decide.
fn mismatch(row: &Row<'_>, largest_error: impl Fn() -> f64) -> Option<String> {
    let is_bad = |&(name, cell): &(&str, &str)| match name.to_lowercase().as_str() {
        "atol" | "rtol" => cell.eq_ignore_ascii_case("failed"),
        name if name.starts_with("norm_error") && !cell.is_empty() => {
            number::to_f64(cell).is_none_or(|error| error.abs() > largest_error())
        }
        _ => false,
    };
    row.iter().find(is_bad).map(|(name, cell)| format!("verification failed: {name} is {cell}"))
}
