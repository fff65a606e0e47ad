//! rocprofv3's traces of kernels and copies, rocprof-compute's launches, and the kernel statistics of every rocprof.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use records::{Record, dialect};
use trace::{Timeline, rocprof};

use super::sums::{Columns, Sums, add_records, bad_row, count, nanoseconds};
use crate::parser::{Found, Parse};

/// All statistics have the same columns, so only the ends of these files' names say that they hold no kernels.
const OTHER_STATISTICS: [&str; 7] = [
    "api_stats.csv",
    "domain_stats.csv",
    "copy_stats.csv",
    "memory_allocation_stats.csv",
    "scratch_memory_stats.csv",
    "hip_stats.csv",
    "hsa_stats.csv",
];
/// The row of the kernels in the statistics of whole domains.
const KERNEL_DOMAIN: &str = "KERNEL_DISPATCH";

/// The trace of copies that rocprofv3 writes beside the kernel trace at `path`.
pub fn copy_trace_of(path: &Path) -> Option<PathBuf> {
    let start = path.file_name()?.to_str()?.strip_suffix("kernel_trace.csv")?;
    Some(path.with_file_name(format!("{start}memory_copy_trace.csv")))
}

#[derive(Default)]
pub struct Parser {
    is_other_statistics: bool,
    table: Option<Table>,
    trace: Trace,
    statistics: Vec<Statistics>,
    /// The calls and the time of each row that is no kernel. Among them are the sums of whole domains.
    other_sums: Vec<(u64, u64)>,
    profiles: usize,
}

enum Table {
    Activities(rocprof::Columns),
    /// The numbers of the launches so far are kept, since newer tables have a row for each counter of a launch.
    Dispatches(rocprof::Columns, HashSet<Option<u64>>),
    Statistics(Columns),
}

/// One table of kernels and one of copies, in either order.
#[derive(Default)]
struct Trace {
    timeline: Timeline,
    tables: Vec<rocprof::Contents>,
    flaw: Option<String>,
}

#[derive(Default)]
struct Statistics {
    sums: Sums,
    /// The calls and the time of all its rows.
    all: (u64, u64),
}

impl Parse for Parser {
    fn file_name(&mut self, name: &str) {
        self.is_other_statistics =
            OTHER_STATISTICS.iter().any(|end| name.trim_end_matches(".gz").ends_with(end));
    }

    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        if let Some(columns) = rocprof::Columns::of(line) {
            if columns.contents() == rocprof::Contents::Dispatches {
                self.statistics.push(Statistics::default());
                self.table = Some(Table::Dispatches(columns, HashSet::new()));
                return true;
            }
            if self.trace.tables.contains(&columns.contents()) {
                self.finish_trace(found);
            }
            self.trace.tables.push(columns.contents());
            self.table = Some(Table::Activities(columns));
            return true;
        }
        if let Some(columns) = Columns::parse(line, &["TotalDurationNs", "Calls", "Name"]) {
            self.statistics.push(Statistics::default());
            self.table = Some(Table::Statistics(columns));
            return true;
        }
        if dialect::is_blank(line.as_bytes()) || !line.contains([',', ';', '\t', '"']) {
            return false;
        }
        match (&mut self.table, self.statistics.last_mut()) {
            (Some(Table::Activities(columns)), _) => match columns.launch(line) {
                Ok(launch) => self.trace.timeline.add(launch.activity(0)),
                Err(cause) => _ = self.trace.flaw.get_or_insert_with(|| bad_row(&cause, line)),
            },
            (Some(Table::Dispatches(columns, seen)), Some(Statistics { sums, .. })) => {
                match columns.launch(line) {
                    Ok(launch) if launch.dispatch_id.is_some() && !seen.insert(launch.dispatch_id) => {}
                    Ok(launch) => {
                        sums.totals.add(launch.kernel.trim_end_matches(" (.kd)"), None, launch.nanoseconds())
                    }
                    Err(cause) => sums.note_bad_row(&cause, line),
                }
            }
            (Some(Table::Statistics(columns)), Some(statistics)) => {
                if let Err(cause) = statistics.add(columns, line, &mut self.other_sums) {
                    statistics.sums.note_bad_row(&cause, line);
                }
            }
            _ => return false,
        }
        true
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.finish_trace(found);
        for Statistics { sums, all } in self.statistics.drain(..) {
            // Ranges have any names, but the statistics of the domains give their sum away.
            let is_other = self.is_other_statistics || self.other_sums.contains(&all);
            if !is_other && (!sums.totals.is_empty() || sums.flaw.is_some()) {
                self.profiles += 1;
                sums.add_records(self.profiles, found);
            }
        }
    }
}

impl Parser {
    fn finish_trace(&mut self, found: &mut Vec<Found>) {
        let Trace { timeline, tables, flaw } = std::mem::take(&mut self.trace);
        if tables.contains(&rocprof::Contents::Kernels) {
            self.profiles += 1;
            add_records(timeline.records(&Record::default(), flaw.as_deref()), self.profiles, found);
        }
    }
}

impl Statistics {
    fn add(&mut self, columns: &Columns, line: &str, other_sums: &mut Vec<(u64, u64)>) -> Result<(), String> {
        let cells = columns.split(line);
        columns.check_count(&cells)?;
        let cell = |name: &str| columns.cell(&cells, name);
        let name = cell("name");
        // A spreadsheet may have added a row of sums.
        if name.eq_ignore_ascii_case("total") || name == KERNEL_DOMAIN {
            return Ok(());
        }
        let (calls, time) = (count(cell("calls"))?, nanoseconds(cell("totaldurationns"), "ns")?);
        self.all = (self.all.0.saturating_add(calls), self.all.1.saturating_add(time));
        if is_domain(name) {
            other_sums.push((calls, time));
        } else if !is_call_or_copy(name) {
            self.sums.totals.add_many(name, None, calls, time);
        }
        Ok(())
    }
}

/// Whether `name` is that of a whole domain, such as `MARKER_API`, or of one of its operations.
fn is_domain(name: &str) -> bool {
    let is_constant = name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    is_constant && ["_API", "MEMORY"].iter().any(|word| name.contains(word))
}

fn is_call_or_copy(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_call_of = |library: &str| {
        let rest = name.trim_start_matches('_').strip_prefix(library);
        rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    // RCCL's kernels are named like its calls.
    let is_call =
        is_call_of("hip") || (is_call_of("nccl") && !name.contains("Kernel")) || name.starts_with("hsa_");
    let is_copy = name.starts_with("CopyHostTo") || name.starts_with("CopyDeviceTo");
    is_word && (is_call || is_copy)
}
