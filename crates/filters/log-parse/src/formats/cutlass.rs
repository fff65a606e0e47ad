//! The CUTLASS profiler's CSV, in a file or after `CSV Results:`.

use records::{Record, Status, field, number};

use super::table::{Header, Row};
use super::units;
use crate::parser::{Format, Found, Parse};

pub const FORMAT: Format = Format::text::<Parser>("cutlass", &["Disposition"]);

/// The arguments that describe the kernel, which its name already stands for.
const KERNEL_ARGUMENTS: [&str; 8] =
    ["op_class", "accum", "cta_", "stages", "warps_", "inst_", "min_cc", "max_cc"];

#[derive(Default)]
pub struct Parser {
    header: Option<Header>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        if let Some(header) = Header::parse(line, &["disposition", "operation", "runtime"]) {
            self.header = Some(header);
            return true;
        }
        let row = self.header.as_ref().and_then(|header| header.row(line));
        let Some(row) = row.filter(|row| row.iter().any(|(_, cell)| cell.parse::<u64>().is_ok())) else {
            return false;
        };
        if let Some(failure) = row.damage() {
            found.push(failure);
            return true;
        }
        // Columns before `Problem` are the user's tags.
        let tags = row.iter().take_while(|(name, _)| !name.eq_ignore_ascii_case("problem"));
        found.push(Found { options: tags.collect(), ..Found::named(name(&row), record(&row)) });
        true
    }
}

fn name(row: &Row<'_>) -> String {
    let provider = Some(row.get("provider")).filter(|provider| !provider.eq_ignore_ascii_case("cutlass"));
    let arguments = row
        .iter()
        .skip_while(|(name, _)| !name.eq_ignore_ascii_case("status"))
        .skip(1)
        .take_while(|(name, _)| !name.eq_ignore_ascii_case("bytes") && !name.eq_ignore_ascii_case("runtime"))
        .filter(|(name, cell)| {
            !cell.is_empty() && !KERNEL_ARGUMENTS.iter().any(|start| name.to_lowercase().starts_with(start))
        });
    let words = provider.into_iter().chain([row.get("operation")]).map(str::to_owned);
    words
        .chain(arguments.map(|(name, cell)| format!("{}={cell}", name.to_lowercase())))
        .collect::<Vec<_>>()
        .join(" ")
}

fn record(row: &Row<'_>) -> Record {
    let mut record = Record::default();
    let [disposition, status] = ["disposition", "status"].map(|name| row.get(name).to_lowercase());
    let reason = format!("disposition {disposition}, status {status}");
    match (disposition.as_str(), status.as_str()) {
        ("incorrect", _) => record.fail(Status::Wrong, &reason),
        ("not_run" | "not_supported" | "invalid_problem", _) => record.fail(Status::Skipped, &reason),
        ("passed" | "not_verified", "success" | "") if number::to_f64(row.get("runtime")) != Some(0.0) => {
            units::set_time(&mut record, field::TIME_MS, row.get("runtime"), "ms");
            record.set_number("gflops", row.get("gflops"));
            // The column says GB/s and holds GiB/s.
            record.set_number(
                "bytes_per_second",
                units::scaled(row.get("gb/s"), "Gi", true).unwrap_or_default(),
            );
        }
        _ => record.fail(Status::Failed, &format!("{reason}, runtime {}", row.get("runtime"))),
    }
    record
}
