//! `diff`.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use cli::{Exit, ignore_closed_pipe, printable};
use indexmap::IndexMap;
use records::{Record, number};

use crate::args::{Diff, Files};
use crate::cache::{Cache, contrast, describe};
use crate::row::Row;
use crate::storage;

struct Difference {
    /// `stamp`, `added`, `removed`, `algorithm`, `time` or `other`.
    kind: &'static str,
    key: String,
    /// Old, then new.
    values: [String; 2],
    change: Option<f64>,
}

pub fn run(files: &Files, options: &Diff) -> Result<Exit> {
    let mut out = files.report()?;
    let caches = [storage::read(&options.a)?, storage::read(&options.b)?];
    let [a, b] = &caches;
    if let (Some(ours), Some(theirs)) = (a.format, b.format) {
        ensure!(
            ours.is(theirs),
            "{} and {} are caches of {} and {}",
            a.name,
            b.name,
            ours.consumer(),
            theirs.consumer()
        );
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
        for old in old.into_iter().map(|index| a.row(index)) {
            let partner = new.iter().position(|&index| b.row(index).workspace().overlaps(old.workspace()));
            differences.extend(match partner {
                Some(position) => compare(&old, &b.row(new.remove(position)), options.tolerance),
                None => Some(Difference {
                    kind: "removed",
                    key: old.title(),
                    values: [old.algorithm(), String::new()],
                    change: None,
                }),
            });
        }
        let added = |new: Row<'_>| Difference {
            kind: "added",
            key: new.title(),
            values: [String::new(), new.algorithm()],
            change: None,
        };
        differences.extend(new.into_iter().map(|index| added(b.row(index))));
    }
    let written =
        differences.iter().try_for_each(|difference| difference.write(options.format == "jsonl", &mut out));
    ignore_closed_pipe(written.and_then(|()| out.finish()))?;
    Ok(Exit::bad_if(!differences.is_empty()))
}

/// For each key, the lines of each cache that are not shadowed.
fn in_force(caches: &[Cache; 2]) -> Result<IndexMap<Vec<u8>, [Vec<usize>; 2]>> {
    let mut keys: IndexMap<Vec<u8>, [Vec<usize>; 2]> = IndexMap::new();
    for (side, cache) in caches.iter().enumerate() {
        for row in cache.rows() {
            row.tear().map_or(Ok(()), |tear| Err(row.error(tear)))?;
            let earlier = &mut keys.entry(row.key()).or_default()[side];
            let is_shadowed =
                earlier.iter().any(|&index| cache.row(index).workspace().overlaps(row.workspace()));
            earlier.extend((!is_shadowed && row.workspace().min <= row.workspace().max).then_some(row.index));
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
            let texts = [("change", *kind), ("key", key), ("old", old), ("new", new)];
            texts
                .into_iter()
                .filter(|(_, text)| !text.is_empty())
                .for_each(|(name, text)| record.set_text(name, text));
            change.iter().for_each(|change| record.set_number("change_pct", format_args!("{change:.2}")));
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
