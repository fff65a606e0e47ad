//! `diff`.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use cli::{Exit, printable};
use indexmap::IndexMap;
use records::{Record, number};

use crate::args::{Diff, Files};
use crate::cache::Cache;
use crate::row::Row;
use crate::stamp::{contrast, describe};
use crate::storage;

struct Difference {
    /// The kind is `stamp`, `added`, `removed`, `algorithm`, `time` or `other`.
    kind: &'static str,
    key: String,
    /// The old value and the new one.
    values: [String; 2],
    change: Option<f64>,
}

pub fn run(files: &Files, options: &Diff) -> Result<Exit> {
    let mut out = files.report(&[&options.a, &options.b])?;
    let caches = [storage::read(&options.a)?, storage::read(&options.b)?];
    let [a, b] = &caches;
    if let (Some(ours), Some(theirs)) = (a.consumer, b.consumer) {
        ensure!(ours == theirs, "{} and {} are caches of {} and {}", a.name, b.name, ours.name, theirs.name);
    }
    let has_same_key = a.headers.iter().zip(&b.headers).all(|(ours, theirs)| ours.has_key_of(theirs));
    ensure!(has_same_key, "{} and {} have different key columns", a.name, b.name);

    let mut differences = Vec::new();
    if a.stamp() != b.stamp() {
        let values = [a, b].map(|cache| describe(cache.stamp()));
        differences.push(Difference {
            kind: "stamp",
            key: contrast(a.stamp(), b.stamp()),
            values,
            change: None,
        });
    }
    for [old, mut new] in in_force(&caches)?.into_values() {
        for index in old {
            let old = Row::new(a, index);
            let partner =
                new.iter().position(|&index| Row::new(b, index).workspace().overlaps(old.workspace()));
            let Some(partner) = partner else {
                let values = [old.algorithm(), String::new()];
                differences.push(Difference { kind: "removed", key: old.title(), values, change: None });
                continue;
            };
            if let Some(difference) = compare(&old, &Row::new(b, new.remove(partner)), options.tolerance) {
                differences.push(difference);
            }
        }
        for index in new {
            let new = Row::new(b, index);
            let values = [String::new(), new.algorithm()];
            differences.push(Difference { kind: "added", key: new.title(), values, change: None });
        }
    }
    for difference in &differences {
        difference.write(options.format == "jsonl", &mut out)?;
    }
    out.finish()?;
    Ok(Exit::bad_if(!differences.is_empty()))
}

/// For each key, the lines of each cache that are not shadowed.
fn in_force(caches: &[Cache; 2]) -> Result<IndexMap<Vec<u8>, [Vec<usize>; 2]>> {
    let mut keys: IndexMap<Vec<u8>, [Vec<usize>; 2]> = IndexMap::new();
    for (side, cache) in caches.iter().enumerate() {
        for row in Row::all(cache) {
            row.require_shape().map_err(|cause| row.error(cause))?;
            let earlier = &mut keys.entry(row.key()).or_default()[side];
            let is_shadowed =
                earlier.iter().any(|&index| Row::new(cache, index).workspace().overlaps(row.workspace()));
            if !is_shadowed && row.workspace().min <= row.workspace().max {
                earlier.push(row.index);
            }
        }
    }
    Ok(keys)
}

fn compare(old: &Row<'_>, new: &Row<'_>, tolerance: f64) -> Option<Difference> {
    let change = old.time().zip(new.time()).map(|(old, new)| (new / old - 1.0) * 100.0);
    let difference =
        |kind: &'static str, values: [String; 2]| Difference { kind, key: new.title(), values, change };
    if old.algorithm() != new.algorithm() {
        return Some(difference("algorithm", [old, new].map(Row::algorithm)));
    }
    if old.time() != new.time() {
        let times = [old, new].map(|row| row.get("time").to_owned());
        return change.is_none_or(|change| change.abs() > tolerance).then(|| difference("time", times));
    }
    let is_key = |column: usize| old.header.key.iter().any(|part| part.column == Some(column));
    let is_equal =
        |a: &str, b: &str| a == b || number::shift(a, 0).is_some_and(|a| Some(a) == number::shift(b, 0));
    let others = old
        .header
        .names
        .iter()
        .enumerate()
        .filter(|&(column, name)| !is_key(column) && new.header.find(name).is_some());
    let changed: Vec<&String> =
        others.map(|(_, name)| name).filter(|name| !is_equal(old.get(name), new.get(name))).collect();
    let values = [old, new].map(|row| {
        changed.iter().map(|name| format!("{name}={}", row.get(name))).collect::<Vec<_>>().join(" ")
    });
    (!changed.is_empty()).then(|| Difference { change: None, ..difference("other", values) })
}

impl Difference {
    fn write(&self, as_record: bool, out: &mut impl Write) -> io::Result<()> {
        let Self { kind, key, values: [old, new], change } = self;
        if as_record {
            let mut record = Record::default();
            for (name, text) in [("change", *kind), ("key", key), ("old", old), ("new", new)] {
                if !text.is_empty() {
                    record.set_text(name, text);
                }
            }
            if let Some(change) = change {
                record.set_number("change_pct", format_args!("{change:.2}"));
            }
            return records::write_json(out, record.iter());
        }
        let values = match *kind {
            "stamp" => String::new(),
            "added" | "removed" => format!(": {old}{new}"),
            _ => format!(": {old} -> {new}"),
        };
        let change = change.map(|change| format!(" (time {change:+.2}%)")).unwrap_or_default();
        writeln!(out, "{kind:9} {key}{}{change}", printable(&values))
    }
}
