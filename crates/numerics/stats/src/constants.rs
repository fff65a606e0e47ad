//! Every number that the method chooses, in the order of the steps that use them.
//!
//! `docs/methods/statistics.md` says on which data they were chosen. `make bench` shows what a change to one
//! does to false alarms and to catch rates. A "deviation" is a standard deviation of the noise.

// Reducing repetitions

/// The best and the worst repetition of a process are left out from this many, the fewest that leave one.
pub const FEWEST_REPETITIONS_TO_TRIM: usize = 3;

// Taking out shared levels

/// Old and new samples are paired from this many a side. With fewer, the degrees of freedom that pairing
/// spends cost more than it gains.
pub const FEWEST_SAMPLES_TO_PAIR: usize = 12;
/// Samples are paired only in a suite whose mean correlation is above this. Below it, a case's own is chance.
pub const LEAST_DRIFT_CORRELATION: f64 = 0.04;

// Limiting outliers

/// The deviation of normal noise is this multiple of its median absolute deviation.
pub const DEVIATIONS_PER_MEDIAN_DEVIATION: f64 = 1.4826;
/// A variance from the median deviation keeps this share of the degrees of freedom, since a median makes less
/// use of the samples than a mean does.
pub const ROUGH_FREEDOM_SHARE: f64 = 0.5;
/// Where this share of the samples equals the median, the timer is coarse, and the median deviation would
/// call all the others outliers.
pub const COARSE_TIMER_TIE_SHARE: f64 = 0.5;
/// Samples are clipped where normal noise has this tail, at 2.4 deviations, which leaves such noise almost
/// untouched.
pub const CLIP_TAIL: f64 = 0.008;
/// A side is clipped only from this many samples, since two lie equally far from their median.
pub const FEWEST_SAMPLES_TO_CLIP: usize = 3;
/// At most one in this many samples of a side is clipped. More far samples show a second speed.
pub const CLIP_AT_MOST_ONE_IN: usize = 4;
/// This many samples may be clipped however small the side is, so that one at each end can be.
pub const ALWAYS_CLIPPABLE: usize = 2;
/// Clipping is made up for as if at least this share were unclipped, which keeps the correction finite.
pub const LEAST_UNCLIPPED_SHARE: f64 = 0.25;
/// A sample is set aside only beyond this tail of Student's t, so that an unsure variance sets aside fewer.
pub const REJECT_TAIL: f64 = 0.001;
/// A sample is never set aside within this many deviations, since the tails of timings are heavy.
pub const REJECT_DEVIATIONS: f64 = 5.0;
/// At most one in this many samples of a side is set aside. More far samples show a second speed.
pub const REJECT_AT_MOST_ONE_IN: usize = 3;

// Sharing the noise level

/// A variance below this is rounding error.
pub const NO_VARIANCE: f64 = 1e-24;
/// With fewer noisy cases than this, their scatter cannot be estimated, and each case stands alone.
pub const FEWEST_CASES_TO_SHARE: usize = 8;
/// Each case also stands alone unless this share of the cases shows noise, since a minority is not typical.
pub const LEAST_NOISY_SHARE: f64 = 0.5;
/// The trend of noise over size gains a degree at each of these numbers of cases, so that a small suite is
/// not overfitted.
pub const TREND_DEGREE_STEPS: [usize; 3] = [20, 50, 100];
/// When cases are weighted, their true log variances are assumed to scatter by this variance, so that a case
/// with many samples cannot rule the trend.
pub const ASSUMED_SCATTER: f64 = 0.2;
/// The trend is fitted again this many times, since the first fit is bent by the extreme cases.
pub const TREND_REFITS: usize = 3;
/// A case counts as at most this many deviations quieter than the trend. It is the wider of the two limits,
/// since the logarithm of a sample variance has a long lower tail.
pub const MOST_DEVIATIONS_BELOW_TREND: f64 = 4.0;
/// A case counts as at most this many deviations noisier than the trend, so that it cannot loosen the prior.
pub const MOST_DEVIATIONS_ABOVE_TREND: f64 = 3.0;
/// The suite counts for at most about this many samples, since cases that look alike still differ a little.
pub const MOST_PRIOR_FREEDOM: f64 = 200.0;

