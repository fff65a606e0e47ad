//! The result of looking for shifts in a run of commits.

use compare::load::PlaceId;
use compare::metric::Metric;
use compare::model::{Answer, Outcome, Part, Provenance, Verdict, percent_change, title_on};
use rust_decimal::Decimal;

/// A change over more results than this is called a drift, and not a ramp.
const LONGEST_RAMP: usize = 10;

pub struct History {
    pub metric: Metric,
    /// The default tolerance, in percent.
    pub tolerance: Decimal,
    /// The names of the commits, oldest first. Everything else refers to a commit by its index here.
    pub commits: Vec<String>,
    /// What put the commits in order. It completes "ordered by".
    pub order: String,
    pub provenance: Provenance,
    /// The commits that brought a new machine, each with what changed.
    pub new_machines: Vec<(usize, String)>,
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
                Some(Reason::UnknownIdentity(_)) => "a case cannot be told from another of its name",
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

    /// The findings that a report always lists.
    pub fn changes(&self) -> &[Finding] {
        &self.findings[..self.findings.partition_point(Finding::is_change)]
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
    /// What explains its step, which then does not count against the commit.
    pub cause: Option<Cause>,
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

    /// Whether the case shifted or failed. Otherwise it is `same`, too `new` to be tested, or `gone`.
    pub fn is_change(&self) -> bool {
        !matches!(self.verdict, Verdict::Same | Verdict::New | Verdict::Gone)
    }

    /// The user's reason for accepting the step.
    pub fn accepted_for(&self) -> Option<&str> {
        match &self.cause {
            Some(Cause::Accepted(reason)) => Some(reason),
            _ => None,
        }
    }

    /// How the machine changed with the step.
    pub fn machine_change(&self) -> Option<&str> {
        match &self.cause {
            Some(Cause::Machine(words)) => Some(words),
            _ => None,
        }
    }

    pub fn is_undone(&self) -> bool {
        self.step.is_some_and(|step| step.is_undone)
    }
}

/// What explains a step.
#[derive(Clone)]
pub enum Cause {
    /// The user has accepted it for this reason.
    Accepted(String),
    /// The machine changed with it, as these words say.
    Machine(String),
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
    /// It is not known which benchmark a commit measured, as this sentence says.
    UnknownIdentity(String),
    /// The case has enough commits to test, but not on any one device model.
    MixedModels,
    /// Most cases drifted alike.
    MayBeMachine,
    /// Only the newest commit is worse, but by more than noise explains.
    ClearAtOnce,
    /// Only the newest commit is worse.
    OnlyNewest,
    /// Only the newest commit is worse, and earlier commits had such spikes that went away.
    UsualSpike,
}

impl Reason {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Failed(_) | Self::NoTime => Verdict::Failed,
            Self::ClearAtOnce => Verdict::Regressed,
            Self::Missing => Verdict::Missing,
            Self::AllDisturbed | Self::UnknownIdentity(_) | Self::MixedModels => Verdict::Untrusted,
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
    /// The lowest and the highest sample.
    pub extremes: [f64; 2],
    /// The number of processes that gave the samples.
    pub runs: usize,
    /// Where it was measured. Of several places this is the one that was read first.
    pub place: PlaceId,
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
    /// The shape of a change that takes so many `results` to reach its new level.
    pub fn over(results: usize) -> Self {
        match results {
            1 => Self::Step,
            2..=LONGEST_RAMP => Self::Ramp,
            _ => Self::Drift,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Ramp => "ramp",
            Self::Drift => "drift",
        }
    }
}
