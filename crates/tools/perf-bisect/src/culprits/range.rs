//! The commits of a search, as git lists them.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use bisect::Graph;
use indexmap::IndexSet;

const COMMIT_LIMIT: usize = 200_000;

pub struct Range {
    /// The hash of each commit of the graph.
    hashes: IndexSet<String>,
    pub graph: Graph,
    pub unbuildable: BTreeSet<usize>,
}

impl Range {
    /// `listed` holds the lines of `git rev-list --topo-order --reverse --parents --boundary`.
    pub fn new(good: &str, listed: &[String]) -> Result<Self> {
        ensure!(listed.len() <= COMMIT_LIMIT, "there are more than the limit of {COMMIT_LIMIT} commits");
        let (hashes, graph) =
            graph_of(good, listed).context("git lists no range of commits between the ends")?;
        Ok(Self { hashes, graph, unbuildable: BTreeSet::new() })
    }

    pub fn hash(&self, commit: usize) -> &str {
        &self.hashes[commit]
    }

    pub fn find(&self, hash: &str) -> Option<usize> {
        self.hashes.get_index_of(hash)
    }
}

fn graph_of(good: &str, listed: &[String]) -> Option<(IndexSet<String>, Graph)> {
    // How the commits at which branches forked are related is not listed. In a chain up to the good commit, each
    // can have a speed of its own.
    let forks = listed.iter().filter_map(|line| line.strip_prefix('-')?.split(' ').next());
    let mut hashes: IndexSet<String> = forks.filter(|fork| *fork != good).map(str::to_owned).collect();
    let (good, _) = hashes.insert_full(good.to_owned());
    let mut parents: Vec<Vec<usize>> = (0..=good).map(|fork| Vec::from_iter(fork.checked_sub(1))).collect();
    for line in listed.iter().filter(|line| !line.starts_with('-')) {
        let mut words = line.split(' ');
        if !hashes.insert(words.next()?.to_owned()) {
            return None;
        }
        parents.push(words.map(|parent| hashes.get_index_of(parent)).collect::<Option<_>>()?);
    }
    Some((hashes, Graph::new(parents, good)?))
}
