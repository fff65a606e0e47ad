//! The rounds in which a gate takes its samples, and which cases each round measures.

use crate::assessment::Advice;

/// Unless the user sets a limit, every undecided case gets up to this many samples a side.
const USUAL_SAMPLES: usize = 30;
/// A case that keeps the gate from passing then gets up to this many.
const MOST_SAMPLES: usize = 150;

/// How many samples a side a gate takes.
#[derive(Clone, Copy)]
pub struct Schedule {
    /// The size of a round, up to the limit.
    pub per_round: usize,
    /// The user's limit for any case.
    pub limit: Option<usize>,
}

impl Schedule {
    /// The most samples that any case gets.
    pub fn most_samples(self) -> usize {
        self.limit.unwrap_or(MOST_SAMPLES)
    }

    /// The size of the round that follows so many `taken` samples, or `None` if there is none.
    pub fn next_round(self, taken: usize) -> Option<usize> {
        let usual = self.limit.unwrap_or(USUAL_SAMPLES);
        let size = if taken == 0 {
            // One sample a side shows no noise, so no case would be undecided and get a second.
            self.per_round.max(2).min(usual)
        } else if taken < usual {
            self.per_round.min(usual - taken)
        } else {
            // These rounds grow, since each look at the samples is another chance of a false alarm.
            (taken / 2).min(self.most_samples() - taken)
        };
        (size > 0).then_some(size)
    }

    /// Whether an undecided case is measured again after so many `taken` samples. `blocking` is its advice if it
    /// keeps the gate from passing.
    pub fn repeats(self, taken: usize, blocking: Option<Advice>) -> bool {
        taken < self.limit.unwrap_or(USUAL_SAMPLES)
            || matches!(blocking, Some(Advice::MoreSamples(more)) if taken + more <= self.most_samples())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn totals(per_round: usize, limit: Option<usize>) -> Vec<usize> {
        let next = |&taken: &usize| Some(taken + Schedule { per_round, limit }.next_round(taken)?);
        std::iter::successors(Some(0), next).skip(1).collect()
    }

    #[test]
    fn rounds_grow_beyond_the_usual_samples_unless_there_is_a_limit() {
        assert_eq!(totals(5, None), [5, 10, 15, 20, 25, 30, 45, 67, 100, 150]);
        assert_eq!(totals(20, Some(50)), [20, 40, 50]);
        assert_eq!(totals(1, Some(4)), [2, 3, 4]);
    }

    #[test]
    fn further_samples_go_only_to_blocking_cases_that_they_can_settle() {
        let schedule = Schedule { per_round: 5, limit: None };
        assert!(schedule.repeats(25, None) && !schedule.repeats(30, None));
        assert!(schedule.repeats(30, Some(Advice::MoreSamples(120))));
        assert!(!schedule.repeats(45, Some(Advice::MoreSamples(120))));
        assert!(!schedule.repeats(30, Some(Advice::TooNoisy)));
    }
}
