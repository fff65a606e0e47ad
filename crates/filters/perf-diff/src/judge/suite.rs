//! Takes two sides through the steps of a comparison.

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;

use super::presence::{self, Presence};
use super::statistical::Tests;
use super::{baseline, conditions, exact};
use crate::load::pairing::{self, Paired};
use crate::load::{Loader, Places, Series, Side};
use crate::metric::Metric;
use crate::model::{Comparison, Measured, MetricUsed, Provenance, Row, Verdict};
use crate::policy::Policy;

/// Compares two sides that `loader` has read. It is an error if there is nothing to compare.
pub fn compare(mut old: Side, new: Side, loader: &Loader<'_>, policy: &Policy) -> Result<Comparison> {
    ensure!(!old.series.is_empty(), "{}: there is no record, so nothing to compare with", old.name);
    let metric = loader.metric();
    let (old_name, new_name) = (old.name.clone(), new.name.clone());
    let mut warnings = loader.warnings.clone();

    pairing::follow_renames(&mut old, &new);
    let unusable_baseline = baseline::why_unusable(&old, &new, &metric);
    let cases = pairing::pair(old, new, &loader.cases, &mut warnings);
    let mut rows = judge_cases(cases, &loader.places, &metric, policy, &mut warnings);
    ensure!(!rows.is_empty(), "{old_name} and {new_name} have no {} to compare", metric.name);
    for row in &mut rows {
        row.fails = policy.fails_on(row.verdict) && !row.is_waived;
        row.needs_samples = row.verdict == Verdict::Undecided && !row.is_waived;
    }
    rows.sort_by(|a, b| {
        let by_verdict = (!a.fails, a.verdict).cmp(&(!b.fails, b.verdict));
        by_verdict.then_with(|| metric.worst_first(a.change(), b.change()))
    });

    if rows.iter().all(|row| row.old.samples.is_empty()) {
        warnings.insert("OLD has no ok sample, so nothing was compared".into());
    }
    warnings.extend(policy.unused_patterns());
    let comparison = Comparison {
        sides: [old_name, new_name].map(|label| Provenance { label, ..Provenance::default() }),
        metrics: vec![MetricUsed { metric, tolerance: policy.tolerance, is_direction_assumed: false }],
        suites: Vec::new(),
        alpha: policy.alpha,
        rows,
        warnings: warnings.into_iter().collect(),
    };
    // A failure in NEW needs no baseline, but a pass does.
    if let Some(cause) = unusable_baseline
        && !comparison.fails()
    {
        bail!(cause);
    }
    Ok(comparison)
}

/// A row with its verdict for each case that has a sample or a failure.
fn judge_cases(
    cases: Vec<Paired>,
    places: &Places,
    metric: &Metric,
    policy: &Policy,
    warnings: &mut IndexSet<String>,
) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut tests = Tests::default();
    let mut without_metric = 0;
    let mut first_device_change = None;
    for Paired { part, old, new } in cases {
        let tolerance = policy.tolerance_of(&new.spelling, part.as_deref());
        let (verdict, reason) = match presence::check(&old, &new, metric) {
            Presence::Decided(verdict, reason) => (verdict, reason),
            Presence::Neither => {
                without_metric += usize::from(new.lacks_metric);
                continue;
            }
            Presence::Both if old.values.len() == 1 && new.values.len() == 1 => {
                (exact::verdict(&old.digits, &new.digits, tolerance, metric), None)
            }
            Presence::Both => {
                tests.add(rows.len(), &old, &new, metric, tolerance);
                // The tests replace this verdict when they run.
                (Verdict::Undecided, None)
            }
        };
        let device_change = conditions::device_change(&old, &new, places);
        first_device_change = first_device_change.or(device_change);
        rows.push(Row {
            is_waived: policy.is_waived(&new.spelling, part.as_deref()),
            has_solver_changed: conditions::has_solver_changed(&old, &new),
            have_devices_changed: device_change.is_some(),
            case: new.spelling.clone(),
            old: measured(old),
            new: measured(new),
            interval: None,
            p_value: None,
            outliers: 0,
            fails: false,
            cannot_tell: false,
            needs_samples: false,
            metric: 0,
            device_model: None,
            notes: Vec::new(),
            part,
            verdict,
            tolerance,
            reason,
        });
    }
    tests.run(policy.alpha, &mut rows);

    if let Some(change) = first_device_change {
        let [old, new] = change.map(|place| places.describe(place));
        let count = rows.iter().filter(|row| row.have_devices_changed).count();
        warnings.insert(format!(
            "the sides ran on different devices in {count} of {} cases, such as {old} and {new}; \
             two cards of one model can differ by 14 %, which perf-gate avoids",
            rows.len()
        ));
    }
    if without_metric > 0 {
        warnings
            .insert(format!("cases left out for having no {} on either side: {without_metric}", metric.name));
    }
    rows
}

fn measured(mut series: Series) -> Measured {
    series.solvers.sort();
    Measured {
        centre: (!series.values.is_empty()).then(|| stats::median(series.values.iter().copied())),
        digits: (series.values.len() == 1).then_some(series.digits),
        solver: (!series.solvers.is_empty()).then(|| series.solvers.join(" / ")),
        repetitions: series.values.len(),
        set_aside: Vec::new(),
        samples: series.values,
    }
}
