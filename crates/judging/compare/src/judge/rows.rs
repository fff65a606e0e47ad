//! Makes a row for each case and part, and chooses how it is judged.

use indexmap::IndexSet;

use super::models::{self, OnModel};
use super::presence::{self, Presence};
use super::statistical::Tests;
use super::{conditions, exact, harness, traced};
use crate::load::pairing::{Paired, Pairs};
use crate::load::{PlaceId, Places, Series};
use crate::model::{
    Basis, Condition, Measured, MetricUsed, Note, Outcome, Reason, Row, SetAside, SetAsideReason, Side,
    SuiteVerdict, Traced, Verdict, is_work,
};
use crate::policy::Policy;

/// The rows so far. Those with repeated samples get their verdicts in [`Rows::finish`].
pub struct Rows<'a> {
    metrics: &'a [MetricUsed],
    places: &'a Places,
    policy: &'a Policy,
    rows: Vec<Row>,
    tests: Tests<'a>,
    first_device_change: Option<[PlaceId; 2]>,
}

impl<'a> Rows<'a> {
    pub fn new(metrics: &'a [MetricUsed], places: &'a Places, policy: &'a Policy) -> Self {
        Self { metrics, places, policy, rows: Vec::new(), tests: Tests::default(), first_device_change: None }
    }

    /// Adds a row for each of `cases` that has a sample or a failure. `metric` is an index into the metrics.
    /// Returns whether there was any.
    pub fn add(&mut self, mut cases: Pairs, metric: usize, warnings: &mut IndexSet<String>) -> bool {
        let before = self.rows.len();
        let mut without_metric = 0;
        while let Some(parts) = cases.next_case(warnings) {
            for paired in traced::arrange(parts, &self.metrics[metric].metric) {
                let lacks_metric = paired.new.lacks_metric;
                for on_model in models::split(paired, self.places, warnings) {
                    match self.judge(on_model, metric) {
                        Some(row) => self.rows.push(row),
                        None => without_metric += usize::from(lacks_metric),
                    }
                }
            }
        }
        if without_metric > 0 {
            let name = &self.metrics[metric].metric.name;
            warnings.insert(format!("cases left out for having no {name} on either side: {without_metric}"));
        }
        self.rows.len() > before
    }

    /// Runs the tests, and warns of what they cannot show.
    pub fn finish(mut self, warnings: &mut IndexSet<String>) -> (Vec<Row>, Vec<SuiteVerdict>) {
        let suites = self.tests.run(self.policy.alpha, &mut self.rows, self.metrics);
        warnings.extend(conditions::warnings(&self.rows, self.first_device_change, self.places));
        (self.rows, suites)
    }

    fn judge(&mut self, case: OnModel<'a>, metric_index: usize) -> Option<Row> {
        let MetricUsed { metric, tolerance } = &self.metrics[metric_index];
        let Paired { part, old, new, traced, note } = &case.paired;
        let tolerance = self.policy.own_tolerance_of(&new.spelling, part).unwrap_or(*tolerance);
        let is_waived = self.policy.is_waived(&new.spelling, part);
        let sides = case.paired.sides();
        let (verdict, basis) = match presence::check(sides, metric) {
            Presence::Neither => return None,
            Presence::Lacking(reason) if is_work(part) && reason.verdict() == Verdict::Missing => {
                (Verdict::Gone, Basis::NoComparison(reason))
            }
            Presence::Lacking(reason) => (reason.verdict(), Basis::NoComparison(reason)),
            Presence::Both if let Some(models) = case.mismatch => {
                (Verdict::Untrusted, Basis::NoComparison(Reason::NoCommonModel(models)))
            }
            Presence::Both
                if let Some(Traced::Total(job)) = traced.as_deref()
                    && let Some(steps) = job.fewer_steps
                    && harness::may_hide_slowdown(sides, steps, tolerance.as_f64()) =>
            {
                (Verdict::Untrusted, Basis::NoComparison(Reason::FewerSteps(steps.map(|steps| steps as u64))))
            }
            Presence::Both if old.values.len() == 1 && new.values.len() == 1 => {
                (exact::verdict(&old.digits, &new.digits, tolerance, metric), Basis::OneSample)
            }
            // The test needs the whole suite, so until it has run there is no evidence.
            Presence::Both => (Verdict::Undecided, Basis::Test { p_value: 1.0, interval: None }),
        };
        let mut notes: Vec<Note> = note.iter().cloned().chain(case.notes).collect();
        notes.extend(Side::BOTH.into_iter().flat_map(|side| untrusted(side, sides[side])));
        let mut row = Row {
            case: new.spelling.clone(),
            part: part.clone(),
            command: new.command.as_deref().or(old.command.as_deref()).map(str::to_owned),
            traced: traced.clone(),
            metric: metric_index,
            device_model: case.model.filter(|_| case.is_one_of_several).map(str::to_owned),
            suite: None,
            tolerance,
            is_waived,
            sides: sides.map(measured),
            verdict,
            basis,
            notes,
            conditions: self.conditions(old, new),
            outcome: Outcome::CannotTell,
            needs_samples: false,
        };
        if let Basis::Test { .. } = row.basis {
            self.tests.add(self.rows.len(), &mut row, sides, case.model, metric);
        }
        Some(row)
    }

    fn conditions(&mut self, old: &Series, new: &Series) -> Vec<Condition> {
        let mut found = Vec::new();
        if conditions::has_solver_changed(old, new) {
            found.push(Condition::SolverChanged);
        }
        if let Some(change) = conditions::device_change(old, new, self.places) {
            self.first_device_change.get_or_insert(change);
            found.push(Condition::DevicesDiffer);
        }
        found
    }
}

/// What was set aside of one side before any test.
fn untrusted(side: Side, series: &Series) -> Vec<Note> {
    let mut notes = Vec::new();
    if !series.disturbed.is_empty() {
        let causes: IndexSet<String> = series.disturbed.iter().map(|one| one.cause.clone()).collect();
        let count = series.disturbed.len();
        notes.push(Note::Disturbed {
            side,
            count,
            all: count + series.values.len(),
            causes: Vec::from_iter(causes),
        });
    }
    if series.zero_times > 0 && !series.values.is_empty() {
        notes.push(Note::ZeroTimes { side, count: series.zero_times });
    }
    notes
}

fn measured(series: &Series) -> Measured {
    let mut solvers = series.solvers.clone();
    solvers.sort();
    let disturbed = series.disturbed.iter().map(|disturbed| disturbed.sample.value);
    Measured {
        samples: series.values.to_vec(),
        repetitions: series.values.len(),
        set_aside: disturbed.map(|value| SetAside { value, reason: SetAsideReason::Disturbed }).collect(),
        centre: (!series.values.is_empty()).then(|| stats::median(series.values.iter().copied())),
        digits: (series.values.len() == 1).then(|| series.digits.to_string()),
        solver: (!solvers.is_empty()).then(|| solvers.join(" / ")),
    }
}
