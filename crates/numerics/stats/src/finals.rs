//! Which configurations of a search are measured again, and which of them wins.
//!
//! The best of many noisy times is partly luck. So the finalists are judged by their repeats alone, and one of them
//! replaces the default configuration only if its gain stands out from the noise of those repeats.

use std::collections::VecDeque;
use std::hash::Hash;

use indexmap::IndexMap;

use crate::constants::{CONFIRMING_ROUNDS, PROVEN_GAIN};
use crate::robust::median;

/// One run that worked.
#[derive(Clone, Copy)]
pub struct Score {
    /// The run's place among those that the standings were made of.
    pub run: usize,
    /// Lower is better.
    pub cost: f64,
}

/// What is known of one configuration that has worked.
struct Entry {
    first: Score,
    /// The later runs that worked, the best first.
    repeats: Vec<Score>,
    has_failed: bool,
}

/// The configurations that have worked in every run, in the order of their first runs' costs.
pub struct Standings<K> {
    entries: IndexMap<K, Entry>,
    default: Option<K>,
}

impl Entry {
    /// The run that the configuration counts with: the median of its repeats, or else its first.
    fn result(&self) -> Score {
        self.repeats.get(self.repeats.len() / 2).copied().unwrap_or(self.first)
    }

    /// The range of the repeats, as a share of their size. A single repeat is compared with the first run.
    fn spread(&self) -> Option<f64> {
        let other = if self.repeats.len() > 1 { self.repeats.last()? } else { &self.first };
        Some(relative_distance(self.repeats.first()?.cost, other.cost))
    }
}

/// The logarithm of the ratio of two costs. Costs that have no ratio count by their difference.
fn relative_distance(a: f64, b: f64) -> f64 {
    if a * b > 0.0 {
        (a / b).ln().abs()
    } else if a == b {
        0.0
    } else {
        (a - b).abs() / a.abs().max(b.abs())
    }
}

fn least(scores: impl Iterator<Item = Score>) -> Option<Score> {
    scores.min_by(|a, b| a.cost.total_cmp(&b.cost))
}

impl<K: Copy + Eq + Hash> Standings<K> {
    /// Ranks `runs`, each of which is a configuration and its cost, or `None` if it failed.
    pub fn of(runs: impl IntoIterator<Item = (K, Option<f64>)>, default: Option<K>) -> Self {
        let mut entries: IndexMap<K, Entry> = IndexMap::new();
        for (run, (key, cost)) in runs.into_iter().enumerate() {
            match (entries.get_mut(&key), cost.map(|cost| Score { run, cost })) {
                (Some(entry), Some(score)) => entry.repeats.push(score),
                (Some(entry), None) => entry.has_failed = true,
                (None, Some(first)) => {
                    entries.insert(key, Entry { first, repeats: Vec::new(), has_failed: false });
                }
                (None, None) => {}
            }
        }
        entries.retain(|_, entry| !entry.has_failed);
        entries.sort_by(|_, a, _, b| a.first.cost.total_cmp(&b.first.cost));
        for entry in entries.values_mut() {
            entry.repeats.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        }
        Self { entries, default }
    }

    /// The run that `key` counts with. It has none if any of its runs failed.
    pub fn result_of(&self, key: K) -> Option<Score> {
        self.entries.get(&key).map(Entry::result)
    }

    /// Whether `key` has been measured again.
    pub fn is_repeated(&self, key: K) -> bool {
        self.entries.get(&key).is_some_and(|entry| !entry.repeats.is_empty())
    }

    /// The repeats that the best `count` and the default lack. They go round by round, so that a drift in the
    /// device's speed favours none.
    pub fn plan(&self, count: usize) -> VecDeque<K> {
        let mut finalists: Vec<K> = self.entries.keys().copied().take(count).collect();
        // The default comes second, since every gain is measured against it and the budget may end early.
        if let Some(default) = self.default.filter(|default| self.entries.contains_key(default)) {
            finalists.retain(|key| *key != default);
            finalists.insert(finalists.len().min(1), default);
        }
        let plan = self.lacking_repeats(&finalists);
        let Some(best) = self.best_repeated().filter(|_| plan.is_empty()) else { return plan };
        // If the finalists were only lucky, the next in line may be the best after all.
        let is_challenger =
            |(_, entry): &(&K, &Entry)| entry.repeats.is_empty() && self.is_clearly_better(entry.first, best);
        let challengers = self.entries.iter().filter(is_challenger).map(|(key, _)| *key);
        self.lacking_repeats(&challengers.take(count).collect::<Vec<K>>())
    }

    fn lacking_repeats(&self, keys: &[K]) -> VecDeque<K> {
        let mut plan = VecDeque::new();
        for round in 0..CONFIRMING_ROUNDS {
            plan.extend(keys.iter().filter(|key| self.entries[*key].repeats.len() <= round));
        }
        plan
    }

    /// The best configuration as far as it is known, even if it has not been measured again.
    pub fn leader(&self) -> Option<Score> {
        let unrepeated = self.entries.values().next().filter(|entry| entry.repeats.is_empty());
        least(self.best_repeated().into_iter().chain(unrepeated.map(Entry::result)))
    }

    /// The winner once the repeats are done: the best by its repeats, or the default unless that is proven worse.
    pub fn winner(&self) -> Option<Score> {
        let default = self.default.and_then(|default| self.result_of(default));
        match (self.best_repeated(), default) {
            (Some(best), Some(default)) if self.is_clearly_better(best, default) => Some(best),
            (best, default) => default.or(best).or_else(|| self.leader()),
        }
    }

    fn best_repeated(&self) -> Option<Score> {
        least(self.entries.values().filter(|entry| !entry.repeats.is_empty()).map(Entry::result))
    }

    fn is_clearly_better(&self, score: Score, other: Score) -> bool {
        // The median over the finalists is not moved by one run that something disturbed.
        let noise = || median(self.entries.values().filter_map(Entry::spread));
        score.cost < other.cost && relative_distance(score.cost, other.cost) > PROVEN_GAIN * noise()
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// In how many of 1,000 searches the default is replaced, if the 19 other configurations take `time` where it
    /// takes 1, and the noise of a run is 2 %.
    fn replaced(time: f64) -> usize {
        let mut random = SmallRng::seed_from_u64(1);
        let mut measure = |key: u8| {
            let normal = (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
            (key, Some(if key == 0 { 1.0 } else { time } * (1.0 + 0.02 * normal)))
        };
        let mut search = || {
            let mut runs: Vec<_> = (0..20).map(&mut measure).collect();
            let plan = Standings::of(runs.clone(), Some(0)).plan(3);
            runs.extend(plan.into_iter().map(&mut measure));
            runs[Standings::of(runs.clone(), Some(0)).winner().unwrap().run].0 != 0
        };
        (0..1000).filter(|_| search()).count()
    }

    #[test]
    fn noise_seldom_replaces_the_default_and_a_real_gain_does() {
        let (by_noise, by_gain) = (replaced(1.0), replaced(0.9));
        assert!(by_noise <= 60 && by_gain >= 970, "{by_noise} times by noise, {by_gain} by a gain");
    }
}
