//! rocprofv3's kernel trace, and the kernel statistics of every rocprof.

use records::dialect;
use trace::rocprof;

use super::sums::{Columns, Sums, count, nanoseconds};
use crate::parser::{Found, Parse};

#[derive(Default)]
pub struct Parser {
    table: Option<(Table, Sums)>,
    tables: usize,
}

enum Table {
    Launches(rocprof::Columns),
    Statistics(Columns),
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let statistics =
            || Columns::parse(line, &["TotalDurationNs", "Calls", "Name"]).map(Table::Statistics);
        if let Some(table) = rocprof::Columns::of(line).map(Table::Launches).or_else(statistics) {
            self.finish(found);
            self.table = Some((table, Sums::default()));
            return true;
        }
        let Some((table, sums)) = &mut self.table else { return false };
        if dialect::is_blank(line.as_bytes()) || !line.contains([',', ';', '\t', '"']) {
            return false;
        }
        if let Err(cause) = add(table, line, sums) {
            sums.note_bad_row(&cause, line);
        }
        true
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        let Some((table, sums)) = self.table.take() else { return };
        // The statistics of calls and copies have the same columns, and hold no kernel.
        if matches!(table, Table::Launches(_)) || !sums.totals.is_empty() || sums.flaw.is_some() {
            self.tables += 1;
            sums.add_records(self.tables, found);
        }
    }
}

fn add(table: &Table, line: &str, sums: &mut Sums) -> Result<(), String> {
    match table {
        Table::Launches(columns) => {
            let launch = columns.launch(line)?;
            sums.totals.add(&launch.kernel, launch.geometry, launch.nanoseconds());
        }
        Table::Statistics(columns) => {
            let cells = columns.split(line);
            if cells.len() != columns.names.len() {
                return Err(format!("there are not {} fields", columns.names.len()));
            }
            let cell = |name: &str| columns.cell(&cells, name);
            // A spreadsheet may have added a row of sums.
            if !is_call_or_copy(cell("name")) && !cell("name").eq_ignore_ascii_case("total") {
                sums.totals.add_many(
                    cell("name"),
                    None,
                    count(cell("calls"))?,
                    nanoseconds(cell("totaldurationns"), "ns")?,
                );
            }
        }
    }
    Ok(())
}

fn is_call_or_copy(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_hip_call = name
        .trim_start_matches('_')
        .strip_prefix("hip")
        .is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let others = [
        "hsa_",
        "MEMORY_COPY",
        "KERNEL_DISPATCH",
        "HIP_API",
        "HSA_API",
        "MARKER_API",
        "CopyHostTo",
        "CopyDeviceTo",
    ];
    is_word && (is_hip_call || others.iter().any(|start| name.starts_with(start)))
}
