//! `merge`.

mod choose;
mod digest;
mod keys;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cli::{Exit, Output};
use indexmap::IndexSet;
use rayon::prelude::*;

use crate::args::{Files, Merge};
use crate::cache::{Cache, Role, contrast};
use crate::formats::{Header, te};
use crate::storage;
use choose::Kept;

pub fn run(files: &Files, options: &Merge) -> Result<Exit> {
    let paths: Vec<PathBuf> = files.file.iter().chain(&options.paths).cloned().collect();
    let paths = input::or_stdin(&paths);
    let named = files.output.as_deref().filter(|name| *name != Path::new("-"));
    let copies: Vec<PathBuf> = (0..options.per_gpu.unwrap_or(0))
        .map(|ordinal| Ok(name_for_gpu(named.context("--per-gpu needs -o FILE")?, ordinal)))
        .collect::<Result<_>>()?;
    let is_pattern = !copies.is_empty()
        && named.and_then(Path::file_name).is_some_and(|name| name.to_string_lossy().contains("%d"));
    let mut destination = (!is_pattern).then(|| files.destination(paths[0])).transpose()?;

    let caches: Vec<Result<Cache>> = paths.into_par_iter().map(storage::read).collect();
    let caches = with_a_say(caches.into_iter().collect::<Result<_>>()?, options.force);
    refuse_strangers(&caches, options.force)?;
    let digests = choose::digests(&caches, options)?;
    let kept = choose::entries(&caches, &digests, options)?;

    // No file is replaced before all are written.
    let mut copies: Vec<Output> =
        copies.iter().map(|name| Output::create(Some(name))).collect::<io::Result<_>>()?;
    for out in destination.iter_mut().map(|destination| &mut destination.out).chain(&mut copies) {
        write(&caches, &kept, out)?;
        out.flush()?;
    }
    copies.into_iter().try_for_each(Output::finish)?;
    destination.map(storage::Destination::finish).transpose()?;
    Ok(Exit::Good)
}

/// A rank that tuned nothing has no say in format or version, unless its stamp is the one to be forced.
fn with_a_say(mut caches: Vec<Cache>, is_forced: bool) -> Vec<Cache> {
    let has_entries = |cache: &Cache| cache.with_role(Role::Entry).next().is_some();
    caches.retain(|cache| cache.format.is_some());
    if !caches.iter().any(has_entries) {
        caches.truncate(1);
        return caches;
    }
    let has_say = |(place, cache): &(usize, Cache)| {
        has_entries(cache) || (is_forced && *place == 0 && !cache.stamp().is_empty())
    };
    caches.into_iter().enumerate().filter(has_say).map(|(_, cache)| cache).collect()
}

fn refuse_strangers(caches: &[Cache], is_forced: bool) -> Result<()> {
    let Some(first) = caches.first() else { return Ok(()) };
    let format = first.format()?;
    let model = caches.iter().find_map(|cache| Some((cache, cache.headers.first()?)));
    for cache in caches {
        let both = format!("{} and {}", first.name, cache.name);
        ensure!(
            format.is(cache.format()?),
            "{both} are caches of {} and {}",
            format.consumer(),
            cache.format()?.consumer()
        );
        for ((model, ours), theirs) in cache.headers.iter().filter_map(|theirs| Some((model?, theirs))) {
            let both = format!("{} and {}", model.name, cache.name);
            let has_same_columns = theirs.names.len() == ours.names.len()
                && theirs.names.iter().all(|name| ours.find(name).is_some());
            ensure!(
                has_same_columns || !format.is(&te::Te),
                "{both} have different headers; migrate converts one"
            );
            ensure!(ours.has_key_of(theirs), "{both} have different key columns");
            ensure!(ours.algorithm.is_empty() == theirs.algorithm.is_empty(), "of {both}, only one is tuned");
        }
        let is_stale: Vec<bool> = cache.stamps.iter().map(|stamp| stamp != first.stamp()).collect();
        let stale =
            cache.with_role(Role::Entry).find(|&index| is_stale[usize::from(cache.lines[index].stamp)]);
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
fn write(caches: &[Cache], kept: &[Kept<'_>], out: &mut impl Write) -> io::Result<()> {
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
        let (cache, index) = (&caches[entry.file as usize], entry.entry.index as usize);
        let (header_line, is_in_order) =
            &headers[entry.file as usize][usize::from(cache.lines[index].header)];
        if format.repeats_header() {
            writeln!(out, "{header_line}")?;
        }
        if entry.is_verbatim && *is_in_order {
            out.write_all(cache.content(index))?;
        } else {
            let row = cache.row(index);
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
