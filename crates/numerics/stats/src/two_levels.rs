//! Recognises a case whose samples lie on two levels, as with a coarse timer or a machine with two speeds.
//!
//! If the sides differ only in how many of their samples are on the upper level, the evidence is those two counts.
//! The t test overrates it, about tenfold at the small p-values that a large suite needs, so Fisher's exact test
//! decides instead.

use crate::constants::{LEAST_LEVEL_GAP_SHARE, MOST_CHANGE_WITHIN_LEVELS};
use crate::sides::Sides;
use crate::special::chance_of_at_least;

/// The exact p-value of `change`, if a shift of samples between two levels explains it.
///
/// Sides that have a level each are what any clear change looks like. `jumps` decides about those.
pub fn p_value(sides: &Sides, change: f64) -> Option<f64> {
    let mut sorted = sides.values.concat();
    sorted.sort_unstable_by(f64::total_cmp);
    let widest = sorted.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
    if widest[1] - widest[0] <= LEAST_LEVEL_GAP_SHARE * (sorted[sorted.len() - 1] - sorted[0]) {
        return None;
    }
    let [old, new]: [(Vec<f64>, Vec<f64>); 2] =
        sides.values.each_ref().map(|side| side.iter().partition(|&&value| value <= widest[0]));
    let within_levels = change_within([[&old.0, &new.0], [&old.1, &new.1]])?;
    if within_levels.abs() >= MOST_CHANGE_WITHIN_LEVELS * change.abs() {
        return None;
    }
    let (counts, high) = (sides.values.each_ref().map(Vec::len), [old.1.len(), new.1.len()]);
    let slower = usize::from(change > 0.0);
    Some(chance_of_at_least(high[slower], high[0] + high[1], [counts[1 - slower], counts[slower]]))
}

/// The mean difference between the old and the new samples of a level, unless no level has both.
fn change_within(levels: [[&[f64]; 2]; 2]) -> Option<f64> {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let (mut weighted, mut weights) = (0.0, 0.0);
    for [old, new] in levels {
        if !old.is_empty() && !new.is_empty() {
            let weight = (old.len() * new.len()) as f64 / (old.len() + new.len()) as f64;
            weighted += weight * (mean(new) - mean(old));
            weights += weight;
        }
    }
    (weights > 0.0).then(|| weighted / weights)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The p-value for these samples, whose change is that of their means.
    fn of(old: &[(f64, usize)], new: &[(f64, usize)]) -> Option<f64> {
        let values =
            [old, new].map(|side| side.iter().flat_map(|&(level, count)| vec![level; count]).collect());
        let [old, new] =
            values.each_ref().map(|side: &Vec<f64>| side.iter().sum::<f64>() / side.len() as f64);
        p_value(&Sides::new(values, 0), new - old)
    }

    #[test]
    fn a_shift_between_two_levels_gets_fishers_p_value() {
        // Of the 252 ways to choose the five new samples, six hold all four slow ones.
        let (fast, mixed) = ([(0.0, 5)], [(0.0, 1), (0.2, 4)]);
        assert!((of(&fast, &mixed).unwrap() - 6.0 / 252.0).abs() < 1e-9);
        assert!((of(&mixed, &fast).unwrap() - 6.0 / 252.0).abs() < 1e-9);
    }

    #[test]
    fn the_gate_claims_no_more_than_the_exact_test() {
        let pair = crate::Pair {
            values: [vec![0.0; 5], vec![0.2, 0.0, 0.2, 0.2, 0.2]],
            devices: Default::default(),
            tolerance: crate::Tolerance::of_percent(3.0, false),
        };
        assert!((crate::compare(&[pair], 0.05)[0].p_value - 6.0 / 252.0).abs() < 1e-9);
    }

    #[test]
    fn a_change_of_the_levels_themselves_is_left_to_the_t_test() {
        assert_eq!(of(&[(0.0, 5)], &[(0.2, 5)]), None);
        assert_eq!(of(&[(0.0, 5)], &[(0.3, 4), (2.0, 1)]), None);
        assert_eq!(of(&[(0.0, 4), (2.0, 1)], &[(0.2, 4), (2.2, 1)]), None);
        assert_eq!(of(&[(0.0, 3), (0.2, 2)], &[(0.1, 2), (0.3, 3)]), None);
    }
}
