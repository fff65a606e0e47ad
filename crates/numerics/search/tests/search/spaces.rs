use std::sync::Arc;

use clap::ValueEnum;
use gpupipe_search::{Axis, Barren, Goal, Point, Space, Strategy};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::measured::alone;
use crate::{numbers, rule, space};

/// Every strategy hands out just `points`, with some pending, some failing and one claimed.
fn is_used_up_exactly(space: &Arc<Space>, points: &[Point]) {
    for &strategy in Strategy::value_variants() {
        let mut search = alone(space, strategy, Goal::Maximize, 1, usize::MAX);
        let mut asked = vec![points[points.len() / 2].clone()];
        search.claim(0, &asked[0]);
        while let Some(point) = search.ask(0) {
            asked.push(point);
            if let Some(at) = asked.len().checked_sub(3) {
                search.tell(0, &asked[at], [Some(0.0), None, Some(-1e308), Some(1e308), Some(2.5)][at % 5]);
            }
        }
        assert_eq!(search.ask(0), None);
        asked.sort();
        assert_eq!(asked, points, "{strategy:?}");
    }
}

#[test]
fn random_spaces_agree_with_brute_force() {
    let mut random = SmallRng::seed_from_u64(0);
    for _ in 0..150 {
        let sizes: Vec<u32> = (0..random.random_range(1..6)).map(|_| random.random_range(1..5)).collect();
        let rules: Vec<(Vec<usize>, u32)> = (0..random.random_range(0..4))
            .map(|_| {
                ((0..sizes.len()).filter(|_| random.random_bool(0.4)).collect(), random.random_range(0..9))
            })
            .collect();
        let holds = |(axes, salt): &(Vec<usize>, u32), point: &[u32]| {
            axes.iter().fold(*salt, |sum, &axis| sum * 2 + point[axis]) % 3 > 0
        };
        let product = sizes.iter().fold(vec![vec![]], |points: Vec<Point>, &size| {
            points.iter().flat_map(|point| (0..size).map(|index| [&point[..], &[index]].concat())).collect()
        });
        let left_by = |count: usize| -> Vec<Point> {
            product
                .iter()
                .filter(|point| rules[..count].iter().all(|rule| holds(rule, point)))
                .cloned()
                .collect()
        };
        let axes: Vec<Axis> = sizes.iter().map(|&size| numbers((0..size).rev())).collect();
        let constraints =
            rules.iter().cloned().map(|one| rule(&one.0.clone(), move |point| holds(&one, point))).collect();
        let points = left_by(rules.len());
        let built = Space::constrained(axes.clone(), constraints);
        if points.is_empty() {
            let constraint = (0..rules.len()).find(|&index| left_by(index + 1).is_empty());
            assert_eq!(built.err(), Some(Barren { constraint, is_proven: true }));
            continue;
        }
        for space in [built.unwrap(), Space::listed(axes, points.iter().rev().cloned().collect())] {
            assert_eq!(space.points().collect::<Vec<_>>(), points);
            assert_eq!(space.count(), Some(points.len() as u64));
            assert!(product.iter().all(|point| space.contains(point) == points.contains(point)));
            assert!(!space.contains(&sizes) && !space.contains(&[]));
            if points.len() < 40 {
                is_used_up_exactly(&Arc::new(space), &points);
            }
        }
    }
}

#[test]
fn no_axes_make_one_point() {
    is_used_up_exactly(&space(vec![], vec![rule(&[], |_| true)]), &[vec![]]);
    is_used_up_exactly(&Arc::new(Space::listed(vec![], vec![vec![]])), &[vec![]]);
}

#[test]
fn a_huge_product_cut_to_a_few_points_ends() {
    let equal = (0..17).map(|axis| rule(&[axis, 17], move |point| point[axis] == point[17])).collect();
    let points: Vec<Point> = (0..10).map(|index| vec![index; 18]).collect();
    is_used_up_exactly(&space(vec![numbers(1..=10); 18], equal), &points);

    let square = rule(&[0, 1], |point| u64::from(point[0] + 1) * u64::from(point[1] + 1) == 49);
    is_used_up_exactly(
        &space(vec![numbers(1..=4000); 2], vec![square]),
        &[vec![0, 48], vec![6, 6], vec![48, 0]],
    );
}

#[test]
fn hotspot_is_counted_exactly() {
    let width = |index: u32| if index < 5 { 1 << index } else { 32 * (index - 4) };
    let mut axes = vec![numbers((0..37).map(width)), numbers((0..6).map(|power| 1 << power))];
    axes.extend(vec![numbers(1..=10); 4]);
    axes.push(Axis::Labels(2));
    let fits = move |p: &[u32]| {
        let halo = 2 * (p[4] + 1);
        (width(p[0]) * (p[2] + 1) + halo) * (((p[3] + 1) << p[1]) + halo) * (2 + p[6]) * 4 <= 49152
    };
    let constraints = vec![
        rule(&[0, 1], move |p| (32..=1024).contains(&(width(p[0]) << p[1]))),
        rule(&[4, 5], |p| (p[4] + 1) % (p[5] + 1) == 0),
        rule(&[0, 1, 2, 3, 4, 6], fits),
    ];
    assert_eq!(space(axes, constraints).count(), Some(82_984));
}

#[test]
fn a_space_too_large_to_list_is_still_searched() {
    let all: Vec<usize> = (0..18).collect();
    let space = space(vec![numbers(1..=10); 18], vec![rule(&all, |point| point.iter().sum::<u32>() == 40)]);
    for strategy in [Strategy::Model, Strategy::Random, Strategy::Annealing, Strategy::Exhaustive] {
        let mut search = alone(&space, strategy, Goal::Minimize, 0, 30);
        for _ in 0..30 {
            let point = search.ask(0).unwrap();
            assert_eq!(point.iter().sum::<u32>(), 40);
            search.tell(0, &point, Some(f64::from(point[0])));
        }
    }
}

#[test]
fn giving_up_is_not_called_proof() {
    let all: Vec<usize> = (0..18).collect();
    let built =
        Space::constrained(vec![Axis::Labels(10); 18], vec![rule(&[0], |_| true), rule(&all, |_| false)]);
    assert_eq!(built.err(), Some(Barren { constraint: Some(1), is_proven: false }));
}
