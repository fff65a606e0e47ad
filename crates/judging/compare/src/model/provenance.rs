//! What was measured, where and when, as far as the records say.

/// One side of a comparison, or a whole history.
#[derive(Clone, Default)]
pub struct Provenance {
    /// The text of `--label`, or else the path.
    pub label: String,
    /// The distinct commits, in the order in which they were read.
    pub commits: Vec<String>,
    /// The date of the first of `commits`, as its records spell it.
    pub commit_date: Option<String>,
    /// The subject of the first of `commits`.
    pub commit_subject: Option<String>,
    /// The distinct device models. A device whose model is not recorded appears under its own name.
    pub devices: Vec<String>,
    /// When the first and the last run started, as the records spell it.
    pub started: Option<[String; 2]>,
}
