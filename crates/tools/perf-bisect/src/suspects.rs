//! The commits between the two ends, and which of them the user wants measured.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use compare::Sides;
use git::{Commit, Repository};

use crate::args::Args;

pub struct Suspects {
    /// A line for each commit with its parents, oldest first. A commit outside the range starts with `-`.
    pub listed: Vec<String>,
    /// The commits that `--path` rules out. They stay in the range, so that none of the others is blamed for them.
    pub passed_over: Vec<String>,
}

pub fn list(repository: &Repository, ends: &Sides<Commit>, args: &Args) -> Result<Suspects> {
    let range = format!("{}..{}", ends.old.hash, ends.new.hash);
    let rev_list = |options: &[&str], paths: &[String]| {
        let mut arguments = [&["rev-list"], options].concat();
        arguments.extend(args.first_parent.then_some("--first-parent"));
        arguments.extend([range.as_str(), "--"]);
        arguments.extend(paths.iter().map(String::as_str));
        repository.ask(&arguments)
    };
    let all = rev_list(&["--topo-order", "--reverse", "--parents", "--boundary"], &[])?;
    let most_words = if args.first_parent { 2 } else { usize::MAX };
    let mut lines: Vec<Vec<&str>> =
        all.lines().map(|line| line.split(' ').take(most_words).collect()).collect();
    if args.first_parent {
        lines.retain(|words| !words[0].starts_with('-'));
        ensure!(
            lines.first().and_then(|words| words.get(1)) == Some(&ends.old.hash.as_str()),
            "{} is not among the first parents of {}; name the merge that brought it in",
            args.good,
            args.bad
        );
    }
    let mut passed_over = Vec::new();
    if !args.path.is_empty() {
        let changing = rev_list(&["--full-history"], &args.path)?;
        let changing: HashSet<&str> = changing.lines().collect();
        ensure!(!changing.is_empty(), "no commit between the ends changes {}", args.path.join(" or "));
        // A commit is convicted by comparing it with its parents.
        let mut wanted: HashSet<&str> =
            lines.iter().filter(|words| changing.contains(words[0])).flatten().copied().collect();
        wanted.insert(&ends.new.hash);
        passed_over.extend(
            lines.iter().map(|words| words[0]).filter(|hash| !wanted.contains(hash)).map(str::to_owned),
        );
    }
    Ok(Suspects { listed: lines.iter().map(|words| words.join(" ")).collect(), passed_over })
}
