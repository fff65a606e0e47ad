//! `show` and `get`.

use std::io::Write;

use anyhow::Result;
use cli::{Exit, note};
use records::{Record, Status, field, number};

use crate::args::{Files, Selection};
use crate::row::Row;
use crate::{cache, select, storage};

/// The field that keeps an entry from being put into a cache of another version unnoticed.
pub const STAMP: &str = "stamp";

pub fn record_of(row: &Row<'_>) -> Record {
    let (mut record, stamp) = (row.record(), row.cache.stamp_of(row.index));
    // In records this field is a number, and PyTorch writes `inf` for what it could not time.
    if record.text(field::TIME_MS).is_some_and(|time| number::to_f64(time).is_none()) {
        record.remove(field::TIME_MS);
    }
    if !stamp.is_empty() {
        record.set_text(STAMP, &cache::describe(stamp));
    }
    record
}

pub fn entries(files: &Files, selection: &Selection) -> Result<Exit> {
    let (mut out, cache) = (files.report()?, storage::read(files.path())?);
    let mut has_tear = false;
    for row in select::rows(&cache, selection)? {
        let mut record = record_of(&row);
        if let Some(tear) = row.tear() {
            note!("{}", row.error(&tear));
            record.fail(Status::Failed, &row.error(tear).to_string());
            has_tear = true;
        }
        records::write_json(&mut out, record.iter())?;
    }
    out.finish()?;
    Ok(Exit::bad_if(has_tear))
}

pub fn column(files: &Files, name: &str, selection: &Selection) -> Result<Exit> {
    let (mut out, cache) = (files.report()?, storage::read(files.path())?);
    if name != STAMP {
        select::require_column(&cache, name)?;
    }
    for row in select::rows(&cache, selection)? {
        row.tear().map_or(Ok(()), |tear| Err(row.error(tear)))?;
        let stamp = (name == STAMP).then(|| cache::describe(cache.stamp_of(row.index)));
        writeln!(out, "{}", stamp.as_deref().unwrap_or_else(|| row.get(name)))?;
    }
    out.finish()?;
    Ok(Exit::Good)
}
