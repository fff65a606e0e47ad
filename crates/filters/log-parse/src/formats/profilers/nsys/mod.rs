//! The reports of `nsys stats`, as tables or as CSV: the `launches`, their `summary`, and the calls that show whether
//! those are whole.

mod launches;
mod summary;

use std::sync::LazyLock;

use records::Record;
use records::dialect::{self, Cell};
use regex::Regex;

use self::launches::Launches;
use self::summary::Summary;
use super::sums::{Columns, add_records, bad_row, count, nanoseconds};
use crate::formats::printed;
use crate::parser::{Found, Parse};
use crate::text::pattern;

const NO_GRAPH_NODES: &str =
    "the program launched graphs, whose kernels are not listed; profile it with --cuda-graph-trace=node";

const SHORTENED: &str = "the table lacks some of its rows";

/// The unit in the name of a column.
static UNIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\((%|[nuµμm]?s)\)"));
/// The reports of ranges and calls on the host, some of which have the very columns of the kernels' report.
static HOST_REPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(_event|openmp|_range|_marker|_pix)_sum\b"));

#[derive(Default)]
pub struct Parser {
    open: Option<Table>,
    closed: Vec<Table>,
    previous: Previous,
    /// Whether the file's name or the latest heading names a report of time on the host.
    is_host_report: bool,
    calls: Calls,
}

/// What the line before was.
#[derive(Default, PartialEq)]
enum Previous {
    Row,
    Blank,
    #[default]
    Text,
}

struct Table {
    columns: Columns,
    contents: Contents,
    /// The first reason why rows are missing.
    flaw: Option<String>,
}

enum Contents {
    Launches(Box<Launches>),
    Summary(Summary),
    /// A row for each call of CUDA, or for each function.
    Calls,
}

impl Contents {
    fn fullness(&self) -> usize {
        match self {
            Self::Calls => 0,
            Self::Summary(summary) => 1 + usize::from(summary.has_copies),
            Self::Launches(_) => 3,
        }
    }
}

/// How often the program called CUDA to launch something.
#[derive(Default)]
struct Calls {
    kernels: u64,
    graphs: u64,
}

/// A column whose name ends in its unit, as in `Duration (ns)`.
struct UnitColumn {
    position: usize,
    unit: String,
}

impl UnitColumn {
    fn find(columns: &Columns, start: &str) -> Option<Self> {
        let position = columns.names.iter().position(|name| name.starts_with(start))?;
        Some(Self {
            position,
            unit: columns.names[position][start.len()..].trim_matches([' ', '(', ')']).to_owned(),
        })
    }

    fn nanoseconds(&self, cells: &[Cell<'_>]) -> Result<u64, String> {
        nanoseconds(&cells[self.position].value, &self.unit)
    }
}

impl Parse for Parser {
    fn file_name(&mut self, name: &str) {
        self.is_host_report = HOST_REPORT.is_match(name);
    }

