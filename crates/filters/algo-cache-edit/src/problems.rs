//! What the real consumer would do wrong with a file.

use foldhash::HashMap;

use crate::cache::{Cache, Role, contrast};
use crate::formats::{Format, Workspace};
use crate::row::Row;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Effect {
    /// Nothing of the file is loaded.
    DropsFile,
    /// The consumer raises an error.
    Throws,
    SkipsRow,
    /// An earlier entry of the same key is used instead.
    Shadowed,
    /// The row is loaded with values that were never tuned.
    Torn,
    /// The row is loaded although it was tuned for another version.
    Stale,
}

impl Effect {
    pub fn name(self) -> &'static str {
        match self {
            Self::DropsFile => "drops the file",
            Self::Throws => "throws",
            Self::SkipsRow => "skips the row",
            Self::Shadowed => "shadows the entry",
            Self::Torn => "loads a torn row",
            Self::Stale => "loads a stale row",
        }
    }
}

pub struct Problem {
    pub index: usize,
    pub effect: Effect,
    pub cause: String,
}

/// An effect and its cause.
pub type Fault = (Effect, String);

/// In order of line. `other` adds faults of rows that depend on more than the file.
pub fn find(cache: &Cache, other: impl Fn(&Row<'_>) -> Option<Fault>) -> Vec<Problem> {
    let Some(format) = cache.format else { return Vec::new() };
    let mut problems = Vec::new();
    let mut seen: HashMap<Vec<u8>, Vec<(usize, Workspace)>> = HashMap::default();
    for index in 0..cache.lines.len() {
        let mut fault = format.line_fault(cache, index);
        if cache.lines[index].role == Role::Entry && fault.is_none() {
            let row = cache.row(index);
            fault = other(&row)
                .or_else(|| format.row_fault(&row))
                .or_else(|| stale(&row))
                .or_else(|| shadowed(format, &row, &mut seen));
        }
        problems.extend(fault.map(|(effect, cause)| Problem { index, effect, cause }));
    }
    // One mention of what ruins the whole file will do, such as a CR on every line.
    let mut causes = foldhash::HashSet::default();
    problems.retain(|problem| problem.effect != Effect::DropsFile || causes.insert(problem.cause.clone()));
    problems
}

/// Why the last row of a file that ends without a line end seems to be only the start of one.
pub fn cut_short(row: &Row<'_>) -> Option<String> {
    let is_open = row.index + 1 == row.cache.lines.len() && row.cache.line_end(row.index).is_empty();
    let (effect, cause) = is_open.then(|| row.header.format.row_fault(row))??;
    (effect == Effect::Torn).then_some(cause)
}

fn stale(row: &Row<'_>) -> Option<Fault> {
    let (own, counted) = (row.cache.stamp_of(row.index), row.cache.stamp());
    (own != counted).then(|| {
        (
            Effect::Stale,
            format!("its version stamp is not the one that is checked: {}", contrast(own, counted)),
        )
    })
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
    let [used, own] = [&row.cache.row(first), row].map(Row::algorithm);
    let choice = if used == own { "the same algorithm".into() } else { format!("{used} instead of {own}") };
    Some((format.duplicate_effect(), format!("line {} has the same key, with {choice}", first + 1)))
}

/// Why the first line would not be recognised by a reader that compares bytes.
pub fn first_line_fault(cache: &Cache, index: usize, wanted: Role, what: &str) -> Option<Fault> {
    let cause = match cache.lines[index].role {
        _ if index > 0 => return None,
        _ if cache.has_mark => "the file starts with a byte-order mark".into(),
        role if role != wanted => format!("line 1 is not the {what}"),
        _ if cache.line_end(0).contains(&b'\r') => format!("the {what} ends in CR (CRLF line ends)"),
        _ => return None,
    };
    Some((Effect::DropsFile, cause))
}
