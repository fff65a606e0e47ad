//! Gives each pair of series its verdict.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use indexmap::IndexSet;
use stats::{Comparison, Pair, Tolerance};

use crate::exact;
use crate::load::{Place, Series};
use crate::metric::Metric;
use crate::pairing::Paired;
use crate::policy::Policy;
use crate::row::{Measured, Row, Verdict};

/// The rows of a report, worst first.
pub fn judge(
    cases: Vec<Paired>,
    places: &IndexSet<Place>,
    metric: &Metric,
    policy: &Policy,
    warnings: &mut IndexSet<String>,
) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    let (mut pairs, mut tested) = (Vec::new(), Vec::new());
    let (mut without_metric, mut moved) = (0, None);
    for Paired { part, old, new } in cases {
        let tolerance = policy.tolerance_of(&new.spelling, part.as_deref());
        let (verdict, reason) = match by_presence(&old, &new, metric) {
            Presence::Decided(verdict, reason) => (verdict, reason),
            Presence::Neither => {
                without_metric += usize::from(new.lacks_metric);
                continue;
            }
            Presence::Both if old.values.len() + new.values.len() == 2 => {
                let rise = exact::beyond(&old.digits, &new.digits, tolerance);
                let verdict = match if metric.is_higher_better { rise.reverse() } else { rise } {
                    Ordering::Greater => Verdict::Regressed,
                    Ordering::Equal => Verdict::Same,
                    Ordering::Less => Verdict::Improved,
                };
                (verdict, None)
            }
            Presence::Both => {
                let scale = Scale::new(metric, old.values.iter().chain(&new.values));
                pairs.push(Pair {
                    values: [&old, &new]
                        .map(|series| series.values.iter().map(|&value| scale.to_log(value)).collect()),
                    devices: [old.places.clone(), new.places.clone()],
                    tolerance: scale.tolerance(tolerance.as_f64(), &old.values),
                });
                tested.push((rows.len(), scale));
                (Verdict::Undecided, None)
            }
        };
        let move_of_case = device_change(&old, &new, places);
        rows.push(Row {
            is_waived: policy.is_waived(&new.spelling, part.as_deref()),
            has_solver_changed: has_solver_changed(&old, &new),
            have_devices_changed: move_of_case.is_some(),
            case: new.spelling.clone(),
            old: measured(old),
            new: measured(new),
            interval: None,
            p_value: None,
            outliers: 0,
            fails: false,
            part,
            verdict,
            tolerance,
            reason,
        });
        moved = moved.or(move_of_case);
    }
    for ((index, scale), comparison) in tested.into_iter().zip(stats::compare(&pairs, policy.alpha)) {
        apply(&mut rows[index], &scale, &comparison);
    }
    for row in &mut rows {
        let worst_passing = if policy.fails_on_undecided { Verdict::Improved } else { Verdict::Undecided };
        row.fails = row.verdict < worst_passing && !row.is_waived;
    }
    let badness = |row: &Row| metric.sign() * row.change().unwrap_or(f64::MAX);
    rows.sort_by(|a, b| {
        (!a.fails, a.verdict).cmp(&(!b.fails, b.verdict)).then_with(|| badness(b).total_cmp(&badness(a)))
    });

    if let Some([old, new]) = moved {
        let count = rows.iter().filter(|row| row.have_devices_changed).count();
        warnings.insert(format!(
            "the sides ran on different devices in {count} of {} cases, such as {old} and {new}; two cards of one model can differ by 14 %, which perf-gate avoids",
            rows.len()
        ));
    }
    if without_metric > 0 {
        warnings
            .insert(format!("cases left out for having no {} on either side: {without_metric}", metric.name));
    }
    if rows.iter().all(|row| row.old.samples.is_empty()) {
        warnings.insert("OLD has no ok sample, so nothing was compared".into());
    }
    warnings.extend(policy.unused_patterns());
    rows
}

enum Presence {
    Decided(Verdict, Option<String>),
    Both,
    Neither,
}

fn by_presence(old: &Series, new: &Series, metric: &Metric) -> Presence {
    let decided = |verdict: Verdict, reason: &str| Presence::Decided(verdict, Some(reason.to_owned()));
    // A kernel that takes no time did not run.
    let has_stopped =
        metric.is_time() && new.values.contains(&0.0) && !old.values.is_empty() && !old.values.contains(&0.0);
    match (&new.failure, old.values.is_empty(), new.values.is_empty()) {
        (Some(reason), ..) => decided(Verdict::Failed, reason),
        _ if has_stopped => decided(Verdict::Failed, "the time is 0"),
        (None, false, false) => Presence::Both,
        (None, false, true) if new.lacks_metric => {
            decided(Verdict::Failed, &format!("NEW has no {}", metric.name))
        }
        (None, false, true) if new.is_skipped => decided(Verdict::Missing, "skipped in NEW"),
        (None, false, true) => Presence::Decided(Verdict::Missing, None),
        (None, true, false) => {
            Presence::Decided(Verdict::New, old.failure.as_ref().map(|reason| format!("in OLD: {reason}")))
        }
        (None, true, true) => Presence::Neither,
    }
}

