//! `show` and `get`.

use std::io::Write;

use anyhow::Result;
use cli::{Exit, note};
use records::{Record, Status, field, number};

use crate::args::{Files, Selection};
use crate::row::Row;
use crate::rule::Rule;
use crate::stamp::describe;
use crate::{select, storage};

/// The field that keeps an entry from being put into a cache of another version unnoticed.
pub const STAMP: &str = "stamp";

pub fn record_of(row: &Row<'_>) -> Record {
    let (mut record, stamp) = (row.record(), row.cache.stamp_of(row.index));
    // In records this field is a number, and PyTorch writes `inf` for what it could not time.
    if record.text(field::TIME_MS).is_some_and(|time| number::to_f64(time).is_none()) {
        record.remove(field::TIME_MS);
    }
    if !stamp.is_empty() {
        record.set_text(STAMP, &describe(stamp));
    }
    record
}

pub fn entries(files: &Files, selection: &Selection) -> Result<Exit> {
    let (mut out, cache) = (files.report(&[files.path()])?, storage::read(files.path())?);
    let mut has_damage = false;
    for row in select::rows(&cache, selection)? {
        let mut record = record_of(&row);
        // An unknown name may come from a newer build, but no build writes a bad number.
        let bad_number =
            || row.bad_value().filter(|(rule, _)| matches!(rule, Rule::Integer(..) | Rule::Float));
        if let Some(damage) = row.shape_error().or_else(|| Some(bad_number()?.1)) {
            note!("{}", row.error(&damage));
            record.fail(Status::Failed, &row.error(damage).to_string());
            has_damage = true;
        }
        records::write_json(&mut out, record.iter())?;
    }
    out.finish()?;
    Ok(Exit::bad_if(has_damage))
}

pub fn column(files: &Files, name: &str, selection: &Selection) -> Result<Exit> {
    let (mut out, cache) = (files.report(&[files.path()])?, storage::read(files.path())?);
    if name != STAMP && name != select::LINE {
        select::require_column(&cache, name)?;
    }
    for row in select::rows(&cache, selection)? {
        if name == select::LINE {
            writeln!(out, "{}", row.index + 1)?;
            continue;
        }
        row.require_shape().map_err(|cause| row.error(cause))?;
        if name == STAMP {
            writeln!(out, "{}", describe(cache.stamp_of(row.index)))?;
        } else {
            writeln!(out, "{}", row.get(name))?;
        }
    }
    out.finish()?;
    Ok(Exit::Good)
}
