//! `merge`.

mod choose;
mod digest;
mod keys;
mod write;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cli::Exit;
use rayon::prelude::*;

use crate::args::{Files, Merge};
use crate::cache::{Cache, Role};
use crate::formats::te;
use crate::stamp::contrast;
use crate::storage::{self, Destination};

pub fn run(files: &Files, options: &Merge) -> Result<Exit> {
    let paths: Vec<PathBuf> = files.file.iter().chain(&options.paths).cloned().collect();
    let paths = input::or_stdin(&paths);
    let named = files.output.as_deref().filter(|name| *name != Path::new("-"));
    let mut copy_names = Vec::new();
    for ordinal in 0..options.per_gpu.unwrap_or(0) {
        copy_names.push(name_for_gpu(named.context("--per-gpu needs -o FILE")?, ordinal));
    }
    let is_pattern = !copy_names.is_empty()
        && named.and_then(Path::file_name).is_some_and(|name| name.to_string_lossy().contains("%d"));
    let mut destination = if is_pattern { None } else { Some(files.destination(paths[0])?) };

    let caches: Vec<Result<Cache>> = paths.into_par_iter().map(storage::read).collect();
    let caches = without_empty(caches.into_iter().collect::<Result<_>>()?, options.force);
    check_compatible(&caches, options.force)?;
    let digests = choose::digests(&caches, options)?;
    let kept = choose::entries(&caches, &digests, options)?;

    // No file is replaced before all are written.
    if let Some(destination) = &mut destination {
        write::merged(&caches, &kept, destination)?;
        destination.flush()?;
    }
    let mut copies = Vec::new();
    for name in &copy_names {
        let mut copy = Destination::create(Some(name))?;
        write::merged(&caches, &kept, &mut copy)?;
        copy.flush()?;
        copies.push(copy);
    }
    for copy in copies {
        copy.finish()?;
    }
    if let Some(destination) = destination {
        destination.finish()?;
    }
    Ok(Exit::Good)
}

/// Leaves out the caches without entries, whose format and version do not matter unless that stamp is to be forced.
fn without_empty(mut caches: Vec<Cache>, is_forced: bool) -> Vec<Cache> {
    let has_entries = |cache: &Cache| cache.with_role(Role::Entry).next().is_some();
    caches.retain(|cache| cache.consumer.is_some());
    if !caches.iter().any(has_entries) {
        caches.truncate(1);
        return caches;
    }
    let is_kept = |(place, cache): &(usize, Cache)| {
        has_entries(cache) || (is_forced && *place == 0 && !cache.stamp().is_empty())
    };
    caches.into_iter().enumerate().filter(is_kept).map(|(_, cache)| cache).collect()
}

/// Refuses caches of different formats, columns or versions.
fn check_compatible(caches: &[Cache], is_forced: bool) -> Result<()> {
    let Some(first) = caches.first() else { return Ok(()) };
    let consumer = first.consumer()?;
    let model = caches.iter().find_map(|cache| Some((cache, cache.headers.first()?)));
    for cache in caches {
        let both = format!("{} and {}", first.name, cache.name);
        ensure!(
            consumer == cache.consumer()?,
            "{both} are caches of {} and {}",
            consumer.name,
            cache.consumer()?.name
        );
        for ((model, ours), theirs) in cache.headers.iter().filter_map(|theirs| Some((model?, theirs))) {
            let both = format!("{} and {}", model.name, cache.name);
            let has_same_columns = theirs.names.len() == ours.names.len()
                && theirs.names.iter().all(|name| ours.find(name).is_some());
            ensure!(
                has_same_columns || consumer != &te::CONSUMER,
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

/// TunableOp puts the ordinal in place of `%d`, else before the last dot, else at the end.
fn name_for_gpu(path: &Path, ordinal: u16) -> PathBuf {
    let name = cli::paths::to_text(path.file_name().unwrap_or_default());
    let (before, after) =
        name.split_once("%d").unwrap_or_else(|| name.split_at(name.rfind('.').unwrap_or(name.len())));
    path.with_file_name(cli::paths::from_text(&format!("{before}{ordinal}{after}")))
}
