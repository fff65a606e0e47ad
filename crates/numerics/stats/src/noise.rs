//! Names the kind of each case's noise, which chooses its test.

use crate::case::Case;
use crate::constants::{
    JUMP_ALPHA_SHARE, LIKE_GAPS, LONE_OUTLIER_FROM_SAMPLES, ROUNDING_SLACK, SUSPECT_TAIL_P_VALUE,
};
use crate::counts::{Counts, Levels};
use crate::robust::log_mean;
use crate::summary::Summary;
use crate::t_test::TTest;

#[derive(Clone, Copy)]
pub enum Noise {
    /// The samples scatter around one level a side. A t test compares their centres.
    Smooth,
    /// The samples fall on two levels. Fisher's test compares their counts, since a t test would overrate them.
    Levels(Counts),
    /// Some new samples are so slow that the mean is beyond the tolerance. Fisher's test compares their counts,
    /// since the t test takes them for outliers.
    Tailed(Counts),
}

impl Noise {
    pub fn of(case: &Case<'_>, jumps: &Jumps) -> Self {
        let levels = case.levels.as_ref().filter(|levels| levels.explains_change);
        let levels = levels.filter(|levels| levels.mixed_sides() > 0 || jumps.explain(levels));
        let is_plainly_worse = levels.is_none()
            && case.summary.change() > case.pair.tolerance.worse
            && case.t_test.p_value < case.threshold;
        match (case.tail, levels) {
            (Some(tail), _) if !is_plainly_worse && is_new_tail(tail, case) => Self::Tailed(tail),
            (_, Some(levels)) => Self::Levels(levels.counts),
            _ => Self::Smooth,
        }
    }
}

/// Whether the new side has more slow samples than a pass can ignore.
fn is_new_tail(tail: Counts, case: &Case<'_>) -> bool {
    let [old, new] = case.summary.values.each_ref().map(|side| log_mean(side));
    let is_surplus = match tail.slow {
        [0, 1] => tail.samples[1] < LONE_OUTLIER_FROM_SAMPLES && !case.summary.set_aside[1].is_empty(),
        [0, slow] => slow > 1,
        _ => tail.slower_side() == 1 && tail.p_value() < SUSPECT_TAIL_P_VALUE,
    };
    is_surplus && new - old > case.pair.tolerance.worse + ROUNDING_SLACK
}

/// How often, and how far, this suite's samples jump between two levels by chance.
///
/// A few old samples may all land on one level and the new ones on the other. Nothing in that case tells it from a
/// real change, but its peers do: where chance parts the levels in one case, it mixes them in many others.
pub struct Jumps {
    /// The sorted gaps of the cases whose sides would differ, had chance put all their slow samples in NEW.
    mixed: Vec<f64>,
    /// The sorted gaps of the cases whose sides have a level each.
    parted: Vec<f64>,
    alpha: f64,
}

impl Jumps {
    pub fn of(cases: &[Case<'_>], alpha: f64) -> Self {
        let (mut mixed, mut parted) = (Vec::new(), Vec::new());
        for case in cases {
            let Some(levels) = &case.levels else { continue };
            if levels.mixed_sides() == 0 {
                parted.push(levels.gap);
            } else if levels.counts.slow[0] + levels.counts.slow[1] == levels.counts.samples[1] {
                let (low, high) =
                    case.summary.values.iter().flatten().partition(|&&value| value <= levels.counts.cut);
                let by_level = Summary::new([low, high], Default::default(), 0, 0.0);
                if TTest::new(&by_level, case.prior).p_value < case.threshold {
                    mixed.push(levels.gap);
                }
            }
        }
        mixed.sort_unstable_by(f64::total_cmp);
        parted.sort_unstable_by(f64::total_cmp);
        Self { mixed, parted, alpha }
    }

    /// Whether chance may well have parted these `levels`. A few jumps do not explain a like change in many cases.
    fn explain(&self, levels: &Levels) -> bool {
        let alike = |gaps: &[f64]| {
            let [start, end] = LIKE_GAPS.map(|factor| gaps.partition_point(|&gap| gap < factor * levels.gap));
            (end - start) as f64
        };
        levels.counts.p_value() * alike(&self.mixed) > JUMP_ALPHA_SHARE * self.alpha * alike(&self.parted)
    }
}
