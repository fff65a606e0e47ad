//! The fully measured spaces of `../shared/data/spaces`, and searches that look their times up.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use gpupipe_search::{Axis, Goal, Groups, JointSearch, Point, Sharing, Space, Strategy};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;

pub const NAMES: [&str; 8] = [
    "convolution-a100",
    "convolution-mi250x",
    "convolution-w7800",
    "dedispersion-a4000",
    "dedispersion-mi250x",
    "gemm-a100",
    "gemm-titanrtx",
    "pnpoly-rtx3090",
];

/// The spaces of `../shared/data/transfer`, by kernel.
pub const TRANSFER: [(&str, &[&str]); 3] = [
    ("convolution", &["a100", "a4000", "a6000", "mi250x", "w6600", "w7800"]),
    ("dedispersion", &["a100", "a4000", "a6000", "mi250x", "w6600", "w7800"]),
    ("gemm_bat", &["rtx2080ti", "rtx3090", "titanrtx"]),
];

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/data/spaces")
}

/// The search of one space, as tune-search makes it. Its only group is 0.
pub fn alone(space: &Arc<Space>, strategy: Strategy, goal: Goal, seed: u64, budget: usize) -> JointSearch {
    let groups = Groups::new(Vec::new(), vec![(Vec::new(), Arc::clone(space))]);
    JointSearch::new(&groups, strategy, Sharing::Together, goal, seed, budget)
}

/// The values of a table's parameters, and the time unless it failed.
pub type Row = (Vec<f64>, Option<f64>);

/// The rows of a table, which `name` gives from the folder of the spaces, unless it is absolute.
pub fn rows(name: &str) -> Vec<Row> {
    let file = folder().join(format!("{name}.csv.gz"));
    let unpacked = Command::new("gzip").arg("-dc").arg(file).output().expect("gzip runs");
    let row = |line: &str| {
        let (values, time) = line.rsplit_once(',').expect("a time");
        (values.split(',').map(|value| value.parse().unwrap_or(f64::NAN)).collect(), time.parse().ok())
    };
    String::from_utf8_lossy(&unpacked.stdout).lines().skip(1).map(row).collect()
}

/// An axis for each of these `columns`, and each row's point on them.
pub fn points(rows: &[Row], columns: Range<usize>) -> (Vec<Axis>, Vec<Point>) {
    let mut points = vec![Vec::new(); rows.len()];
    let mut axes = Vec::new();
    for column in columns {
        let mut values: Vec<f64> = rows.iter().map(|row| row.0[column]).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        for (point, row) in points.iter_mut().zip(rows) {
            point.push(values.partition_point(|&other| other < row.0[column]) as u32);
        }
        axes.push(Axis::Numbers(values));
    }
    (axes, points)
}

#[derive(Clone)]
pub struct Measured {
    pub axes: Vec<Axis>,
    pub space: Arc<Space>,
    pub times: BTreeMap<Point, Option<f64>>,
    pub optimum: f64,
}

#[derive(Clone, Copy)]
pub struct Setting {
    pub strategy: Strategy,
    /// How many points are pending at once.
    pub jobs: usize,
    /// The standard deviation of a measurement, as a fraction.
    pub noise: f64,
}

pub const PLAIN: Setting = Setting { strategy: Strategy::Model, jobs: 1, noise: 0.0 };

impl Measured {
    pub fn read(name: &str) -> Self {
        let rows = rows(name);
        let (axes, points) = points(&rows, 0..rows[0].0.len());
        Self::new(axes, points.into_iter().zip(rows.iter().map(|row| row.1)).collect())
    }

    /// The example matmul's `gpu-space.toml`, as `--strategy exhaustive` measured it on an H200. The project has it.
    pub fn example() -> Self {
        Self::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../benches/search/example-matmul-h200"))
    }

    pub fn new(axes: Vec<Axis>, times: BTreeMap<Point, Option<f64>>) -> Self {
        let space = Arc::new(Space::listed(axes.clone(), times.keys().cloned().collect()));
        Self { axes, space, optimum: times.values().flatten().copied().fold(f64::MAX, f64::min), times }
    }

    /// The optimum over the time of `point`, or 0 if it fails.
    pub fn score(&self, point: &Point) -> f64 {
        self.times[point].map_or(0.0, |time| self.optimum / time)
    }

    /// After each evaluation, the optimum over the true time of the point that measured best.
    pub fn progress(&self, setting: Setting, seed: u64, budget: usize) -> Vec<f64> {
        let mut search = alone(&self.space, setting.strategy, Goal::Minimize, seed, budget);
        let mut random = SmallRng::seed_from_u64(!seed);
        let (mut pending, mut best, mut score) = (VecDeque::new(), f64::MAX, 0.0);
        let evaluate = |done: usize| {
            // Without noise, nothing can replace the optimum.
            if score == 1.0 && setting.noise == 0.0 {
                return score;
            }
            while pending.len() < setting.jobs.min(budget - done) {
                pending.push_back(search.ask(0).expect("the space is larger than the budget"));
            }
            let point = pending.pop_front().expect("a pending point");
            let time = self.times[&point];
            let seen =
                time.map(|time| time * (1.0 + setting.noise * random.sample::<f64, _>(StandardNormal)));
            search.tell(0, &point, seen);
            if let Some((time, seen)) = time.zip(seen).filter(|&(_, seen)| seen < best) {
                (best, score) = (seen, self.optimum / time);
            }
            score
        };
        (0..budget).map(evaluate).collect()
    }

    /// The mean of `progress` over `seeds`.
    pub fn mean_progress(&self, setting: Setting, seeds: Range<u64>, budget: usize) -> Vec<f64> {
        mean(&seeds.map(|seed| self.progress(setting, seed, budget)).collect::<Vec<_>>())
    }
}

pub fn mean(curves: &[Vec<f64>]) -> Vec<f64> {
    (0..curves[0].len())
        .map(|at| curves.iter().map(|curve| curve[at]).sum::<f64>() / curves.len() as f64)
        .collect()
}
