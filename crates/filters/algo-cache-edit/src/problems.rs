//! What the real consumer would do wrong with a file.

use foldhash::HashMap;

use crate::cache::{Cache, Role};
use crate::fault::{Effect, Fault};
use crate::format::Format;
use crate::formats;
use crate::row::Row;
use crate::stamp::contrast;
use crate::workspace::Workspace;

pub struct Problem {
    pub index: usize,
    pub effect: Effect,
    pub cause: String,
}

/// The problems of `cache` in order of line. `other` adds faults of rows that depend on more than the file.
pub fn find(cache: &Cache, other: impl Fn(&Row<'_>) -> Option<Fault>) -> Vec<Problem> {
    let Some(format) = formats::of(cache) else { return Vec::new() };
    let mut problems = Vec::new();
    let mut seen: HashMap<Vec<u8>, Vec<(usize, Workspace)>> = HashMap::default();
    for index in 0..cache.lines.len() {
        let mut fault = format.line_fault(cache, index);
        if cache.lines[index].role == Role::Entry && fault.is_none() {
            let row = Row::new(cache, index);
            fault = other(&row)
                .or_else(|| format.row_fault(&row))
                .or_else(|| stale(&row))
                .or_else(|| shadowed(format, &row, &mut seen));
        }
        if let Some((effect, cause)) = fault {
            problems.push(Problem { index, effect, cause });
        }
    }
    // One mention of what ruins the whole file will do, such as a CR on every line.
    let mut causes = foldhash::HashSet::default();
    problems.retain(|problem| problem.effect != Effect::DropsFile || causes.insert(problem.cause.clone()));
    problems
}

/// Why the last row of a file that ends without a line end seems to be only the start of one.
pub fn cut_short(row: &Row<'_>) -> Option<String> {
    let is_open = row.index + 1 == row.cache.lines.len() && row.cache.line_end(row.index).is_empty();
    if !is_open {
        return None;
    }
    let (effect, cause) = formats::of(row.cache)?.row_fault(row)?;
    (effect == Effect::Torn).then_some(cause)
}

fn stale(row: &Row<'_>) -> Option<Fault> {
    let (own, counted) = (row.cache.stamp_of(row.index), row.cache.stamp());
    if own == counted {
        return None;
    }
    Some((
        Effect::Stale,
        format!("its version stamp is not the one that is checked: {}", contrast(own, counted)),
    ))
}

fn shadowed(
    format: &dyn Format,
    row: &Row<'_>,
    seen: &mut HashMap<Vec<u8>, Vec<(usize, Workspace)>>,
) -> Option<Fault> {
    let (earlier, workspace) = (seen.entry(row.key()).or_default(), row.workspace());
    let Some(&(first, _)) = earlier.iter().find(|(_, other)| other.overlaps(workspace)) else {
        earlier.push((row.index, workspace));
        return None;
    };
    let first_row = Row::new(row.cache, first);
    let [used, own] = [&first_row, row].map(Row::algorithm);
    let choice = if used == own { "the same algorithm".into() } else { format!("{used} instead of {own}") };
    let cause = format!("line {} has the same key, with {choice}{}", first + 1, format.duplicate_exception());
    Some((format.duplicate_effect(&first_row, row)?, cause))
}
