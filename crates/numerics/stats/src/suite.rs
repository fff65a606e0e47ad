//! Tests every case of a suite for a change.

use crate::budget;
use crate::jumps::{self, Jump, Jumps};
use crate::prior::{self, Variance};
use crate::special::{Quantiles, tail};
use crate::summary::{Reach, Sides, Summary, has_shared_drift};

/// Samples are clipped where normal noise has this tail (2.4 standard deviations).
const CLIP_TAIL: f64 = 0.008;
/// They are outliers beyond this tail, and never within `REJECT_DEVIATIONS`.
const REJECT_TAIL: f64 = 0.001;
const REJECT_DEVIATIONS: f64 = 5.0;
/// The prior odds that a case is far noisier than its peers, and that case's prior as a multiple of theirs.
const ODD_ONE_OUT: (f64, f64) = (0.003, 9.0);
/// Absorbs rounding where a change equals the tolerance.
const SLACK: f64 = 1e-9;

/// How much change is no change, in logarithms.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The largest rise.
    pub worse: f64,
    /// The largest fall, as a positive number.
    pub better: f64,
}

impl Tolerance {
    /// For a metric that may move by `percent` either way.
    pub fn of_percent(percent: f64, is_higher_better: bool) -> Self {
        let (up, down) = ((percent / 100.0).ln_1p(), -(-percent.min(100.0) / 100.0).ln_1p());
        if is_higher_better { Self { worse: down, better: up } } else { Self { worse: up, better: down } }
    }
}

/// One case's samples: at least one a side, and three in all.
#[derive(Clone, Debug)]
pub struct Pair {
    /// Old, then new.
    pub values: [Vec<f64>; 2],
    /// A number for the device of each value; empty if unknown.
    pub devices: [Vec<u32>; 2],
    /// The case's tolerance.
    pub tolerance: Tolerance,
}

/// What the samples show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Worse by more than the tolerance, beyond the noise.
    Worse,
    /// The interval still reaches beyond the tolerance.
    Undecided,
    /// It does not.
    Same,
    /// Better by more than the tolerance, beyond the noise.
    Better,
}

/// The result for one [`Pair`].
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// The verdict.
    pub decision: Decision,
    /// The estimates for old and new.
    pub centres: [f64; 2],
    /// Half the width of the 1 - alpha interval of their difference, for this case alone.
    pub margin: f64,
    /// The chance of a difference this large, in its direction, from noise alone.
    pub p_value: f64,
    /// How many samples were set aside.
    pub outliers: usize,
}

