//! One case's two sides, reduced to centres and a variance that outliers cannot rule.

use std::collections::BTreeMap;

use crate::prior::Variance;
use crate::{Pair, median, robust_deviation};

/// From this many samples a side, pairing costs less in freedom than it can gain.
const FEWEST_PAIRS: usize = 12;

/// Below this correlation, pairing gains less than it costs.
const LEAST_CORRELATION: f64 = 0.04;

/// Both sides, with what they share taken out: the level of each device, or of each moment in time.
pub struct Sides {
    values: [Vec<f64>; 2],
    medians: [f64; 2],
    /// The degrees of freedom spent on those levels.
    spent: usize,
}

/// How far from its side's median a sample may lie.
pub struct Reach {
    /// Beyond this it counts as if it lay here (Huber's rule).
    pub clip: f64,
    /// Beyond this from both medians it is an outlier, and does not count.
    pub reject: f64,
}

pub struct Summary {
    pub centres: [f64; 2],
    /// The samples that count on each side.
    pub counts: [f64; 2],
    pub variance: Variance,
    pub outliers: usize,
}

impl Summary {
    pub fn change(&self) -> f64 {
        self.centres[1] - self.centres[0]
    }
}

impl Sides {
    pub fn new(pair: &Pair, has_drift: bool) -> Self {
        let mut values = pair.values.clone();
        let turns = || [0, 1].map(|side| (0..pair.values[side].len() as u32).collect());
        let spent = if has_drift && can_pair(pair) {
            remove_levels(&mut values, &turns())
        } else {
            remove_levels(&mut values, &pair.devices)
        };
        Self { medians: [0, 1].map(|side| median(values[side].iter().copied())), values, spent }
    }

    /// The same samples, with the lowest on the old side.
    pub fn dealt_in_order(&self) -> Self {
        let mut low = self.values.concat();
        low.sort_unstable_by(f64::total_cmp);
        let high = low.split_off(self.values[0].len());
        let values = [low, high];
        Self { medians: [0, 1].map(|side| median(values[side].iter().copied())), values, spent: self.spent }
    }

    /// The old side's typical value.
    pub fn size(&self) -> f64 {
        self.medians[0]
    }

    /// A first variance, from the median deviation. That wastes about half of the samples.
    pub fn rough_variance(&self) -> Variance {
        let mut sizes = Vec::new();
        for (values, median) in self.values.iter().zip(self.medians) {
            let start = sizes.len();
            sizes.extend(values.iter().map(|value| (value - median).abs()));
            // The middle one of an odd number is the median itself, and says nothing.
            if let Some(middle) =
                sizes[start..].iter().position(|&size| size == 0.0).filter(|_| values.len() % 2 == 1)
            {
                sizes.swap_remove(start + middle);
            }
        }
        let all = (self.values[0].len() + self.values[1].len() - 2) as f64;
        let freedom = all - self.spent as f64;
        let mean_square = sizes.iter().map(|size| size * size).sum::<f64>() / freedom;
        // With a coarse timer most samples are equal, and the few others are not outliers.
        let is_tied = sizes.iter().filter(|&&size| size == 0.0).count() * 2 >= sizes.len();
        let value = if is_tied { mean_square } else { robust_deviation(sizes).powi(2) * all / freedom };
        Variance { value, freedom: (freedom / 2.0).max(1.0) }
    }

