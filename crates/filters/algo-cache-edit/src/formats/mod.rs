//! The list of cache formats. Each has a module that implements [`Format`].

mod aiter;
mod gemm;
mod hipblaslt;
pub mod te;
mod tunableop;

use anyhow::{Context, Result};

use crate::cache::Cache;
use crate::format::Format;

/// The formats, in the order in which they are tried on a line.
pub const ALL: &[&dyn Format] = &[&te::Te, &tunableop::TunableOp, &hipblaslt::Override, &aiter::Aiter];

/// The format that has `line` as a stamp, a header or an entry that needs no header.
pub fn detect(line: &str) -> Option<&'static dyn Format> {
    ALL.iter().copied().find(|format| {
        format.stamp_in(line).is_some() || format.is_header(line) || format.implied_header(line).is_some()
    })
}

/// The format of `cache`, unless it is empty.
pub fn of(cache: &Cache) -> Option<&'static dyn Format> {
    ALL.iter().copied().find(|format| Some(format.consumer()) == cache.consumer)
}

/// The format of `cache`, for a verb that cannot work on an empty one.
pub fn require(cache: &Cache) -> Result<&'static dyn Format> {
    let consumer = cache.consumer()?;
    of(cache).with_context(|| format!("{} is not in the list of formats", consumer.name))
}

/// The names of all formats, as in `A, B or C`.
pub fn names() -> String {
    let mut names: Vec<&str> = ALL.iter().map(|format| format.consumer().cache_name).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}
