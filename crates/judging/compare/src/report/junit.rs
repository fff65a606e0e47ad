//! `--format junit`: a test case per case and part.

use std::io::{self, Write};

use cli::Output;
use page::escape;

use super::numbers;
use super::sheet::{Listing, Sheet, row_notes};
use crate::metric::Metric;
use crate::model::{Comparison, Row, SuiteVerdict, Verdict};

pub(super) fn write(comparison: &Comparison, out: &mut Output) -> io::Result<()> {
    let sheet = Sheet::of_comparison(comparison, Listing::Cases);
    let rows: Vec<&Row> = comparison.rows.iter().filter(|row| row.is_counted()).collect();
    let suites: Vec<&SuiteVerdict> = comparison.suites.iter().filter(|suite| suite.fails).collect();
    let count = |holds: fn(&Row) -> bool| rows.iter().filter(|row| holds(row)).count();
    let counts = format!(
        r#"tests="{}" failures="{}" errors="{}" skipped="{}""#,
        rows.len() + suites.len(),
        count(|row| row.fails) + suites.len(),
        count(is_error),
        count(is_skipped)
    );
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {counts}>\n  <testsuite name=\"perf-diff\" {counts}>\n    <properties>")?;
    for fact in &sheet.heading {
        writeln!(out, r#"      <property name="{}" value="{}"/>"#, fact.name, escape(&fact.text))?;
    }
    writeln!(out, "    </properties>")?;
    for row in rows {
        write_row(row, comparison.metric_of(row), out)?;
    }
    for suite in suites {
        write_suite(suite, &comparison.metrics[suite.metric].metric, out)?;
    }
    let changes: Vec<String> = sheet.sections.iter().flat_map(|section| section.in_sentences()).collect();
    let summary = [&sheet.outcome].into_iter().chain(&sheet.details).chain(&sheet.warnings).chain(&changes);
    let summary: Vec<String> = summary.map(|line| escape(line)).collect();
    writeln!(out, "    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>", summary.join("\n"))
}

pub(super) fn write_error(headline: &str, detail: &str, out: &mut Output) -> io::Result<()> {
    let mut status = quick_junit::TestCaseStatus::non_success(quick_junit::NonSuccessKind::Error);
    status.set_message(headline).set_description(detail);
    let mut suite = quick_junit::TestSuite::new("perf-diff");
    suite.add_test_case(quick_junit::TestCase::new("the whole suite", status));
    let mut report = quick_junit::Report::new("perf-diff");
    report.add_test_suite(suite);
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}

fn is_error(row: &Row) -> bool {
    row.cannot_tell && !row.is_waived
}

/// An undecided or waived case has neither passed nor failed the gate.
fn is_skipped(row: &Row) -> bool {
    !row.fails && !is_error(row) && row.verdict.can_fail()
}

fn write_row(row: &Row, metric: &Metric, out: &mut Output) -> io::Result<()> {
    let message = escape(&message(row, metric));
    let body = if row.fails {
        failure(row.verdict, &message)
    } else if is_error(row) {
        format!(r#"<error message="{message}"/>"#)
    } else if is_skipped(row) {
        format!(r#"<skipped message="{message}"/>"#)
    } else {
        format!("<system-out>{message}</system-out>")
    };
    write_test_case(&row.title(), metric, &body, out)
}

fn write_suite(suite: &SuiteVerdict, metric: &Metric, out: &mut Output) -> io::Result<()> {
    let message = format!(
        "{}: {} over {} cases",
        suite.verdict.name(),
        numbers::percent(Some(suite.change)),
        suite.cases
    );
    write_test_case(&suite.title, metric, &failure(suite.verdict, &message), out)
}

/// `message` must have been escaped.
fn failure(verdict: Verdict, message: &str) -> String {
    format!(r#"<failure type="{}" message="{message}">{message}</failure>"#, verdict.name())
}

fn write_test_case(title: &str, metric: &Metric, body: &str, out: &mut Output) -> io::Result<()> {
    let (class, name) = (escape(&metric.name), escape(title));
    writeln!(out, r#"    <testcase classname="{class}" name="{name}">{body}</testcase>"#)
}

fn message(row: &Row, metric: &Metric) -> String {
    let [old, new] = [&row.old, &row.new].map(|side| numbers::value(metric, side.centre));
    let mut parts = vec![format!("{}: {old} to {new}", row.verdict.name())];
    if row.change().is_some() {
        parts.push(numbers::percent(row.change()));
    }
    if row.interval.is_some() {
        parts.push(format!(
            "interval {} %, {} samples",
            numbers::interval(row.interval),
            numbers::sample_counts(row)
        ));
    }
    parts.extend(row_notes(row));
    parts.join("; ")
}
