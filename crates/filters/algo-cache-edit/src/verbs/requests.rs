//! The records that `update` reads, as one wish per entry.

use anyhow::{Result, ensure};
use cli::note;
use indexmap::IndexMap;
use input::Input;
use records::{Reader, Record, Status, field, number};

use super::bench::ENTRY;

/// An entry that the cache is to have.
pub struct Wish {
    /// `file:line` of its record.
    pub place: String,
    pub entry: Record,
    /// If it comes from `bench`: the samples of the fastest solution, whose median is the time.
    pub samples: Vec<Record>,
}

pub fn read() -> Result<Vec<Wish>> {
    let (mut reader, mut record) = (Reader::new(Input::stdin())?, Record::default());
    let mut wishes = Vec::new();
    let mut measured: IndexMap<String, Wish> = IndexMap::new();
    let mut failed: Vec<Record> = Vec::new();
    while reader.read(&mut record)? {
        let place = || reader.error("").to_string().trim_end_matches(": ").to_owned();
        match (record.status(), record.text(ENTRY)) {
            (Status::Ok, None) => {
                wishes.push(Wish { place: place(), entry: record.clone(), samples: Vec::new() })
            }
            (Status::Ok, Some(json)) => {
                ensure!(
                    time_of(&record).is_some(),
                    reader.error("the record has no time_ms above 0; pass it through drv-run and log-parse")
                );
                let mut entry = Record::default();
                records::parse_json(json.as_bytes(), &mut entry)
                    .map_err(|cause| reader.error(format!("{ENTRY}: {cause}")))?;
                measured
                    .entry(json.into())
                    .or_insert_with(|| Wish { place: place(), entry, samples: Vec::new() })
                    .samples
                    .push(record.clone());
            }
            _ => failed.push(record.clone()),
        }
    }
    // A solution that was wrong once is not to be trusted for having been right once.
    for wrong in failed.iter().filter(|record| record.status() == Status::Wrong) {
        if let Some(wish) = wrong.text(ENTRY).and_then(|json| measured.get_mut(json)) {
            wish.samples.retain(|sample| sample.text(field::SOLVER_ID) != wrong.text(field::SOLVER_ID));
        }
    }
    wishes.extend(
        measured.into_values().filter_map(|wish| Some(Wish { samples: fastest(wish.samples)?, ..wish })),
    );
    ensure!(!wishes.is_empty(), "<stdin>: there is no ok record");
    if !failed.is_empty() {
        note!("{} records are not ok, and change nothing", failed.len());
    }
    Ok(wishes)
}

fn time_of(record: &Record) -> Option<f64> {
    number::to_f64(record.text(field::TIME_MS)?).filter(|&time| time > 0.0)
}

/// Sorted by time.
fn fastest(mut samples: Vec<Record>) -> Option<Vec<Record>> {
    let time = |record: &Record| time_of(record).unwrap_or(f64::MAX);
    samples.sort_by(|a, b| {
        a.text(field::SOLVER_ID).cmp(&b.text(field::SOLVER_ID)).then(time(a).total_cmp(&time(b)))
    });
    let solutions = samples.chunk_by(|a, b| a.text(field::SOLVER_ID) == b.text(field::SOLVER_ID));
    solutions.min_by(|a, b| time(&a[a.len() / 2]).total_cmp(&time(&b[b.len() / 2]))).map(<[Record]>::to_vec)
}