/// Maps a metric's values to the logarithms that the statistics work on, in which higher is worse.
pub struct Scale {
    sign: f64,
    /// Added first where some value is 0, as counts of allocations are.
    offset: f64,
}

impl Scale {
    pub fn new<'a>(metric: &Metric, values: impl Iterator<Item = &'a f64> + Clone) -> Self {
        let smallest =
            || values.clone().copied().filter(|&value| value > 0.0).min_by(f64::total_cmp).unwrap_or(1.0);
        Self {
            sign: metric.sign(),
            offset: if values.clone().any(|&value| value == 0.0) { smallest() } else { 0.0 },
        }
    }

    /// `percent` of the typical one of `values`. The offset shrinks every ratio, so it must shrink this too.
    pub fn tolerance(&self, percent: f64, values: &[f64]) -> Tolerance {
        let typical = if self.offset > 0.0 { stats::median(values.iter().copied()) } else { 1.0 };
        Tolerance::of_percent(percent * (typical / (typical + self.offset)), self.sign < 0.0)
    }

    pub fn to_log(&self, value: f64) -> f64 {
        self.sign * (value + self.offset).min(f64::MAX).ln()
    }

    pub fn to_value(&self, log: f64) -> f64 {
        let value = (self.sign * log).exp() - self.offset;
        if value < self.offset * 1e-9 { 0.0 } else { value }
    }
}

fn apply(row: &mut Row, scale: &Scale, comparison: &Comparison) {
    let [old, new] = comparison.centres.map(|centre| scale.to_value(centre));
    let ends = [-1.0, 1.0].map(|side| {
        crate::row::change(old, scale.to_value(comparison.centres[1] + side * scale.sign * comparison.margin))
    });
    row.verdict = comparison.decision.into();
    (row.old.centre, row.new.centre) = (Some(old), Some(new));
    row.interval = ends[0].zip(ends[1]).map(<[f64; 2]>::from);
    row.p_value = Some(comparison.p_value);
    row.outliers = comparison.outliers;
}

fn measured(mut series: Series) -> Measured {
    series.solvers.sort();
    Measured {
        centre: (!series.values.is_empty()).then(|| stats::median(series.values.iter().copied())),
        digits: (series.values.len() == 1).then_some(series.digits),
        solver: (!series.solvers.is_empty()).then(|| series.solvers.join(" / ")),
        samples: series.values,
    }
}

/// A name that test_perf.py cut short is the same solver as the whole name.
fn has_solver_changed(old: &Series, new: &Series) -> bool {
    let is_same =
        |a: &str, b: &str| a == b || a == miopen::short_solver_name(b) || b == miopen::short_solver_name(a);
    let is_within = |some: &[String], others: &[String]| {
        some.iter().all(|one| others.iter().any(|other| is_same(one, other)))
    };
    let covers = |own: &[String], other: &[String]| own.is_empty() || is_within(other, own);
    !covers(&old.solvers, &new.solvers) || !covers(&new.solvers, &old.solvers)
}

/// A place of each side, if one side ran somewhere that the other did not.
fn device_change(old: &Series, new: &Series, places: &IndexSet<Place>) -> Option<[String; 2]> {
    let [old, new] = [old, new].map(|series| series.places.iter().copied().collect::<BTreeSet<u32>>());
    // What only one side records cannot differ.
    let differ = |a: u32, b: u32| {
        places[a as usize]
            .iter()
            .zip(&places[b as usize])
            .any(|pair| matches!(pair, (Some(a), Some(b)) if a != b))
    };
    let stranger = |own: &BTreeSet<u32>, other: &BTreeSet<u32>| {
        own.iter().copied().find(|&a| other.iter().all(|&b| differ(a, b))).zip(other.first().copied())
    };
    let (a, b) = stranger(&old, &new).or_else(|| stranger(&new, &old).map(|(b, a)| (a, b)))?;
    Some([a, b].map(|place| places[place as usize].iter().flatten().cloned().collect::<Vec<_>>().join(" ")))
}
