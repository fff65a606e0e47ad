//! Which results belong to which commit, and in what order the commits came.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use records::field;

use super::order::{self, Clues, Source};
use crate::machines::Machines;
use crate::options::Options;
use compare::load::{Collector, Loader, SeriesByCase, files};
use compare::model::Provenance;

pub struct Commits {
    /// The results of each commit by its name, oldest first.
    pub results: IndexMap<String, SeriesByCase>,
    /// What put them in order. It completes "ordered by".
    pub order: String,
    /// Each commit's position in git's history, if git knows them. Gaps are commits that were not measured.
    pub git_positions: Option<Vec<usize>>,
    /// The machines of each commit, oldest first.
    pub machines: Vec<Machines>,
    pub provenance: Provenance,
}

/// Reads the inputs, and puts their commits in order.
pub fn read_commits(inputs: &[PathBuf], options: &Options, loader: &mut Loader) -> Result<Commits> {
    // A single folder holds the commits. Among several, each folder is one commit.
    let paths = if let [only] = inputs { files::entries(only)? } else { inputs.to_vec() };
    let source = |(path, name): (&PathBuf, String)| Source { path: path.display().to_string(), name };
    let mut reading = Reading {
        column: options.commit_column.as_deref(),
        results: IndexMap::new(),
        machines: Vec::new(),
        clues: Clues::new(paths.iter().zip(names_of(&paths)).map(source).collect(), inputs.len() > 1),
        collector: Collector::default(),
    };
    for (source, path) in paths.iter().enumerate() {
        if !reading.add_source(source, path, loader)? {
            // The commit before an empty newest one must not be taken for the newest.
            ensure!(
                reading.clues.has_later_source(source),
                "{}: the newest commit has no record",
                path.display()
            );
            loader.warnings.insert(format!("{} has no record, and is left out", path.display()));
        }
    }
    let Reading { mut results, machines, clues, collector, .. } = reading;
    loader.settle_names(results.values_mut().collect());
    let names: Vec<&str> = results.keys().map(String::as_str).collect();
    let sorted = order::sort(&names, &clues, options.order, options.repo.as_deref())?;
    let in_order: IndexMap<String, ()> =
        sorted.indexes.iter().map(|&index| (names[index].into(), ())).collect();
    results.sort_by_cached_key(|name, _| in_order.get_index_of(name));
    loader.warnings.extend(sorted.warnings);
    let provenance = collector.finish(String::new(), results.values(), &loader.places);
    let machines = sorted.indexes.iter().map(|&index| machines[index].clone()).collect();
    Ok(Commits { results, machines, order: sorted.source, git_positions: sorted.git_positions, provenance })
}

/// The commits so far, in the order in which they were read.
struct Reading<'a> {
    /// The column of `--commit-column`.
    column: Option<&'a str>,
    results: IndexMap<String, SeriesByCase>,
    machines: Vec<Machines>,
    clues: Clues,
    collector: Collector,
}

impl Reading<'_> {
    /// Reads one file or folder, and says whether it has any record. A record names its commit, or else the
    /// source does.
    fn add_source(&mut self, source: usize, path: &Path, loader: &mut Loader) -> Result<bool> {
        let column = self.column.unwrap_or(field::COMMIT);
        let metric = loader.metric();
        let mut has_record = false;
        loader.read(&files::at(path)?, |loader, record| {
            has_record = true;
            // A table of one series needs no case column.
            let lacks_case = record.get(field::CASE).is_none();
            if lacks_case {
                record.set_text(field::CASE, &metric.name);
            }
            let own_name =
                record.iter().find(|(name, _)| field::same_name(name, column)).map(|(_, value)| value.text);
            if own_name.is_none() && self.column.is_some() {
                return Err(format!("the record has no \"{column}\" to name its commit"));
            }
            let entry = self.results.entry(own_name.unwrap_or(&self.clues.sources[source].name).to_owned());
            self.clues.note(record, source, entry.index());
            self.collector.add(record);
            if entry.index() == self.machines.len() {
                self.machines.push(Machines::default());
            }
            self.machines[entry.index()].note(record, &mut loader.places);
            let commit = entry.or_default();
            if lacks_case && !commit.series.is_empty() {
                return Err("a commit has several rows, but no column \"case\" to tell them apart".into());
            }
            loader.add(record, commit)
        })?;
        Ok(has_record)
    }
}

/// A name for each path: its stem if all stems differ, else the whole path.
fn names_of(paths: &[PathBuf]) -> Vec<String> {
    let are_distinct = paths.iter().map(|path| stem(path)).collect::<HashSet<_>>().len() == paths.len();
    let name = |path: &PathBuf| match stem(path) {
        Some(stem) if are_distinct => stem,
        _ => path.display().to_string(),
    };
    paths.iter().map(name).collect()
}

fn stem(path: &Path) -> Option<String> {
    let stem = if path.is_dir() { path.file_name() } else { path.file_stem() };
    Some(stem?.to_string_lossy().into_owned())
}