    pub fn summarise(&self, reach: &Reach) -> Summary {
        let (mut outliers, mut clipped) = (0, 0);
        let is_outlier =
            |value: &f64| self.medians.iter().all(|median| (value - median).abs() > reach.reject);
        // More than a third of a side are no outliers, but what this case is like. Then the other side keeps
        // its own too, or a second speed that both have would count against one.
        let may_reject = self
            .values
            .iter()
            .all(|values| values.iter().filter(|value| is_outlier(value)).count() * 3 <= values.len());
        // Likewise for clipping, which would draw the sides apart if their medians lie at different speeds.
        let may_clip = self.values.iter().zip(self.medians).all(|(values, own)| {
            let far = values.iter().filter(|&value| (value - own).abs() > reach.clip).count();
            far <= (values.len() / 4).max(2)
        });
        let kept = [0, 1].map(|side| {
            let (values, own) = (&self.values[side], self.medians[side]);
            let kept = values.iter().filter(|value| !(may_reject && is_outlier(value))).map(|&value| {
                // A far sample that is kept, such as one at the other side's level, counts in full: it
                // shows that this case has two speeds.
                let distance = (value - own).abs();
                let is_clipped =
                    may_clip && distance > reach.clip && distance <= reach.reject && values.len() > 2;
                clipped += usize::from(is_clipped);
                if is_clipped { own + reach.clip.copysign(value - own) } else { value }
            });
            let kept: Vec<f64> = kept.collect();
            outliers += values.len() - kept.len();
            kept
        });
        let counts = [0, 1].map(|side| kept[side].len() as f64);
        let centres = [0, 1].map(|side| {
            self.medians[side]
                + kept[side].iter().map(|value| value - self.medians[side]).sum::<f64>() / counts[side]
        });
        let squares =
            [0, 1].map(|side| kept[side].iter().map(|value| (value - centres[side]).powi(2)).sum::<f64>());
        let freedom = (counts[0] + counts[1] - 2.0 - self.spent as f64).max(1.0);
        let mut value = (squares[0] + squares[1]) / freedom;
        // Pooling would hide a noisy side that has the fewer samples; Welch's form does not.
        if counts[0] != counts[1] && counts[0].min(counts[1]) > 1.0 {
            let welch: f64 = (0..2).map(|side| squares[side] / (counts[side] - 1.0) / counts[side]).sum();
            value = value.max(welch / (1.0 / counts[0] + 1.0 / counts[1]));
        }
        // Clipping shrinks the squares, but not the error of the centres.
        let unclipped_share = (1.0 - clipped as f64 / (counts[0] + counts[1])).max(0.25);
        Summary {
            centres,
            counts,
            variance: Variance { value: value / unclipped_share.powi(2), freedom },
            outliers,
        }
    }
}

/// Whether the n-th old and the n-th new sample move together across the suite, as interleaved runs do when
/// the machine drifts. Pairing them then cancels the drift; otherwise it would only cost freedom.
pub fn has_shared_drift(pairs: &[Pair]) -> bool {
    let (mut weighted, mut count) = (0.0, 0.0);
    for pair in pairs.iter().filter(|pair| can_pair(pair)) {
        let [old, new] = pair.values.each_ref().map(|values| {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            values.iter().map(|value| value - mean).collect::<Vec<_>>()
        });
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let correlation = dot(&old, &new) / (dot(&old, &old) * dot(&new, &new)).sqrt();
        if correlation.is_finite() {
            weighted += correlation * old.len() as f64;
            count += old.len() as f64;
        }
    }
    weighted / count > LEAST_CORRELATION.max(1.0 / count.sqrt())
}

/// Samples that someone has sorted by value move together for no good reason.
fn can_pair(pair: &Pair) -> bool {
    let is_sorted = |values: &Vec<f64>| values.is_sorted() || values.iter().rev().is_sorted();
    let [old, new] = &pair.values;
    old.len() >= FEWEST_PAIRS
        && old.len() == new.len()
        && pair.devices[0] == pair.devices[1]
        && !pair.values.iter().all(is_sorted)
}

/// Where both sides have samples in the same several blocks, the differences between those are not noise.
/// Returns the degrees of freedom that this takes.
fn remove_levels(values: &mut [Vec<f64>; 2], blocks: &[Vec<u32>; 2]) -> usize {
    let mut members: BTreeMap<u32, [Vec<f64>; 2]> = BTreeMap::new();
    for side in 0..2 {
        blocks[side]
            .iter()
            .zip(&values[side])
            .for_each(|(&block, &value)| members.entry(block).or_default()[side].push(value));
    }
    if members.len() < 2 || members.values().flatten().any(Vec::is_empty) {
        return 0;
    }
    let levels: BTreeMap<u32, f64> =
        members.into_iter().map(|(block, [old, new])| (block, (median(old) + median(new)) / 2.0)).collect();
    let typical = median(levels.values().copied());
    for (values, blocks) in values.iter_mut().zip(blocks) {
        values.iter_mut().zip(blocks).for_each(|(value, block)| *value -= levels[block] - typical);
    }
    levels.len() - 1
}
