//! The samples of suites in which nothing has changed, measured or simulated.

use std::collections::BTreeMap;
use std::process::Command;

use rand::Rng;
use rand::rngs::SmallRng;
use rand_distr::StandardNormal;

/// The old and the new log times of one case.
pub type Samples = [Vec<f64>; 2];

pub enum Noise {
    /// The log time of each case in each run.
    Measured(Vec<Vec<f64>>),
    /// Each case has its `own` normal noise, and all cases of a run have the same `shared` noise on top.
    Normal { cases: usize, own: f64, shared: f64 },
    /// 200 cases with 1 % of normal noise, of which three have `deviation` instead.
    FewNoisy { deviation: f64 },
    /// 20 cases with 1 % of normal noise, on a machine whose speed drifts by 20 % either way.
    Drifting,
    /// 200 cases, each a random number of `ticks` long, with normal noise, rounded to whole ticks.
    Coarse { ticks: [f64; 2], deviation: f64 },
    /// 200 cases, of which `cases` take `factor` times as long in a `share` of their runs, with normal noise.
    TwoSpeeds { cases: usize, share: f64, factor: f64, deviation: f64 },
}

impl Noise {
    /// Reads a `column` of `../shared/data/NAME.csv.gz`, whose rows are in the order of the runs.
    pub fn measured(name: &str, column: &str) -> Option<Self> {
        let path = format!("{}/../../../../shared/data/{name}.csv.gz", env!("CARGO_MANIFEST_DIR"));
        let unpacked =
            Command::new("gzip").args(["-dc", &path]).output().ok().filter(|gzip| gzip.status.success())?;
        let mut rows = str::from_utf8(&unpacked.stdout).ok()?.lines();
        let header: Vec<&str> = rows.next()?.split(',').collect();
        let position = |name: &str| header.iter().position(|&cell| cell == name);
        let (case, time) = (position("case")?, position(column)?);
        let mut cases: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for row in rows {
            let cells: Vec<&str> = row.split(',').collect();
            cases.entry(cells.get(case)?).or_default().push(cells.get(time)?.parse::<f64>().ok()?.ln());
        }
        Some(Self::Measured(cases.into_values().collect()))
    }

    /// So many `samples` a side of each case.
    pub fn draw(&self, samples: usize, random: &mut SmallRng) -> Vec<Samples> {
        match self {
            Self::Measured(cases) => interleave(cases, samples, random),
            Self::Normal { cases, own, shared } => {
                let runs = both_sides(samples, || normal(*shared, random));
                let case = |case: usize| {
                    runs.each_ref()
                        .map(|runs| runs.iter().map(|run| case as f64 + run + normal(*own, random)).collect())
                };
                (0..*cases).map(case).collect()
            }
            Self::FewNoisy { deviation } => {
                let of_case = |case: u32| if case.is_multiple_of(70) { *deviation } else { 0.01 };
                (0..200)
                    .map(|case| both_sides(samples, || f64::from(case) + normal(of_case(case), random)))
                    .collect()
            }
            Self::Drifting => {
                let mut side =
                    || (0..samples).map(|run| (run as f64).sin() / 5.0 + normal(0.01, random)).collect();
                (0..20).map(|_| [side(), side()]).collect()
            }
            Self::Coarse { ticks, deviation } => {
                let case = |_| {
                    let time = random.random_range(ticks[0]..ticks[1]);
                    both_sides(samples, || (time * normal(*deviation, random).exp()).round().ln())
                };
                (0..200).map(case).collect()
            }
            Self::TwoSpeeds { cases, share, factor, deviation } => {
                let case = |case: usize| {
                    both_sides(samples, || {
                        let is_slow = case * cases % 200 < *cases && random.random_bool(*share);
                        case as f64 + f64::from(is_slow) * factor.ln() + normal(*deviation, random)
                    })
                };
                (0..200).map(case).collect()
            }
        }
    }
}

/// Takes a random window of runs, and gives one run of each consecutive two to either side. Where the runs are too
/// few, it goes through them again and draws the sides anew.
fn interleave(cases: &[Vec<f64>], samples: usize, random: &mut SmallRng) -> Vec<Samples> {
    let pairs = samples.min(cases[0].len() / 2);
    let start = random.random_range(0..=cases[0].len() - 2 * pairs);
    let old_runs: Vec<usize> =
        (0..samples).map(|pair| 2 * (pair % pairs) + random.random_range(0..2)).collect();
    let split =
        |runs: &Vec<f64>| [0, 1].map(|side| old_runs.iter().map(|run| runs[start + (run ^ side)]).collect());
    cases.iter().map(split).collect()
}

fn both_sides(samples: usize, mut sample: impl FnMut() -> f64) -> Samples {
    [(); 2].map(|()| (0..samples).map(|_| sample()).collect())
}

pub fn normal(deviation: f64, random: &mut SmallRng) -> f64 {
    deviation * random.sample::<f64, _>(StandardNormal)
}
