//! What the model sees of a value: general facts about GPU parameters, never a name.

use crate::constants::features::{
    ALIGNMENT_WEIGHT, LEAST_VALUES_FOR_ALIGNMENT, MOST_ALIGNMENT_BITS, POWER_OF_TWO_WEIGHT,
    UNLIKE_ALIGNMENT_BITS,
};
use crate::constants::settings::{OF_GROUPS, Weights};
use crate::constants::sizes::{
    END_PENALTY, PARTIAL_WARP_PENALTY, SMALL_PENALTY, SMALL_SIZE, SWITCHED_OFF_SHARE, WARP,
    WHOLE_WARPS_PENALTY,
};
use crate::space::{Axis, Space};

/// One way in which two values of an axis can be alike.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The values are equal.
    Identity,
    /// The values are close, on a scale halfway between ranks and logarithms.
    Size,
    /// The values are close by squared distance, which extrapolates smooth effects.
    Trend,
    /// Both are powers of two, or neither is.
    PowerOfTwo,
    /// The values divide by two equally often, which tells whole warps and aligned rows from the rest.
    Alignment,
}

#[derive(Clone)]
pub(super) struct Feature {
    pub axis: usize,
    kind: Kind,
    /// The weight that is expected before any result.
    pub usual_weight: f64,
}

/// The features of the axes that vary, in the order of the axes.
pub(super) fn of(space: &Space, weights: &Weights) -> Vec<Feature> {
    let varied = space.varied.len() as f64;
    let mut features = Vec::new();
    for &axis in &space.varied {
        let mut add =
            |kind, weight: f64| features.push(Feature { axis, kind, usual_weight: weight / varied });
        let sorted = &space.sorted_indexes[axis];
        if sorted.len() == 2 || matches!(space.axes[axis], Axis::Labels(_)) {
            add(Kind::Identity, weights.label);
            continue;
        }
        add(Kind::Identity, weights.identity);
        add(Kind::Size, weights.size);
        add(Kind::Trend, weights.trend);
        let sizes = || sorted.iter().map(|&index| whole(space.axes[axis].value(index)));
        if sizes().all(|size| size.is_some())
            && sizes().flatten().any(|size| size > 0 && !size.is_power_of_two())
        {
            add(Kind::PowerOfTwo, POWER_OF_TWO_WEIGHT);
            if sorted.len() >= LEAST_VALUES_FOR_ALIGNMENT {
                add(Kind::Alignment, ALIGNMENT_WEIGHT);
            }
        }
    }
    features
}

/// The features of the axes that tell groups apart. Whether a shape is a power of two, or aligned, counts as little
/// as its exact value until results say otherwise.
pub(super) fn of_groups(space: &Space) -> Vec<Feature> {
    let mut features = of(space, &OF_GROUPS);
    for feature in &mut features {
        if matches!(feature.kind, Kind::PowerOfTwo | Kind::Alignment) {
            feature.usual_weight = OF_GROUPS.identity / space.varied.len() as f64;
        }
    }
    features
}

fn whole(value: f64) -> Option<u64> {
    (value >= 0.0 && value.fract() == 0.0).then_some(value as u64)
}

impl Feature {
    pub fn coordinate(&self, space: &Space, index: u32) -> f64 {
        let (axis, sorted) = (&space.axes[self.axis], &space.sorted_indexes[self.axis]);
        let value = axis.value(index);
        match self.kind {
            Kind::Identity => f64::from(index),
            Kind::PowerOfTwo => f64::from((value as u64).count_ones() <= 1),
            Kind::Alignment => {
                f64::from((value as u64).trailing_zeros().min(MOST_ALIGNMENT_BITS)) / UNLIKE_ALIGNMENT_BITS
            }
            Kind::Size | Kind::Trend => {
                let rank = space.rank(self.axis, index) as f64 / (sorted.len() - 1) as f64;
                let [low, high] = [0, sorted.len() - 1].map(|rank| axis.value(sorted[rank]).ln());
                let log = (value.ln() - low) / (high - low);
                if log.is_finite() && low.is_finite() { rank.midpoint(log) } else { rank }
            }
        }
    }

    /// The distance between two coordinates. For each kind it gives a valid covariance as `exp(-weight * distance)`.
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
pub(super) fn size_penalty(space: &Space, features: &[Feature], point: &[u32]) -> f64 {
    let sized = features.iter().filter(|feature| feature.kind == Kind::PowerOfTwo);
    let of = |feature: &Feature| match space.axes[feature.axis].value(point[feature.axis]) as u64 {
        size if size.count_ones() <= 1 => 0.0,
        ..SMALL_SIZE => SMALL_PENALTY,
        size if size % WARP == 0 => WHOLE_WARPS_PENALTY,
        _ => PARTIAL_WARP_PENALTY,
    };
    sized.map(of).sum()
}

/// How near `point` lies to the ends of the axes that list powers of two.
pub(super) fn end_penalty(space: &Space, features: &[Feature], point: &[u32]) -> f64 {
    let mut penalty = 0.0;
    for feature in features.iter().filter(|feature| feature.kind == Kind::Size) {
        let (axis, sorted) = (&space.axes[feature.axis], &space.sorted_indexes[feature.axis]);
        if sorted.iter().all(|&index| whole(axis.value(index)).is_some_and(u64::is_power_of_two)) {
            let from_middle = 2.0 * feature.coordinate(space, point[feature.axis]) - 1.0;
            let is_towards_one = from_middle < 0.0 && axis.value(sorted[0]) == 1.0;
            let share = if is_towards_one { SWITCHED_OFF_SHARE } else { 1.0 };
            penalty += END_PENALTY * share * from_middle.powi(2);
        }
    }
    penalty
}
