//! Draws suites with known slowdowns, and scores a rule on them.

use std::collections::BTreeMap;
use std::process::Command;

use gpupipe_stats::{Decision, Pair, Tolerance};
use rand::Rng;
use rand::rngs::SmallRng;
use rand_distr::StandardNormal;

const SLOWED_CASES: usize = 10;

/// Decides each case of a suite.
pub type Rule = fn(&[Pair]) -> Vec<Decision>;

/// The function behind perf-diff's verdicts.
pub fn gate(pairs: &[Pair]) -> Vec<Decision> {
    gpupipe_stats::compare(pairs, 0.05).iter().map(|comparison| comparison.decision).collect()
}

pub enum Noise {
    /// The log time of each case in each run.
    Measured(Vec<Vec<f64>>),
    Normal {
        cases: usize,
        deviation: f64,
    },
    /// 200 cases, each a random number of `ticks` long, with normal noise, rounded to whole ticks.
    Coarse {
        ticks: [f64; 2],
        deviation: f64,
    },
    /// 200 cases, of which `cases` are 20 % slower in a `share` of their runs, with normal noise.
    TwoSpeeds {
        cases: usize,
        share: f64,
        deviation: f64,
    },
}

impl Noise {
    pub fn measured(name: &str) -> Option<Self> {
        let path = format!("{}/../../../../shared/data/noise/{name}.csv.gz", env!("CARGO_MANIFEST_DIR"));
        let unpacked = Command::new("gzip")
            .args(["-dc", &path])
            .output()
            .ok()
            .filter(|output| output.status.success())?;
        let mut cases: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for row in str::from_utf8(&unpacked.stdout).ok()?.lines().skip(1) {
            let (case, time) = row.split_once(',')?.1.rsplit_once(',')?;
            cases.entry(case).or_default().push(time.parse::<f64>().ok()?.ln());
        }
        Some(Self::Measured(cases.into_values().collect()))
    }
}

pub struct Suite {
    /// Every sample that could be taken.
    cases: Vec<[Vec<f64>; 2]>,
    slowed: Vec<usize>,
}

/// In percent, but for `samples`: a side per case.
#[derive(Default)]
pub struct Score {
    pub false_alarms: f64,
    pub caught: f64,
    pub samples: f64,
}

impl Suite {
    pub fn draw(noise: &Noise, samples: usize, slowdown: f64, random: &mut SmallRng) -> Self {
        let mut cases: Vec<[Vec<f64>; 2]> = match noise {
            Noise::Measured(cases) => {
                let start = random.random_range(0..=cases[0].len() - 2 * samples);
                let old_runs: Vec<usize> =
                    (0..samples).map(|pair| 2 * pair + random.random_range(0..2)).collect();
                cases
                    .iter()
                    .map(|runs| {
                        [0, 1].map(|side| old_runs.iter().map(|run| runs[start + (run ^ side)]).collect())
                    })
                    .collect()
            }
            Noise::Normal { cases, deviation } => (0..*cases)
                .map(|case| both_sides(samples, || case as f64 + normal(*deviation, random)))
                .collect(),
            Noise::Coarse { ticks, deviation } => {
                let case = |_| {
                    let time = random.random_range(ticks[0]..ticks[1]);
                    both_sides(samples, || (time * normal(*deviation, random).exp()).round().ln())
                };
                (0..200).map(case).collect()
            }
            Noise::TwoSpeeds { cases, share, deviation } => {
                let case = |case: usize| {
                    both_sides(samples, || {
                        let is_slow = case * cases % 200 < *cases && random.random_bool(*share);
                        case as f64 + f64::from(is_slow) * 1.2_f64.ln() + normal(*deviation, random)
                    })
                };
                (0..200).map(case).collect()
            }
        };
        let slowed =
            rand::seq::index::sample(random, cases.len(), if slowdown > 0.0 { SLOWED_CASES } else { 0 })
                .into_vec();
        for &case in &slowed {
            for value in &mut cases[case][1] {
                *value += (slowdown / 100.0).ln_1p();
            }
        }
        Self { cases, slowed }
    }

    /// Starts with `step` samples a side, and gives undecided cases as many again while there are any.
    pub fn score(&self, rule: Rule, step: usize) -> Score {
        let most = self.cases[0][0].len();
        let mut counts = vec![step; self.cases.len()];
        let mut rounds = most / step;
        let decisions = loop {
            let pair = |(sides, &count): (&[Vec<f64>; 2], &usize)| Pair {
                values: [0, 1].map(|side| sides[side][..count].to_vec()),
                devices: Default::default(),
                tolerance: Tolerance::of_percent(3.0, false),
            };
            let decisions = rule(&self.cases.iter().zip(&counts).map(pair).collect::<Vec<_>>());
            rounds -= 1;
            if rounds == 0 || !decisions.contains(&Decision::Undecided) {
                break decisions;
            }
            for (count, &decision) in counts.iter_mut().zip(&decisions) {
                if decision == Decision::Undecided {
                    *count += step;
                }
            }
        };
        let flagged = decisions.iter().filter(|&&decision| decision == Decision::Worse).count();
        let caught = self.slowed.iter().filter(|&&case| decisions[case] == Decision::Worse).count();
        Score {
            false_alarms: if flagged > caught { 100.0 } else { 0.0 },
            caught: 100.0 * caught as f64 / SLOWED_CASES as f64,
            samples: counts.iter().sum::<usize>() as f64 / counts.len() as f64,
        }
    }
}

fn both_sides(samples: usize, mut sample: impl FnMut() -> f64) -> [Vec<f64>; 2] {
    [(); 2].map(|()| (0..samples).map(|_| sample()).collect())
}

fn normal(deviation: f64, random: &mut SmallRng) -> f64 {
    deviation * random.sample::<f64, _>(StandardNormal)
}

impl Score {
    pub fn mean(scores: impl ExactSizeIterator<Item = Self>) -> Self {
        let count = scores.len() as f64;
        scores.fold(Self::default(), |sum, one| Self {
            false_alarms: sum.false_alarms + one.false_alarms / count,
            caught: sum.caught + one.caught / count,
            samples: sum.samples + one.samples / count,
        })
    }
}
