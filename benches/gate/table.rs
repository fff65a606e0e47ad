//! Prints a row for each measurement, and remembers whether a target was missed.

use std::io::{self, Stdout, Write};

use crate::noise::Noise;
use crate::suites::{self, Plan, Rule, Score, Slowdown};

/// The percentage of suites that may have a false alarm.
const MOST_FALSE_ALARMS: f64 = 5.0;

pub struct Table {
    pub out: Stdout,
    /// The number of suites behind each row.
    pub suites: usize,
    pub has_missed: bool,
}

/// What is measured in one row.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub name: &'a str,
    pub noise: &'a Noise,
    pub plan: Plan,
    pub slowdown: Slowdown,
}

/// What the gate must reach, beside keeping to its false-alarm rate.
#[derive(Clone, Copy, Default)]
pub struct Target {
    pub least_caught: Option<f64>,
    pub most_samples: Option<f64>,
    pub least_passed: Option<f64>,
    pub most_passed: Option<f64>,
}

impl Target {
    pub fn catch(percent: f64) -> Self {
        Self { least_caught: Some(percent), ..Self::default() }
    }
}

impl Table {
    pub fn heading(&mut self, title: &str) -> io::Result<()> {
        writeln!(self.out, "\n{title}; {} suites a row\n", self.suites)?;
        writeln!(
            self.out,
            "{:34} {:12} {:12} {:13} {:>11} {:>8} {:>8} {:>7}  target",
            "noise", "samples", "rule", "slowdown", "false alarm", "caught", "passed", "samples"
        )
    }

    pub fn gate(&mut self, trial: Trial<'_>, target: Target) -> io::Result<()> {
        let score = self.score(suites::gate, trial);
        let mut wanted = format!("alarms <= {MOST_FALSE_ALARMS} %");
        let mut is_met = score.false_alarms <= MOST_FALSE_ALARMS;
        if let Some(least) = target.least_caught {
            wanted += &format!(", caught >= {least:.1} %");
            is_met &= score.caught >= least;
        }
        if let Some(most) = target.most_samples {
            wanted += &format!(", samples <= {most}");
            is_met &= score.samples <= most;
        }
        if let Some(least) = target.least_passed {
            wanted += &format!(", passed >= {least} %");
            is_met &= score.passed >= least;
        }
        if let Some(most) = target.most_passed {
            wanted += &format!(", passed <= {most} %");
            is_met &= score.passed <= most;
        }
        self.has_missed |= !is_met;
        self.row("perf-diff", trial, &score, &format!("{wanted}: {}", if is_met { "met" } else { "MISSED" }))
    }

    /// Measures a `rule` that has no target, and returns what it caught.
    pub fn peer(&mut self, name: &str, rule: Rule, trial: Trial<'_>) -> io::Result<f64> {
        let score = self.score(rule, trial);
        self.row(name, trial, &score, "")?;
        Ok(score.caught)
    }

    fn score(&self, rule: Rule, trial: Trial<'_>) -> Score {
        suites::score(rule, trial.noise, trial.plan, trial.slowdown, self.suites)
    }

    fn row(&mut self, rule: &str, trial: Trial<'_>, score: &Score, target: &str) -> io::Result<()> {
        let Trial { name, plan, slowdown, .. } = trial;
        let caught = match slowdown {
            Slowdown::None => String::new(),
            _ => format!("{:.1} %", score.caught),
        };
        writeln!(
            self.out,
            "{name:34} {plan:12} {rule:12} {slowdown:13} {:9.1} % {caught:>8} {:6.1} % {:7.1}  {target}",
            score.false_alarms, score.passed, score.samples
        )
    }
}
