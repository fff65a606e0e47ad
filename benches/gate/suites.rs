//! Plants known slowdowns in suites, and scores a rule on them.

use std::fmt;

use gpupipe_stats::{Advice, CaseAssessment, Decision, Pair, Schedule, Tolerance, assess, process_value};
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

use crate::noise::{Noise, Samples, normal};

const SLOWED_CASES: usize = 10;
/// Repetitions scatter by this much around their process's time, which is far less than processes do.
const REPETITION_DEVIATION: f64 = 0.005;

/// What a rule says about a suite.
pub struct Verdicts {
    pub cases: Vec<Decision>,
    /// The advice on each case that keeps the gate from passing, if the rule gives any.
    pub blocking: Vec<Option<Advice>>,
    pub is_suite_worse: bool,
}

impl Verdicts {
    /// Those of a rule that judges only the cases, and gives no advice.
    pub fn of_cases(cases: Vec<Decision>) -> Self {
        Self { blocking: vec![None; cases.len()], cases, is_suite_worse: false }
    }
}

pub type Rule = fn(&[Pair]) -> Verdicts;

/// The function behind perf-diff's verdicts.
pub fn gate(pairs: &[Pair]) -> Verdicts {
    let assessment = assess(pairs, 0.05);
    let blocking = |case: &CaseAssessment| case.advice.filter(|_| case.decision == Decision::LooksWorse);
    Verdicts {
        blocking: assessment.cases.iter().map(blocking).collect(),
        cases: assessment.cases.iter().map(|case| case.decision).collect(),
        is_suite_worse: assessment.suites[0].is_some_and(|suite| suite.decision == Decision::Worse),
    }
}

/// How a suite is measured.
#[derive(Clone, Copy)]
pub struct Plan {
    pub schedule: Schedule,
    /// The repetitions inside each process.
    pub repetitions: usize,
    /// In percent.
    pub tolerance: f64,
    /// How many of the cases are drawn for each suite, if not all.
    pub cases: Option<usize>,
}

impl Plan {
    pub const fn fixed(samples: usize) -> Self {
        Self::rounds(samples, Some(samples))
    }

    /// As perf-gate's `--samples` and `--max-samples`.
    pub const fn rounds(per_round: usize, limit: Option<usize>) -> Self {
        Self { schedule: Schedule { per_round, limit }, repetitions: 1, tolerance: 3.0, cases: None }
    }

    pub fn is_fixed(self) -> bool {
        self.schedule.limit == Some(self.schedule.per_round)
    }
}

#[derive(Clone, Copy)]
pub enum Slowdown {
    None,
    /// Ten cases are slower by this percentage.
    Cases(f64),
    /// One case is slower by this percentage.
    One(f64),
    /// All cases are slower by this percentage. It is caught if anything fails.
    Suite(f64),
    /// In ten cases, each new run takes `factor` times as long with the chance `share`.
    Tail {
        share: f64,
        factor: f64,
    },
}

/// In percent, but for `samples`: a side per case.
#[derive(Default)]
pub struct Score {
    pub false_alarms: f64,
    pub caught: f64,
    pub passed: f64,
    pub samples: f64,
}

/// The mean over so many `suites`. Every rule gets the same ones.
pub fn score(rule: Rule, noise: &Noise, plan: Plan, slowdown: Slowdown, suites: usize) -> Score {
    let mut random = SmallRng::seed_from_u64(1);
    let mut sum = Score::default();
    for _ in 0..suites {
        let mut cases = noise.draw(plan.schedule.most_samples(), &mut random);
        if let Some(count) = plan.cases {
            cases.shuffle(&mut random);
            cases.truncate(count);
        }
        let slowed = slowdown.plant(&mut cases, &mut random);
        if plan.repetitions > 1 {
            repeat_in_process(&mut cases, plan.repetitions, &mut random);
        }
        let (verdicts, samples) = measure_in_rounds(rule, &cases, plan);

        let is_worse = |case: &usize| verdicts.cases[*case] == Decision::Worse;
        let flagged = (0..cases.len()).filter(is_worse).count();
        let caught = slowed.iter().copied().filter(is_worse).count();
        let mean_change = slowdown.mean_change() * slowed.len() as f64 / cases.len() as f64;
        let is_suite_wrong = verdicts.is_suite_worse && mean_change <= (plan.tolerance / 100.0).ln_1p();
        sum.false_alarms += f64::from(flagged > caught || is_suite_wrong);
        sum.caught += match slowdown {
            Slowdown::Suite(_) => f64::from(verdicts.is_suite_worse || caught > 0),
            _ => caught as f64 / slowed.len().max(1) as f64,
        };
        let blocks = flagged > 0 || verdicts.is_suite_worse || verdicts.cases.contains(&Decision::LooksWorse);
        sum.passed += f64::from(!blocks);
        sum.samples += samples;
    }
    let suites = suites as f64;
    Score {
        false_alarms: 100.0 * sum.false_alarms / suites,
        caught: 100.0 * sum.caught / suites,
        passed: 100.0 * sum.passed / suites,
        samples: sum.samples / suites,
    }
}

