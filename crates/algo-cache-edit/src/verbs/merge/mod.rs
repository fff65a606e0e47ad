//! `merge`.

mod choose;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cli::{Exit, Output};
use indexmap::IndexSet;

use crate::args::{Files, Merge};
use crate::cache::{Cache, Role, contrast};
use crate::formats::{Header, te};
use crate::storage;
use choose::Kept;

pub fn run(files: &Files, options: &Merge) -> Result<Exit> {
    let paths: Vec<PathBuf> = files.file.iter().chain(&options.paths).cloned().collect();
    let paths = input::or_stdin(&paths);
    let destination = options.per_gpu.is_none().then(|| files.destination(paths[0])).transpose()?;
    let caches: Vec<Cache> = paths.into_iter().map(storage::read).collect::<Result<_>>()?;
    // A rank that tuned nothing has no say in format or version.
    let (mut caches, empty): (Vec<Cache>, Vec<Cache>) =
        caches.into_iter().partition(|cache| cache.with_role(Role::Entry).next().is_some());
    if caches.is_empty() {
        caches.extend(empty.into_iter().find(|cache| cache.format.is_some()));
    }
    refuse_strangers(&caches, options.force)?;
    let kept = choose::entries(&caches, options)?;
    if let Some(mut destination) = destination {
        write(&caches, &kept, &mut destination.out)?;
        destination.finish()?;
    }
    for ordinal in 0..options.per_gpu.unwrap_or(0) {
        let name = files.output.as_deref().context("--per-gpu needs -o FILE")?;
        let mut out = Output::create(Some(&name_for_gpu(name, ordinal)))?;
        write(&caches, &kept, &mut out)?;
        out.finish()?;
    }
    Ok(Exit::Good)
}

fn refuse_strangers(caches: &[Cache], is_forced: bool) -> Result<()> {
    let Some(first) = caches.first() else { return Ok(()) };
    let format = first.format()?;
    for cache in caches {
        let both = format!("{} and {}", first.name, cache.name);
        ensure!(
            format.is(cache.format()?),
            "{both} are caches of {} and {}",
            format.consumer(),
            cache.format()?.consumer()
        );
        for (ours, theirs) in cache.headers.iter().filter_map(|theirs| Some((first.headers.first()?, theirs)))
        {
            let has_same_columns = theirs.names.len() == ours.names.len()
                && theirs.names.iter().all(|name| ours.find(name).is_some());
            ensure!(
                has_same_columns || !format.is(&te::Te),
                "{both} have different headers; migrate converts one"
            );
            ensure!(ours.has_key_of(theirs), "{both} have different key columns");
            ensure!(ours.algorithm.is_empty() == theirs.algorithm.is_empty(), "of {both}, only one is tuned");
        }
        let stale = cache.with_role(Role::Entry).find(|&index| cache.stamp_of(index) != first.stamp());
        if let Some(index) = stale.filter(|_| !is_forced) {
            let contrast = contrast(first.stamp(), cache.stamp_of(index));
            bail!(
                "{} and {} have different version stamps: {contrast}; --force merges them under the first",
                first.name,
                cache.place(index)
            );
        }
    }
    Ok(())
}

/// As the consumer would have written it, whatever the inputs were saved with.
fn write(caches: &[Cache], kept: &[Kept], out: &mut impl Write) -> io::Result<()> {
    let Some((first, format)) = caches.first().and_then(|first| Some((first, first.format?))) else {
        return Ok(());
    };
    let stamp_lines = first.with_role(Role::Stamp).filter(|&index| first.stamp_of(index) == first.stamp());
    let pairs = stamp_lines
        .filter_map(|index| format.stamp_in(first.text(index)?))
        .filter(|(name, value)| first.stamp().get(name) == Some(value));
    pairs
        .collect::<IndexSet<_>>()
        .iter()
        .try_for_each(|(name, value)| writeln!(out, "{}", format.stamp_line(name, value)))?;

    let mut columns: Vec<String> = Vec::new();
    for name in caches.iter().flat_map(|cache| &cache.headers).flat_map(|header| &header.names) {
        columns.extend(columns.iter().all(|known| !known.eq_ignore_ascii_case(name)).then(|| name.clone()));
    }
    if let Some(known) = te::known_header(&columns) {
        columns = known.split(',').map(str::to_owned).collect();
    }
    if let Some(header) = first.headers.first().filter(|_| format.has_one_header()) {
        writeln!(out, "{}", header.line(&columns, b','))?;
    }
    let comments = caches
        .iter()
        .filter(|_| format.knows_comments())
        .flat_map(|cache| cache.with_role(Role::Text).map(|index| cache.content(index)));
    for comment in comments.filter(|text| text.trim_ascii_start().starts_with(b"#")).collect::<IndexSet<_>>()
    {
        out.write_all(&[comment, b"\n"].concat())?;
    }

    // For each header of each file: its line, and whether its rows have the columns of the output.
    let describe = |header: &Header| {
        (header.line(&header.names, b','), !format.has_one_header() || header.names == columns)
    };
    let headers: Vec<Vec<(String, bool)>> =
        caches.iter().map(|cache| cache.headers.iter().map(describe).collect()).collect();
    for entry in kept {
        let cache = &caches[entry.file];
        let (header_line, is_in_order) = &headers[entry.file][usize::from(cache.lines[entry.index].header)];
        if format.repeats_header() {
            writeln!(out, "{header_line}")?;
        }
        if entry.is_verbatim && *is_in_order {
            out.write_all(cache.content(entry.index))?;
        } else {
            let row = cache.row(entry.index);
            let mut values = row.values();
            for (column, size) in
                row.header.workspace.into_iter().flatten().zip([entry.workspace.min, entry.workspace.max])
            {
                values[column] = size.to_string();
            }
            if !is_in_order {
                values = columns
                    .iter()
                    .map(|name| {
                        row.header.find(name).map(|column| values[column].clone()).unwrap_or_default()
                    })
                    .collect();
            }
            let line = row.header.line(&values, b',');
            let missing = if *is_in_order {
                0
            } else {
                values.len() - crate::row::split(&line, b',', usize::MAX).len()
            };
            write!(out, "{line}{}", ",".repeat(missing))?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}

/// TunableOp puts the ordinal in place of `%d`, else before the last dot, else at the end.
fn name_for_gpu(path: &Path, ordinal: u16) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (before, after) =
        name.split_once("%d").unwrap_or_else(|| name.split_at(name.rfind('.').unwrap_or(name.len())));
    path.with_file_name(format!("{before}{ordinal}{after}"))
}
