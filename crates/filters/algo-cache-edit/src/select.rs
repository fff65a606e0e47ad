//! `--where`, and the columns that users name.

use anyhow::{Result, bail, ensure};
use records::number;
use wildmatch::WildMatch;

use crate::args::Selection;
use crate::cache::Cache;
use crate::row::Row;

/// The name that selects by line number, which is how a damaged or shadowed row is named.
pub const LINE: &str = "line";

pub fn require_column(cache: &Cache, name: &str) -> Result<()> {
    cache.consumer()?;
    if cache.headers.iter().all(|header| header.find(name).is_none()) {
        let names = cache.headers.first().map(|header| header.names.join(", ")).unwrap_or_default();
        bail!("{}: there is no column \"{name}\", only {}", cache.name, cli::excerpt(&names, 800));
    }
    Ok(())
}

/// The entries that meet every condition. Conditions that match nothing are an error, since a typo must not pass.
pub fn rows<'a>(cache: &'a Cache, selection: &'a Selection) -> Result<impl Iterator<Item = Row<'a>>> {
    let mut conditions = Vec::new();
    for (name, wanted) in &selection.conditions {
        let (name, is_negated) = name.strip_suffix('!').map_or((name.as_str(), false), |name| (name, true));
        if name != LINE {
            require_column(cache, name)?;
        }
        conditions.push((name, is_negated, WildMatch::new(wanted), number::shift(wanted, 0)));
    }
    let is_selected = move |row: &Row<'_>| {
        conditions.iter().all(|(name, is_negated, pattern, number)| {
            let line = (row.index + 1).to_string();
            let cell = if *name == LINE { &line } else { row.get(name) };
            (pattern.matches(cell) || (number.is_some() && number::shift(cell, 0) == *number)) != *is_negated
        })
    };
    let mut rows = Row::all(cache).filter(is_selected).peekable();
    let given =
        || selection.conditions.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>();
    ensure!(
        selection.conditions.is_empty() || rows.peek().is_some(),
        "{}: no entry matches {}",
        cache.name,
        given().join(" and ")
    );
    Ok(rows)
}
