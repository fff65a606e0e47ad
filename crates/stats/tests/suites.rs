//! False alarms and power on simulated suites.

use gpupipe_stats::{Decision, Pair, Tolerance, compare};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;

/// Cases with `deviation` of noise on top of `shared(turn)`; the first is slower by `change`.
fn suite(
    random: &mut SmallRng,
    [cases, samples]: [usize; 2],
    deviation: f64,
    change: f64,
    shared: fn(usize) -> f64,
) -> Vec<Pair> {
    let mut side = |level: f64| {
        (0..samples)
            .map(|turn| level + shared(turn) + deviation * random.sample::<f64, _>(StandardNormal))
            .collect()
    };
    let pair = |case: usize| Pair {
        values: [side(case as f64), side(case as f64 + if case == 0 { change } else { 0.0 })],
        devices: Default::default(),
        tolerance: Tolerance::of_percent(3.0, false),
    };
    (0..cases).map(pair).collect()
}

/// Of 200 suites, how many have a case called worse.
fn alarms(mut draw: impl FnMut(&mut SmallRng) -> Vec<Pair>) -> usize {
    let mut random = SmallRng::seed_from_u64(1);
    (0..200)
        .filter(|_| compare(&draw(&mut random), 0.05).iter().any(|one| one.decision == Decision::Worse))
        .count()
}

#[test]
fn false_alarms_do_not_grow_with_the_suite() {
    for size in [[1, 5], [10, 3], [100, 3], [30, 15]] {
        let count = alarms(|random| suite(random, size, 0.3, 0.0, |_| 0.0));
        assert!(count <= 15, "{size:?}: {count}");
    }
}

#[test]
fn cases_lend_each_other_their_noise_level() {
    assert!(alarms(|random| suite(random, [100, 3], 0.04, 0.26, |_| 0.0)) >= 195);
}

#[test]
fn drift_that_both_sides_share_is_not_noise() {
    assert!(alarms(|random| suite(random, [20, 15], 0.01, 0.06, |turn| (turn as f64).sin() / 5.0)) >= 195);
}

#[test]
fn unlike_devices_are_not_noise() {
    let draw = |random: &mut SmallRng| {
        let pairs = suite(random, [1, 6], 0.01, 0.08, |turn| (turn % 2) as f64 * 0.14);
        pairs.into_iter().map(|pair| Pair { devices: [[0, 1].repeat(3), [0, 1].repeat(3)], ..pair }).collect()
    };
    assert!(alarms(draw) >= 195);
}
