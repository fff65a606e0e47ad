use std::sync::Arc;

use gpupipe_search::{Axis, Goal, JointSearch, Point, Space, Strategy, importance};

use crate::measured::{Measured, NAMES, PLAIN, Setting, alone, mean};
use crate::{has_measured_spaces, numbers, rule, space};

type Results = Vec<(Point, Option<f64>)>;

fn run(mut search: JointSearch, budget: usize, value: impl Fn(&[u32]) -> Option<f64>) -> Results {
    let evaluate = |_| {
        let point = search.ask(0).unwrap();
        search.tell(0, &point, value(&point));
        (point.clone(), value(&point))
    };
    (0..budget).map(evaluate).collect()
}

fn model(space: &Arc<Space>, seed: u64) -> JointSearch {
    alone(space, Strategy::Model, Goal::Minimize, seed, usize::MAX)
}

/// A cost that is 1 at its optimum, where no value is a power of two.
fn bowl(point: &[u32]) -> f64 {
    let misfit = |(&index, best): (&u32, &f64)| 1.0 + (f64::from(index + 1) / best).ln().powi(2) / 2.0;
    point.iter().zip([3.0, 7.0, 5.0, 9.0, 6.0].iter().cycle()).map(misfit).product()
}

fn best(results: &Results) -> f64 {
    results.iter().filter(|result| result.1.is_some()).map(|result| bowl(&result.0)).fold(f64::MAX, f64::min)
}

#[test]
fn the_model_nears_the_optimum_of_a_billion_points_whatever_the_sign_and_goal() {
    let space = space(vec![numbers(1..=10); 9], vec![]);
    type View = fn(f64) -> f64;
    let views: [(Goal, View); 4] = [
        (Goal::Minimize, |time| time * 1e-9),
        (Goal::Maximize, |time| 1e12 / time),
        (Goal::Minimize, |time| time - 3.0),
        (Goal::Maximize, |time| -time),
    ];
    for (goal, view) in views {
        let search = alone(&space, Strategy::Model, goal, 0, 120);
        let found = best(&run(search, 120, |point| Some(view(bowl(point)))));
        assert!(found < 1.1, "{goal:?}: {found}");
    }
}

#[test]
fn parallel_jobs_keep_out_of_the_corners_of_the_example() {
    // Without the penalty for the ends of lists the score is 0.84.
    let progress = Measured::example().mean_progress(Setting { jobs: 8, ..PLAIN }, 0..60, 25);
    assert!(progress[24] > 0.87, "{progress:?}");
}

#[test]
fn annealing_beats_random() {
    let space = space(vec![numbers(1..=10); 9], vec![]);
    let [annealing, random] = [Strategy::Annealing, Strategy::Random].map(|strategy| {
        best(&run(alone(&space, strategy, Goal::Minimize, 0, 300), 300, |point| Some(bowl(point))))
    });
    assert!(annealing < 1.15 && random > 1.2, "{annealing} {random}");
}

#[test]
fn the_model_learns_where_failures_lie() {
    let space = space(vec![numbers(1..=10); 5], vec![]);
    for seed in 0..4 {
        // 85 % of the space fails, right up to the optimum.
        let results = run(model(&space, seed), 100, |p| (p[0] < 3 && p[2] < 5).then(|| bowl(p)));
        let failed = results[20..].iter().filter(|result| result.1.is_none()).count();
        assert!(failed < 32 && best(&results) < 1.05, "{failed} failed, best {}", best(&results));
    }
}

#[test]
fn a_seed_fixes_the_sequence() {
    let space = space(vec![numbers(1..=10); 4], vec![rule(&[0, 1], |p| p[0] <= p[1])]);
    for strategy in [Strategy::Model, Strategy::Random, Strategy::Annealing] {
        let with = |seed| run(alone(&space, strategy, Goal::Minimize, seed, 40), 40, |p| Some(bowl(p)));
        assert_eq!(with(1), with(1));
        assert_ne!(with(1), with(2));
    }
}

#[test]
fn listed_and_constrained_spaces_are_searched_as_well() {
    let axes = vec![numbers(1..=10); 5];
    let constrained =
        space(axes.clone(), vec![rule(&[0, 1], |p| p[0] + p[1] == 8), rule(&[2, 3], |p| p[2] < p[3])]);
    let listed = Arc::new(Space::listed(axes, constrained.points().collect()));
    for (space, seed) in
        [&constrained, &listed].into_iter().flat_map(|space| (0..4).map(move |seed| (space, seed)))
    {
        assert!(best(&run(model(space, seed), 60, |p| Some(bowl(p)))) < 1.02);
    }
}

#[test]
fn a_resumed_search_uses_a_long_journal_and_repeats_none_of_it() {
    let space = space(vec![numbers(1..=10); 7], vec![]);
    let journal = run(alone(&space, Strategy::Random, Goal::Minimize, 0, 2000), 2000, |p| Some(bowl(p)));
    let mut search = model(&space, 0);
    for (point, value) in &journal {
        search.tell(0, point, *value);
    }
    let results = run(search, 15, |p| Some(bowl(p)));
    assert!(best(&results) < best(&journal));
    assert!(results.iter().all(|result| !journal.contains(result)));
}

#[test]
fn importance_finds_the_axes_that_matter() {
    let space = space(
        vec![numbers(1..=10), numbers(1..=500), numbers([4]), Axis::Labels(2), Axis::Labels(2)],
        vec![],
    );
    let time = |p: &[u32]| Some(f64::from(p[0] + 1) * if p[3] == p[4] { 1.0 } else { 1.6 });
    for strategy in [Strategy::Model, Strategy::Random] {
        let results = run(alone(&space, strategy, Goal::Minimize, 0, 80), 80, time);
        let shares = importance(&space, Goal::Minimize, &results);
        assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        assert!(
            shares[0] > 0.6 && shares[1] < 0.02 && shares[2] == 0.0 && shares[3].min(shares[4]) > 0.04,
            "{shares:?}"
        );
    }
    for value in [None, Some(0.3)] {
        assert_eq!(importance(&space, Goal::Minimize, &run(model(&space, 0), 20, |_| value)), [0.0; 5]);
    }
    assert_eq!(importance(&space, Goal::Minimize, &[]), [0.0; 5]);
}

#[test]
fn the_model_beats_the_best_other_tuner_on_measured_spaces() {
    if !has_measured_spaces() {
        return;
    }
    let spaces = NAMES.map(Measured::read);
    for setting in [PLAIN, Setting { jobs: 8, noise: 0.03, ..PLAIN }] {
        let curve = mean(&spaces.each_ref().map(|space| space.mean_progress(setting, 0..3, 100)));
        assert!(curve[49] > 0.86 && curve[99] > 0.92, "{} {}", curve[49], curve[99]);
    }
}
