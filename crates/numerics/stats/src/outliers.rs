//! Reduces a case's two sides to centres and a variance that outliers cannot rule.

use crate::constants::{
    ALWAYS_CLIPPABLE, CLIP_AT_MOST_ONE_IN, CLIP_TAIL, FEWEST_SAMPLES_TO_CLIP, LEAST_UNCLIPPED_SHARE,
    REJECT_AT_MOST_ONE_IN, REJECT_DEVIATIONS, REJECT_TAIL,
};
use crate::sides::Sides;
use crate::special::Quantiles;
use crate::variance::Variance;

pub struct Summary {
    pub centres: [f64; 2],
    /// The number of samples that count on each side.
    pub counts: [f64; 2],
    pub variance: Variance,
    /// The indices of the samples that were set aside.
    pub set_aside: [Vec<usize>; 2],
    /// How far each sample counts as lying from its side's centre. It is 0 for one that was set aside.
    pub residuals: [Vec<f64>; 2],
    /// A sample that lies more than this from the median is unusual.
    pub reach: f64,
}

impl Summary {
    pub fn change(&self) -> f64 {
        self.centres[1] - self.centres[0]
    }
}

/// Recognises outliers by a rough estimate of the noise. The less sure that is, the fewer it finds.
pub struct OutlierRule {
    clip: Quantiles,
    reject: Quantiles,
}

impl OutlierRule {
    pub fn new() -> Self {
        Self { clip: Quantiles::new(CLIP_TAIL), reject: Quantiles::new(REJECT_TAIL) }
    }

    pub fn summarise(&mut self, sides: &Sides, noise: Variance) -> Summary {
        let deviation = noise.value.sqrt();
        let limits = Limits {
            clip: self.clip.at(noise.freedom) * deviation,
            reject: self.reject.at(noise.freedom).max(REJECT_DEVIATIONS) * deviation,
        };
        estimate(sides, limits.apply(sides), limits.clip)
    }
}

/// How far from its side's median a sample may lie.
struct Limits {
    /// A sample beyond this distance counts as if it lay at it (Huber's rule).
    clip: f64,
    /// A sample beyond this distance from both medians is set aside.
    reject: f64,
}

/// The samples that count.
#[derive(Default)]
struct Kept {
    values: [Vec<f64>; 2],
    clipped: usize,
    set_aside: [Vec<usize>; 2],
}

impl Kept {
    /// The distance of each of a side's samples from `centre`, in their order, made up for clipping.
    fn residuals(&self, side: usize, centre: f64, unclipped_share: f64) -> Vec<f64> {
        let mut residuals = Vec::with_capacity(self.values[side].len() + self.set_aside[side].len());
        let mut set_aside = self.set_aside[side].iter().peekable();
        for value in &self.values[side] {
            while set_aside.next_if_eq(&&residuals.len()).is_some() {
                residuals.push(0.0);
            }
            residuals.push((value - centre) / unclipped_share);
        }
        residuals
    }
}

impl Limits {
    fn apply(&self, sides: &Sides) -> Kept {
        let (may_reject, may_clip) = (self.may_reject(sides), self.may_clip(sides));
        let mut kept = Kept::default();
        for (side, values) in sides.values.iter().enumerate() {
            let median = sides.medians[side];
            let may_clip_side = may_clip && values.len() >= FEWEST_SAMPLES_TO_CLIP;
            kept.values[side].reserve(values.len());
            for (index, &value) in values.iter().enumerate() {
                let distance = (value - median).abs();
                if may_reject && self.is_outlier(value, sides) {
                    kept.set_aside[side].push(index);
                } else if may_clip_side && distance > self.clip && distance <= self.reject {
                    kept.clipped += 1;
                    kept.values[side].push(median + self.clip.copysign(value - median));
                } else {
                    // A far sample that is kept, such as one at the other side's level, counts in full: it
                    // shows that this case has two speeds.
                    kept.values[side].push(value);
                }
            }
        }
        kept
    }

    fn is_outlier(&self, value: f64, sides: &Sides) -> bool {
        sides.medians.iter().all(|median| (value - median).abs() > self.reject)
    }

    /// Many far samples on a side are a second speed, not outliers. Then the other side keeps its far samples
    /// too, or a speed that both have would count against one of them.
    fn may_reject(&self, sides: &Sides) -> bool {
        sides.values.iter().all(|values| {
            let far = values.iter().filter(|&&value| self.is_outlier(value, sides)).count();
            far <= values.len() / REJECT_AT_MOST_ONE_IN
        })
    }

    /// Clipping many samples would draw the sides apart if their medians lie at different speeds.
    fn may_clip(&self, sides: &Sides) -> bool {
        sides.values.iter().zip(sides.medians).all(|(values, median)| {
            let far = values.iter().filter(|&value| (value - median).abs() > self.clip).count();
            far <= (values.len() / CLIP_AT_MOST_ONE_IN).max(ALWAYS_CLIPPABLE)
        })
    }
}

fn estimate(sides: &Sides, kept: Kept, reach: f64) -> Summary {
    let (mut counts, mut centres, mut squares) = ([0.0; 2], [0.0; 2], [0.0; 2]);
    for (side, values) in kept.values.iter().enumerate() {
        let median = sides.medians[side];
        counts[side] = values.len() as f64;
        centres[side] = median + values.iter().map(|value| value - median).sum::<f64>() / counts[side];
        squares[side] = values.iter().map(|value| (value - centres[side]).powi(2)).sum::<f64>();
    }
    let freedom = (counts[0] + counts[1] - 2.0 - sides.spent_freedom as f64).max(1.0);
    let mut value = (squares[0] + squares[1]) / freedom;
    // Pooling would hide a noisy side that has the fewer samples; Welch's form does not.
    if counts[0] != counts[1] && counts[0].min(counts[1]) > 1.0 {
        let welch: f64 = (0..2).map(|side| squares[side] / (counts[side] - 1.0) / counts[side]).sum();
        value = value.max(welch / (1.0 / counts[0] + 1.0 / counts[1]));
    }
    // Clipping shrinks the squares, but not the error of the centres.
    let unclipped_share = (1.0 - kept.clipped as f64 / (counts[0] + counts[1])).max(LEAST_UNCLIPPED_SHARE);
    let variance = Variance { value: value / unclipped_share.powi(2), freedom };
    let residuals = [0, 1].map(|side| kept.residuals(side, centres[side], unclipped_share));
    Summary { centres, counts, variance, set_aside: kept.set_aside, residuals, reach }
}
