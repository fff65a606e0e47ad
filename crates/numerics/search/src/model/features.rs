//! What the model sees of a value: general facts about GPU parameters, never a name.

use crate::{Axis, Space};

/// One way in which two values of an axis can be alike.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// They are equal.
    Identity,
    /// They are close, halfway between a scale of ranks and one of logarithms.
    Size,
    /// The same for smooth effects, which a squared distance extrapolates.
    Trend,
    /// Both are powers of two, or neither is.
    PowerOfTwo,
    /// They divide by two equally often, which tells whole warps and aligned rows from the rest.
    Alignment,
}

pub(super) struct Feature {
    pub axis: usize,
    kind: Kind,
    /// The weight that is expected before any result.
    pub usual_weight: f64,
}

/// The features of the axes that vary, in the order of the axes.
pub(super) fn of(space: &Space) -> Vec<Feature> {
    let varied = space.varied.len() as f64;
    let mut features = Vec::new();
    for &axis in &space.varied {
        let mut add =
            |kind, weight: f64| features.push(Feature { axis, kind, usual_weight: weight / varied });
        let ladder = &space.ladders[axis];
        if ladder.len() == 2 || matches!(space.axes[axis], Axis::Labels(_)) {
            add(Kind::Identity, 1.0);
            continue;
        }
        add(Kind::Identity, 0.3);
        add(Kind::Size, 0.8);
        add(Kind::Trend, 0.5);
        let sizes = || ladder.iter().map(|&index| whole(space.axes[axis].value(index)));
        if sizes().all(|size| size.is_some())
            && sizes().flatten().any(|size| size > 0 && !size.is_power_of_two())
        {
            add(Kind::PowerOfTwo, 0.6);
            if ladder.len() > 4 {
                add(Kind::Alignment, 0.4);
            }
        }
    }
    features
}

fn whole(value: f64) -> Option<u64> {
    (value >= 0.0 && value.fract() == 0.0).then_some(value as u64)
}

impl Feature {
    pub fn coordinate(&self, space: &Space, index: u32) -> f64 {
        let (axis, ladder) = (&space.axes[self.axis], &space.ladders[self.axis]);
        let value = axis.value(index);
        match self.kind {
            Kind::Identity => f64::from(index),
            Kind::PowerOfTwo => f64::from((value as u64).count_ones() <= 1),
            Kind::Alignment => f64::from((value as u64).trailing_zeros().min(8)) / 4.0,
            Kind::Size | Kind::Trend => {
                let rank = space.rung(self.axis, index) as f64 / (ladder.len() - 1) as f64;
                let [low, high] = [0, ladder.len() - 1].map(|rung| axis.value(ladder[rung]).ln());
                let log = (value.ln() - low) / (high - low);
                if log.is_finite() && low.is_finite() { rank.midpoint(log) } else { rank }
            }
        }
    }

    /// Each of these gives a valid covariance as `exp(-weight * distance)`.
    #[inline]
    pub fn distance(&self, a: f64, b: f64) -> f64 {
        let gap = (a - b).abs();
        match self.kind {
            Kind::Trend => gap * gap,
            _ => {
                if gap < 1.0 {
                    gap
                } else {
                    1.0
                }
            }
        }
    }
}

/// How badly the sizes in `point` fit hardware that works in powers of two and in warps of 32: up to 1 an axis.
pub(super) fn awkwardness(space: &Space, features: &[Feature], point: &[u32]) -> f64 {
    let sized = features.iter().filter(|feature| feature.kind == Kind::PowerOfTwo);
    let of = |feature: &Feature| match space.axes[feature.axis].value(point[feature.axis]) as u64 {
        size if size.count_ones() <= 1 => 0.0,
        // Small counts are unroll factors and items per thread, where any number may be best.
        ..16 => 0.3,
        size if size % 32 == 0 => 0.6,
        _ => 1.0,
    };
    sized.map(of).sum()
}
