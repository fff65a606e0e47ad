//! Takes out what both sides share, and so is not noise: the speed of each device, or of each moment in time.

use std::collections::BTreeMap;

use crate::constants::{FEWEST_SAMPLES_TO_PAIR, LEAST_DRIFT_CORRELATION, LEAST_DRIFT_ERRORS};
use crate::pair::Pair;
use crate::robust::{mean, median};

/// Each case's samples without their shared levels, and the degrees of freedom that were spent on those.
pub fn take_out(pairs: &[Pair]) -> impl Iterator<Item = ([Vec<f64>; 2], usize)> {
    let correlations: Vec<Option<f64>> = pairs.iter().map(correlation).collect();
    // Among many cases some correlate by chance, so the suite as a whole must drift too.
    let paired = pairs.iter().zip(&correlations).filter(|(_, correlation)| correlation.is_some());
    let error = (paired.map(|(pair, _)| pair.samples_a_side() as f64).sum::<f64>()).sqrt().recip();
    let suite_drifts = mean(correlations.iter().flatten().copied()) > LEAST_DRIFT_ERRORS * error;
    pairs.iter().zip(correlations).map(move |(pair, correlation)| {
        let mut values = pair.values.clone();
        let spent = if suite_drifts && correlation > Some(LEAST_DRIFT_CORRELATION) {
            let moments = pair.values.each_ref().map(|side| (0..side.len() as u32).collect());
            remove_levels(&mut values, &moments)
        } else {
            remove_levels(&mut values, &pair.devices)
        };
        (values, spent)
    })
}

/// The correlation of the n-th old and new samples, if they may have been taken together. Samples that were sorted
/// by value would seem to drift together, so they have none.
fn correlation(pair: &Pair) -> Option<f64> {
    let is_sorted = |values: &Vec<f64>| values.is_sorted() || values.iter().rev().is_sorted();
    let [old, new] = &pair.values;
    if old.len() < FEWEST_SAMPLES_TO_PAIR
        || old.len() != new.len()
        || pair.devices[0] != pair.devices[1]
        || pair.values.iter().all(is_sorted)
    {
        return None;
    }
    let [old, new] = [old, new].map(|values| {
        let centre = mean(values.iter().copied());
        values.iter().map(|value| value - centre).collect::<Vec<_>>()
    });
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    Some(dot(&old, &new) / (dot(&old, &old) * dot(&new, &new)).sqrt()).filter(|value| value.is_finite())
}

/// Moves all blocks to one level, if there are several and both sides have samples in each. `blocks` gives
/// the block of each value. Returns the degrees of freedom that this takes.
fn remove_levels(values: &mut [Vec<f64>; 2], blocks: &[Vec<u32>; 2]) -> usize {
    let mut members: BTreeMap<u32, [Vec<f64>; 2]> = BTreeMap::new();
    for side in 0..2 {
        for (&block, &value) in blocks[side].iter().zip(&values[side]) {
            members.entry(block).or_default()[side].push(value);
        }
    }
    if members.len() < 2 || members.values().flatten().any(Vec::is_empty) {
        return 0;
    }
    let levels: BTreeMap<u32, f64> =
        members.into_iter().map(|(block, [old, new])| (block, (median(old) + median(new)) / 2.0)).collect();
    let typical = median(levels.values().copied());
    for (values, blocks) in values.iter_mut().zip(blocks) {
        for (value, block) in values.iter_mut().zip(blocks) {
            *value -= levels[block] - typical;
        }
    }
    levels.len() - 1
}
