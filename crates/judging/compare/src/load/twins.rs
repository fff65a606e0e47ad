//! Files in a folder that repeat another: test_perf.py's `NAME` beside `NAME.jsonl`, and `NAME.gz` beside `NAME`.
//!
//! Only the fuller one is read. But either may have been replaced alone, so they must agree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use input::Input;
use records::{Reader, Record, Status, field, number};

/// For each case, the times of each part. A sample that failed has an empty time.
type Times = BTreeMap<String, BTreeMap<String, Vec<String>>>;

/// The file that is read in place of `entry`, if there is one.
pub fn fuller_twin(entry: &Path) -> Option<PathBuf> {
    let is_compressed = entry.extension().is_some_and(|own| own == "gz");
    let twin = if is_compressed { entry.with_extension("") } else { entry.with_added_extension("jsonl") };
    twin.exists().then_some(twin)
}

/// Fails unless both files have the same cases, and each time in `copy` is a sample or a median of `twin`.
pub fn check(copy: &Path, twin: &Path) -> Result<()> {
    // What holds no results, such as the program `bench` beside `bench.jsonl`, hides none.
    let Some(copied) = times_in(copy).ok().filter(|times| !times.is_empty()) else { return Ok(()) };
    let full = times_in(twin)?;
    let agrees = |(case, parts): (&String, &BTreeMap<String, Vec<String>>)| {
        let samples = full.get(case).into_iter().flat_map(BTreeMap::values);
        let known: Vec<Option<f64>> = samples.flat_map(|times| values_of(times)).collect();
        parts.values().flatten().all(|time| known.contains(&number::to_f64(time)))
    };
    ensure!(
        copied.keys().eq(full.keys()) && copied.iter().all(agrees),
        "{} and {} are not from the same run; remove the older one, or name the file to compare",
        copy.display(),
        twin.display()
    );
    Ok(())
}

/// Each of `times`, and their median.
fn values_of(times: &[String]) -> Vec<Option<f64>> {
    let times: Vec<&str> = times.iter().map(String::as_str).collect();
    let median = number::median(&times);
    times.into_iter().chain(median.as_deref()).map(number::to_f64).collect()
}

fn times_in(path: &Path) -> Result<Times> {
    let (mut reader, mut record) = (Reader::new(Input::open(path)?)?, Record::default());
    let mut times = Times::new();
    while reader.read(&mut record)? {
        let Some(case) = record.text(field::CASE).filter(|_| record.status() != Status::Skipped) else {
            continue;
        };
        let case =
            miopen::Command::parse(case).map_or_else(|| case.to_owned(), |command| command.as_stored());
        let time = record.text(field::TIME_MS).filter(|_| record.status() == Status::Ok);
        let part = record.text(field::PART).unwrap_or_default().to_owned();
        times.entry(case).or_default().entry(part).or_default().push(time.unwrap_or_default().into());
    }
    Ok(times)
}
