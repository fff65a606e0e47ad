//! Cuts a case's samples into fast and slow ones, and tests how many of the slow ones each side has.
//!
//! With nothing changed, each slow sample is as likely to be old as new, which is Fisher's exact test.

use statrs::distribution::{DiscreteCDF, Hypergeometric};

use crate::constants::{LEAST_LEVEL_GAP_SHARE, MOST_CHANGE_WITHIN_LEVELS, ROUNDING_SLACK};
use crate::robust::{mean, median};
use crate::summary::Summary;

/// How many samples of each side lie above a cut.
#[derive(Clone, Copy)]
pub struct Counts {
    pub cut: f64,
    pub slow: [usize; 2],
    pub samples: [usize; 2],
}

impl Counts {
    fn above(cut: f64, values: &[Vec<f64>; 2]) -> Self {
        let slow = values.each_ref().map(|side| side.iter().filter(|&&value| value > cut).count());
        Self { cut, slow, samples: values.each_ref().map(Vec::len) }
    }

    /// The side with the larger share of slow samples.
    pub fn slower_side(self) -> usize {
        usize::from(self.slow[1] * self.samples[0] > self.slow[0] * self.samples[1])
    }

    /// The chance that so many of the slow samples, or more, fall to the slower side.
    pub fn p_value(self) -> f64 {
        self.chance_of(self.slower_side(), self.slow[self.slower_side()])
    }

    /// The p-value if as many of the slow samples were new as can be.
    pub fn least_p_value(self) -> f64 {
        self.chance_of(1, (self.slow[0] + self.slow[1]).min(self.samples[1]))
    }

    /// The same shares of slow samples, with `more` samples on each side.
    pub fn extended(self, more: usize) -> Self {
        let samples = self.samples.map(|count| count + more);
        Self {
            slow: [0, 1].map(|side| self.slow[side] * samples[side] / self.samples[side]),
            samples,
            ..self
        }
    }

    fn chance_of(self, side: usize, at_least: usize) -> f64 {
        let Some(fewer) = (at_least as u64).checked_sub(1) else { return 1.0 };
        let [all, slow] = [self.samples, self.slow].map(|[old, new]| (old + new) as u64);
        Hypergeometric::new(all, self.samples[side] as u64, slow).map_or(f64::NAN, |draw| draw.sf(fewer))
    }
}

/// Samples that lie on two levels, as with a coarse timer or a machine with two speeds.
pub struct Levels {
    pub counts: Counts,
    /// The distance between the levels.
    pub gap: f64,
    /// Whether the sides differ only in how many of their samples are on each level.
    pub explains_change: bool,
}

impl Levels {
    /// A case with outliers has none, since those lie on neither side's level.
    pub fn find(summary: &Summary) -> Option<Self> {
        let mut sorted = summary.values.concat();
        sorted.sort_unstable_by(f64::total_cmp);
        let [below, above] = widest_gap(&sorted)?;
        if above - below <= LEAST_LEVEL_GAP_SHARE * (sorted[sorted.len() - 1] - sorted[0])
            || summary.set_aside.iter().any(|indices| !indices.is_empty())
        {
            return None;
        }
        let counts = Counts::above(below, &summary.values);
        let (low, high) = sorted.split_at(sorted.partition_point(|&value| value <= below));
        let gap = mean(high.iter().copied()) - mean(low.iter().copied());
        let [old, new] = [0, 1].map(|side| counts.slow[side] as f64 / counts.samples[side] as f64);
        // The sides differ by this much less, or more, than their shares of the upper level explain.
        let within = (summary.change() - (new - old) * gap) / (1.0 - (new - old).powi(2)).max(ROUNDING_SLACK);
        Some(Self {
            counts,
            gap,
            explains_change: within.abs() < MOST_CHANGE_WITHIN_LEVELS * summary.change().abs(),
        })
    }

    /// The number of sides that have samples on both levels.
    pub fn mixed_sides(&self) -> usize {
        (0..2).filter(|&side| (1..self.counts.samples[side]).contains(&self.counts.slow[side])).count()
    }
}

/// The samples that are unusually slow for both sides, if they would move a mean by more than `tolerance`.
pub fn find_tail(summary: &Summary, tolerance: f64) -> Option<Counts> {
    let Summary { values, reach, .. } = summary;
    let usual = median(values[0].iter().copied()).max(median(values[1].iter().copied()));
    let mut slow: Vec<f64> =
        values.iter().flatten().copied().filter(|&value| value > usual + reach).collect();
    let excess: f64 = slow.iter().map(|value| (value - usual).exp_m1()).sum();
    if (excess / values[1].len() as f64).ln_1p() <= tolerance + ROUNDING_SLACK {
        return None;
    }
    // A tail that both sides have can still have grown higher. Then a gap parts the old from the new one.
    slow.sort_unstable_by(f64::total_cmp);
    let higher = widest_gap(&slow).filter(|[below, above]| above - below > *reach).map(|[below, _]| below);
    let cuts = [usual + reach].into_iter().chain(higher).map(|cut| Counts::above(cut, values));
    let evidence = |counts: &Counts| counts.chance_of(1, counts.slow[1]);
    cuts.min_by(|a, b| evidence(a).total_cmp(&evidence(b)))
}

fn widest_gap(sorted: &[f64]) -> Option<[f64; 2]> {
    sorted.windows(2).map(|two| [two[0], two[1]]).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))
}
