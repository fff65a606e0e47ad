//! False alarms and power on simulated suites.

use gpupipe_stats::{CaseAssessment, Decision, Pair, Tolerance, assess};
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
        group: 0,
        tolerance: Tolerance::of_percent(3.0, false),
    };
    (0..cases).map(pair).collect()
}

/// Of 200 suites, how many have a case called worse.
fn alarms(mut draw: impl FnMut(&mut SmallRng) -> Vec<Pair>) -> usize {
    let mut random = SmallRng::seed_from_u64(1);
    (0..200)
        .filter(|_| assess(&draw(&mut random), 0.05).cases.iter().any(|one| one.decision == Decision::Worse))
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

/// 100 cases of 3 samples a side, each from `sample(random, case)`; the first is slower by `change`.
fn discrete(random: &mut SmallRng, change: f64, sample: fn(&mut SmallRng, usize) -> f64) -> Vec<Pair> {
    let pair = |case: usize| Pair {
        values: [0.0, if case == 0 { change } else { 0.0 }]
            .map(|shift| (0..3).map(|_| shift + sample(random, case)).collect()),
        devices: Default::default(),
        group: 0,
        tolerance: Tolerance::of_percent(3.0, false),
    };
    (0..100).map(pair).collect()
}

fn coarse_timer(random: &mut SmallRng, case: usize) -> f64 {
    ((8.0 - case as f64 / 20.0) * (1.0 + 0.03 * random.sample::<f64, _>(StandardNormal))).round().ln()
}

fn two_speeds(random: &mut SmallRng, case: usize) -> f64 {
    case as f64 + f64::from(random.random_bool(0.5)) * 1.2_f64.ln() + 0.003 * random.random::<f64>()
}

#[test]
fn samples_that_fall_on_two_levels_by_chance_are_no_alarm() {
    for sample in [coarse_timer, two_speeds] {
        let count = alarms(|random| discrete(random, 0.0, sample));
        assert!(count <= 10, "{count}");
    }
}

#[test]
fn a_change_beyond_the_jumps_is_caught() {
    for sample in [coarse_timer, two_speeds] {
        let count = alarms(|random| discrete(random, 2_f64.ln(), sample));
        assert!(count >= 195, "{count}");
    }
}

#[test]
fn a_change_of_one_jump_is_undecided_until_more_samples_show_it() {
    let decide = |samples: usize| {
        let mut pairs = discrete(&mut SmallRng::seed_from_u64(1), 0.0, two_speeds);
        pairs[0].values = [0.0, 1.2_f64.ln()].map(|level| vec![level; samples]);
        assess(&pairs, 0.05).cases[0].decision
    };
    assert_eq!([decide(3), decide(10)], [Decision::LooksWorse, Decision::Worse]);
}

#[test]
fn a_second_speed_is_not_trimmed_from_one_side_alone() {
    // How many of 30 runs are slow on each side: no more apart than chance makes them.
    for slow in [[6, 11], [12, 18]] {
        let mut random = SmallRng::seed_from_u64(1);
        let mut pairs = suite(&mut random, [100, 30], 0.02, 0.0, |_| 0.0);
        for pair in &mut pairs {
            for (values, slow) in pair.values.iter_mut().zip(slow) {
                for run in rand::seq::index::sample(&mut random, 30, slow) {
                    values[run] += 0.18;
                }
            }
        }
        assert!(assess(&pairs, 0.05).cases.iter().all(|one| one.decision != Decision::Worse), "{slow:?}");
    }
}

#[test]
fn a_few_jumps_do_not_hide_a_slowdown_of_many_cases() {
    let mut pairs = suite(&mut SmallRng::seed_from_u64(1), [100, 3], 0.003, 0.0, |_| 0.0);
    for pair in &mut pairs[..10] {
        for value in &mut pair.values[1] {
            *value += 0.18;
        }
    }
    for pair in &mut pairs[98..] {
        for (side, run) in [(0, 0), (1, 1), (1, 2)] {
            pair.values[side][run] += 0.18;
        }
    }
    let worse = assess(&pairs, 0.05).cases.iter().filter(|one| one.decision == Decision::Worse).count();
    assert_eq!(worse, 10);
}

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
    assess(&pairs, 0.05).cases.remove(0)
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
