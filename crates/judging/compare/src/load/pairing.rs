//! Matches the series of the two sides.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use miopen::{Command, Direction};

use super::cases::CaseId;
use super::namesakes;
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

type Parts = IndexMap<Part, Series, RandomState>;

/// The memory of the series that have been taken is given back after this many.
const FREED_AT_ONCE: usize = 1 << 14;

/// The cases of both sides, to be taken one at a time. Those of NEW come first, in its order.
pub struct Pairs {
    /// The series that are left, grouped by case. The next case is the last.
    sides: Sides<SeriesByCase>,
}

impl Pairs {
    /// Matches the series by case and part.
    pub fn new(mut old: SeriesByCase, new: SeriesByCase) -> Self {
        follow_renames(&mut old, &new);
        namesakes::doubt_unmatched(&mut old, &new);
        let order: IndexSet<CaseId, RandomState> =
            new.series.keys().chain(old.series.keys()).map(|(case, _)| *case).collect();
        let mut sides = Sides { old, new };
        for side in Side::BOTH {
            sides[side].series.sort_by_cached_key(|(case, _), _| order.get_index_of(case));
            sides[side].series.reverse();
        }
        Self { sides }
    }

    /// The parts of the next case.
    pub fn next_case(&mut self, warnings: &mut IndexSet<String>) -> Option<Vec<Paired>> {
        let ((case, _), series) = self.sides.new.series.last().or(self.sides.old.series.last())?;
        let (case, spelling) = (*case, series.spelling.clone());
        let Sides { mut old, mut new } = Sides::from_fn(|side| take_parts(&mut self.sides[side], case));
        align_directions(&mut old, &mut new, &spelling, warnings);
        let (failure, is_skipped) =
            new.get(&Part::Whole).map_or((None, false), |whole| (whole.failure.clone(), whole.is_skipped));
        let has_parts = old.keys().chain(new.keys()).any(|part| *part != Part::Whole);
        let parts: IndexSet<Part, RandomState> = new.keys().chain(old.keys()).cloned().collect();
        let mut paired = Vec::with_capacity(parts.len());
        for part in parts {
            let [old, mut new] = [&mut old, &mut new].map(|side| side.swap_remove(&part).unwrap_or_default());
            // A failure without a part fails all of its case, and needs no row of its own.
            if part == Part::Whole && has_parts && !old.has_result() && !new.has_result() {
                continue;
            }
            new.failure = new.failure.or_else(|| failure.clone());
            new.is_skipped |= is_skipped;
            new.spelling.clone_from(&spelling);
            namesakes::note_other_options(Sides { old: &old, new: &new }, warnings);
            paired.push(Paired { part, old, new, traced: None, note: None });
        }
        Some(paired)
    }
}

/// Takes the series of `case` from the end of `side`.
fn take_parts(side: &mut SeriesByCase, case: CaseId) -> Parts {
    let mut parts = Parts::with_capacity_and_hasher(1, RandomState::default());
    while side.series.last().is_some_and(|((own, _), _)| *own == case) {
        parts.extend(side.series.pop().map(|((_, part), series)| (part, series)));
        // The rows that are made of the series need their memory.
        if side.series.len().is_multiple_of(FREED_AT_ONCE) {
            side.series.shrink_to_fit();
        }
    }
    parts
}

/// test_perf.py writes one row for a command, which holds its last direction. Where the other side names its
/// directions, that row gets the name of its own.
fn align_directions(old: &mut Parts, new: &mut Parts, case: &str, warnings: &mut IndexSet<String>) {
    if let Some(direction) = unnamed_direction(old, new, case) {
        name_only_part(old, direction);
    }
    if let Some(direction) = unnamed_direction(new, old, case) {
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
fn unnamed_direction(side: &Parts, other: &Parts, case: &str) -> Option<Direction> {
    if side.len() != 1 || !side.get(&Part::Whole)?.has_result() {
        return None;
    }
    let last_of_other = other.keys().filter_map(|part| Direction::from_part(&part.text()?)).max()?;
    Some(Command::parse(case)?.directions().pop().unwrap_or(last_of_other))
}

fn name_only_part(side: &mut Parts, direction: Direction) {
    if let Some((_, series)) = side.pop() {
        side.insert(Part::Named(direction.part().into()), series);
    }
}

/// Google Benchmark puts how long it measures into a benchmark's name. Where just one benchmark of each side
/// differs from the other only in that, or in the number of a device, they are the same.
fn follow_renames(old: &mut SeriesByCase, new: &SeriesByCase) {
    const OPTIONS: [&str; 4] = ["iterations:", "min_time:", "min_warmup_time:", "repeats:"];
    let without_options = |name: &str| {
        let is_option = |piece: &&str| OPTIONS.iter().any(|option| piece.starts_with(option));
        namesakes::without_device(
            &name.split('/').filter(|piece| !is_option(piece)).collect::<Vec<_>>().join("/"),
        )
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
