//! Finds slow tails: a minority of new samples that is so slow that the mean is beyond the tolerance.
//!
//! The t test limits outliers, and so cannot see a tail. Here the slow samples of both sides are counted. With
//! nothing changed each of them is as likely to be old as new, which is Fisher's exact test.

use crate::assessment::SlowTail;
use crate::constants::{LONE_OUTLIER_FROM_SAMPLES, ROUNDING_SLACK, SUSPECT_TAIL_P_VALUE};
use crate::pair::Pair;
use crate::robust::{log_mean, median};
use crate::shared_levels;
use crate::special::chance_of_at_least;

/// The slow samples of a case, where they are enough to move its mean by more than the tolerance.
pub struct Tail {
    /// The ways to tell the slow samples from the rest. Each is one test.
    pub splits: Vec<Split>,
    /// The logarithm of each side's mean.
    pub centres: [f64; 2],
    /// The standard error of the difference between the centres.
    pub error: f64,
}

/// How many samples lie above some level.
#[derive(Clone, Copy)]
pub struct Split {
    pub slow: SlowTail,
    pub samples: [usize; 2],
}

impl Tail {
    /// A sample is slow if it lies more than `reach` above the medians of both sides.
    pub fn find(pair: &Pair, reach: f64) -> Option<Self> {
        let values = shared_levels::without_device_levels(pair);
        let medians = values.each_ref().map(|side| median(side.iter().copied()));
        let usual = medians[0].max(medians[1]);
        let mut slow: Vec<f64> =
            values.iter().flatten().copied().filter(|&value| value > usual + reach).collect();
        let excess: f64 = slow.iter().map(|value| (value - usual).exp_m1()).sum();
        if (excess / values[1].len() as f64).ln_1p() <= pair.tolerance.worse + ROUNDING_SLACK {
            return None;
        }

        // A tail that both sides have can still have grown higher. Then a gap parts the old from the new one.
        let mut levels = vec![usual + reach];
        slow.sort_unstable_by(f64::total_cmp);
        let widest_gap = slow.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
        if let Some(&[below, above]) = widest_gap
            && above - below > reach
        {
            levels.push(below);
        }

        let centres = values.each_ref().map(|side| log_mean(side));
        let variances = [0, 1].map(|side| variance_of_log_mean(&values[side], centres[side]));
        Some(Self {
            splits: levels.iter().map(|&level| Split::at(level, &values, medians[0])).collect(),
            centres,
            error: (variances[0] + variances[1]).sqrt(),
        })
    }

    pub fn change(&self) -> f64 {
        self.centres[1] - self.centres[0]
    }

    /// The split that speaks most for a new tail, if the mean has risen by more than `tolerance` and some split
    /// is suspect.
    pub fn suspect_split(&self, tolerance: f64) -> Option<Split> {
        if self.change() <= tolerance + ROUNDING_SLACK {
            return None;
        }
        let suspect = self.splits.iter().filter(|split| split.is_suspect());
        suspect.min_by(|a, b| a.p_value().total_cmp(&b.p_value())).copied()
    }
}

fn variance_of_log_mean(values: &[f64], log_mean: f64) -> f64 {
    let count = values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - log_mean).exp_m1().powi(2)).sum();
    squares / (count - 1.0).max(1.0) / count
}

impl Split {
    fn at(level: f64, values: &[Vec<f64>; 2], old_median: f64) -> Self {
        let slow: [Vec<f64>; 2] =
            values.each_ref().map(|side| side.iter().copied().filter(|&value| value > level).collect());
        let height = if slow[1].is_empty() { 0.0 } else { median(slow[1].iter().copied()) - old_median };
        Self {
            slow: SlowTail { slow_samples: slow.each_ref().map(Vec::len), height },
            samples: values.each_ref().map(Vec::len),
        }
    }

    /// The chance that so many of the slow samples, or more, are new.
    pub fn p_value(&self) -> f64 {
        chance_of_at_least(self.slow.slow_samples[1], self.all_slow(), self.samples)
    }

    /// The p-value if as many of the slow samples were new as can be.
    pub fn least_p_value(&self) -> f64 {
        chance_of_at_least(self.all_slow().min(self.samples[1]), self.all_slow(), self.samples)
    }

    /// The same shares of slow samples, with `more` samples on each side.
    pub fn extended(&self, more: usize) -> Self {
        let samples = self.samples.map(|count| count + more);
        let slow_samples =
            [0, 1].map(|side| self.slow.slow_samples[side] * samples[side] / self.samples[side]);
        Self { slow: SlowTail { slow_samples, ..self.slow }, samples }
    }

    /// Whether the new side has more slow samples than a pass can ignore.
    fn is_suspect(&self) -> bool {
        match self.slow.slow_samples {
            [_, 0] => false,
            [0, 1] => self.samples[1] < LONE_OUTLIER_FROM_SAMPLES,
            [0, _] => true,
            _ => self.p_value() < SUSPECT_TAIL_P_VALUE,
        }
    }

    fn all_slow(&self) -> usize {
        self.slow.slow_samples[0] + self.slow.slow_samples[1]
    }
}
