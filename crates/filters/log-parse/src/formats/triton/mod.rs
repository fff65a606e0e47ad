//! The table of `triton.testing.perf_report`, as pandas prints it or as it is saved. This module finds the tables in
//! a log, and `table` says what their cells mean.

mod table;

use self::table::{Table, unit_of};
use super::printed::{self, Printed};
use super::wording;
use crate::identity::{Namesakes, remedy_for_runs};
use crate::parser::{Format, Found, Parse};
use crate::text::{indent_of, without_margin};

pub const FORMAT: Format = Format::text::<Parser>("triton", &["\n0 ", ")\n", ")\"", "),", ");"]);

#[derive(Default)]
pub struct Parser {
    is_expected: bool,
    /// The two latest lines that were no part of a table, the later last. A header has the plot's name above it.
    above: [String; 2],
    open: Option<(Table, Source)>,
    /// How far the name of the open table is indented.
    margin: usize,
    /// The number of tables since the latest that had a line such as `run 2` above it.
    tables_in_run: usize,
    /// The results wait for the end of the log, so that those of tables with one name are named alike.
    results: Vec<Found>,
    namesakes: Namesakes,
}

enum Source {
    /// A CSV with this delimiter.
    Saved(u8),
    Printed(Block),
}

/// The columns that are printed side by side. pandas wraps a wide table into several blocks.
struct Block {
    header: Printed,
    /// The number of columns in the blocks above.
    first_column: usize,
    has_another: bool,
    /// The number that pandas gives the next row, and how many rows the block has had.
    next_index: usize,
    rows: usize,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, _: &mut Vec<Found>) -> bool {
        let line = line.trim_end().trim_end_matches([',', ';']);
        let is_of_table = match &mut self.open {
            Some((table, Source::Saved(delimiter))) => take_saved_row(table, line, *delimiter),
            Some((table, Source::Printed(block))) => block.take(table, without_margin(line, self.margin)),
            None => false,
        };
        if is_of_table {
            self.above = Default::default();
        } else if let Some(next) = self.header(line) {
            self.close_table();
            self.open = Some(next);
        } else if !line.is_empty() && !line.contains("Warning") && !line.contains("warn(") {
            self.above.swap(0, 1);
            line.clone_into(&mut self.above[1]);
        }
        // Nothing here is certainly Triton's, so the other formats see the line too.
        false
    }

    fn expect(&mut self) {
        self.is_expected = true;
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.close_table();
        found.append(&mut self.results);
    }
}

impl Parser {
    fn header(&mut self, line: &str) -> Option<(Table, Source)> {
        if let Some(title) = self.above[1].strip_suffix(':')
            && let margin = indent_of(title)
            && without_margin(line, margin).starts_with("   ")
        {
            let (title, caption) = (Some(title[margin..].into()), self.above[0].clone());
            let mut table = Table { title, caption, ..Table::default() };
            let block = Block::new(&mut table, line)?;
            (self.above, self.margin) = (Default::default(), margin);
            return Some((table, Source::Printed(block)));
        }
        let has_unit = line.trim_end_matches('"').ends_with(')');
        if !has_unit && !self.is_expected {
            return None;
        }
        let delimiter = records::dialect::delimiter_of(line);
        let columns = records::split_row(input::without_mark(line).as_bytes(), delimiter);
        // Other output can fall among the rows of a table, so only a like header ends one.
        let is_like = |table: &Table| {
            table.columns.first() == columns.first() || (has_unit && !columns[0].contains(' '))
        };
        // The first column is named after an argument of the benchmark's function.
        let is_header = columns.len() > 1
            && !columns[0].is_empty()
            && !columns[0].contains(':')
            && delimiter != b'|'
            && unit_of(&columns[0]).is_none()
            && self.open.as_ref().is_none_or(|(table, _)| table.rows.is_empty() || is_like(table));
        is_header.then(|| (Table { columns, ..Table::default() }, Source::Saved(delimiter)))
    }

    fn close_table(&mut self) {
        let Some((mut table, source)) = self.open.take() else { return };
        match source {
            Source::Saved(_) if !self.is_expected && !table.has_tritons_digits() => return,
            Source::Printed(Block { has_another: true, .. }) => {
                table.note_flaw("the table's last columns are cut off")
            }
            _ => {}
        }
        let results = table.results();
        if results.is_empty() {
            return;
        }
        let is_new_run = wording::counts_repetitions(&table.caption);
        self.tables_in_run = if is_new_run { 0 } else { self.tables_in_run + 1 };
        // Tables of one name are repetitions if the lines above them state the same settings, or count the runs.
        let position = if table.options().is_empty() { self.tables_in_run } else { 0 };
        let place = format!("{position} {}", wording::stable_words(&table.caption).join(" "));
        let remedy = remedy_for_runs("give each table a plot_name of its own");
        for one in results {
            self.results.push(self.namesakes.check(one, &place, &remedy));
        }
    }
}

fn take_saved_row(table: &mut Table, line: &str, delimiter: u8) -> bool {
    // Triton writes no separator of thousands, so in a spreadsheet's file a comma can only be the decimal mark.
    let line = if delimiter == b',' { line.to_owned() } else { line.replace(',', ".") };
    let mut cells = records::split_row(line.as_bytes(), delimiter);
    let is_row =
        (2..=table.columns.len()).contains(&cells.len()) && cells[cells.len() - 1].parse::<f64>().is_ok();
    if is_row {
        // A cell is empty where the result is not a number.
        cells.resize(table.columns.len(), String::new());
        table.rows.push(cells);
    }
    is_row
}

impl Block {
    /// Adds the columns of the header `line` to `table`.
    fn new(table: &mut Table, line: &str) -> Option<Self> {
        // The first column numbers the rows, and has no name.
        let header = Printed::header(&format!("#  {}", line.trim_end_matches('\\')), &[])?;
        let first_column = table.columns.len();
        table.columns.extend_from_slice(&header.names[1..]);
        Some(Self { header, first_column, has_another: line.ends_with('\\'), next_index: 0, rows: 0 })
    }

    /// Takes `line` if it is a part of `table`, and says whether it was.
    fn take(&mut self, table: &mut Table, line: &str) -> bool {
        if self.has_another
            && line.starts_with("   ")
            && let Some(next) = Self::new(table, line)
        {
            *self = next;
            return true;
        }
        if printed::is_ellipsis(line) && line.split_whitespace().count() >= self.header.names.len() {
            table.note_flaw(table::SHORTENED);
            return true;
        }
        let cells = self.header.cells(line);
        let Some(index) = cells.first().and_then(|index| index.parse::<usize>().ok()) else { return false };
        let is_whole = cells.len() == self.header.names.len();
        if index < self.next_index || (index > self.next_index && (!is_whole || self.rows == 0)) {
            return false;
        }
        if index > self.next_index || !is_whole {
            table.note_flaw(&format!("row {} of the table is damaged or missing", self.next_index));
        }
        if self.first_column == 0 {
            table.rows.push(Vec::new());
        }
        if let Some(row) = table.rows.get_mut(self.rows).filter(|_| is_whole) {
            row.extend(cells[1..].iter().map(|&cell| cell.to_owned()));
        }
        (self.next_index, self.rows) = (index.saturating_add(1), self.rows + 1);
        true
    }
}