/// The last verdicts, and the mean number of samples a side that they took.
fn measure_in_rounds(rule: Rule, cases: &[Samples], plan: Plan) -> (Verdicts, f64) {
    let pair = |(sides, &count): (&Samples, &usize)| Pair {
        values: [0, 1].map(|side| sides[side][..count].to_vec()),
        devices: Default::default(),
        group: 0,
        tolerance: Tolerance::of_percent(plan.tolerance, false),
    };
    let (mut counts, mut is_measured) = (vec![0; cases.len()], vec![true; cases.len()]);
    let (mut taken, mut verdicts) = (0, Verdicts::of_cases(Vec::new()));
    while let Some(samples) = plan.schedule.next_round(taken).filter(|_| is_measured.contains(&true)) {
        taken += samples;
        for (count, _) in counts.iter_mut().zip(&is_measured).filter(|(_, is_measured)| **is_measured) {
            *count += samples;
        }
        verdicts = rule(&cases.iter().zip(&counts).map(pair).collect::<Vec<_>>());
        for (case, is_measured) in is_measured.iter_mut().enumerate() {
            *is_measured =
                verdicts.cases[case].is_open() && plan.schedule.repeats(taken, verdicts.blocking[case]);
        }
    }
    (verdicts, counts.iter().sum::<usize>() as f64 / counts.len() as f64)
}

/// Takes each sample as the level of a process, draws repetitions around it, and reduces them as perf-diff does.
fn repeat_in_process(cases: &mut [Samples], repetitions: usize, random: &mut SmallRng) {
    for level in cases.iter_mut().flatten().flatten() {
        let times: Vec<f64> =
            (0..repetitions).map(|_| *level + normal(REPETITION_DEVIATION, random)).collect();
        *level = process_value(&times);
    }
}

impl Slowdown {
    /// Returns the cases that it made slower.
    fn plant(self, cases: &mut [Samples], random: &mut SmallRng) -> Vec<usize> {
        let slowed = match self {
            Self::None => Vec::new(),
            Self::Suite(_) => (0..cases.len()).collect(),
            Self::One(_) => vec![random.random_range(0..cases.len())],
            _ => rand::seq::index::sample(random, cases.len(), SLOWED_CASES).into_vec(),
        };
        for &case in &slowed {
            for value in &mut cases[case][1] {
                *value += match self {
                    Self::Tail { share, factor } => f64::from(random.random_bool(share)) * factor.ln(),
                    _ => self.mean_change(),
                };
            }
        }
        slowed
    }

    /// The logarithm of the factor by which a slowed case's mean time grows.
    fn mean_change(self) -> f64 {
        match self {
            Self::None => 0.0,
            Self::Cases(percent) | Self::One(percent) | Self::Suite(percent) => (percent / 100.0).ln_1p(),
            Self::Tail { share, factor } => (share * (factor - 1.0)).ln_1p(),
        }
    }
}

impl fmt::Display for Slowdown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&match self {
            Self::None => "none".to_string(),
            Self::Cases(percent) => format!("+{percent} %"),
            Self::One(percent) => format!("one +{percent} %"),
            Self::Suite(percent) => format!("all +{percent} %"),
            Self::Tail { share, factor } => format!("{} % at {factor}x", 100.0 * share),
        })
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.schedule.per_round.to_string();
        if !self.is_fixed() {
            text += &format!(" to {}", self.schedule.most_samples());
        }
        if self.repetitions > 1 {
            text += &format!(" x {}", self.repetitions);
        }
        out.pad(&text)
    }
}
