//! Matches the series of the two sides.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use miopen::{Command, Direction};

use super::cases::{CaseId, Cases};
use super::series::{Series, SeriesByCase};
use crate::model::{Note, Part, Side, Sides, Traced};

/// One case and part. A side that does not have it is an empty series.
#[derive(Clone, Default)]
pub struct Paired {
    /// What the series measure of their case.
    pub part: Part,
    /// The series of OLD.
    pub old: Series,
    /// The series of NEW.
    pub new: Series,
    /// Its role in a traced job, once that has been arranged.
    pub traced: Option<Box<Traced>>,
    /// What a reader should know of how its values were made.
    pub note: Option<Note>,
}

impl Paired {
    /// Both series.
    pub fn sides(&self) -> Sides<&Series> {
        Sides { old: &self.old, new: &self.new }
    }
}

type Parts = IndexMap<Part, Series>;

/// Matches the series by case and part. The cases of NEW come first, in its order.
pub fn pair(
    old: SeriesByCase,
    new: SeriesByCase,
    cases: &Cases,
    warnings: &mut IndexSet<String>,
) -> Vec<Paired> {
    let mut by_case: IndexMap<CaseId, (Parts, Parts)> = IndexMap::new();
    // Most cases have one part. A map that grows by itself starts with room for three, which are large.
    let one_part_each = || (Parts::with_capacity(1), Parts::with_capacity(1));
    for ((case, part), series) in new.series {
        let (_, new_parts) = by_case.entry(case).or_insert_with(one_part_each);
        new_parts.insert(part, series);
    }
    for ((case, part), series) in old.series {
        let (old_parts, _) = by_case.entry(case).or_insert_with(one_part_each);
        old_parts.insert(part, series);
    }
    let mut paired = Vec::new();
    for (case, (mut old, mut new)) in by_case {
        if let Some(command) = cases.command(case) {
            align_directions(&mut old, &mut new, command, warnings);
        }
        let spelling =
            new.values().chain(old.values()).next().map(|series| series.spelling.clone()).unwrap_or_default();
        let (failure, is_skipped) =
            new.get(&Part::Whole).map_or((None, false), |whole| (whole.failure.clone(), whole.is_skipped));
        let has_parts = old.keys().chain(new.keys()).any(|part| *part != Part::Whole);
        let parts: IndexSet<Part> = new.keys().chain(old.keys()).cloned().collect();
        for part in parts {
            let [old, mut new] = [&mut old, &mut new].map(|side| side.swap_remove(&part).unwrap_or_default());
            // A failure without a part fails all of its case, and needs no row of its own.
            if part == Part::Whole && has_parts && !old.has_result() && !new.has_result() {
                continue;
            }
            new.failure = new.failure.or_else(|| failure.clone());
            new.is_skipped |= is_skipped;
            new.spelling.clone_from(&spelling);
            paired.push(Paired { part, old, new, traced: None, note: None });
        }
    }
    paired
}

/// test_perf.py writes one row for a command, which holds its last direction. Where the other side names its
/// directions, that row gets the name of its own.
fn align_directions(old: &mut Parts, new: &mut Parts, command: &Command, warnings: &mut IndexSet<String>) {
    if let Some(direction) = unnamed_direction(old, new, command) {
        name_only_part(old, direction);
    }
    if let Some(direction) = unnamed_direction(new, old, command) {
        name_only_part(new, direction);
        if old.len() > new.len() {
            old.retain(|part, _| new.contains_key(part));
            warnings.insert(
                "NEW is a test_perf.py file, which holds only a command's last direction; \
                 the others were not compared"
                    .into(),
            );
        }
    }
}

/// The direction that `side` measured, if it is a row of test_perf.py and `other` names its directions.
fn unnamed_direction(side: &Parts, other: &Parts, command: &Command) -> Option<Direction> {
    if side.len() != 1 || !side.get(&Part::Whole)?.has_result() {
        return None;
    }
    let last_of_other = other.keys().filter_map(|part| Direction::from_part(&part.text()?)).max()?;
    Some(command.directions().pop().unwrap_or(last_of_other))
}

fn name_only_part(side: &mut Parts, direction: Direction) {
    if let Some((_, series)) = side.pop() {
        side.insert(Part::Named(direction.part().into()), series);
    }
}

/// Google Benchmark puts how long it measures into a benchmark's name. Where just one benchmark of each side
/// differs from the other only in that, they are the same.
pub fn follow_renames(old: &mut SeriesByCase, new: &SeriesByCase) {
    const OPTIONS: [&str; 4] = ["iterations:", "min_time:", "min_warmup_time:", "repeats:"];
    let without_options = |name: &str| {
        let is_option = |piece: &&str| OPTIONS.iter().any(|option| piece.starts_with(option));
        name.split('/').filter(|piece| !is_option(piece)).collect::<Vec<_>>().join("/")
    };
    let mut unmatched: HashMap<_, Sides<Vec<_>>> = HashMap::new();
    let sides = Sides { old: &old.series, new: &new.series };
    for side in Side::BOTH {
        for (key, series) in sides[side].iter().filter(|(key, _)| !sides[side.other()].contains_key(*key)) {
            let name = without_options(&series.spelling);
            let part = key.1.text().as_deref().map(without_options);
            unmatched.entry((name, part)).or_default()[side].push(key.clone());
        }
    }
    for Sides { old: from, new: to } in unmatched.into_values() {
        if let ([from], [to]) = (from.as_slice(), to.as_slice())
            && let Some(index) = old.series.get_index_of(from)
        {
            let _ = old.series.replace_index(index, to.clone());
        }
    }
}
