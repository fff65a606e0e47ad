//! `--history`: the commit at which each case shifted.
//!
//! `commits` reads the results of each commit, `tracks` regroups them by case, and `findings` judges those.

mod commits;
mod findings;
mod tracks;

pub use commits::read_commits;
pub use findings::analyse;
