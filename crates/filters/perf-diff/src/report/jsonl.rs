//! `--format jsonl`: a record per case and part, or per finding of a history.

use std::fmt::Display;
use std::io;

use cli::Output;
use records::{Record, field};

use super::format::Report;
use super::numbers::{nine_digits, precise};
use crate::metric::Metric;
use crate::model::{Comparison, Finding, History, Row};

pub struct Jsonl {
    /// Whether a history also lists the cases that never shifted. A comparison always lists every case.
    pub lists_all: bool,
}

impl Report for Jsonl {
    fn write_comparison(&self, comparison: &Comparison, out: &mut Output) -> io::Result<()> {
        let mut fields = Fields::default();
        for row in &comparison.rows {
            set_row(&mut fields, row, comparison.metric_of(row));
            fields.write_and_clear(out)?;
        }
        Ok(())
    }

    fn supports_history(&self) -> bool {
        true
    }

    fn write_history(&self, history: &History, out: &mut Output) -> io::Result<()> {
        let listed = if self.lists_all { &history.findings } else { history.changes() };
        let mut fields = Fields::default();
        for finding in listed {
            set_finding(&mut fields, finding, history);
            fields.write_and_clear(out)?;
        }
        Ok(())
    }
}

fn set_row(fields: &mut Fields, row: &Row, metric: &Metric) {
    fields.text(field::CASE, Some(&row.case));
    fields.text(field::PART, row.part.as_deref());
    fields.text("verdict", Some(row.verdict.name()));
    fields.number("old", precise(&row.old));
    fields.number("new", precise(&row.new));
    fields.number("change_pct", row.change().map(percent));
    fields.number("change_low_pct", row.interval.map(|[low, _]| percent(low)));
    fields.number("change_high_pct", row.interval.map(|[_, high]| percent(high)));
    fields.number("old_samples", Some(row.old.samples.len()));
    fields.number("new_samples", Some(row.new.samples.len()));
    fields.number("outliers", (row.outliers > 0).then_some(row.outliers));
    fields.number("p_value", row.p_value.map(|p_value| format!("{p_value:.2e}")));
    fields.number("tolerance_pct", Some(row.tolerance));
    fields.text("metric", Some(&metric.name));
    fields.text("old_solver", row.old.solver.as_deref());
    fields.text("new_solver", row.new.solver.as_deref());
    fields.text(field::ERROR, row.reason.as_deref());
    fields.flag("waived", row.is_waived);
    fields.flag("solver_changed", row.has_solver_changed);
    fields.flag("devices_differ", row.have_devices_changed);
}

fn set_finding(fields: &mut Fields, finding: &Finding, history: &History) {
    let step = finding.step;
    fields.text(field::CASE, Some(&finding.case));
    fields.text(field::PART, finding.part.as_deref());
    fields.text("verdict", Some(finding.verdict.name()));
    fields.text("commit", history.commit_of(finding));
    fields.text("previous_commit", step.map(|step| history.commits[step.previous_commit].as_str()));
    fields.text("metric", Some(&history.metric.name));
    fields.text(field::ERROR, finding.reason.as_deref());
    fields.number("old", step.map(|step| nine_digits(step.before)));
    fields.number("new", step.map(|step| nine_digits(step.after)));
    fields.number("change_pct", finding.change().map(nine_digits));
    fields.flag("undone", finding.is_undone());
    fields.flag("retired", finding.is_retired);
    fields.flag("waived", finding.is_waived);
}

/// A change to at most nine decimals, so that a rounding error shows as 0.
fn percent(change: f64) -> String {
    nine_digits((change * 1e9).round() / 1e9)
}

/// A record that leaves out absent values and false flags.
#[derive(Default)]
struct Fields(Record);

impl Fields {
    fn text(&mut self, name: &str, text: Option<&str>) {
        if let Some(text) = text {
            self.0.set_text(name, text);
        }
    }

    fn number(&mut self, name: &str, number: Option<impl Display>) {
        if let Some(number) = number {
            self.0.set_number(name, number);
        }
    }

    fn flag(&mut self, name: &str, is_set: bool) {
        if is_set {
            self.0.set_flag(name, true);
        }
    }

    fn write_and_clear(&mut self, out: &mut Output) -> io::Result<()> {
        records::write_json(out, self.0.iter())?;
        self.0.clear();
        Ok(())
    }
}