// The t test

/// With n samples a side, the test has at most this many times n squared degrees of freedom. Timings have
/// heavy tails, which one or two samples neither show nor average out.
pub const FREEDOM_PER_SQUARED_SAMPLE: f64 = 3.0;
/// These are the prior odds that a case is far noisier than its peers. They are low, so that only strong
/// evidence takes the suite's noise level from a case.
pub const NOISY_CASE_ODDS: f64 = 0.003;
/// Such a case is expected to have this multiple of its peers' variance, which is three times their noise.
pub const NOISY_CASE_VARIANCE_RATIO: f64 = 9.0;
/// That expectation counts for this many samples, so that the case's own samples decide.
pub const NOISY_CASE_FREEDOM: f64 = 1.0;
/// Above this probability a case is more likely noisy than not, and its interval takes the fewer degrees.
pub const NOISY_CASE_THRESHOLD: f64 = 0.5;

// Recognising two levels

/// Samples lie on two levels if one gap takes more than this share of their range, which smooth noise rarely gives.
pub const LEAST_LEVEL_GAP_SHARE: f64 = 0.4;
/// A shift between the levels explains a change if less than this share of it is left over.
pub const MOST_CHANGE_WITHIN_LEVELS: f64 = 0.25;
/// If under this share of the cases have two levels, their exact p-values are scaled down in proportion. Together
/// they then take no more than this share of alpha beside the other cases.
pub const COMMON_TWO_LEVEL_SHARE: f64 = 0.25;

// Finding slow tails

/// From this many new samples, a single slow one is an outlier, as any machine has now and then. Among fewer it
/// may stand for a large share of the runs, and the case is undecided.
pub const LONE_OUTLIER_FROM_SAMPLES: usize = 10;
/// Where both sides have slow samples, a case is undecided if the new side's surplus has a p-value below this.
/// It is that of two slow samples against none, the least evidence that is more than one outlier.
pub const SUSPECT_TAIL_P_VALUE: f64 = 0.25;

// Dividing the false-alarm budget

/// Slow tails may take this share of alpha. At an alpha of 0.05 it is the least that fails a lone tail of 6
/// samples in 20 or 30. It does not fall with the rounds, since an exact test of counts uses little of it.
pub const TAIL_ALPHA_SHARE: f64 = 0.3;
/// The tests of whole suites may take this share of alpha. It is small, since a mean of many cases is precise.
pub const WHOLE_SUITE_ALPHA_SHARE: f64 = 0.2;
/// Cases from this quantile of noise upward get a full share, so that one extreme case cannot take it all.
pub const FULL_SHARE_QUANTILE: f64 = 0.75;
/// A quiet case gets at least this much of a full share, in case its noise was underestimated.
pub const LEAST_WEIGHT: f64 = 0.05;
/// A case's share falls beyond this many samples a side, since it may have been tested in earlier rounds.
pub const SAMPLES_WITH_FULL_SHARE: f64 = 3.0;
/// In a suite this large some case is always settled in the first round, which shows that round's size.
pub const LARGE_SUITE: usize = 50;
/// In a large suite, a case in its first round gets this share. It is high because every case has that round.
pub const FIRST_ROUND_SHARE: f64 = 0.95;
/// Once later rounds have begun, the first keeps only this share. A case that failed it narrowly is then
/// undecided and is measured again, which is cheap and catches most false alarms.
pub const KEPT_FIRST_ROUND_SHARE: f64 = 0.1;
/// Fewer cases than this with twice the samples show no later round; they may just have been listed twice.
pub const FEWEST_CASES_IN_A_ROUND: usize = 3;
/// In a large suite, a case in a later round gets this share. It is lower because there can be many rounds.
pub const LATER_ROUND_SHARE: f64 = 0.6;
/// In a small suite every case may go through all rounds, so each gets this share, which leaves room for them.
pub const SMALL_SUITE_SHARE: f64 = 0.85;

// Allowing for jumps

