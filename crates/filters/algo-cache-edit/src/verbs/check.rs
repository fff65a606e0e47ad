//! `check`, and its repairs.

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;
use cli::{Exit, note};

use crate::args::{Check, Files};
use crate::cache::{Cache, Role};
use crate::fault::Effect;
use crate::format::Format;
use crate::formats::{self, te};
use crate::problems::{self, Problem};
use crate::row::Row;
use crate::stamp::contrast;
use crate::{parse, storage};

pub fn run(files: &Files, options: &Check) -> Result<Exit> {
    let path = options.path.as_deref().unwrap_or(files.path());
    cli::refuse_to_overwrite(files.output.as_deref(), &options.against)?;
    if !options.fix {
        let mut out = files.report(&[path])?;
        let lines = findings(&storage::read(path)?, options)?;
        for line in &lines {
            writeln!(out, "{line}")?;
        }
        out.finish()?;
        return Ok(Exit::bad_if(!lines.is_empty()));
    }
    let mut destination = files.destination(path)?;
    let cache = storage::read(path)?;
    let bytes = repaired(&cache);
    let left = findings(&parse::bytes(&cache.name, &bytes)?, options)?;
    destination.write_all(&bytes)?;
    destination.finish()?;
    for line in &left {
        note!("not repaired: {line}");
    }
    Ok(Exit::bad_if(!left.is_empty()))
}

/// A line for each problem. The summary goes to stderr.
fn findings(cache: &Cache, options: &Check) -> Result<Vec<String>> {
    let Some(consumer) = cache.consumer else {
        return Ok(vec![format!("{}:1: the file is empty, so nothing is loaded", cache.name)]);
    };
    let other_device = |row: &Row<'_>| {
        let (own, wanted) = (row.get("dev_cap").parse::<u32>().ok()?, options.dev_cap?);
        (own != wanted).then(|| (Effect::SkipsRow, format!("dev_cap is {own}, not {wanted}")))
    };
    let mut problems = problems::find(cache, other_device);
    if let Some(path) = &options.against
        && let Some(cause) = mismatch(cache, &storage::read(path)?)?
    {
        problems.insert(0, Problem { index: 0, effect: Effect::DropsFile, cause });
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
    note!("{}: {entries} entries; {} {outcome}", cache.name, consumer.name);
    let describe = |problem: &Problem| {
        format!(
            "{}: {} {}: {}",
            cache.place(problem.index),
            consumer.name,
            problem.effect.name(),
            problem.cause
        )
    };
    Ok(problems.iter().map(describe).collect())
}

/// Why the build that wrote `fresh` would not take `cache`.
fn mismatch(cache: &Cache, fresh: &Cache) -> Result<Option<String>> {
    let names = |cache: &Cache| cache.headers.first().map(|header| header.names.clone());
    Ok(if cache.consumer()? != fresh.consumer()? {
        Some(format!("{} is a cache of {}", fresh.name, fresh.consumer()?.name))
    } else if cache.consumer()? == &te::CONSUMER && names(cache) != names(fresh) {
        Some(format!("{} has another header; migrate converts it", fresh.name))
    } else {
        (cache.stamp() != fresh.stamp())
            .then(|| format!("here and in {}, {}", fresh.name, contrast(cache.stamp(), fresh.stamp())))
    })
}

/// The file as its consumer would have written it. No entry is removed, and no value changed.
fn repaired(cache: &Cache) -> Vec<u8> {
    let Some(format) = formats::of(cache) else { return Vec::new() };
    let consumer = format.consumer();
    // Lines such as a title go below the one that has to be first.
    let first = cache.with_role(if consumer.has_one_header() { Role::Header } else { Role::Stamp }).next();
    let (mut bytes, mut header_in_force, mut stamps) = (Vec::new(), None, HashSet::new());
    let is_one_stamp = cache.stamps.iter().all(|stamp| stamp == cache.stamp());
    for index in first.into_iter().chain((0..cache.lines.len()).filter(|&index| Some(index) != first)) {
        let mut push = |line: &[u8]| bytes.extend([line, b"\n"].concat());
        let content = cache.content(index);
        match cache.lines[index].role {
            Role::Blank if content.trim_ascii().is_empty() && first < Some(index) => push(content),
            Role::Blank => {}
            Role::Text if consumer.knows_comments && !content.trim_ascii_start().starts_with(b"#") => {
                push(&[b"# ", content].concat())
            }
            Role::Text if consumer.knows_quotes => note!("{}: leaving out this text", cache.place(index)),
            Role::Text => push(content),
            Role::Stamp => {
                let line = repaired_stamp(cache, format, index);
                // Differing stamps stay, since they show which rows are stale.
                if !is_one_stamp || stamps.insert(line.clone()) {
                    push(&line);
                }
            }
            Role::Header => {
                let names = repaired_names(cache, index);
                if !consumer.repeats_header() && header_in_force.as_ref() != Some(&names) {
                    push(cache.header_of(index).line(&names, b',').as_bytes());
                    header_in_force = Some(names);
                }
            }
            Role::Entry => {
                let (row, names) = (Row::new(cache, index), repaired_names(cache, index));
                if consumer.repeats_header() {
                    push(row.header.line(&names, b',').as_bytes());
                }
                if row.shape_error().is_some() || (row.is_plain() && names == row.header.names) {
                    push(content);
                } else {
                    let mut values: Vec<String> = names.iter().map(|name| row.get(name).into()).collect();
                    values.extend(row.values().into_iter().skip(names.len()));
                    push(row.header.line(&values, b',').as_bytes());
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

/// The columns that hold at a line, in the order and letter case of the consumer if those are known.
fn repaired_names(cache: &Cache, index: usize) -> Vec<String> {
    let names = &cache.header_of(index).names;
    match te::known_header(names) {
        Some(known) => known.split(',').map(str::to_owned).collect(),
        None => names.clone(),
    }
}

fn repaired_stamp(cache: &Cache, format: &dyn Format, index: usize) -> Vec<u8> {
    match cache.text(index).and_then(|text| format.stamp_in(text)) {
        Some((name, value)) => format.stamp_line(&name, &value).into_bytes(),
        None => cache.content(index).into(),
    }
}
