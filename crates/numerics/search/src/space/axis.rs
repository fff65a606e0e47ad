//! What a space is made of: axes, and constraints on them.

/// A configuration: an index into each axis.
pub type Point = Vec<u32>;

/// The values of one parameter.
#[derive(Clone, Debug)]
pub enum Axis {
    /// Distinct numbers, in any order.
    Numbers(Vec<f64>),
    /// Values that have no order, given by their number.
    Labels(usize),
}

/// A condition that every point must meet.
pub struct Constraint {
    /// The axes that `holds` reads.
    pub axes: Vec<usize>,
    /// Whether a point meets the condition. Axes that are not in `axes` may hold any index in range.
    #[allow(clippy::type_complexity)]
    pub holds: Box<dyn Fn(&[u32]) -> bool + Send + Sync>,
}

/// The constraints leave no point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Barren {
    /// The constraint that leaves nothing, alone or with those before it, if known.
    pub constraint: Option<usize>,
    /// False if looking for a point was given up after a few seconds.
    pub is_proven: bool,
}

impl Axis {
    /// The axis of `count` values, of which `numbers` are those that are numbers. It has an order only if all are,
    /// and no two are equal.
    pub fn of_values(numbers: Vec<f64>, count: usize) -> Self {
        let mut distinct = numbers.clone();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        if distinct.len() == count { Self::Numbers(numbers) } else { Self::Labels(count) }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Labels(count) => *count,
        }
    }

    pub(crate) fn value(&self, index: u32) -> f64 {
        match self {
            Self::Numbers(values) => values[index as usize],
            Self::Labels(_) => f64::from(index),
        }
    }
}
