//! `ncu --csv`: a row for each launch and metric, or with `--page raw` a row for each launch.

use records::dialect::Cell;
use trace::Geometry;

use super::sums::{Columns, Sums, nanoseconds};
use crate::parser::{Found, Parse};

const DURATION: &str = "gpu__time_duration.sum";

#[derive(Default)]
pub struct Parser {
    table: Option<Table>,
    tables: usize,
    /// The profiler's first error, which comes above its table.
    error: Option<String>,
}

struct Table {
    columns: Columns,
    /// The unit of the durations on a raw page, which its first row gives.
    unit: String,
    /// The launch that the last row was of, and whether it has had its duration.
    launch: Option<(String, bool)>,
    sums: Sums,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        if line.starts_with("==ERROR==") {
            self.error.get_or_insert_with(|| line.into());
        } else if let Some(columns) = Columns::parse(line, &["Kernel Name", "Process ID", "ID"]) {
            self.finish(found);
            self.table = Some(Table { columns, unit: String::new(), launch: None, sums: Sums::default() });
        } else if let Some(table) = &mut self.table {
            let cells = table.columns.split(line);
            if cells.len() < 2
                || (!table.is_raw() && table.columns.cell(&cells, "id").parse::<u64>().is_err())
            {
                return false;
            }
            if let Err(cause) = table.add(&cells) {
                table.sums.note_bad_row(&cause, line);
            }
        } else {
            return false;
        }
        true
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        let Some(mut table) = self.table.take() else { return };
        table.end_launch();
        table.sums.flaw = self.error.take().or(table.sums.flaw);
        self.tables += 1;
        table.sums.add_records(self.tables, found);
    }
}

impl Table {
    fn is_raw(&self) -> bool {
        self.columns.position("metric name").is_none()
    }

    fn add(&mut self, cells: &[Cell<'_>]) -> Result<(), String> {
        let id = self.columns.cell(cells, "id");
        if id.is_empty() {
            self.unit = self.columns.cell(cells, DURATION).into();
            return Ok(());
        }
        if self.launch.as_ref().is_none_or(|(launch, _)| launch != id) {
            self.end_launch();
            self.launch = Some((id.into(), false));
        }
        let cell = |name: &str| self.columns.cell(cells, name);
        let time = if self.is_raw() {
            nanoseconds(cell(DURATION), &self.unit)?
        } else if ["Duration", DURATION].iter().any(|name| name.eq_ignore_ascii_case(cell("metric name"))) {
            nanoseconds(cell("metric value"), cell("metric unit"))?
        } else {
            return Ok(());
        };
        // Several sections can give the duration of one launch.
        if let Some((_, has_time @ false)) = &mut self.launch {
            *has_time = true;
            let geometry = sizes(cell("grid size")).zip(sizes(cell("block size")));
            self.sums.totals.add(
                cell("kernel name"),
                geometry.map(|(grid, block)| Geometry { grid, block }),
                time,
            );
        }
        Ok(())
    }

    fn end_launch(&mut self) {
        if let Some((id, false)) = self.launch.take() {
            self.sums.flaw.get_or_insert(format!("launch {id} has no duration; ask ncu for {DURATION}"));
        }
    }
}

/// Reads `(256, 1, 1)`.
fn sizes(text: &str) -> Option<[u32; 3]> {
    let sizes = text.trim_matches(['(', ')']).split(',').map(|size| size.trim().parse().ok());
    sizes.collect::<Option<Vec<u32>>>()?.try_into().ok()
}
