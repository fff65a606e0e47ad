//! Recognises a case whose samples lie on two levels, as with a coarse timer or a machine with two speeds.
//!
//! If the sides differ only in how many of their samples are on the upper level, the evidence is those two counts.
//! The t test overrates it, about tenfold at the small p-values that a large suite needs, so Fisher's exact test
//! decides instead.

use crate::constants::{COMMON_TWO_LEVEL_SHARE, LEAST_LEVEL_GAP_SHARE, MOST_CHANGE_WITHIN_LEVELS};
use crate::outliers::Summary;
use crate::sides::Sides;
use crate::special::chance_of_at_least;
use crate::t_test::TTest;

/// Raises the p-values below `alpha` that rest on a shift between two levels.
///
/// Each case has its share of alpha as if all were like it. Where few cases have two levels, few can raise a false
/// alarm in this way, so their exact p-values count for more.
pub fn correct(tests: &mut [TTest], sides: &[Sides], summaries: &[Summary], alpha: f64) {
    let shifts: Vec<Option<Shift>> =
        sides.iter().zip(summaries).map(|(sides, summary)| shift(sides, summary)).collect();
    let share = shifts.iter().flatten().count() as f64 / shifts.len() as f64;
    let weight = (share / COMMON_TWO_LEVEL_SHARE).min(1.0);
    for ((test, shift), summary) in tests.iter_mut().zip(shifts).zip(summaries) {
        if test.p_value < alpha
            && let Some(exact) = shift.and_then(|shift| shift.p_value(summary.change()))
        {
            test.p_value = test.p_value.max(weight * exact);
        }
    }
}

/// How the samples of each side lie on two levels.
struct Shift {
    counts: [usize; 2],
    on_upper_level: [usize; 2],
    /// The difference between old and new samples that are on the same level.
    change_within: f64,
}

impl Shift {
    /// The exact p-value of `change`, if this shift explains it.
    fn p_value(&self, change: f64) -> Option<f64> {
        let (Self { counts, on_upper_level: high, .. }, slower) = (self, usize::from(change > 0.0));
        (self.change_within.abs() < MOST_CHANGE_WITHIN_LEVELS * change.abs()).then(|| {
            chance_of_at_least(high[slower], high[0] + high[1], [counts[1 - slower], counts[slower]])
        })
    }
}

/// Finds two levels, of which at least one has samples of both sides.
///
/// Sides that have a level each are what any clear change looks like, and `jumps` decides about those. A sample
/// that was set aside lies on neither side's level.
fn shift(sides: &Sides, summary: &Summary) -> Option<Shift> {
    if summary.set_aside.iter().any(|indices| !indices.is_empty()) {
        return None;
    }
    let mut sorted = sides.values.concat();
    sorted.sort_unstable_by(f64::total_cmp);
    let widest = sorted.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
    if widest[1] - widest[0] <= LEAST_LEVEL_GAP_SHARE * (sorted[sorted.len() - 1] - sorted[0]) {
        return None;
    }
    let [old, new]: [(Vec<f64>, Vec<f64>); 2] =
        sides.values.each_ref().map(|side| side.iter().partition(|&&value| value <= widest[0]));
    Some(Shift {
        counts: sides.values.each_ref().map(Vec::len),
        on_upper_level: [old.1.len(), new.1.len()],
        change_within: change_within([[&old.0, &new.0], [&old.1, &new.1]])?,
    })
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
    use crate::{CaseAssessment, Decision, Look, Pair, Tolerance, assess};

    /// The first case of a suite whose `others` are quiet and unchanged. Each side is its times with their counts.
    fn first_of(others: usize, old: &[(f64, usize)], new: &[(f64, usize)]) -> CaseAssessment {
        let pair = |sides: [&[(f64, usize)]; 2], seed: usize| Pair {
            values: [0, 1].map(|side| {
                let times = sides[side].iter().flat_map(|&(time, count)| vec![time; count]).enumerate();
                let noise = |place: usize| 0.003 * ((seed * 31 + side * 7 + place * place) as f64).sin();
                times.map(|(place, time)| time.ln() + noise(place)).collect()
            }),
            devices: Default::default(),
            group: 0,
            tolerance: Tolerance::of_percent(3.0, false),
        };
        let quiet = [(1.0, old.iter().map(|&(_, count)| count).sum())];
        let mut pairs = vec![pair([old, new], 0)];
        pairs.extend((1..=others).map(|seed| pair([&quiet, &quiet], seed)));
        assess(&pairs, 0.05, Look::Unknown).cases.remove(0)
    }

    #[test]
    fn a_shift_between_two_levels_gets_fishers_p_value() {
        // Of the 252 ways to choose the five new samples, six hold all four slow ones.
        let (fast, mixed) = ([(1.0, 5)], [(1.0, 1), (1.2, 4)]);
        assert!((first_of(0, &fast, &mixed).p_value - 6.0 / 252.0).abs() < 1e-9);
        assert!((first_of(0, &mixed, &fast).p_value - 6.0 / 252.0).abs() < 1e-9);
    }

    #[test]
    fn stray_samples_do_not_hide_a_slowdown() {
        let fails = |others, old: &[_], new: &[_]| first_of(others, old, new).decision == Decision::Worse;
        assert!(fails(19, &[(1.0, 4), (1.7, 1)], &[(2.0, 5)]));
        assert!(fails(199, &[(1.0, 4), (7.0, 1)], &[(10.0, 5)]));
        assert!(fails(19, &[(1.0, 5)], &[(1.35, 4), (7.0, 1)]));
        assert!(fails(199, &[(1.0, 8), (2.0, 2)], &[(2.0, 10)]));
    }
}
