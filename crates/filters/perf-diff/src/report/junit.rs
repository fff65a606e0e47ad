//! `--format junit`: a test case per case and part.

use std::io::{self, Write};

use super::{Report, interval, percent};
use crate::row::{Row, Verdict};
use page::escape;

pub fn write(report: &Report<'_>, out: &mut impl Write) -> io::Result<()> {
    // What neither passed nor fails the gate: undecided, or waived.
    let is_skipped = |row: &&Row| !row.fails && row.verdict <= Verdict::Undecided;
    let failures = report.rows.iter().filter(|row| row.fails).count();
    let counts = format!(
        r#"tests="{}" failures="{failures}" errors="0" skipped="{}""#,
        report.rows.len(),
        report.rows.iter().filter(is_skipped).count()
    );
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {counts}>\n  <testsuite name=\"perf-diff\" {counts}>")?;
    for row in &report.rows {
        let message = escape(&message(report, row));
        let body = match row.fails {
            true => {
                format!(r#"<failure type="{}" message="{message}">{message}</failure>"#, row.verdict.name())
            }
            false if is_skipped(&row) => format!(r#"<skipped message="{message}"/>"#),
            false => format!("<system-out>{message}</system-out>"),
        };
        writeln!(
            out,
            r#"    <testcase classname="{}" name="{}">{body}</testcase>"#,
            escape(&report.metric.name),
            escape(&row.title())
        )?;
    }
    let sheet = report.sheet(true);
    let summary: Vec<String> = [sheet.outcome()]
        .iter()
        .chain(&sheet.details)
        .chain(&sheet.warnings)
        .map(|line| escape(line))
        .collect();
    writeln!(out, "    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>", summary.join("\n"))
}

fn message(report: &Report<'_>, row: &Row) -> String {
    let mut parts = vec![format!(
        "{}: {} to {}",
        row.verdict.name(),
        report.value(row.old.centre),
        report.value(row.new.centre)
    )];
    parts.extend(row.change().map(|change| percent(Some(change))));
    parts.extend(row.interval.map(|_| {
        format!("interval {} %, {}+{} samples", interval(row), row.old.samples.len(), row.new.samples.len())
    }));
    parts.extend(row.notes());
    parts.join("; ")
}
