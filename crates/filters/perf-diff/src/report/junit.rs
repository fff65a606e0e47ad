//! `--format junit`: a test case per case and part.

use std::io::{self, Write};

use cli::Output;
use page::escape;

use super::format::Report;
use super::numbers;
use super::sheet::{Sheet, row_notes};
use crate::metric::Metric;
use crate::model::{Comparison, Row};

pub struct Junit;

impl Report for Junit {
    fn write_comparison(&self, comparison: &Comparison, out: &mut Output) -> io::Result<()> {
        let rows = &comparison.rows;
        let failures = rows.iter().filter(|row| row.fails).count();
        let skipped = rows.iter().filter(|row| is_skipped(row)).count();
        let counts =
            format!(r#"tests="{}" failures="{failures}" errors="0" skipped="{skipped}""#, rows.len());
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, "<testsuites {counts}>\n  <testsuite name=\"perf-diff\" {counts}>")?;
        for row in rows {
            write_test_case(row, comparison.metric_of(row), out)?;
        }
        let sheet = Sheet::of_comparison(comparison, true);
        let summary = [&sheet.outcome].into_iter().chain(&sheet.details).chain(&sheet.warnings);
        let summary: Vec<String> = summary.map(|line| escape(line)).collect();
        writeln!(out, "    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>", summary.join("\n"))
    }
}

/// An undecided or waived case has neither passed nor failed the gate.
fn is_skipped(row: &Row) -> bool {
    !row.fails && row.verdict.can_fail()
}

fn write_test_case(row: &Row, metric: &Metric, out: &mut Output) -> io::Result<()> {
    let message = escape(&message(row, metric));
    let body = if row.fails {
        format!(r#"<failure type="{}" message="{message}">{message}</failure>"#, row.verdict.name())
    } else if is_skipped(row) {
        format!(r#"<skipped message="{message}"/>"#)
    } else {
        format!("<system-out>{message}</system-out>")
    };
    let (class, name) = (escape(&metric.name), escape(&row.title()));
    writeln!(out, r#"    <testcase classname="{class}" name="{name}">{body}</testcase>"#)
}

fn message(row: &Row, metric: &Metric) -> String {
    let [old, new] = [&row.old, &row.new].map(|side| numbers::value(metric, side.centre));
    let mut parts = vec![format!("{}: {old} to {new}", row.verdict.name())];
    if row.change().is_some() {
        parts.push(numbers::percent(row.change()));
    }
    if row.interval.is_some() {
        parts.push(format!("interval {} %, {} samples", numbers::interval(row), numbers::sample_counts(row)));
    }
    parts.extend(row_notes(row));
    parts.join("; ")
}
