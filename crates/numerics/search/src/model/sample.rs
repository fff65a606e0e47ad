//! Results as the model is shown them.

use crate::constants::LEAST_SPREAD;
use crate::constants::scores::{FAILURE_SCORE, FAILURE_SCORE_RISE, MOST_RESULTS, STEEPNESS};
use crate::constants::settings::Settings;
use crate::constants::sharing::{self, LEAST_GROUPS, LEAST_ROOM, RESULTS_FOR_OWN_SCALE};
use crate::history::Results;

/// A result that the model is shown.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    /// The place of its group in [`Sample::groups`].
    pub group: usize,
    pub point: &'a [u32],
    /// How much worse it is than the best of its group, or `None` if it failed.
    pub loss: Option<f64>,
}

pub(super) struct Sample<'a> {
    /// The groups that the results are of. The first is the one that is being chosen for.
    pub groups: Vec<usize>,
    /// The results group by group, with each group's best first.
    pub entries: Vec<Entry<'a>>,
}

/// Replaces the costs with the logarithms of their sizes if all have one sign, since effects on a kernel multiply.
fn rescale(costs: &mut [f64]) {
    if costs.iter().all(|&cost| cost > 0.0) || costs.iter().all(|&cost| cost < 0.0) {
        for cost in costs {
            *cost = cost.signum() * cost.abs().ln();
        }
    } else {
        // Costs of both signs are only scaled, so that squares do not overflow.
        let largest = costs.iter().fold(f64::MIN_POSITIVE, |largest, cost| cost.abs().max(largest));
        for cost in costs {
            *cost /= largest;
        }
    }
}

/// About `most` of a group's results, with the best first and failures last: the best, the latest, and a spread
/// of the rest.
pub(super) fn ranked(results: &Results, group: usize, most: usize) -> Vec<Entry<'_>> {
    let mut order: Vec<usize> = (0..results.len()).collect();
    let cost = |index: usize| results[index].1.unwrap_or(f64::INFINITY);
    order.sort_by(|&a, &b| cost(a).total_cmp(&cost(b)));
    if order.len() > most {
        let third = (most / 3).max(1);
        let (stride, latest) = (order.len().div_ceil(third), order.len() - third);
        let is_kept = |&(rank, index): &(usize, usize)| rank < third || index >= latest || rank % stride == 0;
        order = order.into_iter().enumerate().filter(is_kept).map(|(_, index)| index).collect();
    }
    let mut costs: Vec<f64> = order.iter().map_while(|&index| results[index].1).collect();
    rescale(&mut costs);
    let entry = |(rank, &index): (usize, &usize)| Entry {
        group,
        point: &results[index].0,
        loss: costs.get(rank).map(|cost| cost - costs[0]),
    };
    order.iter().enumerate().map(entry).collect()
}

/// The value below which this `share` of `values` lies, or 0 if there is none.
pub(super) fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * share) as usize).copied().unwrap_or(0.0)
}

/// A curve through 0 and 1 that is `steepness` times as steep at the first as at the second.
pub(super) fn bend(share: f64, steepness: f64) -> f64 {
    ((steepness - 1.0) * share).ln_1p() / steepness.ln()
}

/// Gives `scores` a mean of 0 and a standard deviation of 1, and returns the mean and deviation that they had.
pub(super) fn standardise(scores: &mut [f64]) -> (f64, f64) {
    let mean = scores.iter().sum::<f64>() / scores.len() as f64;
    let variance = scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / scores.len() as f64;
    let deviation = variance.sqrt().max(LEAST_SPREAD);
    for score in scores {
        *score = (*score - mean) / deviation;
    }
    (mean, deviation)
}

impl<'a> Sample<'a> {
    /// A sample of one group's results.
    pub fn alone(results: &'a Results) -> Self {
        Self { groups: vec![0], entries: ranked(results, 0, MOST_RESULTS) }
    }

    /// The results of the first of `groups`, and of those that follow for as long as there is room.
    pub fn shared(results: &[&'a Results], groups: &[usize]) -> Self {
        let mut sample =
            Self { groups: vec![groups[0]], entries: ranked(results[groups[0]], 0, MOST_RESULTS) };
        let room = sharing::MOST_RESULTS.saturating_sub(sample.entries.len()).max(LEAST_ROOM);
        let limit = sample.entries.len() + room;
        for &group in &groups[1..] {
            if sample.entries.len() >= limit {
                break;
            }
            sample.entries.extend(ranked(results[group], sample.groups.len(), room / LEAST_GROUPS));
            sample.groups.push(group);
        }
        sample.entries.truncate(limit);
        sample
    }

    /// Each result's loss, of which a failure's is the largest, and none is above `cap`.
    pub fn losses(&self, cap: f64) -> Vec<f64> {
        self.entries.iter().map(|entry| entry.loss.map_or(cap, |loss| loss.min(cap))).collect()
    }

    /// Standardised scores for finding the best point: all slow points score alike.
    pub fn scores(&self, settings: &Settings) -> Vec<f64> {
        let losses =
            |entries: &[Entry<'_>]| -> Vec<f64> { entries.iter().filter_map(|entry| entry.loss).collect() };
        let usual_cap = quantile(losses(&self.entries), settings.cap_quantile).max(settings.least_cap);
        let failures = self.entries.iter().filter(|entry| entry.loss.is_none()).count();
        let failure_score = FAILURE_SCORE + FAILURE_SCORE_RISE * failures as f64 / self.entries.len() as f64;
        let mut scores = Vec::new();
        for entries in self.entries.chunk_by(|a, b| a.group == b.group) {
            let own = losses(entries);
            let differences = own.len().saturating_sub(1) as f64;
            let trust = differences / (differences + RESULTS_FOR_OWN_SCALE);
            let cap = usual_cap + trust * (quantile(own, settings.cap_quantile) - usual_cap);
            let score = |loss: f64| bend((loss / cap.max(LEAST_SPREAD)).min(1.0), STEEPNESS);
            scores.extend(entries.iter().map(|entry| entry.loss.map_or(failure_score, score)));
        }
        standardise(&mut scores);
        scores
    }
}
