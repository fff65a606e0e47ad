//! The CSV of `nsys stats`: the reports `cuda_gpu_kern_sum` and `cuda_gpu_trace`.

use records::dialect::{self, Cell};
use trace::Geometry;

use super::sums::{Columns, Sums, count, nanoseconds};
use crate::parser::{Found, Parse};

const SIZES: [&str; 6] = ["grdx", "grdy", "grdz", "blkx", "blky", "blkz"];

#[derive(Default)]
pub struct Parser {
    open: Option<Table>,
    closed: Vec<Table>,
}

struct Table {
    columns: Columns,
    /// The position and the unit of the column of times.
    time: (usize, String),
    /// Whether a row is one launch, and not the sum for a kernel.
    lists_launches: bool,
    sums: Sums,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, _: &mut Vec<Found>) -> bool {
        if let Some(table) = &mut self.open {
            if dialect::is_blank(line.as_bytes()) {
                return false;
            }
            // Any text ends the table: the next report may have just as many columns.
            if line.trim_start_matches('"').starts_with(|first: char| first.is_ascii_digit()) {
                if let Err(cause) = table.add(&table.columns.split(line)) {
                    table.sums.note_bad_row(&cause, line);
                }
                return true;
            }
            self.closed.extend(self.open.take());
        }
        self.open = Table::parse(line);
        self.open.is_some()
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.closed.extend(self.open.take());
        // Both reports of one profile hold the same launches, and only one has their geometry.
        let has_launches = self.closed.iter().any(|table| table.lists_launches);
        for (number, table) in
            self.closed.drain(..).filter(|table| table.lists_launches == has_launches).enumerate()
        {
            table.sums.add_records(number, found);
        }
    }
}

impl Table {
    fn parse(line: &str) -> Option<Self> {
        let launches = Columns::parse(line, &["GrdX", "BlkX", "Name"]);
        let lists_launches = launches.is_some();
        let columns = launches.or_else(|| Columns::parse(line, &["Instances", "Name"]))?;
        let start = if lists_launches { "duration" } else { "total time" };
        let position = columns.names.iter().position(|name| name.starts_with(start))?;
        let unit = columns.names[position][start.len()..].trim_matches([' ', '(', ')']).to_owned();
        Some(Self { columns, time: (position, unit), lists_launches, sums: Sums::default() })
    }

    fn add(&mut self, cells: &[Cell<'_>]) -> Result<(), String> {
        if cells.len() != self.columns.names.len() {
            return Err(format!("there are not {} fields", self.columns.names.len()));
        }
        let cell = |name: &str| self.columns.cell(cells, name);
        let time = nanoseconds(&cells[self.time.0].value, &self.time.1)?;
        if !self.lists_launches {
            self.sums.totals.add_many(cell("name"), None, count(cell("instances"))?, time);
        // A copy has no grid.
        } else if !["", "None"].contains(&cell(SIZES[0])) {
            let mut sizes = [0; 6];
            for (size, name) in sizes.iter_mut().zip(SIZES) {
                *size = count(cell(name))? as u32;
            }
            let [x, y, z, block @ ..] = sizes;
            self.sums.totals.add(cell("name"), Some(Geometry { grid: [x, y, z], block }), time);
        }
        Ok(())
    }
}