/// Jumps are counted from this many samples a side. A lone sample jumps as an outlier does, which the test's
/// heavy tails allow for.
pub const FEWEST_SAMPLES_TO_JUMP: usize = 2;
/// A jump explains changes down to this multiple of its size. The limit keeps one case with a huge jump from
/// explaining every change in the suite.
pub const JUMP_EXPLAINS_FROM: f64 = 0.4;
/// A jump explains changes up to this multiple of its size, since noise adds a little to it.
pub const JUMP_EXPLAINS_TO: f64 = 1.25;
/// Jumps may cause false alarms in this share of alpha. The t test itself rarely spends the whole budget.
pub const JUMP_ALPHA_SHARE: f64 = 0.5;
/// Changes within this share of each other are alike, as those with one cause would be.
pub const ALIKE_CHANGE_SHARE: f64 = 0.25;
/// Alike changes are too many for jumps if the chance of so many is below this share of alpha. It is small,
/// since it adds to the false alarms.
pub const MANY_ALIKE_ALPHA_SHARE: f64 = 0.02;

// Deciding

/// This is added to a tolerance, so that rounding cannot fail a change that equals it.
pub const ROUNDING_SLACK: f64 = 1e-9;

// Advising

/// Each number of samples that is tried is this multiple of the last, since advice is only good to about that.
pub const ADVICE_STEP: f64 = 1.1;
/// A case that needs more further samples than this is too noisy. Hardly anyone would wait for so many runs.
pub const MOST_ADVISED_SAMPLES: usize = 200;

// Finding steps in a history

/// A level stretch has at least this many commits, since one alone cannot be told from an outlier.
pub const SHORTEST_STRETCH: usize = 2;
/// A commit is compared with the median of this many around it, the fewest that outvote one outlier.
pub const NEIGHBOURHOOD: usize = 3;
/// A commit this many deviations from its neighbours is an outlier, as a sample is in a comparison.
pub const COMMIT_OUTLIER_DEVIATIONS: f64 = REJECT_DEVIATIONS;
/// A cut must gain this many times the variance times the logarithm of the length. The Bayesian information
/// criterion asks for 2, and a little more keeps heavy tails from causing cuts.
pub const CUT_PENALTY: f64 = 3.0;
/// The penalty is at least this, which keeps rounding error from cutting a series that has no noise.
pub const LEAST_CUT_PENALTY: f64 = 1e-8;
/// A stretch may start at most this many commits back, unless it is the best one. That bounds the time spent
/// on a very long, level history.
pub const MOST_STARTS: usize = 2000;
/// A cut is kept from this many standard errors, since it was the best of many places.
pub const LEAST_CUT_ERRORS: f64 = 4.0;
/// A cut is kept from this share of the tolerance. A smaller one would only shorten its neighbours' windows.
pub const LEAST_CUT_TOLERANCE_SHARE: f64 = 0.25;
/// A busy machine can spoil up to this many commits in a row.
pub const LONGEST_BURST: usize = 4;
/// A stretch as short as such a burst must lie this many deviations out, which is further than an outlier.
pub const BURST_DEVIATIONS: f64 = COMMIT_OUTLIER_DEVIATIONS + 1.0;
/// At most this many commits on either side of a step are compared, so that slow drift stays out of it.
pub const WINDOW: usize = 30;

// Finding ramps and drifts in a history

/// Trends take this share of alpha. The test of steps leaves it unspent, which `make bench` checks.
pub const TREND_ALPHA_SHARE: f64 = 0.2;
/// Each end of a ramp is first tried at this many places, which bounds the time spent on a long history.
pub const RAMP_GRID: usize = 64;
/// A machine that drifts moves a case by less than this many deviations of its noise.
pub const MACHINE_DRIFT_DEVIATIONS: f64 = COMMIT_OUTLIER_DEVIATIONS;
/// A machine that drifts moves some cases by this multiple of what it moves the typical one.
pub const MACHINE_DRIFT_SENSITIVITY: f64 = 2.0;

// Numerical methods

/// Bisection searches between these bounds, which hold every quantile and freedom that the test can need.
pub const BISECTION_BOUNDS: (f64, f64) = (1e-6, 1e12);
/// This many halvings narrow those bounds to eleven digits.
pub const BISECTION_STEPS: usize = 44;
/// From this argument on, the asymptotic series of the trigamma function is good to eight decimals.
pub const TRIGAMMA_SERIES_FROM: f64 = 6.0;
