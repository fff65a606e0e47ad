//! The records that `update` reads, as one request per entry.

use anyhow::{Result, ensure};
use cli::note;
use indexmap::IndexMap;
use input::Input;
use records::{Reader, Record, Status, field, number};

use super::bench::ENTRY;

/// An entry that the cache is to have.
pub struct Request {
    /// Where its record stands, as `file:line`.
    pub place: String,
    pub entry: Record,
    /// For an entry from `bench`, these are the samples of the fastest solution, whose median is the time.
    pub samples: Vec<Record>,
}

pub fn read() -> Result<Vec<Request>> {
    let (mut reader, mut record) = (Reader::new(Input::stdin())?, Record::default());
    let mut requests = Vec::new();
    let mut measured: IndexMap<String, Request> = IndexMap::new();
    let mut failed: Vec<Record> = Vec::new();
    let mut disturbed = 0;
    while reader.read(&mut record)? {
        let place = || reader.error("").to_string().trim_end_matches(": ").to_owned();
        match (record.status(), record.text(ENTRY)) {
            (Status::Ok, _) if records::is_disturbed(record.text(field::DISTURBED)) => disturbed += 1,
            (Status::Ok, None) => {
                requests.push(Request { place: place(), entry: record.clone(), samples: Vec::new() })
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
                    .or_insert_with(|| Request { place: place(), entry, samples: Vec::new() })
                    .samples
                    .push(record.clone());
            }
            _ => failed.push(record.clone()),
        }
    }
    // A solution that was wrong once is not to be trusted for having been right once.
    for wrong in failed.iter().filter(|record| record.status() == Status::Wrong) {
        if let Some(request) = wrong.text(ENTRY).and_then(|json| measured.get_mut(json)) {
            request.samples.retain(|sample| sample.text(field::SOLVER_ID) != wrong.text(field::SOLVER_ID));
        }
    }
    for request in measured.into_values() {
        if let Some(samples) = fastest(request.samples) {
            requests.push(Request { samples, ..request });
        }
    }
    if disturbed > 0 {
        let message = format!("{disturbed} records are disturbed, and change nothing; measure them again");
        ensure!(!requests.is_empty(), "<stdin>: {message}");
        note!("{message}");
    }
    ensure!(!requests.is_empty(), "<stdin>: there is no ok record");
    if !failed.is_empty() {
        note!("{} records are not ok, and change nothing", failed.len());
    }
    Ok(requests)
}

fn time_of(record: &Record) -> Option<f64> {
    number::to_f64(record.text(field::TIME_MS)?).filter(|&time| time > 0.0)
}

/// The samples of the solution with the best median time, sorted by time.
fn fastest(mut samples: Vec<Record>) -> Option<Vec<Record>> {
    let time = |record: &Record| time_of(record).unwrap_or(f64::MAX);
    samples.sort_by(|a, b| {
        a.text(field::SOLVER_ID).cmp(&b.text(field::SOLVER_ID)).then(time(a).total_cmp(&time(b)))
    });
    let solutions = samples.chunk_by(|a, b| a.text(field::SOLVER_ID) == b.text(field::SOLVER_ID));
    solutions.min_by(|a, b| time(&a[a.len() / 2]).total_cmp(&time(&b[b.len() / 2]))).map(<[Record]>::to_vec)
}
