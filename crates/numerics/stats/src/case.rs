//! Decides one case from what the steps of the test have found.

use crate::advice::{self, Unsure};
use crate::assessment::CaseAssessment;
use crate::jumps::{self, Jumps};
use crate::outliers::Summary;
use crate::pair::{Decision, Pair};
use crate::sides::Sides;
use crate::special::{normal_quantile, rough_t_quantile};
use crate::t_test::TTest;
use crate::tails::{Split, Tail};
use crate::variance::Variance;

/// What the steps up to the budget have found for one case.
pub struct Case<'a> {
    pub pair: &'a Pair,
    pub sides: &'a Sides,
    pub summary: &'a Summary,
    /// The suite's estimate of this case's noise before outliers were limited.
    pub rough_prior: Variance,
    /// The suite's estimate of this case's noise after that.
    pub prior: Variance,
    pub test: &'a TTest,
    /// Half the width of the t test's interval.
    pub margin: f64,
    pub tail: Option<&'a Tail>,
    /// The p-value below which the t test is significant.
    pub threshold: f64,
}

impl Case<'_> {
    pub fn is_significant(&self) -> bool {
        self.test.p_value < self.threshold
    }
}

/// What the suite as a whole adds to the decision on each case.
pub struct Judge {
    pub jumps: Jumps,
    /// The p-value below which a slow tail is significant.
    pub tail_threshold: f64,
    pub cases: usize,
    pub alpha: f64,
}

impl Judge {
    pub fn assess(&self, case: &Case<'_>) -> CaseAssessment {
        let usual = self.assess_usual_samples(case);
        if usual.decision != Decision::Worse
            && let Some(tail) = case.tail
            && let Some(split) = tail.suspect_split(case.pair.tolerance.worse)
        {
            if split.p_value() < self.tail_threshold {
                return self.fail_for_tail(case, tail, &split);
            }
            // A case that is undecided anyway has no tail to speak of unless samples were set aside.
            if !usual.decision.is_open() || !usual.set_aside[1].is_empty() {
                return self.doubt_for_tail(usual, tail, &split);
            }
        }
        usual
    }

    fn assess_usual_samples(&self, case: &Case<'_>) -> CaseAssessment {
        let change = case.summary.change();
        let (mut margin, mut p_value) = (case.margin, case.test.p_value);
        let mut may_be_jump = false;
        if case.is_significant()
            && let Some(by_chance) = self.jumps.explain(change, jumps::odds(case.pair.counts()))
        {
            // The whole change may be one jump, so the interval must reach to zero.
            may_be_jump = true;
            margin = margin.max(change.abs());
            p_value = p_value.max(by_chance / self.cases as f64);
        }
        let decision =
            Decision::of(change, margin, case.is_significant() && !may_be_jump, case.pair.tolerance);

        let advice = match decision {
            _ if decision.is_open() && may_be_jump => {
                Some(advice::for_jump(case.pair.counts(), self.cases, self.alpha))
            }
            _ if decision.is_open() => {
                let unsure = Unsure {
                    change,
                    margin,
                    tolerance: case.pair.tolerance.worse,
                    counts: case.summary.counts,
                    test: case.test,
                    threshold: case.threshold,
                };
                Some(advice::for_noise(&unsure, self.alpha))
            }
            _ => None,
        };
        CaseAssessment {
            decision,
            centres: case.summary.centres,
            margin,
            p_value,
            set_aside: case.summary.set_aside.clone(),
            slow_tail: None,
            advice,
        }
    }

    /// The slow samples are real, so all samples count, and the change is that of the mean.
    fn fail_for_tail(&self, case: &Case<'_>, tail: &Tail, split: &Split) -> CaseAssessment {
        let freedom = case.pair.values[1].len() as f64 - 1.0;
        CaseAssessment {
            decision: Decision::Worse,
            centres: tail.centres,
            margin: rough_t_quantile(normal_quantile(self.alpha / 2.0), freedom) * tail.error,
            p_value: split.p_value(),
            set_aside: Default::default(),
            slow_tail: Some(split.slow),
            advice: None,
        }
    }

    /// The slow samples may be real, so the interval must reach to the change of the mean.
    fn doubt_for_tail(&self, usual: CaseAssessment, tail: &Tail, split: &Split) -> CaseAssessment {
        let [old, new] = usual.centres;
        let margin = usual.margin.max(tail.change() - (new - old));
        CaseAssessment {
            decision: Decision::LooksWorse,
            margin,
            slow_tail: Some(split.slow),
            advice: Some(advice::for_tail(split, self.tail_threshold)),
            ..usual
        }
    }
}
