//! Drops the samples that were read twice, because two files of a folder hold the same run.
//!
//! Equal values alone prove nothing: a coarse timer gives them in honest runs. So a sample is a copy only if
//! its `run_id` says so, or if its whole file repeats another in a way that chance cannot explain.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::places::Places;
use super::series::{Sample, Series, SeriesByCase};
use crate::metric::Metric;

/// Two runs do not give this many different values of a case in the same order.
const TELLING_VALUES: usize = 3;
/// Two runs do not give the same time to this many digits.
const TELLING_DIGITS: usize = 6;

/// Drops the copies from `side`, which was read from `files`. Returns the numbers of the files that held some.
pub fn drop_from(
    side: &mut SeriesByCase,
    files: &[PathBuf],
    metric: &Metric,
    places: &Places,
) -> BTreeSet<usize> {
    let mut with_copies = BTreeSet::new();
    if files.len() < 2 {
        return with_copies;
    }
    let is_copy = copied_files(side, files, metric, places);
    for series in side.series.values_mut() {
        // For each process and value: how often it has been kept, and how often the current file has had it.
        let mut counts: HashMap<_, Counts> = HashMap::new();
        series.retain(|sample| {
            let file = sample.source.file;
            let is_new = !is_copy[file]
                && sample.source.run.is_none_or(|run| {
                    let key = (run, sample.value.to_bits(), places.model(sample.place));
                    counts.entry(key).or_default().is_new_in(file)
                });
            if !is_new {
                with_copies.insert(file);
            }
            is_new
        });
    }
    with_copies
}

/// How often one process gave one value. It may do so several times, but then one file shows them all.
#[derive(Default)]
struct Counts {
    kept: usize,
    file: usize,
    in_file: usize,
}

impl Counts {
    fn is_new_in(&mut self, file: usize) -> bool {
        self.in_file = if file == self.file { self.in_file + 1 } else { 1 };
        self.file = file;
        let is_new = self.in_file > self.kept;
        self.kept = self.kept.max(self.in_file);
        is_new
    }
}

/// For each file, whether it only repeats another one, which is kept.
fn copied_files(side: &SeriesByCase, files: &[PathBuf], metric: &Metric, places: &Places) -> Vec<bool> {
    // For each file, the other files that hold all that has been seen of it.
    let mut holders: Vec<Option<Vec<usize>>> = vec![None; files.len()];
    let mut is_telling = vec![false; files.len()];
    for series in side.series.values() {
        let samples = by_file(series);
        let blocks: Vec<&[Sample]> = samples.chunk_by(|a, b| a.source.file == b.source.file).collect();
        let file_of = |block: &[Sample]| block[0].source.file;
        for &block in &blocks {
            let file = file_of(block);
            let others =
                || blocks.iter().map(|other| file_of(other)).filter(|&other| other != file).collect();
            let holders = holders[file].get_or_insert_with(others);
            holders.retain(|&other| {
                let found = blocks.binary_search_by_key(&other, |block| file_of(block));
                found.is_ok_and(|index| holds(blocks[index], block, places))
            });
            if !holders.is_empty() && !is_telling[file] {
                is_telling[file] = cannot_recur(block, metric);
            }
        }
    }
    let mut is_copy = vec![false; files.len()];
    for file in (0..files.len()).rev() {
        let is_original =
            |&other: &usize| !is_copy[other] && (is_telling[file] || are_twins(&files[file], &files[other]));
        is_copy[file] = holders[file].iter().flatten().any(is_original);
    }
    is_copy
}

fn by_file(series: &Series) -> Vec<Sample> {
    let disturbed = series.disturbed.iter().map(|disturbed| disturbed.sample);
    let mut samples: Vec<Sample> = series.samples().chain(disturbed).collect();
    samples.sort_by_key(|sample| sample.source.file);
    samples
}

/// Whether `whole` has every sample of `part`, in the same order. A copy may have lost its `run_id`.
fn holds(whole: &[Sample], part: &[Sample], places: &Places) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|copy| {
        rest.any(|original| {
            original.value == copy.value
                && !places.differ(original.place, copy.place)
                && (copy.source.run.is_none() || copy.source.run == original.source.run)
        })
    })
}

/// Whether another run would hardly give the same `samples`.
fn cannot_recur(samples: &[Sample], metric: &Metric) -> bool {
    let distinct: BTreeSet<u64> = samples.iter().map(|sample| sample.value.to_bits()).collect();
    let digits = |value: f64| value.to_string().replace('.', "").trim_matches('0').len();
    distinct.len() >= TELLING_VALUES
        || (metric.is_duration && samples.iter().any(|sample| digits(sample.value) >= TELLING_DIGITS))
}

/// Whether two files differ only in their format, as `run.csv` and `run.jsonl` do, and `run.1` and `run.2` not.
fn are_twins(a: &Path, b: &Path) -> bool {
    let names_format = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        ["csv", "tsv", "json", "jsonl", "ndjson", "txt"]
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    };
    names_format(a) && names_format(b) && a.with_extension("") == b.with_extension("")
}
