//! Puts the commits of a history in order, or refuses to.
//!
//! `clues` collects what the inputs show, with the help of `dates`, `names` and `git`. `sort` weighs that.

mod clues;
mod dates;
mod git;
mod names;
mod sort;

pub use clues::{Clues, Source};
pub use sort::sort;
