//! `check`, and its repairs.

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;
use cli::{Exit, ignore_closed_pipe, note};

use crate::args::{Check, Files};
use crate::cache::{Cache, Role, contrast};
use crate::formats::te;
use crate::problems::{self, Effect, Problem};
use crate::row::Row;
use crate::storage;

pub fn run(files: &Files, options: &Check) -> Result<Exit> {
    let path = options.path.as_deref().unwrap_or(files.path());
    if !options.fix {
        let mut out = files.report()?;
        let lines = findings(&storage::read(path)?, options)?;
        ignore_closed_pipe(
            lines.iter().try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.finish()),
        )?;
        return Ok(Exit::bad_if(!lines.is_empty()));
    }
    let mut destination = files.destination(path)?;
    let cache = storage::read(path)?;
    let bytes = repaired(&cache);
    let left = findings(&Cache::parse(cache.name, bytes.clone())?, options)?;
    ignore_closed_pipe(destination.out.write_all(&bytes).and_then(|()| destination.finish()))?;
    left.iter().for_each(|line| note!("not repaired: {line}"));
    Ok(Exit::bad_if(!left.is_empty()))
}

/// A line for each problem. The summary goes to stderr.
fn findings(cache: &Cache, options: &Check) -> Result<Vec<String>> {
    let Some(format) = cache.format else {
        return Ok(vec![format!("{}:1: the file is empty, so nothing is loaded", cache.name)]);
    };
    let other_device = |row: &Row<'_>| {
        let (own, wanted) = (row.get("dev_cap").parse::<u32>().ok()?, options.dev_cap?);
        (own != wanted).then(|| (Effect::SkipsRow, format!("dev_cap is {own}, not {wanted}")))
    };
    let mut problems = problems::find(cache, other_device);
    if let Some(path) = &options.against {
        let cause = mismatch(cache, &storage::read(path)?)?;
        problems.splice(..0, cause.map(|cause| Problem { index: 0, effect: Effect::DropsFile, cause }));
    }
    let entries = cache.with_role(Role::Entry).count();
    let is_unused = |problem: &&Problem| {
        matches!(problem.effect, Effect::SkipsRow | Effect::Shadowed)
            && cache.lines[problem.index].role == Role::Entry
    };
    let outcome = match problems.iter().map(|problem| problem.effect).min() {
        Some(effect @ (Effect::DropsFile | Effect::Throws)) => effect.name().into(),
        _ => format!("uses {}", entries - problems.iter().filter(is_unused).count()),
    };
    note!("{}: {entries} entries; {} {outcome}", cache.name, format.consumer());
    let describe = |problem: &Problem| {
        format!(
            "{}: {} {}: {}",
            cache.place(problem.index),
            format.consumer(),
            problem.effect.name(),
            problem.cause
        )
    };
    Ok(problems.iter().map(describe).collect())
}

/// Why the build that wrote `fresh` would not take `cache`.
fn mismatch(cache: &Cache, fresh: &Cache) -> Result<Option<String>> {
    let names = |cache: &Cache| cache.headers.first().map(|header| header.names.clone());
    Ok(if !cache.format()?.is(fresh.format()?) {
        Some(format!("{} is a cache of {}", fresh.name, fresh.format()?.consumer()))
    } else if cache.format()?.is(&te::Te) && names(cache) != names(fresh) {
        Some(format!("{} has another header; migrate converts it", fresh.name))
    } else {
        (cache.stamp() != fresh.stamp())
            .then(|| format!("here and in {}, {}", fresh.name, contrast(cache.stamp(), fresh.stamp())))
    })
}

/// The file as its consumer would have written it. No entry is removed, and no value changed.
fn repaired(cache: &Cache) -> Vec<u8> {
    let Some(format) = cache.format else { return Vec::new() };
    let own_names = |index: usize| &cache.header_of(index).names;
    let names_of = |index: usize| match te::known_header(own_names(index)) {
        Some(known) => known.split(',').map(str::to_owned).collect(),
        None => own_names(index).clone(),
    };
    // Lines such as a title go below the one that has to be first.
    let first = cache.with_role(if format.has_one_header() { Role::Header } else { Role::Stamp }).next();
    let (mut bytes, mut header_in_force, mut stamps) = (Vec::new(), None, HashSet::new());
    let is_one_stamp = cache.stamps.iter().all(|stamp| stamp == cache.stamp());
    for index in first.into_iter().chain((0..cache.lines.len()).filter(|&index| Some(index) != first)) {
        let mut push = |line: &[u8]| bytes.extend([line, b"\n"].concat());
        let header_line = || cache.header_of(index).line(&names_of(index), b',');
        match cache.lines[index].role {
            Role::Blank if cache.content(index).trim_ascii().is_empty() && first < Some(index) => {
                push(cache.content(index))
            }
            Role::Blank => {}
            Role::Text
                if format.knows_comments() && !cache.content(index).trim_ascii_start().starts_with(b"#") =>
            {
                push(&[b"# ", cache.content(index)].concat())
            }
            Role::Text if format.knows_quotes() => note!("{}: leaving out this text", cache.place(index)),
            Role::Text => push(cache.content(index)),
            Role::Stamp => {
                let pair = cache.text(index).and_then(|text| format.stamp_in(text));
                let line = pair.map_or_else(
                    || cache.content(index).into(),
                    |(name, value)| format.stamp_line(&name, &value).into_bytes(),
                );
                // Differing stamps stay, as the evidence of stale rows.
                if !is_one_stamp || stamps.insert(line.clone()) {
                    push(&line);
                }
            }
            Role::Header if format.repeats_header() || header_in_force == Some(names_of(index)) => {}
            Role::Header => {
                push(header_line().as_bytes());
                header_in_force = Some(names_of(index));
            }
            Role::Entry => {
                let (row, names) = (cache.row(index), names_of(index));
                if format.repeats_header() {
                    push(header_line().as_bytes());
                }
                if row.tear().is_some() || (row.is_plain() && names == *own_names(index)) {
                    push(cache.content(index));
                } else {
                    let extra = row.values().into_iter().skip(names.len());
                    push(
                        row.header
                            .line(
                                &names
                                    .iter()
                                    .map(|name| row.get(name).into())
                                    .chain(extra)
                                    .collect::<Vec<_>>(),
                                b',',
                            )
                            .as_bytes(),
                    );
                }
            }
        }
    }
    // A missing line end can be all that shows that the last row is torn.
    if cache.lines.len().checked_sub(1).is_some_and(|last| cache.line_end(last).is_empty()) {
        bytes.pop();
    }
    bytes
}
