//! `--history`: the commit at which each case shifted.
//!
//! `commits` reads the results of each commit, `order` sorts the commits, `tracks` regroups their results by
//! case, and `findings` judges those.

mod commits;
mod findings;
mod order;
mod tracks;

pub use commits::read_commits;
pub use findings::analyse;