/// Compares each pair, so that with nothing changed any is called worse in about `alpha` of suites at most.
pub fn compare(pairs: &[Pair], alpha: f64) -> Vec<Comparison> {
    let has_drift = has_shared_drift(pairs);
    let sides: Vec<Sides> = pairs.iter().map(|pair| Sides::new(pair, has_drift)).collect();
    let sizes: Vec<f64> = sides.iter().map(Sides::size).collect();
    let rough: Vec<Variance> = sides.iter().map(Sides::rough_variance).collect();
    let rough_priors = prior::fit(&sizes, &rough);
    let mut outliers = OutlierRule::new();
    let summaries: Vec<Summary> = (0..pairs.len())
        .map(|case| sides[case].summarise(&outliers.reach(rough_priors[case].pooled(rough[case]))))
        .collect();
    let priors = prior::fit(&sizes, &summaries.iter().map(|summary| summary.variance).collect::<Vec<_>>());
    let samples: Vec<usize> =
        pairs.iter().map(|pair| pair.values[0].len().min(pair.values[1].len())).collect();
    let tests: Vec<Test> =
        (0..pairs.len()).map(|case| Test::new(&summaries[case], priors[case], samples[case])).collect();
    let levels =
        budget::levels(alpha, &tests.iter().map(|test| test.deviation).collect::<Vec<_>>(), &samples);

    let odds: Vec<f64> = pairs.iter().map(|pair| jumps::odds(pair.values.each_ref().map(Vec::len))).collect();
    let (significant, others): (Vec<usize>, Vec<usize>) =
        (0..pairs.len()).partition(|&case| tests[case].p_value < levels[case]);
    let jump = |case: usize| {
        let sides = sides[case].dealt_in_order();
        let summary = sides.summarise(&outliers.reach(rough_priors[case].pooled(sides.rough_variance())));
        (Test::new(&summary, priors[case], samples[case]).p_value < levels[case])
            .then(|| Jump { size: summary.change(), odds: odds[case] })
    };
    let jumps = Jumps::new(
        others
            .into_iter()
            .filter(|&case| jumps::can_matter(odds[case], pairs.len(), alpha))
            .filter_map(jump)
            .collect(),
        significant.into_iter().map(|case| summaries[case].change()).collect(),
        alpha,
    );

    let mut quantiles = Quantiles::new(alpha / 2.0);
    let decide = |case: usize| {
        let (summary, test, tolerance) = (&summaries[case], &tests[case], pairs[case].tolerance);
        let change = summary.change();
        let (mut margin, mut p_value) = (quantiles.at(test.freedom) * test.error, test.p_value);
        let mut is_significant = p_value < levels[case];
        if is_significant && let Some(by_chance) = jumps.explain(change, odds[case]) {
            // The whole change may be one jump.
            (is_significant, margin) = (false, margin.max(change.abs()));
            p_value = p_value.max(by_chance / pairs.len() as f64);
        }
        let decision = match change {
            _ if is_significant && change > tolerance.worse + SLACK => Decision::Worse,
            _ if is_significant && change < -tolerance.better - SLACK => Decision::Better,
            _ if change + margin > tolerance.worse + SLACK => Decision::Undecided,
            _ => Decision::Same,
        };
        Comparison { decision, centres: summary.centres, margin, p_value, outliers: summary.outliers }
    };
    (0..pairs.len()).map(decide).collect()
}

/// Judges what is an outlier by a first, rough estimate of the noise: the less sure, the more leniently.
struct OutlierRule {
    clip: Quantiles,
    reject: Quantiles,
}

impl OutlierRule {
    fn new() -> Self {
        Self { clip: Quantiles::new(CLIP_TAIL), reject: Quantiles::new(REJECT_TAIL) }
    }

    fn reach(&mut self, Variance { value, freedom }: Variance) -> Reach {
        let deviation = value.sqrt();
        Reach {
            clip: self.clip.at(freedom) * deviation,
            reject: self.reject.at(freedom).max(REJECT_DEVIATIONS) * deviation,
        }
    }
}

/// A moderated t test.
struct Test {
    /// Of one sample.
    deviation: f64,
    /// Of the difference.
    error: f64,
    freedom: f64,
    p_value: f64,
}

impl Test {
    fn new(summary: &Summary, prior: Variance, samples: usize) -> Self {
        let seen = summary.variance;
        let under = |prior: Variance| {
            let Variance { value, freedom } = prior.pooled(seen);
            let error = (value * (1.0 / summary.counts[0] + 1.0 / summary.counts[1])).sqrt();
            // Timings have heavy tails, which one or two samples neither show nor average out.
            let freedom = freedom.min(3.0 * (samples as f64).powi(2));
            Self {
                deviation: value.sqrt(),
                error,
                freedom,
                p_value: tail(summary.change().abs() / error, freedom),
            }
        };
        let typical = under(prior);
        if prior.freedom == 0.0 {
            return typical;
        }
        // A case that is far noisier than its peers must not borrow their calm.
        let vague = Variance { value: prior.value * ODD_ONE_OUT.1, freedom: 1.0 };
        let odd_share =
            1.0 / (1.0 + (prior.log_evidence(seen) - vague.log_evidence(seen)).exp() / ODD_ONE_OUT.0);
        let odd = under(vague);
        let mix = |typical: f64, odd: f64| typical + odd_share * (odd - typical);
        Self {
            deviation: typical.deviation,
            error: mix(typical.error.powi(2), odd.error.powi(2)).sqrt(),
            freedom: if odd_share > 0.5 { odd.freedom } else { typical.freedom },
            p_value: mix(typical.p_value, odd.p_value),
        }
    }
}
