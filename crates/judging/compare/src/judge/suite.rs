//! Takes two sides through the steps of a comparison.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::rows::Rows;
use super::{baseline, explain, launches, outcome};
use crate::load::pairing::Pairs;
use crate::load::{Loader, Results};
use crate::model::{Answer, Comparison, MetricUsed, Row, Sides, Verdict};
use crate::policy::Policy;

/// Compares two sides that `loader` has read. It is an error if there is nothing to compare.
pub fn compare(results: Sides<Results>, loader: &Loader, policy: &Policy) -> Result<Comparison> {
    let Sides { old, new } = results;
    let metrics: Vec<MetricUsed> = (loader.metrics().iter())
        .map(|metric| MetricUsed {
            metric: metric.clone(),
            tolerance: metric.tolerance.unwrap_or(policy.tolerance),
        })
        .collect();
    let mut warnings = loader.warnings.clone();
    let mut unusable_baseline = None;

    let mut rows = Rows::new(&metrics, &loader.places, policy);
    for (index, (old, new)) in old.sides.into_iter().zip(new.sides).enumerate() {
        ensure!(!old.series.is_empty(), "{}: there is no record, so nothing to compare with", old.name);
        let metric = &metrics[index].metric;
        let nothing_to_compare = format!("{} and {} have no {} to compare", old.name, new.name, metric.name);
        unusable_baseline = unusable_baseline.or_else(|| baseline::why_unusable(&old, metric));
        ensure!(rows.add(Pairs::new(old, new), index, &mut warnings), nothing_to_compare);
    }
    let (mut rows, mut suites) = rows.finish(&mut warnings);
    if metrics.len() > 1 {
        drop_repeated_failures(&mut rows);
    }
    outcome::decide(&mut rows, &mut suites, policy);
    // A job is explained once: under its time, or else under the first metric.
    let time = metrics.iter().position(|used| launches::is_kernel_time(&used.metric));
    let jobs = rows.chunk_by(outcome::is_same_job).filter(|job| job[0].metric == time.unwrap_or(0));
    let breakdowns = jobs.flat_map(|job| explain::breakdowns(job, &metrics[job[0].metric].metric)).collect();
    sort_worst_first(&mut rows, &metrics);

    warnings.extend(policy.unused_patterns()?);
    let comparison = Comparison {
        command: None,
        sides: Sides { old: old.provenance, new: new.provenance },
        metrics,
        suites,
        breakdowns,
        alpha: policy.alpha,
        rows,
        warnings: warnings.into_iter().collect(),
    };
    // A failure in NEW needs no baseline, but a pass does.
    if let Some(cause) = unusable_baseline
        && comparison.answer() == Answer::Passed
    {
        bail!(cause);
    }
    Ok(comparison)
}

/// Sorts by way of the rows' numbers, since sorting the rows themselves would need memory for half of them again.
fn sort_worst_first(rows: &mut [Row], metrics: &[MetricUsed]) {
    let keys: Vec<_> =
        rows.iter().map(|row| ((!row.fails(), row.verdict, row.metric), row.change())).collect();
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by(|&a, &b| {
        let ((class, change), (other_class, other_change)) = (keys[a], keys[b]);
        class.cmp(&other_class).then_with(|| metrics[class.2].metric.worst_first(change, other_change))
    });
    for start in 0..rows.len() {
        // Each row of a cycle moves to its place, which is then marked as settled.
        let mut place = start;
        while order[place] != start {
            let source = std::mem::replace(&mut order[place], place);
            rows.swap(place, source);
            place = source;
        }
        order[place] = place;
    }
}

/// A case that crashed has failed once, not once more for each metric of which it has no sample.
fn drop_repeated_failures(rows: &mut Vec<Row>) {
    let is_bare = |row: &Row| row.sides.old.samples.is_empty() && row.sides.new.samples.is_empty();
    let with_samples = rows.iter().filter(|row| row.verdict == Verdict::Failed && !is_bare(row));
    let mut reported: HashSet<String> = with_samples.map(Row::title).collect();
    rows.retain(|row| row.verdict != Verdict::Failed || !is_bare(row) || reported.insert(row.title()));
}
