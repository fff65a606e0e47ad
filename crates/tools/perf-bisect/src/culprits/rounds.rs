//! Reads the samples of a search into rounds, each of which compares two commits.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;
use input::Input;
use records::{Reader, Record, field};

use super::range::Range;
use compare::load::{Loader, SeriesByCase};
use compare::model::{Side, Sides};

pub struct Round {
    pub commits: [usize; 2],
    /// For either commit, the samples of each metric.
    pub sides: Sides<Vec<SeriesByCase>>,
}

/// perf-bisect marks each record with its `round`, `old_commit` and `new_commit`, and drv-run with its `build`.
pub fn read(path: &Path, range: &Range, loader: &mut Loader) -> Result<Vec<Round>> {
    let mut rounds: IndexMap<(String, [usize; 2]), Round> = IndexMap::new();
    let empty: Vec<SeriesByCase> =
        (0..loader.metrics().len()).map(|metric| SeriesByCase::new(String::new(), metric)).collect();
    let (mut reader, mut record) = (Reader::new(Input::open(path)?)?, Record::default());
    while reader.read(&mut record)? {
        let Some((name, commits, side)) = place_of(&record, range) else {
            return Err(reader.error("this is no sample of a round between two commits of the range"));
        };
        let round = rounds
            .entry((name.to_owned(), commits))
            .or_insert_with(|| Round { commits, sides: Sides::from_fn(|_| empty.clone()) });
        for of_metric in &mut round.sides[side] {
            loader.add(&record, of_metric).map_err(|cause| reader.error(cause))?;
        }
    }
    Ok(rounds.into_values().collect())
}

/// The name and the commits of the record's round, and which of those commits it measures.
fn place_of<'a>(record: &'a Record, range: &Range) -> Option<(&'a str, [usize; 2], Side)> {
    let [old, new] = ["old_commit", "new_commit"].map(|name| range.find(record.text(name)?));
    let side = record.text(field::BUILD)?.parse().ok()?;
    Some((record.text("round")?, [old?, new?], side))
}
