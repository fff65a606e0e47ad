//! `--format junit`: a test case per case and part.

use std::io::{self, Write};

use cli::Output;
use page::visible;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::breakdown::Section;
use super::sheet::{Listing, Sheet};
use super::{causes, numbers, words};
use crate::metric::Metric;
use crate::model::{Comparison, Outcome, Row, Sides, Verdict};

const NAME: &str = "perf-diff";

pub(super) fn write(comparison: &Comparison, out: &mut Output) -> io::Result<()> {
    let sheet = Sheet::of_comparison(comparison, Listing::Cases);
    let mut tests = TestSuite::new(NAME);
    tests.add_properties(sheet.heading.iter().map(|fact| (fact.name.to_owned(), visible(&fact.text))));
    for row in comparison.rows.iter().filter(|row| row.is_counted()) {
        let metric = comparison.metric_of(row);
        let mut message = message(row, metric);
        if let Some(why) =
            row.traced.as_ref().and_then(|_| causes::plain(&comparison.breakdown_of(row)?.causes))
        {
            message += &format!("; {why}");
        }
        tests.add_test_case(test_case(&row.title(), metric, row.verdict, row.outcome, &message));
    }
    for suite in comparison.suites.iter().filter(|suite| suite.outcome.blocks()) {
        let change = numbers::percent(Some(suite.change));
        let message = format!("{}: {change} over {} cases", suite.verdict.name(), suite.cases);
        let metric = &comparison.metrics[suite.metric].metric;
        tests.add_test_case(test_case(&suite.title, metric, suite.verdict, suite.outcome, &message));
    }
    let reasons = sheet.sections.iter().filter_map(Section::plain_why);
    let changes: Vec<String> = reasons.chain(sheet.sections.iter().flat_map(Section::in_sentences)).collect();
    let summary = [&sheet.headline].into_iter().chain(&sheet.details).chain(&sheet.warnings).chain(&changes);
    tests.set_system_out(Vec::from_iter(summary.map(|line| visible(line))).join("\n"));
    write_suite(tests, out)
}

/// Writes a report of one error.
pub(super) fn write_error(headline: &str, detail: &str, out: &mut Output) -> io::Result<()> {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(headline).set_description(detail);
    let mut tests = TestSuite::new(NAME);
    tests.add_test_case(TestCase::new("the whole suite", status));
    write_suite(tests, out)
}

fn write_suite(tests: TestSuite, out: &mut Output) -> io::Result<()> {
    let mut report = Report::new(NAME);
    report.add_test_suite(tests);
    // Through the serializer, a closed pipe would no longer be known as one.
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}

fn test_case(title: &str, metric: &Metric, verdict: Verdict, outcome: Outcome, message: &str) -> TestCase {
    let status = match outcome {
        Outcome::Fails => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::CannotTell => TestCaseStatus::non_success(NonSuccessKind::Error),
        Outcome::Excused | Outcome::ExplainsTotal => TestCaseStatus::skipped(),
        Outcome::Passes => TestCaseStatus::success(),
    };
    let (mut test, message) = (TestCase::new(visible(title), status), visible(message));
    test.set_classname(visible(&metric.name)).status.set_message(&message);
    if outcome == Outcome::Fails {
        test.status.set_type(verdict.name()).set_description(message);
    } else if outcome == Outcome::Passes {
        test.set_system_out(message);
    }
    test
}

fn message(row: &Row, metric: &Metric) -> String {
    let Sides { old, new } = row.sides.as_ref().map(|side| numbers::value(metric, side.centre));
    let mut parts = vec![format!("{}: {old} to {new}", row.verdict.name())];
    if row.change().is_some() {
        parts.push(numbers::percent(row.change()));
    }
    if let Some(interval) = row.interval() {
        let interval = numbers::interval_with(interval, " %");
        parts.push(format!("interval {interval}, {} samples", numbers::sample_counts(row)));
    }
    parts.extend(words::beside_row(row, metric));
    parts.join("; ")
}
