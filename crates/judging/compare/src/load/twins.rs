//! Files in a folder that repeat another: test_perf.py's `NAME` beside `NAME.jsonl`, and `NAME.gz` beside `NAME`.
//!
//! Only the fuller one is read. But either may have been replaced alone, so they must agree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use input::Input;
use records::{Kind, Reader, Record, Status, field, number};

/// For each case and numeric column, its groups of samples.
type Numbers = BTreeMap<String, BTreeMap<String, BTreeMap<Group, Vec<String>>>>;

/// The samples of one part, of which a copy may hold the median. A sample that failed has an empty time.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    All(String),
    Undisturbed(String),
}

/// The file that is read in place of `entry`, if there is one.
pub fn fuller_twin(entry: &Path) -> Option<PathBuf> {
    let is_compressed = entry.extension().is_some_and(|own| own == "gz");
    let twin = if is_compressed { entry.with_extension("") } else { entry.with_added_extension("jsonl") };
    twin.exists().then_some(twin)
}

/// The files that [`fuller_twin`] would pass over for `file`.
pub fn lesser_twins(file: &Path) -> Vec<PathBuf> {
    let mut twins = vec![file.with_added_extension("gz")];
    if file.extension().is_some_and(|own| own == "jsonl") {
        twins.extend([file.with_extension(""), file.with_extension("gz")]);
    }
    twins
}

/// Fails unless both files have the same cases, and in the columns that both have, each number in `copy` is a
/// sample or a median of `twin`.
pub fn check(copy: &Path, twin: &Path) -> Result<()> {
    // What holds no results, such as the program `bench` beside `bench.jsonl`, hides none.
    if !has_cases(copy) {
        return Ok(());
    }
    let (copied, full) = (numbers_in(copy)?, numbers_in(twin)?);
    let mut agrees = copied.keys().eq(full.keys());
    for (copied, full) in copied.values().zip(full.values()) {
        for (column, groups) in copied {
            let Some(full) = full.get(column) else { continue };
            let known: Vec<Option<f64>> = full.values().flat_map(|samples| values_of(samples)).collect();
            agrees &= groups.values().flatten().all(|sample| known.contains(&number::to_f64(sample)));
        }
    }
    ensure!(
        agrees,
        "{} and {} are not from the same run; remove the older one, or name the file to compare",
        copy.display(),
        twin.display()
    );
    Ok(())
}

/// Each of `samples`, and their median.
fn values_of(samples: &[String]) -> Vec<Option<f64>> {
    let samples: Vec<&str> = samples.iter().map(String::as_str).collect();
    let median = number::median(&samples).unwrap_or_default();
    samples.into_iter().chain([median.as_str()]).map(number::to_f64).collect()
}

/// Whether the file's header or its first record has `case`.
fn has_cases(path: &Path) -> bool {
    let Ok(Ok(mut reader)) = Input::open(path).map(Reader::new) else { return false };
    let mut record = Record::default();
    let has_column = reader.columns().any(|name| field::same_name(name, field::CASE));
    // A record that is refused may still have been filled in.
    let _ = reader.read(&mut record);
    has_column || record.get(field::CASE).is_some()
}

fn numbers_in(path: &Path) -> Result<Numbers> {
    let (mut reader, mut record) = (Reader::new(Input::open(path)?)?, Record::default());
    let mut numbers = Numbers::new();
    while reader.read(&mut record)? {
        let Some(case) = record.text(field::CASE).filter(|_| record.status() != Status::Skipped) else {
            continue;
        };
        let case =
            miopen::Command::parse(case).map_or_else(|| case.to_owned(), |command| command.as_stored());
        let time = record.text(field::TIME_MS).filter(|_| record.status() == Status::Ok).unwrap_or_default();
        let others =
            record.iter().filter(|(name, value)| value.kind == Kind::Number && *name != field::TIME_MS);
        let part = record.text(field::PART).unwrap_or_default();
        let columns = numbers.entry(case).or_default();
        for (name, text) in others.map(|(name, value)| (name, value.text)).chain([(field::TIME_MS, time)]) {
            let groups = columns.entry(name.into()).or_default();
            groups.entry(Group::All(part.into())).or_default().push(text.into());
            let undisturbed = groups.entry(Group::Undisturbed(part.into())).or_default();
            if !records::is_disturbed(record.text(field::DISTURBED)) {
                undisturbed.push(text.into());
            }
        }
    }
    Ok(numbers)
}
