//! Every number that the method chooses. They were chosen on card a of `make bench`, and card b checks them.

// Weighing explanations

/// These are the prior probabilities of no step, one step, and so on. The ends have been shown to differ.
pub const STEP_COUNT_PRIOR: [f64; 5] = [0.02, 0.86, 0.1, 0.015, 0.005];
/// A step's size is expected to scatter by this share of the whole change, so that one of several may be a gain.
pub const STEP_SCATTER_SHARE: f64 = 0.6;
/// Noise follows Student's t with these degrees of freedom, so that one wild run cannot rule a commit out.
pub const NOISE_FREEDOM: f64 = 4.0;
/// Noise counts as at least this share of the smallest step that matters. Builds differ a little for no reason
/// that is worth a search, and a benchmark without noise must not give certainty.
pub const LEAST_NOISE_SHARE: f64 = 0.3;
/// Reweighting has settled well enough after this many passes.
pub const FIT_PASSES: usize = 8;
/// This many of the best explanations are each tried with one step more.
pub const EXTENDED_EXPLANATIONS: usize = 12;

// Concluding

/// A step matters from this share of the whole change, or from the tolerance if that is less.
pub const LEAST_STEP_SHARE: f64 = 0.2;
/// However small the tolerance, a step must be this share of the whole change.
pub const NEGLIGIBLE_STEP_SHARE: f64 = 0.03;
/// A commit is named from this probability.
pub const ENOUGH_CONFIDENCE: f64 = 0.95;
/// No higher probability is claimed, since the model is not the machine.
pub const MOST_CONFIDENCE: f64 = 0.99;
/// The search goes on while a further step is more likely than this.
pub const MOST_DOUBT_OF_FURTHER_STEP: f64 = 0.25;
/// A commit must have run against the one before it this often, so that no single run can convict it.
pub const FEWEST_DIRECT_ROUNDS: usize = 2;
/// Those rounds must show this share of the step, which they do not if the model is wrong, as for a slow ramp.
pub const LEAST_DIRECT_SHARE: f64 = 0.4;
/// A range is named as it is once this many of its commits have turned out not to build or run.
pub const MOST_BROKEN_IN_RANGE: usize = 16;
/// A case may use this multiple of the builds that bisection would need, which is enough for four steps.
pub const MOST_BUILDS_FACTOR: f64 = 5.0;

// Choosing

/// A build counts as this many rounds of one case, each of two runs. Real builds cost more, but this already
/// keeps them within 3 % of a bisection's, so a higher price would only add runs.
pub const BUILD_COST: f64 = 3.0;
/// A new build is valued by the best of these numbers of rounds, since it can be measured again for free.
pub const PLANNED_ROUNDS: [f64; 6] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
/// New builds are considered at the points that cut the probability into this many equal parts.
pub const QUANTILES: usize = 16;
/// Only this many of the best explanations are consulted, which bounds the time for a choice.
pub const CONSULTED_EXPLANATIONS: usize = 64;
/// Predictions count as different outcomes from this share of the whole change.
pub const OUTCOME_WIDTH_SHARE: f64 = 0.25;
/// A commit between two broken ones builds with this probability.
pub const LEAST_BUILD_CHANCE: f64 = 0.05;
/// A case joins another's round if that tells it this share of what its own best choice would, for the cost.
pub const JOINING_SHARE: f64 = 0.5;
