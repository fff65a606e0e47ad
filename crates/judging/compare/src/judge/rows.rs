//! Makes a row for each case and part, and chooses how it is judged.

use indexmap::IndexSet;
use rust_decimal::Decimal;
use stats::Look;

use super::models::{self, OnModel};
use super::presence::{self, Presence};
use super::statistical::Tests;
use super::{conditions, exact, notes};
use crate::load::pairing::Paired;
use crate::load::{PlaceId, Places, Series};
use crate::model::{Measured, MetricUsed, Row, SetAside, SetAsideReason, SuiteVerdict, Verdict};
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
    pub fn add(&mut self, cases: Vec<Paired>, metric: usize, warnings: &mut IndexSet<String>) -> bool {
        let before = self.rows.len();
        let mut without_metric = 0;
        self.rows.reserve(cases.len());
        for paired in cases {
            let lacks_metric = paired.new.lacks_metric;
            for on_model in models::split(paired, self.places, warnings) {
                match self.judge(on_model, metric) {
                    Some(row) => self.rows.push(row),
                    None => without_metric += usize::from(lacks_metric),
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
    pub fn finish(mut self, look: Look, warnings: &mut IndexSet<String>) -> (Vec<Row>, Vec<SuiteVerdict>) {
        let suites = self.tests.run(self.policy.alpha, look, &mut self.rows, self.metrics);
        warnings.extend(conditions::warnings(&self.rows, self.first_device_change, self.places));
        (self.rows, suites)
    }

    fn judge(&mut self, case: OnModel<'a>, metric_index: usize) -> Option<Row> {
        let MetricUsed { metric, tolerance, .. } = &self.metrics[metric_index];
        let mut row = self.unjudged_row(&case, metric_index, *tolerance);
        let Paired { old, new, .. } = &case.paired;
        match presence::check(old, new, metric) {
            Presence::Neither => return None,
            Presence::Decided(verdict, reason) => (row.verdict, row.reason) = (verdict, reason),
            Presence::CannotTell { reason, would_samples_help } => {
                row.reason = Some(reason);
                row.cannot_tell = true;
                row.needs_samples = would_samples_help;
            }
            Presence::Both if old.values.len() == 1 && new.values.len() == 1 => {
                row.verdict = exact::verdict(&old.digits, &new.digits, row.tolerance, metric);
                // More samples were asked for than are left, and one a side shows no noise.
                row.needs_samples = !old.disturbed.is_empty() || !new.disturbed.is_empty();
            }
            Presence::Both => self.tests.add(self.rows.len(), &mut row, &case.paired, case.model, metric),
        }
        Some(row)
    }

    fn unjudged_row(&mut self, case: &OnModel<'_>, metric: usize, tolerance: Decimal) -> Row {
        let Paired { part, old, new, kernel, note } = &case.paired;
        let device_change = conditions::device_change(old, new, self.places);
        self.first_device_change = self.first_device_change.or(device_change);
        Row {
            case: new.spelling.clone(),
            part: part.clone(),
            command: new.command.as_deref().or(old.command.as_deref()).map(str::to_owned),
            kernel: kernel.clone(),
            metric,
            device_model: case.model.filter(|_| case.is_one_of_several).map(str::to_owned),
            suite: None,
            verdict: Verdict::Undecided,
            old: measured(old),
            new: measured(new),
            interval: None,
            p_value: None,
            outliers: 0,
            tolerance: self.policy.own_tolerance_of(&new.spelling, part.as_deref()).unwrap_or(tolerance),
            is_waived: self.policy.is_waived(&new.spelling, part.as_deref()),
            fails: false,
            explains_total: false,
            cannot_tell: false,
            needs_samples: false,
            reason: None,
            notes: [
                Vec::from_iter(note.map(str::to_owned)),
                case.notes.clone(),
                notes::untrusted("OLD", old),
                notes::untrusted("NEW", new),
            ]
            .concat(),
            has_one_process_a_side: false,
            has_solver_changed: conditions::has_solver_changed(old, new),
            have_devices_changed: device_change.is_some(),
        }
    }
}

fn measured(series: &Series) -> Measured {
    let mut solvers = series.solvers.clone();
    solvers.sort();
    let disturbed = series.disturbed.iter().map(|disturbed| disturbed.sample.value);
    Measured {
        samples: series.values.clone(),
        repetitions: series.values.len(),
        set_aside: disturbed.map(|value| SetAside { value, reason: SetAsideReason::Disturbed }).collect(),
        centre: (!series.values.is_empty()).then(|| stats::median(series.values.iter().copied())),
        digits: (series.values.len() == 1).then(|| series.digits.clone()),
        solver: (!solvers.is_empty()).then(|| solvers.join(" / ")),
    }
}
