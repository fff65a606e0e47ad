//! Asks git where commits stand in a repository's history.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::names;

/// For each name, how many commits lead to it from the oldest one. The error says why git cannot tell.
pub fn positions(repository: &Path, names: &[&str]) -> Result<Vec<usize>, String> {
    let ids = resolve(repository, names)?;
    let distinct: HashSet<&str> = ids.iter().map(String::as_str).collect();
    let arguments: Vec<&str> =
        ["merge-base", "--octopus"].into_iter().chain(distinct.iter().copied()).collect();
    let base = git(repository, &arguments, "").map_err(|_| "the commits have no common ancestor")?;
    let base = base.trim();
    let range = format!("{}\n^{base}\n", ids.join("\n"));
    let listing =
        git(repository, &["rev-list", "--topo-order", "--reverse", "--parents", "--stdin"], &range)?;

    // Each line has a commit and then its parents. The common ancestor itself is not listed.
    let lines: Vec<Vec<&str>> =
        [base].into_iter().chain(listing.lines()).map(|line| line.split(' ').collect()).collect();
    let parents: HashMap<&str, &[&str]> = lines.iter().map(|line| (line[0], &line[1..])).collect();
    let mut positions = HashMap::new();
    let mut reached = HashSet::new();
    let mut previous = None;
    for id in lines.iter().map(|line| line[0]).filter(|id| distinct.contains(id)) {
        let mut descends = false;
        let mut pending = vec![id];
        while let Some(next) = pending.pop() {
            descends |= Some(next) == previous;
            if let Some(parents) = parents.get(next)
                && reached.insert(next)
            {
                pending.extend(*parents);
            }
        }
        if let Some(previous) = previous
            && !descends
        {
            return Err(format!("{previous:.12} and {id:.12} are on different branches"));
        }
        positions.insert(id, reached.len());
        previous = Some(id);
    }
    let position = |id: &String| positions.get(id.as_str()).copied().ok_or(format!("git does not list {id}"));
    ids.iter().map(position).collect()
}

/// How many of the commits `ids`, which are in order, do not have the commit `name` in them, if git knows it.
pub fn count_without(repository: &Path, ids: &[String], name: &str) -> Option<usize> {
    let own = resolve(repository, &[name]).ok()?.pop()?;
    Some(ids.partition_point(|id| git(repository, &["merge-base", "--is-ancestor", &own, id], "").is_err()))
}

/// The full hash of each name, which is a revision or has a hash in it, as `bench-8f20abc` does.
pub fn resolve(repository: &Path, names: &[&str]) -> Result<Vec<String>, String> {
    let mut questions = String::new();
    for name in names {
        // In a large repository, a build's number is also the start of some hash.
        let is_number = name.len() < names::USUAL_HASH && name.bytes().all(|byte| byte.is_ascii_digit());
        if is_number || name.contains(char::is_control) {
            return Err(format!("\"{name}\" is not a commit"));
        }
        let hash = names::hashes(name).last().or_else(|| name.rsplit(['-', '_']).next()).unwrap_or(name);
        let hash = if hash.len() < names::USUAL_HASH { name } else { hash };
        questions += &format!("{name}^{{commit}}\n{hash}^{{commit}}\n");
    }
    let answers = git(repository, &["cat-file", "--batch-check=%(objectname)"], &questions)?;
    let mut answers = answers.lines();
    let mut ids = Vec::new();
    for name in names {
        // A name that is not found comes back with a word after it.
        let id = [answers.next(), answers.next()].into_iter().flatten().find(|answer| !answer.contains(' '));
        ids.push(
            id.ok_or_else(|| format!("\"{name}\" is not a commit in {}", repository.display()))?.to_owned(),
        );
    }
    Ok(ids)
}

fn git(repository: &Path, arguments: &[&str], input: &str) -> Result<String, String> {
    ::git::Repository::at(repository).ask_about(arguments, input).map_err(|error| format!("{error:#}"))
}
