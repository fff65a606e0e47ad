//! The probability of each explanation of the evidence, and from those the probability of each commit.

use std::collections::BTreeSet;

use crate::cells::Cells;
use crate::constants::{EXTENDED_EXPLANATIONS, STEP_COUNT_PRIOR};
use crate::evidence::{Difference, Evidence};
use crate::fit::{Fit, fit};
use crate::graph::Graph;

/// That the case steps at one commit in each of `cells`.
pub struct Explanation {
    pub cells: Vec<usize>,
    pub fit: Fit,
    log_weight: f64,
    pub probability: f64,
}

pub struct Belief<'a> {
    pub graph: &'a Graph,
    pub evidence: &'a Evidence,
    pub measured: BTreeSet<usize>,
    pub cells: Cells,
    /// The most probable is first.
    pub explanations: Vec<Explanation>,
}

impl<'a> Belief<'a> {
    pub fn new(graph: &'a Graph, evidence: &'a Evidence) -> Self {
        let measured = evidence.measured(graph);
        let cells = Cells::new(graph, &measured);
        let shares = cells.shares(graph, &measured);
        let span_of = |difference: &Difference| {
            let [first, second] = difference.commits.map(|commit| &shares[&commit]);
            second.iter().zip(first).map(|(second, first)| second - first).collect()
        };
        let spans: Vec<Vec<f64>> = evidence.differences.iter().map(span_of).collect();
        let explain = |stepping: Vec<usize>| {
            // Every commit is as likely as any other, and the steps may have been drawn in any order.
            let mut prior = STEP_COUNT_PRIOR[stepping.len()];
            for (drawn, &cell) in stepping.iter().enumerate() {
                prior *= ((drawn + 1) * cells.members[cell].len()) as f64 / graph.len() as f64;
            }
            let fit = fit(evidence, &spans, &stepping);
            Explanation {
                log_weight: prior.ln() + fit.log_likelihood,
                cells: stepping,
                fit,
                probability: 0.0,
            }
        };

        // A step that every measured commit contains explains nothing.
        let visible: Vec<usize> = (0..cells.members.len())
            .filter(|&cell| shares.values().any(|shares| shares[cell] == 0.0))
            .collect();
        let mut explanations = Vec::new();
        let mut waiting = BTreeSet::from([Vec::new()]);
        for _ in STEP_COUNT_PRIOR {
            let mut newest: Vec<Explanation> = waiting.into_iter().map(explain).collect();
            sort(&mut newest);
            waiting = with_one_more(&newest, &visible);
            explanations.extend(newest);
        }
        sort(&mut explanations);
        let highest = explanations[0].log_weight;
        let total: f64 = explanations.iter().map(|one| (one.log_weight - highest).exp()).sum();
        for one in &mut explanations {
            one.probability = (one.log_weight - highest).exp() / total;
        }
        Self { graph, evidence, measured, cells, explanations }
    }

    /// The cells and sizes of the steps of `explanation` that are slowdowns to report.
    pub fn slowdowns(&self, explanation: &Explanation) -> Vec<(usize, f64)> {
        let steps = explanation.cells.iter().copied().zip(explanation.fit.sizes.iter().copied());
        let can_be_blamed = |cell: usize| self.cells.members[cell][0] > self.graph.good();
        steps.filter(|&(cell, size)| size > self.evidence.least_step() && can_be_blamed(cell)).collect()
    }

    /// For each cell, the probability that one of its commits is such a slowdown.
    pub fn suspicions(&self) -> Vec<f64> {
        let mut suspicions = vec![0.0; self.cells.members.len()];
        for explanation in &self.explanations {
            for (cell, _) in self.slowdowns(explanation) {
                suspicions[cell] += explanation.probability;
            }
        }
        suspicions
    }

    /// Whether `commit` has given a result, or may yet.
    pub fn is_measurable(&self, commit: usize) -> bool {
        self.measured.contains(&commit) || !self.evidence.broken.contains(&commit)
    }
}

fn sort(explanations: &mut [Explanation]) {
    explanations.sort_by(|a, b| b.log_weight.total_cmp(&a.log_weight));
}

/// The cells of the best of `explanations`, each with one more of `cells`.
fn with_one_more(explanations: &[Explanation], cells: &[usize]) -> BTreeSet<Vec<usize>> {
    let mut extended = BTreeSet::new();
    for explanation in explanations.iter().take(EXTENDED_EXPLANATIONS) {
        for &cell in cells {
            if let Err(place) = explanation.cells.binary_search(&cell) {
                let mut more = explanation.cells.clone();
                more.insert(place, cell);
                extended.insert(more);
            }
        }
    }
    extended
}
