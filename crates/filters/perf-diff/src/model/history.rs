//! The result of looking for shifts in a run of commits.

use rust_decimal::Decimal;

use super::case::{percent_change, title};
use super::verdict::Verdict;
use crate::metric::Metric;

pub struct History {
    pub metric: Metric,
    /// The default tolerance, in percent.
    pub tolerance: Decimal,
    /// The names of the commits, oldest first. Everything else refers to a commit by its index here.
    pub commits: Vec<String>,
    /// The findings, worst first.
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
}

impl History {
    pub fn fails(&self) -> bool {
        self.findings.iter().any(|finding| finding.fails)
    }

    /// The findings that are not `same`.
    pub fn changes(&self) -> &[Finding] {
        &self.findings[..self.findings.partition_point(|finding| finding.verdict != Verdict::Same)]
    }

    /// The name of the commit at which `finding` appeared.
    pub fn commit_of(&self, finding: &Finding) -> Option<&str> {
        finding.commit.map(|commit| self.commits[commit].as_str())
    }
}

/// One step of a case, or a case that failed or never shifted.
pub struct Finding {
    pub case: String,
    pub part: Option<String>,
    pub verdict: Verdict,
    /// The first commit that shows it. A case that never shifted has none.
    pub commit: Option<usize>,
    pub step: Option<Step>,
    /// Why the case failed or is missing.
    pub reason: Option<String>,
    /// All results of the case, oldest first.
    pub points: Vec<Point>,
    pub is_waived: bool,
    /// Whether the case has left the suite, so that its steps do not count.
    pub is_retired: bool,
    /// Whether this finding fails the gate.
    pub fails: bool,
}

impl Finding {
    pub fn title(&self) -> String {
        title(&self.case, self.part.as_deref())
    }

    /// The size of the step, in percent.
    pub fn change(&self) -> Option<f64> {
        let step = self.step?;
        percent_change(step.before, step.after)
    }

    pub fn is_undone(&self) -> bool {
        self.step.is_some_and(|step| step.is_undone)
    }
}

/// The median of a case's samples at one commit.
#[derive(Clone, Copy)]
pub struct Point {
    pub commit: usize,
    pub value: f64,
}

/// A shift from one level to another.
#[derive(Clone, Copy)]
pub struct Step {
    /// The last commit that was measured at the level before.
    pub previous_commit: usize,
    pub before: f64,
    pub after: f64,
    /// Whether it is a regression that a later improvement has made up for.
    pub is_undone: bool,
}
