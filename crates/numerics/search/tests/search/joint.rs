use std::collections::HashSet;

use gpupipe_search::{Axis, Evidence, Goal, Groups, JointSearch, Sharing, Strategy, pick};

use crate::families::{Family, whole};
use crate::measured::TRANSFER;
use crate::{has_measured_spaces, numbers, rule, space};

#[test]
fn each_group_is_asked_each_of_its_own_points_once() {
    let of = |most: u32| {
        (vec![most], space(vec![numbers(1..=4); 2], vec![rule(&[0, 1], move |p| p[0] + p[1] <= most)]))
    };
    let members: Vec<_> = (0..5).map(of).collect();
    let groups = Groups::new(vec![Axis::Labels(5)], members.clone());
    for sharing in [Sharing::Together, Sharing::Apart] {
        let mut search = JointSearch::new(&groups, Strategy::Model, sharing, Goal::Maximize, 0, 99);
        let mut asked = vec![HashSet::new(); 5];
        for group in (0..5).cycle().take(80) {
            let Some(point) = search.ask(group) else { continue };
            // Group 2 always fails, and group 3 never answers.
            if group != 3 {
                search.tell(group, &point, (group != 2).then(|| f64::from(point[0]) - 1.0));
            }
            assert!(asked[group].insert(point));
        }
        for ((_, space), asked) in members.iter().zip(asked) {
            assert_eq!(asked, space.points().collect());
        }
    }
}

#[test]
fn unrelated_groups_still_find_their_own_optima() {
    let bowls = Family::bowls(4);
    let score = bowls.figures(&bowls.search(Sharing::Together, &[], 3, 0, 30), 30)[0];
    assert!(score > 0.98, "{score}");
}

#[test]
fn a_pick_finds_the_compromise_that_wins_nowhere_and_gives_it_up_for_two() {
    let shared = space(vec![numbers(1..=3)], vec![]);
    let groups = Groups::new(vec![Axis::Labels(2)], vec![(vec![0], shared.clone()), (vec![1], shared)]);
    let results = [[1.0, 1.1, 3.0], [30.0, 11.0, 10.0]]
        .map(|times| (0..3).map(|x| vec![x]).zip(times.map(Some)).collect());
    let assigned = |count| pick(&groups, Goal::Minimize, &results, count, Evidence::Guessed).assigned;
    assert_eq!(assigned(1), [Some(vec![1]), Some(vec![1])]);
    assert_eq!(assigned(2), [Some(vec![0]), Some(vec![2])]);
    assert_eq!(assigned(9), assigned(2));
}

#[test]
fn measured_shapes_learn_from_each_other_with_few_builds() {
    if !has_measured_spaces() {
        return;
    }
    let shapes = Family::shapes(|shape| shape);
    let figures = shapes.figures(&shapes.search(Sharing::Together, &[], 1, 0, 10), 10);
    assert!(figures[0] > 0.92 && figures[2] < 150.0, "{figures:?}");
}

#[test]
fn other_gpus_help_and_a_misleading_start_is_overcome() {
    if !has_measured_spaces() {
        return;
    }
    let gpus = Family::on_gpus(TRANSFER[1]).members;
    let mi250x = Family::labelled(vec![gpus[3].clone()]);
    let score = |change: fn(f64) -> f64, budget| {
        let earlier = [&gpus[0], &gpus[4], &gpus[5]].map(|gpu| whole(gpu, change));
        mi250x.figures(&mi250x.search(Sharing::Apart, &earlier, 1, 0, budget), budget)[0]
    };
    assert!(score(|time| time, 10) > 0.95 && score(f64::recip, 100) > 0.95);
}
