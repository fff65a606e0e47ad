//! Puts the commits of a history in order, or refuses to.
//!
//! `clues` collects what the inputs show, with the help of `dates`, `names` and `git`. `sort` weighs that.
//! `locate` finds the place of a further commit in that order.

mod clues;
mod dates;
mod git;
mod locate;
mod names;
mod sort;

pub use clues::{Clues, Source};
pub use locate::Locator;
pub use sort::sort;
