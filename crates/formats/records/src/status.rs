//! The `status` field.

/// What became of a measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The measurement was made.
    Ok,
    /// The program reported a failure.
    Failed,
    /// The result did not verify.
    Wrong,
    /// The program or the GPU crashed.
    Crashed,
    /// The program was stopped for taking too long.
    Timeout,
    /// No result was found.
    Incomplete,
    /// The measurement was left out on purpose.
    Skipped,
}

impl Status {
    const ALL: [Self; 7] =
        [Self::Ok, Self::Failed, Self::Wrong, Self::Crashed, Self::Timeout, Self::Incomplete, Self::Skipped];

    /// Reads the field. Absent is ok; a word that we do not know is a failure, so that it cannot pass.
    pub fn parse(text: Option<&str>) -> Self {
        match text.map(str::trim) {
            None | Some("") => Self::Ok,
            Some(word) => Self::ALL
                .into_iter()
                .find(|status| status.name().eq_ignore_ascii_case(word))
                .unwrap_or(Self::Failed),
        }
    }

    /// The word in a record.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Wrong => "wrong",
            Self::Crashed => "crashed",
            Self::Timeout => "timeout",
            Self::Incomplete => "incomplete",
            Self::Skipped => "skipped",
        }
    }

    /// Whether the status is neither ok nor skipped.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Ok | Self::Skipped)
    }
}

/// Whether this value of the field `disturbed` gives a cause. Other tools and spreadsheets write a "no" there.
pub fn is_disturbed(text: Option<&str>) -> bool {
    let denials = ["", "false", "no", "0"];
    text.is_some_and(|text| !denials.iter().any(|denial| denial.eq_ignore_ascii_case(text.trim())))
}