    fn line(&mut self, line: &str, _: &mut Vec<Found>) -> bool {
        if dialect::is_blank(line.as_bytes()) {
            self.previous = Previous::Blank;
            return false;
        }
        let previous = std::mem::take(&mut self.previous);
        if line.starts_with("Processing [")
            || line.trim_start().starts_with("** ")
            || line.ends_with("' stats report")
        {
            self.is_host_report = HOST_REPORT.is_match(line);
            self.closed.extend(self.open.take());
        }
        let starts_with_digit =
            line.trim_start_matches(['"', ' ', '|']).starts_with(|first: char| first.is_ascii_digit());
        if !starts_with_digit && let Some(table) = Table::parse(line, self.is_host_report) {
            self.closed.extend(self.open.replace(table));
            self.previous = Previous::Row;
            return true;
        }
        let Some(table) = &mut self.open else { return false };
        if table.columns.take_rule(line) {
            self.previous = Previous::Row;
            return true;
        }
        if previous == Previous::Row && printed::is_ellipsis(line) {
            table.flaw.get_or_insert_with(|| SHORTENED.into());
        }
        let cells = table.columns.split(line);
        // The next report may have just as many columns. Other output can fall among the rows, which go on below it.
        if !starts_with_digit && cells.len() > 2 && (previous == Previous::Blank || UNIT.is_match(line)) {
            self.closed.extend(self.open.take());
            return false;
        }
        let has_most_cells = 2 * cells.len() > table.columns.names.len();
        let is_row = if starts_with_digit {
            previous == Previous::Row || has_most_cells
        } else {
            has_most_cells && !table.columns.is_printed()
        };
        if !is_row {
            return false;
        }
        let added = table.add(&cells, &mut self.calls);
        if let Err(cause) = &added {
            table.flaw.get_or_insert_with(|| bad_row(cause, line));
        }
        self.previous = Previous::Row;
        added.is_ok()
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.closed.extend(self.open.take());
        // The reports of one profile hold the same launches, so only the fullest kind is taken.
        let fullest = self.closed.iter().map(|table| table.contents.fullness()).max();
        self.closed.retain(|table| Some(table.contents.fullness()) == fullest);
        // The kernels of a graph are launched again with no call of their own.
        let lacks_nodes = |kernels: u64| self.calls.graphs > 0 && kernels <= self.calls.kernels;
        let run = Record::default();
        let profiles = self.closed.drain(..).filter_map(|Table { columns, contents, flaw }| {
            let flaw = |kernels| flaw.as_deref().or(lacks_nodes(kernels).then_some(NO_GRAPH_NODES));
            match contents {
                Contents::Launches(launches) => Some(launches.timeline.records(&run, flaw(launches.kernels))),
                Contents::Summary(summary) => {
                    let shortened = (columns.is_printed() && summary.lacks_rows()).then_some(SHORTENED);
                    Some(summary.totals.records(&run, flaw(summary.totals.launches()).or(shortened)))
                }
                Contents::Calls => None,
            }
        });
        for (number, records) in profiles.enumerate() {
            add_records(records, number, found);
        }
    }
}

impl Table {
    fn parse(line: &str, is_host_report: bool) -> Option<Self> {
        let table = |columns, contents| Some(Self { columns, contents, flaw: None });
        if let Some(columns) = Columns::parse_any(line, &["GrdX", "BlkX", "Name"]) {
            let launches = Launches::new(&columns)?;
            return table(columns, Contents::Launches(Box::new(launches)));
        }
        let summaries = [&["Instances", "Name"][..], &["Instances", "Category", "Operation"]];
        if let Some(columns) = summaries.iter().find_map(|wanted| Columns::parse_any(line, wanted)) {
            let summary = Summary::new(&columns)?;
            let is_of_host =
                is_host_report || ["source", "style"].iter().any(|name| columns.position(name).is_some());
            return if is_of_host { None } else { table(columns, Contents::Summary(summary)) };
        }
        let columns = Columns::parse_any(line, &["Num Calls", "Name"])
            .or_else(|| Columns::parse_any(line, &["CorrID", "Tid", "Name"]))?;
        table(columns, Contents::Calls)
    }

    fn add(&mut self, cells: &[Cell<'_>], calls: &mut Calls) -> Result<(), String> {
        self.columns.check_count(cells)?;
        let cell = |name: &str| self.columns.cell(cells, name);
        let name = cell("name");
        match &mut self.contents {
            Contents::Launches(launches) => launches.add(&self.columns, cells)?,
            Contents::Summary(summary) => summary.add(&self.columns, cells)?,
            Contents::Calls => {
                let number = count(cell("num calls")).unwrap_or(1);
                if name.contains("GraphLaunch") {
                    calls.graphs = calls.graphs.saturating_add(number);
                } else if name.contains("Launch") && name.contains("Kernel") {
                    calls.kernels = calls.kernels.saturating_add(number);
                }
            }
        }
        Ok(())
    }
}
