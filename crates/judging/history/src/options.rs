//! The options that say which commit a result belongs to, in what order the commits came, and which steps are accepted.

use std::path::PathBuf;

/// The heading under which `--help` lists these options.
pub const HELP_HEADING: &str = "A history of commits";

/// How to find the commits. The command that has these options must also have a flag `history`.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// With --history: the column that names a record's commit [default: commit, else the file's name]
    #[arg(long, value_name = "COL", requires = "history", help_heading = HELP_HEADING)]
    pub(crate) commit_column: Option<String>,

    /// With --history: what puts the commits in order [default: the first of git, dates and names that can]
    #[arg(long, value_enum, value_name = "BY", requires = "history", help_heading = HELP_HEADING)]
    pub(crate) order: Option<Order>,

    /// With --history: the git repository of the commits [default: the current folder's, if it has them]
    #[arg(long, value_name = "DIR", requires = "history", help_heading = HELP_HEADING)]
    pub(crate) repo: Option<PathBuf>,

    /// With --history: a table of intended slowdowns (case, commit, reason) and of renames (case, was, reason)
    #[arg(long, value_name = "FILE", requires = "history", help_heading = HELP_HEADING)]
    pub accept: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// The history of the git repository
    Git,
    /// The records' commit_date, else another column of dates, else when they were started
    Dates,
    /// The numbers or dates in the names of the commits or of their files
    Names,
    /// The order of the files on the command line, and of the rows in them
    Given,
}
