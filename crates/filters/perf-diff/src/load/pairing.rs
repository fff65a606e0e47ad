//! Matches the series of the two sides.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use miopen::{Command, Direction};

use crate::load::{CaseId, Cases, Series, Side};

/// One case and part. A side that does not have it is an empty series.
pub struct Paired {
    pub part: Option<String>,
    pub old: Series,
    pub new: Series,
}

type Parts = IndexMap<Option<String>, Series>;

pub fn pair(old: Side, new: Side, cases: &Cases, warnings: &mut IndexSet<String>) -> Vec<Paired> {
    let mut by_case: IndexMap<CaseId, [Parts; 2]> = IndexMap::new();
    for (index, side) in [(1, new), (0, old)] {
        for ((case, part), series) in side.series {
            by_case.entry(case).or_default()[index].insert(part, series);
        }
    }
    let mut paired = Vec::new();
    for (case, [mut old, mut new]) in by_case {
        if let Some(command) = cases.command(case) {
            name_direction(&mut old, &new, command);
            if name_direction(&mut new, &old, command) && old.len() > new.len() {
                old.retain(|part, _| new.contains_key(part));
                warnings.insert("NEW is a test_perf.py file, which holds only a command's last direction; the others were not compared".into());
            }
        }
        let spelling =
            new.values().chain(old.values()).next().map(|series| series.spelling.clone()).unwrap_or_default();
        let (failure, is_skipped) =
            new.get(&None).map_or((None, false), |whole| (whole.failure.clone(), whole.is_skipped));
        let has_parts = old.keys().chain(new.keys()).any(Option::is_some);
        let parts: IndexSet<Option<String>> = new.keys().chain(old.keys()).cloned().collect();
        for part in parts {
            let [old, mut new] = [&mut old, &mut new].map(|side| side.swap_remove(&part).unwrap_or_default());
            // A failure without a part fails all of its case, and needs no row of its own.
            if part.is_none() && has_parts && old.values.is_empty() && new.values.is_empty() {
                continue;
            }
            new.failure = new.failure.or_else(|| failure.clone());
            new.is_skipped |= is_skipped;
            new.spelling.clone_from(&spelling);
            paired.push(Paired { part, old, new });
        }
    }
    paired
}

/// test_perf.py's one row for a command is its last direction. Says whether `side` was such a row.
fn name_direction(side: &mut Parts, other: &Parts, command: &Command) -> bool {
    let seen = other.keys().flatten().filter_map(|part| Direction::from_part(part)).max();
    let is_lossy = side.len() == 1 && side.get(&None).is_some_and(|series| !series.values.is_empty());
    let Some(seen) = seen.filter(|_| is_lossy) else { return false };
    let last = command.directions().pop().unwrap_or(seen);
    *side = side.drain(..).map(|(_, series)| (Some(last.part().to_owned()), series)).collect();
    true
}

/// Google Benchmark puts how long it measures into a benchmark's name. Where just one benchmark of each side
/// differs from the other only in that, they are the same.
pub fn follow_renames(old: &mut Side, new: &Side) {
    const OPTIONS: [&str; 4] = ["iterations:", "min_time:", "min_warmup_time:", "repeats:"];
    let bare = |name: &str| {
        let is_option = |piece: &&str| OPTIONS.iter().any(|option| piece.starts_with(option));
        name.split('/').filter(|piece| !is_option(piece)).collect::<Vec<_>>().join("/")
    };
    let mut unmatched: HashMap<_, [Vec<_>; 2]> = HashMap::new();
    for (index, (side, other)) in [(&*old, new), (new, &*old)].into_iter().enumerate() {
        for (key, series) in side.series.iter().filter(|(key, _)| !other.series.contains_key(*key)) {
            unmatched.entry((bare(&series.spelling), key.1.as_deref().map(bare))).or_default()[index]
                .push(key.clone());
        }
    }
    for [from, to] in unmatched.into_values() {
        if let ([from], [to]) = (from.as_slice(), to.as_slice())
            && let Some(index) = old.series.get_index_of(from)
        {
            let _ = old.series.replace_index(index, to.clone());
        }
    }
}
