//! Measured spaces that belong together, and joint searches that look their times up.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use gpupipe_search::{
    Axis, Earlier, Evidence, Goal, Groups, JointSearch, Pick, Point, Sharing, Space, Strategy, pick,
};
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

use crate::measured::{self, Measured};

pub type Results = Vec<(Point, Option<f64>)>;

pub struct Family {
    pub groups: Groups,
    pub members: Vec<Measured>,
}

impl Family {
    fn new(axes: Vec<Axis>, values: Vec<Point>, members: Vec<Measured>) -> Self {
        let spaces = members.iter().map(|member| member.space.clone());
        Self { groups: Groups::new(axes, values.into_iter().zip(spaces).collect()), members }
    }

    /// Groups that are told apart by a name only.
    pub fn labelled(members: Vec<Measured>) -> Self {
        Self::new(
            vec![Axis::Labels(members.len())],
            (0..members.len() as u32).map(|label| vec![label]).collect(),
            members,
        )
    }

    /// One kernel on several GPUs.
    pub fn on_gpus((kernel, gpus): (&str, &[&str])) -> Self {
        Self::labelled(
            gpus.iter().map(|gpu| Measured::read(&format!("../transfer/{kernel}-{gpu}"))).collect(),
        )
    }

    /// The Triton matmul's 24 shapes, each of which `change` may alter.
    pub fn shapes(mut change: impl FnMut(Measured) -> Measured) -> Self {
        let rows = measured::rows("../shapes/triton-matmul-h200");
        let (shape_axes, shapes) = measured::points(&rows, 0..3);
        let (axes, points) = measured::points(&rows, 3..9);
        let mut values = shapes.clone();
        values.dedup();
        let mut members = Vec::new();
        for shape in &values {
            let own = (0..rows.len()).filter(|&row| shapes[row] == *shape);
            members.push(change(Measured::new(
                axes.clone(),
                own.map(|row| (points[row].clone(), rows[row].1)).collect(),
            )));
        }
        Self::new(shape_axes, values, members)
    }

    /// The shapes made unrelated: each has the values of every parameter in a random order of its own.
    pub fn shuffled_shapes() -> Self {
        let mut random = SmallRng::seed_from_u64(0);
        Self::shapes(|member| {
            let mut orders: Vec<Vec<u32>> = Vec::new();
            for axis in 0..member.axes.len() {
                orders.push((0..=member.times.keys().map(|point| point[axis]).max().unwrap_or(0)).collect());
                orders[axis].shuffle(&mut random);
            }
            let moved = |point: &Point| {
                point.iter().zip(&orders).map(|(&index, order)| order[index as usize]).collect()
            };
            Measured::new(
                member.axes,
                member.times.iter().map(|(point, time)| (moved(point), *time)).collect(),
            )
        })
    }

    /// Made-up groups whose times rise smoothly from a random optimum, along axes that matter at random.
    pub fn bowls(count: usize) -> Self {
        let mut random = SmallRng::seed_from_u64(0);
        let axes = vec![Axis::Numbers((0..6).map(|power| f64::from(2 << power)).collect()); 5];
        let space = Space::constrained(axes.clone(), Vec::new()).expect("the space has points");
        let mut members = Vec::new();
        for _ in 0..count {
            let centres: Vec<(u32, f64)> =
                axes.iter().map(|_| (random.random_range(0..6), random.random_range(0.0..0.1))).collect();
            let time = |point: &Point| {
                let misfit = |(index, (centre, weight)): (&u32, &(u32, f64))| {
                    1.0 + weight * f64::from(index.abs_diff(*centre).pow(2))
                };
                Some(point.iter().zip(&centres).map(misfit).product())
            };
            members.push(Measured::new(
                axes.clone(),
                space.points().map(|point| (point.clone(), time(&point))).collect(),
            ));
        }
        let sizes = Axis::Numbers((1..=count).map(|size| size as f64 * 64.0).collect());
        Self::new(vec![sizes], (0..count as u32).map(|size| vec![size]).collect(), members)
    }

