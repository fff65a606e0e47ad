//! Every number that the method chooses, in the order of the steps that use them.
//!
//! `docs/statistics.md` says on which data they were chosen. `make bench` shows what a change to one
//! does to false alarms and to catch rates. A "deviation" is a standard deviation of the noise.

// Reducing repetitions

/// The best and the worst repetition of a process are left out from this many, the fewest that leave one.
pub const FEWEST_REPETITIONS_TO_TRIM: usize = 3;

// Taking out shared levels

/// Old and new samples are paired from this many a side. With fewer, a high correlation is often chance.
pub const FEWEST_SAMPLES_TO_PAIR: usize = 12;
/// Samples are paired above this correlation. Below it, the lost degrees of freedom cost about what pairing gains.
pub const LEAST_DRIFT_CORRELATION: f64 = 0.3;
/// A suite drifts if its mean correlation is this many standard errors above 0.
pub const LEAST_DRIFT_ERRORS: f64 = 2.5;

// Setting outliers aside

/// The deviation of normal noise is this multiple of its median absolute deviation.
pub const DEVIATIONS_PER_MEDIAN_DEVIATION: f64 = 1.4826;
/// A variance from the median deviation keeps this share of the degrees of freedom, since a median makes less
/// use of the samples than a mean does.
pub const ROUGH_FREEDOM_SHARE: f64 = 0.5;
/// A sample is set aside only beyond this tail of Student's t, so that an unsure variance sets aside fewer.
pub const OUTLIER_TAIL: f64 = 0.001;
/// A sample is never set aside within this many deviations, since the tails of timings are heavy.
pub const OUTLIER_DEVIATIONS: f64 = 5.0;
/// At most one in this many samples of a side is set aside. More far samples show a second speed.
pub const OUTLIERS_AT_MOST_ONE_IN: usize = 3;

// Sharing the noise level

/// A variance below this is rounding error.
pub const NO_VARIANCE: f64 = 1e-24;
/// With fewer noisy cases than this, their scatter cannot be estimated, and each case stands alone.
pub const FEWEST_CASES_TO_SHARE: usize = 8;
/// A case's noise is expected to be like that of this many cases of about its size.
pub const NEIGHBOURS: usize = 30;
/// A case counts as at most this many deviations quieter or noisier than its neighbours.
pub const MOST_SCATTER_DEVIATIONS: f64 = 3.0;
/// The suite may divide a case's own variance by at most this.
pub const MOST_VARIANCE_RATIO: f64 = 2.0;
/// With n samples a side, the t test has at most this many times n squared degrees of freedom. Timings have
/// heavy tails, which one or two samples neither show nor average out.
pub const FREEDOM_PER_SQUARED_SAMPLE: f64 = 3.0;

// Naming the kind of noise

/// Samples lie on two levels if one gap takes more than this share of their range, which smooth noise rarely gives.
pub const LEAST_LEVEL_GAP_SHARE: f64 = 0.4;
/// A shift between the levels explains a change if less than this share of it is left over.
pub const MOST_CHANGE_WITHIN_LEVELS: f64 = 0.25;
/// Other cases' gaps are like a case's own between these multiples of it. The upper limit keeps one case with a
/// huge gap from explaining every change in the suite.
pub const LIKE_GAPS: [f64; 2] = [0.8, 2.5];
/// Jumps between levels that pass for changes may cause false alarms in this share of alpha.
pub const JUMP_ALPHA_SHARE: f64 = 0.5;
/// A sample counts toward a slow tail beyond this tail of Student's t, which is from 2.4 deviations.
pub const UNUSUAL_TAIL: f64 = 0.008;
/// From this many new samples, a single slow one is an outlier, as any machine has now and then. Among fewer it
/// may stand for a large share of the runs.
pub const LONE_OUTLIER_FROM_SAMPLES: usize = 10;
/// Where both sides have slow samples, the new side has a tail if its surplus has a p-value below this. It is that
/// of two slow samples against none, the least evidence that is more than one outlier.
pub const SUSPECT_TAIL_P_VALUE: f64 = 0.25;

// Dividing the false-alarm budget

/// The tests of counts may take this share of alpha. At an alpha of 0.05 it is the least that fails a lone tail of
/// 6 samples in 20 or 30. They use little of it, since counts allow only a few p-values.
pub const COUNTS_ALPHA_SHARE: f64 = 0.3;
/// Once later rounds have begun, the tests of counts keep this part of their share at each look.
pub const COUNTS_ROUND_SHARE: f64 = 0.1;
/// The tests of whole suites may take this share of alpha. They use little of it, since a false alarm also needs a
/// change beyond the tolerance, which the mean of many cases rarely has.
pub const WHOLE_SUITE_ALPHA_SHARE: f64 = 0.2;
/// Cases from this quantile of noise upward get a full share, so that one extreme case cannot take it all.
pub const FULL_SHARE_QUANTILE: f64 = 0.75;
/// A quiet case gets at least this much of a full share, in case its noise was underestimated.
pub const LEAST_WEIGHT: f64 = 0.05;
/// The t tests get this share of alpha at a single look, which leaves room for the other tests.
pub const ONE_LOOK_SHARE: f64 = 0.85;
/// Where earlier looks cannot be ruled out, the share is this number divided by the samples a side. That keeps
/// the default rounds of one very noisy case within alpha.
pub const SAMPLES_WITH_FULL_SHARE: f64 = 2.5;
/// Once later rounds have begun, the first keeps only this share. A case that failed it narrowly is then measured
/// again, which is cheap and catches most false alarms.
pub const FIRST_ROUND_SHARE: f64 = 0.05;
/// Each later round gets this share.
pub const ROUND_SHARE: f64 = 0.2;
/// That share falls beyond this many samples a side, so that any number of further rounds adds little.
pub const SAMPLES_WITH_ROUND_SHARE: f64 = 30.0;
/// In a suite this large some case is always settled in the first round, which shows that round's size.
pub const LARGE_SUITE: usize = 50;
/// Fewer cases than this with twice the samples show no later round; they may just have been listed twice.
pub const FEWEST_CASES_IN_A_ROUND: usize = 3;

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
pub const COMMIT_OUTLIER_DEVIATIONS: f64 = OUTLIER_DEVIATIONS;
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

/// How often each finalist of a search is measured again. Three is the least of which a median ignores one run.
pub const CONFIRMING_ROUNDS: usize = 3;
/// A finalist's gain is proven if it exceeds this many times the usual range of a finalist's repeats.
pub const PROVEN_GAIN: f64 = 1.5;
