//! A history with planted slowdowns, and a machine that runs its commits with recorded noise.

use std::collections::BTreeSet;

use rand::Rng;
use rand::rngs::SmallRng;

/// Commit 0 is the good one, and this the bad one.
pub const COMMITS: usize = 128;

/// What is added to the recorded noise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    None,
    /// Before one run in 20, the machine takes a new speed within 30 %, as if the job had moved to another.
    Jumps,
    /// One run in 20 takes half as long again.
    Outliers,
}

pub struct Machine<'a> {
    /// The log times of one case, in the order of its runs.
    recorded: &'a [f64],
    start: usize,
    /// Each culprit, and the logarithm of its slowdown.
    steps: Vec<(usize, f64)>,
    trouble: Trouble,
    level: f64,
    random: &'a mut SmallRng,
    pub built: BTreeSet<usize>,
    pub runs: usize,
}

impl<'a> Machine<'a> {
    pub fn new(recorded: &'a [f64], percents: &[f64], trouble: Trouble, random: &'a mut SmallRng) -> Self {
        let mut steps: Vec<(usize, f64)> = Vec::new();
        while steps.len() < percents.len() {
            let commit = random.random_range(1..=COMMITS);
            if steps.iter().all(|step| step.0 != commit) {
                steps.push((commit, (percents[steps.len()] / 100.0).ln_1p()));
            }
        }
        let start = random.random_range(0..recorded.len());
        Self {
            recorded,
            start,
            steps,
            trouble,
            level: 0.0,
            random,
            built: BTreeSet::from([0, COMMITS]),
            runs: 0,
        }
    }

    pub fn is_culprit(&self, commit: usize) -> bool {
        self.steps.iter().any(|step| step.0 == commit)
    }

    /// The log time of one run. The recording starts again when it ends.
    pub fn run(&mut self, commit: usize) -> f64 {
        self.built.insert(commit);
        self.runs += 1;
        let mut time = self.recorded[(self.start + self.runs) % self.recorded.len()];
        if self.random.random_ratio(1, 20) {
            match self.trouble {
                Trouble::None => {}
                Trouble::Jumps => self.level = self.random.random_range(0.0..1.3_f64.ln()),
                Trouble::Outliers => time += 1.5_f64.ln(),
            }
        }
        time + self.level + self.steps.iter().filter(|step| step.0 <= commit).map(|step| step.1).sum::<f64>()
    }

    /// Runs two commits back to back. They take turns at going first.
    pub fn run_both(&mut self, commits: [usize; 2]) -> [f64; 2] {
        let first = self.runs / 2 % 2;
        let mut times = [0.0; 2];
        for side in [first, 1 - first] {
            times[side] = self.run(commits[side]);
        }
        times
    }
}