    /// Each group's results in their order, after a search with `jobs` points pending that learns from `earlier`.
    pub fn search(
        &self,
        sharing: Sharing,
        earlier: &[Rc<Earlier>],
        jobs: usize,
        seed: u64,
        budget: usize,
    ) -> Vec<Results> {
        let mut search =
            JointSearch::new(&self.groups, Strategy::Model, sharing, Goal::Minimize, seed, budget);
        let groups = 0..self.members.len();
        for group in groups.clone() {
            for earlier in earlier {
                search.learn(group, Rc::clone(earlier));
            }
        }
        let mut results = vec![Results::new(); groups.len()];
        let mut pending: VecDeque<(usize, Point)> = VecDeque::new();
        loop {
            let under_way = |group: usize| pending.iter().filter(|(own, _)| *own == group).count();
            let open = groups.clone().filter(|&group| results[group].len() + under_way(group) < budget);
            let next = open.min_by_key(|&group| (under_way(group), results[group].len()));
            if let Some(group) = next.filter(|_| pending.len() < jobs) {
                pending.push_back((group, search.ask(group).expect("the space is larger than the budget")));
            } else if let Some((group, point)) = pending.pop_front() {
                let time = self.members[group].times[&point];
                search.tell(group, &point, time);
                results[group].push((point, time));
            } else {
                return results;
            }
        }
    }

    /// Picks `count` configurations after a search. It gives their mean score, and the evaluations that it added.
    pub fn pick(&self, mut results: Vec<Results>, count: usize) -> Vec<f64> {
        let mut evaluations = 0;
        loop {
            let Pick { assigned, lacking } =
                pick(&self.groups, Goal::Minimize, &results, count, Evidence::Guessed);
            if lacking.is_empty() {
                let scores = self
                    .members
                    .iter()
                    .zip(&assigned)
                    .filter_map(|(member, point)| Some(member.score(point.as_ref()?)));
                return vec![scores.sum::<f64>() / assigned.len() as f64, f64::from(evaluations)];
            }
            for group in lacking {
                let point = assigned[group].clone().expect("a lacking group has a point");
                results[group].push((point.clone(), self.members[group].times[&point]));
                evaluations += 1;
            }
        }
    }

    /// The mean score of `count` configurations that are picked greedily with every time known.
    pub fn greedy_pick(&self, count: usize) -> f64 {
        let mut scores = vec![0.0; self.members.len()];
        for _ in 0..count {
            let with = |point: &Point| -> Vec<f64> {
                self.members
                    .iter()
                    .zip(&scores)
                    .map(|(member, &score)| member.score(point).max(score))
                    .collect()
            };
            let best = self.members[0]
                .times
                .keys()
                .map(with)
                .max_by(|a, b| a.iter().sum::<f64>().total_cmp(&b.iter().sum()));
            scores = best.expect("there are points");
        }
        scores.iter().sum::<f64>() / scores.len() as f64
    }

    /// The mean score, the worst group's score and the number of builds, after the first `evaluations` of each group.
    pub fn figures(&self, results: &[Results], evaluations: usize) -> Vec<f64> {
        let score = |(member, results): (&Measured, &Results)| {
            results[..evaluations].iter().map(|(point, _)| member.score(point)).fold(0.0, f64::max)
        };
        let scores: Vec<f64> = self.members.iter().zip(results).map(score).collect();
        let builds: HashSet<&Point> =
            results.iter().flat_map(|results| &results[..evaluations]).map(|(point, _)| point).collect();
        vec![
            scores.iter().sum::<f64>() / scores.len() as f64,
            scores.iter().copied().fold(1.0, f64::min),
            builds.len() as f64,
        ]
    }
}

/// All of a measured space as an earlier search, with each time changed by `change`.
pub fn whole(member: &Measured, change: fn(f64) -> f64) -> Rc<Earlier> {
    let results: Results =
        member.times.iter().map(|(point, time)| (point.clone(), time.map(change))).collect();
    Rc::new(Earlier::new(member.space.clone(), Goal::Minimize, &results).expect("the times differ"))
}
