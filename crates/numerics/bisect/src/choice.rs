//! Values a comparison of two commits by what it is expected to tell, for its cost.

use std::collections::{BTreeMap, BTreeSet};

use crate::belief::Belief;
use crate::constants::{
    BUILD_COST, CONSULTED_EXPLANATIONS, LEAST_BUILD_CHANCE, OUTCOME_WIDTH_SHARE, PLANNED_ROUNDS, QUANTILES,
};

#[derive(Clone, Copy)]
pub struct Choice {
    pub commits: [usize; 2],
    /// Nats for each round's worth of cost.
    pub value: f64,
}

/// The best comparison of a measured commit, which is the anchor, with any other.
pub fn best(belief: &Belief<'_>, built: &BTreeSet<usize>) -> Option<Choice> {
    let mut probes = promising(belief);
    probes.extend(built.iter().filter(|&&commit| belief.is_measurable(commit)));
    probes.extend(&belief.measured);
    let shares = belief.cells.shares(belief.graph, &probes);
    let mut best: Option<Choice> = None;
    for &probe in &probes {
        let is_measured = belief.measured.contains(&probe);
        let chance = if is_measured { 1.0 } else { chance_of_result(belief, probe) };
        for &anchor in belief.measured.iter().filter(|&&anchor| !is_measured || anchor < probe) {
            let commits = [anchor.min(probe), anchor.max(probe)];
            let prediction = Prediction::new(belief, commits.map(|commit| &shares[&commit][..]));
            let value = if built.contains(&probe) {
                prediction.information(1.0)
            } else {
                let for_cost = |rounds: f64| prediction.information(rounds) / (BUILD_COST / chance + rounds);
                PLANNED_ROUNDS.into_iter().map(for_cost).fold(0.0, f64::max)
            };
            if value > best.map_or(0.0, |best| best.value) {
                best = Some(Choice { commits, value });
            }
        }
    }
    best
}

/// What one round of `commits` would tell, once both are built.
pub fn value_of(belief: &Belief<'_>, commits: [usize; 2]) -> f64 {
    if !commits.iter().all(|&commit| belief.is_measurable(commit)) {
        return 0.0;
    }
    let shares = belief.cells.shares(belief.graph, &BTreeSet::from(commits));
    Prediction::new(belief, commits.map(|commit| &shares[&commit][..])).information(1.0)
}

/// The untried commits on either side of each quantile of the probability.
fn promising(belief: &Belief<'_>) -> BTreeSet<usize> {
    let mut probabilities = vec![0.0; belief.graph.len()];
    for (members, suspicion) in belief.cells.members.iter().zip(belief.suspicions()) {
        for &commit in members {
            probabilities[commit] = suspicion / members.len() as f64;
        }
    }
    let part = probabilities.iter().sum::<f64>() / QUANTILES as f64;
    let is_untried = |commit: &usize| belief.is_measurable(*commit) && !belief.measured.contains(commit);
    let mut promising = BTreeSet::new();
    let mut below = 0.0;
    for (commit, probability) in probabilities.iter().enumerate() {
        if part > 0.0 && ((below + probability) / part).floor() > (below / part).floor() {
            promising.extend((0..commit).rev().find(is_untried));
            promising.extend((commit..probabilities.len()).find(is_untried));
            promising.extend(belief.graph.parents(commit).iter().copied().filter(is_untried));
        }
        below += probability;
    }
    promising
}

/// Commits break in stretches. The longer the known part of a stretch is, the further it is expected to reach.
fn chance_of_result(belief: &Belief<'_>, commit: usize) -> f64 {
    let start = belief.measured.range(..commit).next_back().map_or(0, |before| before + 1);
    let end = belief.measured.range(commit..).next().copied().unwrap_or(commit);
    let stretch = belief.evidence.broken.range(start..end);
    let (Some(&first), Some(&last)) = (stretch.clone().min(), stretch.max()) else { return 1.0 };
    let distance = first.saturating_sub(commit).max(commit.saturating_sub(last));
    let room = if commit < first { first + 1 - start } else { end - last };
    let reach = (last - first + 1).min(room - distance);
    (distance as f64 / (distance + reach) as f64).max(LEAST_BUILD_CHANCE)
}

/// How far the explanations disagree about the difference between two commits.
struct Prediction {
    /// The variance of their predictions, over that of the noise.
    signal: f64,
    /// The entropy of their predictions, which is all that any number of rounds could tell.
    entropy: f64,
}

impl Prediction {
    /// `shares` say how much of each cell either commit contains.
    fn new(belief: &Belief<'_>, [first, second]: [&[f64]; 2]) -> Self {
        let width = OUTCOME_WIDTH_SHARE * belief.evidence.whole_change;
        let mut outcomes: BTreeMap<i64, f64> = BTreeMap::new();
        let (mut total, mut sum, mut squares, mut noise) = (0.0, 0.0, 0.0, 0.0);
        for explanation in belief.explanations.iter().take(CONSULTED_EXPLANATIONS) {
            noise += explanation.probability * explanation.fit.variance;
            // Each bit says whether one step lies between the two commits.
            for between in 0..1_usize << explanation.cells.len() {
                let (mut probability, mut change) = (explanation.probability, 0.0);
                for (step, (&cell, size)) in explanation.cells.iter().zip(&explanation.fit.sizes).enumerate()
                {
                    let span = second[cell] - first[cell];
                    if between >> step & 1 == 1 {
                        probability *= span.abs();
                        change += span.signum() * size;
                    } else {
                        probability *= 1.0 - span.abs();
                    }
                }
                if probability > 0.0 {
                    *outcomes.entry((change / width).round() as i64).or_default() += probability;
                    total += probability;
                    sum += probability * change;
                    squares += probability * change * change;
                }
            }
        }
        let entropy = outcomes.values().map(|outcome| outcome / total * (total / outcome).ln()).sum();
        Self { signal: (squares - sum * sum / total).max(0.0) / noise, entropy }
    }

    /// The capacity of a Gaussian channel, bent so that it never exceeds the entropy.
    fn information(&self, rounds: f64) -> f64 {
        if self.entropy <= 0.0 {
            return 0.0;
        }
        let capacity = (rounds * self.signal).ln_1p() / 2.0;
        self.entropy * (capacity / self.entropy).tanh()
    }
}
