//! Finds how far a series without large steps has moved: by a ramp, a drift, or small steps that add up.

use std::ops::Range;

use crate::constants::{BURST_DEVIATIONS, LONGEST_BURST, NO_VARIANCE, SHORTEST_STRETCH};
use crate::pair::Tolerance;
use crate::ramps::Ramp;
use crate::special::tail;
use crate::stretches::{cut_penalty, drop_weak_cuts, find_bounds, mean};

/// A movement of a series in one direction.
pub struct Trend {
    /// Its ends and levels.
    pub ramp: Ramp,
    /// The standard deviation of one value around the trend.
    pub deviation: f64,
    /// The chance that noise moves the series so far between these very ends.
    pub p_value: f64,
}

/// The trends of `values`, in order. `deviation` is a first estimate of their noise.
pub fn find_trends(values: &[f64], deviation: f64, tolerance: Tolerance) -> Vec<Trend> {
    let mut bounds = find_bounds(values, deviation);
    drop_weak_cuts(&mut bounds, values, deviation, tolerance);
    let levels: Vec<f64> = bounds.windows(2).map(|ends| mean(&values[ends[0]..ends[1]])).collect();
    let mut trends = Vec::new();
    for leg in legs(&levels, tolerance.worse) {
        let start = bounds[leg.start];
        let own_bounds: Vec<usize> = bounds[leg.start..=leg.end].iter().map(|bound| bound - start).collect();
        if let Some(mut trend) = measure(&values[start..bounds[leg.end]], &own_bounds, deviation) {
            trend.ramp.from += start;
            trend.ramp.to += start;
            trends.push(trend);
        }
    }
    trends
}

/// Splits `levels` wherever they turn back by more than `least_turn`. The level at a turn is in both legs.
fn legs(levels: &[f64], least_turn: f64) -> Vec<Range<usize>> {
    let mut legs = Vec::new();
    let (mut start, mut lowest, mut highest) = (0, 0, 0);
    let mut is_rising = None;
    for (index, &level) in levels.iter().enumerate() {
        if level < levels[lowest] {
            lowest = index;
        }
        if level > levels[highest] {
            highest = index;
        }
        let rises = is_rising != Some(true) && level - levels[lowest] > least_turn;
        let falls = is_rising != Some(false) && levels[highest] - level > least_turn;
        if rises || falls {
            if is_rising.is_some() {
                let turn = if rises { lowest } else { highest };
                legs.push(start..turn + 1);
                start = turn;
            }
            is_rising = Some(rises);
            (lowest, highest) = (index, index);
        }
    }
    legs.push(start..levels.len());
    legs
}

/// The trend of one leg, unless it rests on so few values that a busy machine explains it.
fn measure(values: &[f64], bounds: &[usize], deviation: f64) -> Option<Trend> {
    if values.len() < 2 * SHORTEST_STRETCH {
        return None;
    }
    let mut fit = Fit::of_ramp(values);
    // A line through a staircase overshoots at both ends, so the stairs are used where they fit better.
    if bounds.len() > 3 {
        let stairs = Fit::of_stairs(values, bounds);
        let penalty = (bounds.len() - 3) as f64 * cut_penalty(values.len(), deviation);
        if stairs.squares() + penalty < fit.squares() {
            fit = stairs;
        }
    }
    let freedom = (values.len() - fit.parameters).max(1) as f64;
    let deviation = (fit.squares() / freedom).max(NO_VARIANCE).sqrt();
    let rise = fit.ramp.rise().abs();
    let is_burst = fit.support <= LONGEST_BURST as f64 && rise < BURST_DEVIATIONS * deviation;
    if is_burst || fit.support <= 1.0 {
        return None;
    }
    let error = deviation * (fit.variance_factor * fit.wander()).sqrt();
    Some(Trend { ramp: fit.ramp, deviation, p_value: tail(rise / error, freedom) })
}

/// A model of one leg.
struct Fit {
    ramp: Ramp,
    residuals: Vec<f64>,
    parameters: usize,
    /// The variance of the rise, as a multiple of that of one value.
    variance_factor: f64,
    /// The number of values at the level that has fewer. One that is halfway counts as half for each.
    support: f64,
}

impl Fit {
    fn of_ramp(values: &[f64]) -> Self {
        let ramp = Ramp::fit(values);
        let progress: Vec<f64> = (0..values.len()).map(|index| ramp.progress(index)).collect();
        let centre = mean(&progress);
        let residual = |(value, share): (&f64, &f64)| value - ramp.levels[0] - share * ramp.rise();
        Self {
            ramp,
            residuals: values.iter().zip(&progress).map(residual).collect(),
            // The two levels are fitted, and so is each end of the ramp that is not an end of the values.
            parameters: 2 + usize::from(ramp.from > 0) + usize::from(ramp.to + 1 < values.len()),
            variance_factor: progress.iter().map(|share| (share - centre).powi(2)).sum::<f64>().recip(),
            support: centre.min(1.0 - centre) * values.len() as f64,
        }
    }

    fn of_stairs(values: &[f64], bounds: &[usize]) -> Self {
        let stairs: Vec<&[f64]> = bounds.windows(2).map(|ends| &values[ends[0]..ends[1]]).collect();
        let mut residuals = Vec::new();
        for stair in &stairs {
            let level = mean(stair);
            residuals.extend(stair.iter().map(|value| value - level));
        }
        let (first, last) = (stairs[0], stairs[stairs.len() - 1]);
        let (from, to) = (first.len() - 1, values.len() - last.len());
        Self {
            ramp: Ramp { from, to, levels: [mean(first), mean(last)], explained: 0.0 },
            residuals,
            parameters: stairs.len(),
            variance_factor: 1.0 / first.len() as f64 + 1.0 / last.len() as f64,
            support: first.len().min(last.len()) as f64,
        }
    }

    fn squares(&self) -> f64 {
        self.residuals.iter().map(|residual| residual * residual).sum()
    }

    /// The factor by which the variance of a mean grows because neighbouring residuals are alike.
    fn wander(&self) -> f64 {
        let products: f64 = self.residuals.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let correlation = (products / self.squares().max(NO_VARIANCE)).max(0.0);
        (1.0 + correlation) / (1.0 - correlation)
    }
}

#[cfg(test)]
mod tests {
    use super::legs;

    #[test]
    fn only_a_large_turn_ends_a_leg() {
        assert_eq!(legs(&[0.0, 4.0, 2.0, 6.0, 4.0, 8.0], 5.0).len(), 1);
        assert_eq!(legs(&[0.0, 6.0, 9.0, 7.0, 1.0, 2.0, 8.0], 5.0), [0..3, 2..5, 4..7]);
    }
}
