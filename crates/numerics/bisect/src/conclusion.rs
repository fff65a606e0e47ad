//! Says which slowdowns are established, and whether that ends the search of a case.

use crate::belief::Belief;
use crate::constants::{
    ENOUGH_CONFIDENCE, FEWEST_DIRECT_ROUNDS, LEAST_DIRECT_SHARE, MOST_BROKEN_IN_RANGE, MOST_CONFIDENCE,
    MOST_DOUBT_OF_FURTHER_STEP,
};

/// One step at which a case got worse.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The commits that may have caused it, in order. There are several if some of them cannot be measured.
    pub suspects: Vec<usize>,
    /// The nearest commits before and after the step that can be measured.
    pub between: [usize; 2],
    /// Its size, in logarithms.
    pub change: f64,
    /// The probability that one of the suspects caused a slowdown.
    pub confidence: f64,
}

pub struct Conclusion {
    /// The established slowdowns, in the order of the commits.
    pub findings: Vec<Finding>,
    /// Whether they explain the change between the ends.
    pub is_complete: bool,
    /// Two commits whose direct comparison is all that some slowdown still lacks.
    pub to_confirm: Option<[usize; 2]>,
}

pub fn conclude(belief: &Belief<'_>) -> Conclusion {
    let suspicions = belief.suspicions();
    let slowdowns = belief.slowdowns(&belief.explanations[0]);
    let (mut findings, mut to_confirm) = (Vec::new(), None);
    for &(cell, change) in &slowdowns {
        let suspects = &belief.cells.members[cell];
        if suspicions[cell] < ENOUGH_CONFIDENCE || can_be_narrowed(belief, suspects) {
            continue;
        }
        let between = surrounding(belief, suspects);
        if is_shown_directly(belief, between, change) {
            let confidence = suspicions[cell].min(MOST_CONFIDENCE);
            findings.push(Finding { suspects: suspects.clone(), between, change, confidence });
        } else {
            to_confirm = Some(between);
        }
    }
    let mut elsewhere: f64 = suspicions.iter().sum();
    for &(cell, _) in &slowdowns {
        elsewhere -= suspicions[cell];
    }
    let is_complete =
        !findings.is_empty() && findings.len() == slowdowns.len() && elsewhere <= MOST_DOUBT_OF_FURTHER_STEP;
    Conclusion { findings, is_complete, to_confirm }
}

/// Whether measuring one of `suspects` could clear some of them. The last contains the others, as a rule.
fn can_be_narrowed(belief: &Belief<'_>, suspects: &[usize]) -> bool {
    let earlier = &suspects[..suspects.len() - 1];
    let broken = earlier.iter().filter(|&&commit| !belief.is_measurable(commit)).count();
    broken < earlier.len() && broken < MOST_BROKEN_IN_RANGE
}

/// The nearest measurable commits before and after `suspects`. The first is found along first parents.
fn surrounding(belief: &Belief<'_>, suspects: &[usize]) -> [usize; 2] {
    let graph = belief.graph;
    let last = suspects[suspects.len() - 1];
    let mut before = last;
    while suspects.binary_search(&before).is_ok() || !belief.is_measurable(before) {
        before = graph.parents(before).first().copied().unwrap_or(graph.good());
    }
    if belief.is_measurable(last) {
        return [before, last];
    }
    let after = belief.measured.iter().copied().find(|&tip| graph.contained_in(tip)[last]);
    [before, after.unwrap_or(graph.bad())]
}

/// This check needs no model, and so guards against a wrong one.
fn is_shown_directly(belief: &Belief<'_>, commits: [usize; 2], change: f64) -> bool {
    let direct = belief.evidence.differences.iter().filter(|difference| difference.commits == commits);
    let changes: Vec<f64> = direct.map(|difference| difference.change).collect();
    let showing = changes.iter().filter(|&&direct| direct > LEAST_DIRECT_SHARE * change).count();
    showing >= FEWEST_DIRECT_ROUNDS && 2 * showing > changes.len()
}
