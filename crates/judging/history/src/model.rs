//! The result of looking for shifts in a run of commits.

use compare::metric::Metric;
use compare::model::{Answer, Outcome, Part, Provenance, Verdict, percent_change, title_on};
use rust_decimal::Decimal;

pub struct History {
    pub metric: Metric,
    /// The default tolerance, in percent.
    pub tolerance: Decimal,
    /// The names of the commits, oldest first. Everything else refers to a commit by its index here.
    pub commits: Vec<String>,
    /// What put the commits in order. It completes "ordered by".
    pub order: String,
    pub provenance: Provenance,
    /// The findings, worst first.
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
}

impl History {
    pub fn answer(&self) -> Answer {
        if self.findings.iter().any(|finding| finding.outcome == Outcome::Fails) {
            Answer::Failed
        } else if let Some(open) = self.findings.iter().find(|finding| finding.outcome == Outcome::CannotTell)
        {
            let why = match open.reason {
                Some(Reason::AllDisturbed) => "the newest commit has a case with only disturbed samples",
                Some(Reason::MixedModels) => "a case has too few commits on any one device model",
                _ => {
                    "a case looks worse than its tolerance, and more commits must settle that \
                     (--pass-on-undecided lets it pass)"
                }
            };
            Answer::CannotTell(format!("cannot tell: {why}"))
        } else {
            Answer::Passed
        }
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
#[derive(Clone)]
pub struct Finding {
    pub case: String,
    pub part: Part,
    /// The device model, only if the case ran on several.
    pub device_model: Option<String>,
    pub verdict: Verdict,
    /// The first commit that shows all of it. A case that never shifted has none.
    pub commit: Option<usize>,
    pub step: Option<Step>,
    /// Why the case failed, is missing or is undecided.
    pub reason: Option<Reason>,
    /// The number of samples that were set aside as disturbed or for a time of 0.
    pub set_aside: usize,
    /// Whether it is a kernel that the total of its job speaks for.
    pub is_part_of_total: bool,
    /// All results of the case, oldest first.
    pub points: Vec<Point>,
    pub is_waived: bool,
    /// Whether the case has left the suite, so that its steps do not count.
    pub is_retired: bool,
    /// What the verdict means for the gate.
    pub outcome: Outcome,
    /// The case's tolerance, in percent.
    pub tolerance: Decimal,
}

impl Finding {
    pub fn title(&self) -> String {
        title_on(&self.case, self.part.text().as_deref(), self.device_model.as_deref())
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

/// Why a finding is no plain step.
#[derive(Clone)]
pub enum Reason {
    /// The newest commit failed with this status and error.
    Failed(String),
    /// Most times of the newest commit are 0.
    NoTime,
    /// The newest commit lacks the case, although the one before it has it.
    Missing,
    /// Every sample of the newest commit was disturbed.
    AllDisturbed,
    /// The case has enough commits to test, but not on any one device model.
    MixedModels,
    /// Most cases drifted alike.
    MayBeMachine,
    /// Only the newest commit is worse.
    OnlyNewest,
    /// Only the newest commit is worse, and earlier commits had such spikes that went away.
    UsualSpike,
}

impl Reason {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Failed(_) | Self::NoTime => Verdict::Failed,
            Self::Missing => Verdict::Missing,
            Self::AllDisturbed | Self::MixedModels => Verdict::Untrusted,
            Self::MayBeMachine | Self::OnlyNewest => Verdict::LooksWorse,
            Self::UsualSpike => Verdict::Undecided,
        }
    }
}

/// The value of a case at one commit: the mean of its samples without the most extreme.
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
    pub shape: Shape,
    /// The number of commits that may have caused it: all after the previous one, up to the finding's own.
    pub commits_in_range: usize,
    pub before: f64,
    pub after: f64,
    /// Whether it is a regression that a later improvement has made up for.
    pub is_undone: bool,
}

/// How a case went from one level to another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// From one of its results to the next.
    Step,
    /// Over a few of its results.
    Ramp,
    /// Over many of its results.
    Drift,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Ramp => "ramp",
            Self::Drift => "drift",
        }
    }
}
