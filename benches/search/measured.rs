//! The fully measured spaces of `../shared/data/spaces`, and searches that look their times up.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use gpupipe_search::{Axis, Goal, Point, Search, Space, Strategy};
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

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/data/spaces")
}

pub struct Measured {
    pub space: Arc<Space>,
    times: HashMap<Point, Option<f64>>,
    optimum: f64,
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
        let file = folder().join(format!("{name}.csv.gz"));
        let unpacked = Command::new("gzip").arg("-dc").arg(file).output().expect("gzip runs");
        let text = String::from_utf8_lossy(&unpacked.stdout);
        let row = |line: &str| {
            let (values, time) = line.rsplit_once(',').expect("a time");
            (values.split(',').map(|value| value.parse().expect("a number")).collect(), time.parse().ok())
        };
        let rows: Vec<(Vec<f64>, Option<f64>)> = text.lines().skip(1).map(row).collect();
        let column = |axis: usize| {
            let mut values: Vec<f64> = rows.iter().map(|row| row.0[axis]).collect();
            values.sort_by(f64::total_cmp);
            values.dedup();
            values
        };
        let columns: Vec<Vec<f64>> = (0..rows[0].0.len()).map(column).collect();
        let index = |(value, column): (&f64, &Vec<f64>)| column.partition_point(|other| other < value) as u32;
        let times: HashMap<Point, _> =
            rows.iter().map(|row| (row.0.iter().zip(&columns).map(index).collect(), row.1)).collect();
        let space =
            Space::listed(columns.into_iter().map(Axis::Numbers).collect(), times.keys().cloned().collect());
        Self {
            space: Arc::new(space),
            optimum: times.values().flatten().copied().fold(f64::MAX, f64::min),
            times,
        }
    }

    /// After each evaluation, the optimum over the true time of the point that measured best.
    pub fn progress(&self, setting: Setting, seed: u64, budget: usize) -> Vec<f64> {
        let mut search = Search::new(self.space.clone(), setting.strategy, Goal::Minimize, seed, budget);
        let mut random = SmallRng::seed_from_u64(!seed);
        let (mut pending, mut best, mut score) = (VecDeque::new(), f64::MAX, 0.0);
        let evaluate = |done: usize| {
            while pending.len() < setting.jobs.min(budget - done) {
                pending.push_back(search.ask().expect("the space is larger than the budget"));
            }
            let point = pending.pop_front().expect("a pending point");
            let time = self.times[&point];
            let seen =
                time.map(|time| time * (1.0 + setting.noise * random.sample::<f64, _>(StandardNormal)));
            search.tell(&point, seen);
            if let Some((time, seen)) = time.zip(seen).filter(|&(_, seen)| seen < best) {
                (best, score) = (seen, self.optimum / time);
            }
            score
        };
        (0..budget).map(evaluate).collect()
    }

    /// The mean of `progress` over `seeds`.
    pub fn mean_progress(&self, setting: Setting, seeds: std::ops::Range<u64>, budget: usize) -> Vec<f64> {
        mean(&seeds.map(|seed| self.progress(setting, seed, budget)).collect::<Vec<_>>())
    }
}

pub fn mean(curves: &[Vec<f64>]) -> Vec<f64> {
    (0..curves[0].len())
        .map(|at| curves.iter().map(|curve| curve[at]).sum::<f64>() / curves.len() as f64)
        .collect()
}
