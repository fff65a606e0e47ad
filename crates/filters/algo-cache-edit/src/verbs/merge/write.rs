//! Writes a merged cache as its consumer would have, whatever the inputs were saved with.

use std::io::{self, Write};

use indexmap::IndexSet;
use records::dialect;

use super::choose::Kept;
use crate::cache::{Cache, Role};
use crate::format::Format;
use crate::formats::{self, te};
use crate::header::Header;
use crate::row::Row;
use crate::workspace::Workspace;

pub fn merged(caches: &[Cache], kept: &[Kept<'_>], out: &mut impl Write) -> io::Result<()> {
    let Some(first) = caches.first() else { return Ok(()) };
    let Some(format) = formats::of(first) else { return Ok(()) };
    let consumer = format.consumer();
    write_stamp(first, format, out)?;
    let columns = all_columns(caches);
    if consumer.has_one_header()
        && let Some(header) = first.headers.first()
    {
        writeln!(out, "{}", header.line(&columns, b','))?;
    }
    if consumer.knows_comments {
        write_comments(caches, out)?;
    }

    // For each header of each file: its line, and whether its rows have the columns of the output.
    let describe = |header: &Header| {
        (header.line(&header.names, b','), !consumer.has_one_header() || header.names == columns)
    };
    let headers: Vec<Vec<(String, bool)>> =
        caches.iter().map(|cache| cache.headers.iter().map(describe).collect()).collect();
    for entry in kept {
        let (cache, index) = (&caches[entry.file as usize], entry.entry.index as usize);
        let (header_line, is_in_order) =
            &headers[entry.file as usize][usize::from(cache.lines[index].header)];
        if consumer.repeats_header() {
            writeln!(out, "{header_line}")?;
        }
        if entry.is_verbatim && *is_in_order {
            out.write_all(cache.content(index))?;
        } else {
            let new_columns = if *is_in_order { None } else { Some(columns.as_slice()) };
            out.write_all(rewritten(&Row::new(cache, index), entry.workspace, new_columns).as_bytes())?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}

/// Writes each line of the stamp that counts in `cache`, once.
fn write_stamp(cache: &Cache, format: &dyn Format, out: &mut impl Write) -> io::Result<()> {
    let lines = cache.with_role(Role::Stamp).filter(|&index| cache.stamp_of(index) == cache.stamp());
    let pairs: IndexSet<_> = lines.filter_map(|index| format.stamp_in(cache.text(index)?)).collect();
    for (name, value) in &pairs {
        if cache.stamp().get(name) == Some(value) {
            writeln!(out, "{}", format.stamp_line(name, value))?;
        }
    }
    Ok(())
}

fn write_comments(caches: &[Cache], out: &mut impl Write) -> io::Result<()> {
    let mut seen = IndexSet::new();
    for cache in caches {
        for index in cache.with_role(Role::Text) {
            let text = cache.content(index);
            if text.trim_ascii_start().starts_with(b"#") && seen.insert(text) {
                out.write_all(text)?;
                out.write_all(b"\n")?;
            }
        }
    }
    Ok(())
}

/// The columns that any of the caches has.
fn all_columns(caches: &[Cache]) -> Vec<String> {
    let mut columns: Vec<String> = Vec::new();
    for name in caches.iter().flat_map(|cache| &cache.headers).flat_map(|header| &header.names) {
        if !columns.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            columns.push(name.clone());
        }
    }
    match te::known_header(&columns) {
        Some(known) => known.split(',').map(str::to_owned).collect(),
        None => columns,
    }
}

/// The line of `row` with this workspace range, and under `new_columns` if those are not its own.
fn rewritten(row: &Row<'_>, workspace: Workspace, new_columns: Option<&[String]>) -> String {
    let mut values = row.values();
    if let Some([min, max]) = row.header.workspace {
        values[min] = workspace.min.to_string();
        values[max] = workspace.max.to_string();
    }
    let Some(columns) = new_columns else { return row.header.line(&values, b',') };
    let value =
        |name: &String| row.header.find(name).map(|column| values[column].clone()).unwrap_or_default();
    let line = row.header.line(&columns.iter().map(value).collect::<Vec<_>>(), b',');
    let missing = columns.len().saturating_sub(dialect::split_line(&line, b',', usize::MAX).len());
    line + &",".repeat(missing)
}
