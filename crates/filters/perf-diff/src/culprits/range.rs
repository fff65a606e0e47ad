//! The commits of a search, as git lists them.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use bisect::Graph;
use indexmap::IndexSet;
use input::{Input, Line};

const COMMIT_LIMIT: usize = 200_000;

pub struct Range {
    /// The hash of each commit of the graph.
    hashes: IndexSet<String>,
    pub graph: Graph,
    pub unbuildable: BTreeSet<usize>,
}

impl Range {
    /// `commits` holds the good commit, and then `git rev-list --topo-order --reverse --parents --boundary` of
    /// the range. `unbuildable` holds a hash a line.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("commits");
        let listed = lines(&path)?;
        let (hashes, graph) =
            graph_of(&listed).with_context(|| format!("{}: this is no range of commits", path.display()))?;
        let unbuildable = lines(&folder.join("unbuildable"))?;
        let unbuildable = unbuildable.iter().filter_map(|hash| hashes.get_index_of(hash)).collect();
        Ok(Self { hashes, graph, unbuildable })
    }

    pub fn hash(&self, commit: usize) -> &str {
        &self.hashes[commit]
    }

    pub fn find(&self, hash: &str) -> Option<usize> {
        self.hashes.get_index_of(hash)
    }
}

fn graph_of(listed: &[String]) -> Option<(IndexSet<String>, Graph)> {
    let (good, listed) = listed.split_first()?;
    // How the commits at which branches forked are related is not listed. In a chain up to the good commit, each
    // can have a speed of its own.
    let forks = listed.iter().filter_map(|line| line.strip_prefix('-')?.split(' ').next());
    let mut hashes: IndexSet<String> = forks.filter(|fork| fork != good).map(str::to_owned).collect();
    let (good, _) = hashes.insert_full(good.clone());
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

fn lines(path: &Path) -> Result<Vec<String>> {
    let (mut input, mut line, mut lines) = (Input::open(path)?, Line::default(), Vec::new());
    while input.read(&mut line)? {
        if lines.len() > COMMIT_LIMIT {
            return Err(
                input.error(line.number, format!("there are more than the limit of {COMMIT_LIMIT} commits"))
            );
        }
        if !line.is_blank_or_comment() {
            lines.push(String::from_utf8_lossy(line.content()).trim().to_owned());
        }
    }
    Ok(lines)
}
