//! One step of the search: where each case stands, and what to measure next.

use std::collections::BTreeSet;

use crate::belief::Belief;
use crate::choice::{self, Choice};
use crate::conclusion::{Finding, conclude};
use crate::constants::{ENOUGH_CONFIDENCE, JOINING_SHARE, MOST_BUILDS_FACTOR};
use crate::evidence::Evidence;
use crate::graph::Graph;

/// Where the search of one case stands.
#[derive(Clone, Debug)]
pub struct Progress {
    /// The slowdowns that are established, in the order of the commits.
    pub findings: Vec<Finding>,
    /// Whether they explain the change between the ends.
    pub is_complete: bool,
    /// The commits that are still likely to be a slowdown beyond those, in order.
    pub suspects: Vec<usize>,
}

/// One run of each of two commits, for each of some cases.
#[derive(Clone, Debug)]
pub struct Round {
    /// The commit that comes first in the graph, and the other.
    pub commits: [usize; 2],
    /// The indices of the cases.
    pub cases: Vec<usize>,
}

/// The state of a whole search.
#[derive(Clone, Debug)]
pub struct Next {
    /// The progress of each case.
    pub progress: Vec<Progress>,
    /// What to measure, unless the search is over.
    pub round: Option<Round>,
}

/// Weighs the evidence of all `cases`, which share the commits that are `built`. The same evidence always gives
/// the same answer, so a search needs no other memory.
pub fn advance(graph: &Graph, cases: &[Evidence], built: &BTreeSet<usize>) -> Next {
    let most_builds = MOST_BUILDS_FACTOR * ((graph.len() as f64).log2() + 1.0);
    let mut progress = Vec::new();
    let mut open: Vec<(usize, Belief<'_>, Choice)> = Vec::new();
    for (index, evidence) in cases.iter().enumerate() {
        let belief = Belief::new(graph, evidence);
        let conclusion = conclude(&belief);
        let suspects = remaining_suspects(&belief, &conclusion.findings);
        let may_go_on = !evidence.is_out_of_rounds && (belief.measured.len() as f64) < most_builds;
        if !conclusion.is_complete && may_go_on && !suspects.is_empty() {
            let confirming = conclusion.to_confirm.map(|commits| Choice { commits, value: 0.0 });
            if let Some(choice) = confirming.or_else(|| choice::best(&belief, built)) {
                open.push((index, belief, choice));
            }
        }
        progress.push(Progress {
            findings: conclusion.findings,
            is_complete: conclusion.is_complete,
            suspects,
        });
    }

    // Measuring what is built tells more for its cost, so every case uses a build before another is made.
    let choices = open.iter().map(|(_, _, choice)| choice);
    let round = choices.max_by(|a, b| a.value.total_cmp(&b.value)).map(|&Choice { commits, .. }| {
        let joining = open.iter().filter(|(_, belief, own)| {
            own.commits == commits
                || (own.value > 0.0 && choice::value_of(belief, commits) >= JOINING_SHARE * own.value)
        });
        Round { commits, cases: joining.map(|(index, ..)| *index).collect() }
    });
    Next { progress, round }
}

/// The commits of every cell that is not cleared, other than those of `findings`.
fn remaining_suspects(belief: &Belief<'_>, findings: &[Finding]) -> Vec<usize> {
    let mut open: Vec<(f64, &Vec<usize>)> =
        belief.suspicions().into_iter().zip(&belief.cells.members).collect();
    open.retain(|(_, members)| !findings.iter().any(|finding| finding.suspects == **members));
    open.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut cleared = 0.0;
    let mut suspects: Vec<usize> = Vec::new();
    for (suspicion, members) in open {
        cleared += suspicion;
        if cleared > 1.0 - ENOUGH_CONFIDENCE {
            suspects.extend(members);
        }
    }
    suspects.sort_unstable();
    suspects
}
