//! Sorts commits by the best clue. Where it ranks two alike, the next one decides.

use std::path::Path;

use anyhow::{Result, bail};

use super::clues::{Clue, Clues};
use super::dates::is_date_column;
use crate::options::Order;

const ADVICE: &str = "Give the records a commit_date, name their git repository with --repo, name one file \
                      for each commit from the oldest on, or say with --order given that they are in order";

pub struct Sorted {
    /// The index of each commit as it was read, oldest first.
    pub indexes: Vec<usize>,
    /// What gave the order. It completes "ordered by".
    pub source: String,
    /// Each commit's position in git's history, oldest first, if git agrees with the order.
    pub git_positions: Option<Vec<usize>>,
    pub warnings: Vec<String>,
}

pub fn sort(
    commits: &[&str],
    clues: &Clues,
    order: Option<Order>,
    repository: Option<&Path>,
) -> Result<Sorted> {
    let git = Clues::git(repository.unwrap_or(Path::new(".")), commits);
    if let Err(cause) = &git.ranks
        && (order == Some(Order::Git) || order.is_none() && repository.is_some())
    {
        bail!("git cannot order the commits: {cause}");
    }
    let git_ranks = git.ranks.clone().ok();
    let ranked = best_first(commits, clues, order, git);
    let usable: Vec<(&str, &[i128])> =
        ranked.iter().filter_map(|clue| Some((clue.source.as_str(), clue.ranks.as_deref().ok()?))).collect();

    let key = |index: usize| usable.iter().map(|(_, ranks)| ranks[index]).collect::<Vec<_>>();
    let mut indexes: Vec<usize> = (0..commits.len()).collect();
    indexes.sort_by_cached_key(|&index| key(index));
    let mut is_used = vec![false; usable.len()];
    for pair in indexes.windows(2) {
        let Some(deciding) = usable.iter().position(|(_, ranks)| ranks[pair[0]] != ranks[pair[1]]) else {
            bail!(refusal([commits[pair[0]], commits[pair[1]]], &ranked));
        };
        is_used[deciding] = true;
    }
    let used: Vec<&str> =
        usable.iter().zip(is_used).filter(|(_, is_used)| *is_used).map(|(clue, _)| clue.0).collect();
    let source = used.join(", then ");

    let mut warnings = Vec::new();
    let is_against = |ranks: &[i128]| !indexes.is_sorted_by_key(|&index| ranks[index]);
    if order.is_none()
        && clues.command_line().is_some_and(|clue| clue.ranks.is_ok_and(|ranks| is_against(&ranks)))
    {
        warnings.push(format!(
            "the commits are ordered by {source}, not as they were named; --order given keeps that"
        ));
    }
    for Clue { source, ranks } in &ranked {
        match ranks {
            Err(cause) if is_date_column(source) => warnings.push(format!("{source} is not used: {cause}")),
            Err(_) => {}
            // The clues after the first usable one would only have decided ties.
            Ok(_) => break,
        }
    }
    let git_positions = git_ranks
        .filter(|ranks| !is_against(ranks))
        .map(|ranks| indexes.iter().map(|&index| ranks[index] as usize).collect());
    Ok(Sorted { indexes, source, git_positions, warnings })
}

/// The clues that `order` allows. Without it, `started` comes late, since old commits are often measured after
/// new ones.
fn best_first(commits: &[&str], clues: &Clues, order: Option<Order>, git: Clue) -> Vec<Clue> {
    let by_name = || [Clues::commit_names(commits)].into_iter().chain(clues.file_names());
    match order {
        Some(Order::Git) => [git].into_iter().chain(clues.started(commits)).collect(),
        Some(Order::Dates) => clues.dates(commits).into_iter().chain(clues.started(commits)).collect(),
        Some(Order::Names) => by_name().collect(),
        Some(Order::Given) => {
            vec![Clue { source: "the input".into(), ranks: Ok((0..commits.len() as i128).collect()) }]
        }
        None => {
            let mut all = vec![git];
            all.extend(clues.dates(commits));
            all.extend(clues.command_line());
            all.extend(by_name());
            all.extend(clues.started(commits));
            all.extend(clues.alphabetical_command_line());
            all
        }
    }
}

fn refusal([one, other]: [&str; 2], clues: &[Clue]) -> String {
    let mut causes = Vec::new();
    for Clue { source, ranks } in clues {
        causes
            .push(format!("by {source}: {}", ranks.as_ref().err().map_or("they are equal", String::as_str)));
    }
    if !clues.iter().any(|clue| is_date_column(&clue.source)) {
        causes.push("no date was found".into());
    }
    format!("cannot tell whether {one} or {other} came first ({}). {ADVICE}", causes.join("; "))
}
