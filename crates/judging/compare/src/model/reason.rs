//! Why the samples of a case could not be compared.

use super::side::{Side, Sides};
use super::verdict::Verdict;

/// Each reason settles the verdict.
pub enum Reason {
    /// NEW failed with this status and error.
    Failed(String),
    /// The time in NEW is 0.
    NoTime,
    /// NEW has a result, but not the metric of this name.
    LacksMetric(String),
    /// NEW skipped the case.
    Skipped,
    /// Only this side has the case.
    OnlyIn(Side),
    /// NEW has a result, and OLD failed with this status and error.
    Repaired(String),
    /// The command started on neither side, with this error.
    NotStarted(String),
    /// For this cause it is not known which benchmark a side measured.
    UnknownIdentity(String),
    /// Every time in OLD is 0.
    NoTimeInOld,
    /// Every sample of these sides was disturbed.
    AllDisturbed(Vec<Side>),
    /// The sides ran on these models of device, and on none in common.
    NoCommonModel(Sides<String>),
    /// The sides run these numbers of steps in about the same time.
    FewerSteps(Sides<u64>),
}

impl Reason {
    /// The verdict that follows from it.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Failed(_) | Self::NoTime | Self::LacksMetric(_) => Verdict::Failed,
            Self::Skipped | Self::OnlyIn(Side::Old) => Verdict::Missing,
            Self::OnlyIn(Side::New) | Self::Repaired(_) => Verdict::New,
            Self::NotStarted(_)
            | Self::UnknownIdentity(_)
            | Self::NoTimeInOld
            | Self::AllDisturbed(_)
            | Self::NoCommonModel(_)
            | Self::FewerSteps(_) => Verdict::Untrusted,
        }
    }

    /// The reason in words, unless the verdict says it all.
    pub fn in_words(&self) -> Option<String> {
        Some(match self {
            Self::OnlyIn(_) => return None,
            Self::Failed(error) => error.clone(),
            Self::NoTime => "the time is 0, so nothing was measured".into(),
            Self::LacksMetric(metric) => format!("NEW has no {metric}"),
            Self::Skipped => "skipped in NEW".into(),
            Self::Repaired(error) => format!("in OLD: {error}"),
            Self::NotStarted(error) => {
                format!("cannot tell: the command did not start on either side ({error})")
            }
            Self::UnknownIdentity(cause) => format!("cannot tell: {cause}"),
            Self::NoTimeInOld => "cannot tell: the time is 0 in OLD, so nothing was measured there".into(),
            Self::NoCommonModel(Sides { old, new }) => format!(
                "cannot tell: OLD ran on {old} and NEW on {new}; measure both on one model, or compare the \
                 devices themselves after csv-merge --set device_name="
            ),
            Self::FewerSteps(Sides { old, new }) => format!(
                "cannot tell: NEW runs {new} steps in the time of OLD's {old}; if a harness picks them, fix their \
                 number, and if they do the same work, compare --metric total_ms"
            ),
            Self::AllDisturbed(sides) => {
                let sides: Vec<&str> = sides.iter().map(|side| side.in_capitals()).collect();
                format!(
                    "cannot tell: every sample in {} was disturbed; measure it again",
                    sides.join(" and ")
                )
            }
        })
    }
}
