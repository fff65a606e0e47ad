//! `--format jsonl`: a record per case and part.

use std::fmt::Display;
use std::io;

use cli::Output;
use records::{Record, field};

use super::numbers::{nine_digits, precise};
use super::{causes, words};
use crate::model::{
    Basis, Comparison, Condition, Measured, MetricUsed, Outcome, Row, SetAsideReason, Side, SuiteVerdict,
    Verdict,
};

pub(super) fn write(comparison: &Comparison, out: &mut Output) -> io::Result<()> {
    let mut fields = Fields::default();
    for row in &comparison.rows {
        set_row(&mut fields, row, &comparison.metrics[row.metric]);
        set_context(&mut fields, row, comparison);
        set_trace(&mut fields, row, comparison);
        fields.write_and_clear(out)?;
    }
    // Scripts expect a record for each case, so a suite gets one only where no case would explain the answer.
    for suite in comparison.deciding_suites() {
        set_suite(&mut fields, suite, &comparison.metrics[suite.metric]);
        fields.write_and_clear(out)?;
    }
    Ok(())
}

fn set_row(fields: &mut Fields, row: &Row, metric: &MetricUsed) {
    fields.text(field::CASE, Some(&row.case));
    fields.text(field::PART, row.part.text().as_deref());
    fields.text("verdict", Some(verdict_name(row.verdict)));
    fields.text("proven_change", row.verdict.is_slight().then(|| row.verdict.name()));
    fields.number("old", precise(&row.sides.old));
    fields.number("new", precise(&row.sides.new));
    fields.number("change_pct", row.change().map(percent));
    fields.number("change_low_pct", row.interval().map(|[low, _]| percent(low)));
    fields.number("change_high_pct", row.interval().map(|[_, high]| percent(high)));
    fields.number("old_samples", Some(row.sides.old.samples.len()));
    fields.number("new_samples", Some(row.sides.new.samples.len()));
    fields.number("outliers", set_aside_as(SetAsideReason::Outlier, row));
    if let Basis::Test { p_value, .. } = row.basis {
        fields.number("p_value", Some(format!("{p_value:.2e}")));
    }
    fields.number("tolerance_pct", Some(row.tolerance));
    set_metric(fields, metric);
    fields.text("old_solver", row.sides.old.solver.as_deref());
    fields.text("new_solver", row.sides.new.solver.as_deref());
    fields.text(field::ERROR, row.reason().as_deref());
    fields.flag("waived", row.is_waived);
    fields.flag("solver_changed", row.has(Condition::SolverChanged));
    fields.flag("devices_differ", row.has(Condition::DevicesDiffer));
    fields.flag("needs_samples", row.needs_samples);
    let is_untrusted = row.verdict == Verdict::Untrusted && !row.is_detail();
    fields.flag("cannot_tell", is_untrusted || row.outcome == Outcome::CannotTell);
    fields.flag("one_process", row.has(Condition::OneProcessASide));
    fields.text(field::DEVICE_NAME, row.device_model.as_deref());
    let repetitions = |side: &Measured| (side.repetitions > side.samples.len()).then_some(side.repetitions);
    fields.number("old_repetitions", repetitions(&row.sides.old));
    fields.number("new_repetitions", repetitions(&row.sides.new));
    fields.number("disturbed_samples", set_aside_as(SetAsideReason::Disturbed, row));
    fields.text(
        "notes",
        (!row.notes.is_empty()).then(|| words::notes(row, &metric.metric).join("; ")).as_deref(),
    );
}

/// Scripts know `same` as the verdict on all that is within the tolerance, so a proven change has its own field.
fn verdict_name(verdict: Verdict) -> &'static str {
    if verdict.is_slight() { Verdict::Same.name() } else { verdict.name() }
}

/// The number of samples that were set aside for `reason`, if any were.
fn set_aside_as(reason: SetAsideReason, row: &Row) -> Option<usize> {
    let set_aside = row.sides.old.set_aside.iter().chain(&row.sides.new.set_aside);
    Some(set_aside.filter(|one| one.reason == reason).count()).filter(|&count| count > 0)
}

fn set_metric(fields: &mut Fields, used: &MetricUsed) {
    fields.text("metric", Some(&used.metric.name));
    fields.text("better", Some(if used.metric.is_higher_better { "higher" } else { "lower" }));
}

/// What was compared, and what became of the suite that `row` counts toward.
fn set_context(fields: &mut Fields, row: &Row, comparison: &Comparison) {
    let names = [["old_label", "old_commit"], ["new_label", "new_commit"]];
    for ([label, commit], side) in names.into_iter().zip(Side::BOTH) {
        let side = &comparison.sides[side];
        fields.text(label, Some(&side.label));
        if let [only] = side.commits.as_slice() {
            fields.text(commit, Some(only));
        }
    }
    if let Some(suite) = row.suite.map(|index| &comparison.suites[index]) {
        fields.text("suite_verdict", Some(verdict_name(suite.verdict)));
        fields.number("suite_change_pct", Some(percent(suite.change)));
    }
}

/// Why a traced job changed, or the part that one of its kernels or copies has in that.
fn set_trace(fields: &mut Fields, row: &Row, comparison: &Comparison) {
    if row.job().is_some() {
        fields.text(
            "cause",
            comparison.breakdown_of(row).and_then(|job| causes::plain(&job.causes)).as_deref(),
        );
    }
    if let Some(work) = row.work() {
        fields.text(field::KERNEL, row.part.kernel());
        fields.number("old_launches", Some(work.launches.old));
        fields.number("new_launches", Some(work.launches.new));
        fields.number("difference_ms", Some(nine_digits(work.totals.difference())));
    }
    fields.flag("fails", row.is_detail() && row.fails());
}

fn set_suite(fields: &mut Fields, suite: &SuiteVerdict, metric: &MetricUsed) {
    fields.text(field::CASE, Some(&suite.title));
    fields.text("verdict", Some(suite.verdict.name()));
    fields.number("change_pct", Some(percent(suite.change)));
    fields.number("change_low_pct", Some(percent(suite.interval[0])));
    fields.number("change_high_pct", Some(percent(suite.interval[1])));
    set_metric(fields, metric);
    fields.number("cases", Some(suite.cases));
    fields.flag("cannot_tell", suite.outcome == Outcome::CannotTell);
    fields.flag("suite", true);
}

/// A change to at most nine decimals, so that a rounding error shows as 0.
fn percent(change: f64) -> String {
    nine_digits((change * 1e9).round() / 1e9)
}

/// A record that leaves out absent values and false flags.
#[derive(Default)]
pub struct Fields(Record);

impl Fields {
    /// Sets a text, if there is one.
    pub fn text(&mut self, name: &str, text: Option<&str>) {
        if let Some(text) = text {
            self.0.set_text(name, text);
        }
    }

    /// Sets a number, if there is one.
    pub fn number(&mut self, name: &str, number: Option<impl Display>) {
        if let Some(number) = number {
            self.0.set_number(name, number);
        }
    }

    /// Sets a flag, if it is true.
    pub fn flag(&mut self, name: &str, is_set: bool) {
        if is_set {
            self.0.set_flag(name, true);
        }
    }

    /// Writes the record as a line, and starts the next.
    pub fn write_and_clear(&mut self, out: &mut Output) -> io::Result<()> {
        records::write_json(out, self.0.iter())?;
        self.0.clear();
        Ok(())
    }
}
