//! Takes out what both sides share, and so is not noise: the speed of each device, or of each moment in time.

use std::collections::BTreeMap;

use crate::constants::{FEWEST_SAMPLES_TO_PAIR, LEAST_DRIFT_CORRELATION};
use crate::pair::Pair;
use crate::robust::median;
use crate::sides::Sides;
use crate::special::{normal_quantile, rough_t_quantile};

/// Each case's samples without their shared levels.
pub fn take_out(pairs: &[Pair], alpha: f64) -> Vec<Sides> {
    let has_drift = has_shared_drift(pairs);
    let needed = normal_quantile(alpha / pairs.len().max(1) as f64);
    let mut sides = Vec::with_capacity(pairs.len());
    for pair in pairs {
        let mut values = pair.values.clone();
        let spent_freedom = if has_drift && can_pair(pair) && pairing_pays(pair, needed) {
            let positions = pair.values.each_ref().map(|side| (0..side.len() as u32).collect());
            remove_levels(&mut values, &positions)
        } else {
            remove_levels(&mut values, &pair.devices)
        };
        sides.push(Sides::new(values, spent_freedom));
    }
    sides
}

/// A case's samples without the levels of their devices, but not paired, which would spread a slow sample over
/// both sides.
pub fn without_device_levels(pair: &Pair) -> [Vec<f64>; 2] {
    let mut values = pair.values.clone();
    remove_levels(&mut values, &pair.devices);
    values
}

/// Whether pairing lets a smaller change reach the `needed` number of normal deviations. It takes the
/// case's correlation out of its variance, but halves the degrees of freedom, which costs much so far out in the
/// tail. Even in a suite that drifts, most cases lose by it.
fn pairing_pays(pair: &Pair, needed: f64) -> bool {
    let freedom = pair.samples_a_side() as f64 - 1.0;
    (1.0 - correlation(pair).min(1.0)).sqrt() * rough_t_quantile(needed, freedom)
        < rough_t_quantile(needed, 2.0 * freedom)
}

/// Whether the n-th old and the n-th new sample move together across the suite, as interleaved runs do when
/// the machine drifts.
fn has_shared_drift(pairs: &[Pair]) -> bool {
    let (mut weighted, mut count) = (0.0, 0.0);
    for pair in pairs.iter().filter(|pair| can_pair(pair)) {
        weighted += correlation(pair) * pair.samples_a_side() as f64;
        count += pair.samples_a_side() as f64;
    }
    let standard_error = 1.0 / f64::sqrt(count);
    weighted / count > LEAST_DRIFT_CORRELATION.max(2.0 * standard_error)
}

/// The correlation of a case's n-th samples, or 0 if a side does not vary.
fn correlation(pair: &Pair) -> f64 {
    let [old, new] = pair.values.each_ref().map(|values| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter().map(|value| value - mean).collect::<Vec<_>>()
    });
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let correlation = dot(&old, &new) / (dot(&old, &old) * dot(&new, &new)).sqrt();
    if correlation.is_finite() { correlation } else { 0.0 }
}

/// Whether the n-th samples of the two sides may have been taken together. Samples that were sorted by value
/// would seem to drift together, so they are never paired.
fn can_pair(pair: &Pair) -> bool {
    let is_sorted = |values: &Vec<f64>| values.is_sorted() || values.iter().rev().is_sorted();
    let [old, new] = &pair.values;
    old.len() >= FEWEST_SAMPLES_TO_PAIR
        && old.len() == new.len()
        && pair.devices[0] == pair.devices[1]
        && !pair.values.iter().all(is_sorted)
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
