//! Every number that shapes the search, with its reason.
//!
//! A change to any of them changes which configurations a seed gives. `make bench` measures the effect, and
//! `docs/methods/search.md` says on which spaces the values were chosen.

/// Random search, and the fallback of the other strategies.
pub mod random_search {
    /// How many draws may hit taken points before the space counts as nearly used up, and is swept in order.
    pub const DRAWS: usize = 200;
}

/// Simulated annealing.
pub mod annealing {
    /// The relative loss that is accepted one time in e at the start of a round: large enough to leave a
    /// local optimum.
    pub const START_TEMPERATURE: f64 = 0.2;
    /// The relative loss that is accepted one time in e at the end of a round: about the noise of a measurement.
    pub const END_TEMPERATURE: f64 = 0.005;
    /// The most evaluations in a round. A longer search is heated again, so that it does not stay in one optimum.
    pub const LONGEST_ROUND: usize = 500;
    /// One in this many of a round's evaluations is spent on random points, to find a good start.
    pub const RANDOM_START_DIVISOR: usize = 10;
    /// The most random points at the start, so that a large budget goes to annealing.
    pub const MOST_RANDOM_STARTS: usize = 10;
    /// How many neighbours may turn out to be taken before a random point is used instead.
    pub const NEIGHBOUR_TRIES: usize = 400;
    /// After this many taken neighbours one more axis changes, since the nearer points seem used up.
    pub const TRIES_PER_DISTANCE: usize = 50;
}

/// When the model is used, and when it is not.
pub mod schedule {
    /// How many points are spread out before the model chooses, since fewer give it nothing to fit.
    pub const INITIAL_POINTS: usize = 6;
    /// The fewest results that the model can compare.
    pub const LEAST_RESULTS: usize = 2;
    /// Each initial point is the best of this many draws: enough to spread them, and few enough to stay random.
    pub const INITIAL_DRAWS: usize = 24;
    /// What an initial point loses for each value that it shares with an earlier one. Five cost as much as
    /// one bad size.
    pub const OVERLAP_PENALTY: f64 = 0.2;
    /// Only this many of the latest pending points enter the model, whose cost is cubic in its points.
    pub const MOST_PENDING: usize = 128;
    /// Kernels have lone peaks that no smooth model expects. From this evaluation on, when the best point is worth
    /// refining, some choices go to its neighbours.
    pub const LOCAL_SEARCH_START: usize = 60;
    /// One choice in this many goes to the best point's neighbours, which leaves most to the model.
    pub const LOCAL_SEARCH_PERIOD: usize = 6;
}

/// How results become the scores that the model fits.
pub mod scores {
    /// Fitting takes cubic time, so beyond this many results the model sees the best, the latest and a spread
    /// of the rest.
    pub const MOST_RESULTS: usize = 384;
    /// Results beyond this quantile all score 1, since how slow the slow points are says little about the best.
    pub const CAP_QUANTILE: f64 = 0.75;
    /// The score of a failure. It is a little worse than the slowest result, so that the search moves away from it.
    pub const FAILURE_SCORE: f64 = 1.2;
    /// The least range of scores that is divided by, so that equal results do not divide by 0.
    pub const LEAST_SPAN: f64 = 1e-12;
    /// The least standard deviation that is divided by, so that equal scores do not divide by 0.
    pub const LEAST_DEVIATION: f64 = 1e-9;
}

/// What is expected of sizes before any result. GPUs work in powers of two and in warps.
pub mod sizes {
    /// The threads in a warp. AMD's wavefronts have as many, or twice as many.
    pub const WARP: u64 = 32;
    /// Sizes below this are unroll factors and items per thread, where any number may be best.
    pub const SMALL_SIZE: u64 = 16;
    /// The penalty of a small size that is no power of two. It is mild, since such a size wastes no threads.
    pub const SMALL_PENALTY: f64 = 0.3;
    /// The penalty of whole warps that are no power of two, which waste no threads but divide few problems evenly.
    pub const WHOLE_WARPS_PENALTY: f64 = 0.6;
    /// The penalty of any other size, which leaves part of a warp idle.
    pub const PARTIAL_WARP_PENALTY: f64 = 1.0;
    /// How many standard deviations worse a penalty of 1 is expected to be: few enough for results to overrule it.
    pub const DEVIATIONS_PER_PENALTY: f64 = 0.7;
}

/// The weight that each feature of an axis starts with. A larger one makes two values less alike.
pub mod features {
    /// Labels and axes of two values can only be equal or not, so that feature has the whole weight.
    pub const LABEL_WEIGHT: f64 = 1.0;
    /// Any number may have an effect of its own, but mostly it behaves like its neighbours.
    pub const IDENTITY_WEIGHT: f64 = 0.3;
    /// Closeness in size is the best guide to how alike two numbers behave.
    pub const SIZE_WEIGHT: f64 = 0.8;
    /// Part of the effect of size is smooth, and can be extrapolated.
    pub const TREND_WEIGHT: f64 = 0.5;
    /// Powers of two often behave like each other, however far apart they are.
    pub const POWER_OF_TWO_WEIGHT: f64 = 0.6;
    /// Alignment counts less than being a power of two, with which it overlaps.
    pub const ALIGNMENT_WEIGHT: f64 = 0.4;
    /// An axis needs this many values for alignment to say more than the other features do.
    pub const LEAST_VALUES_FOR_ALIGNMENT: usize = 5;
    /// Factors of two beyond this many make no difference, since memory is aligned to 256 bytes at most.
    pub const MOST_ALIGNMENT_BITS: u32 = 8;
    /// Values that differ by this many factors of two, such as 2 and 32, are wholly unlike in alignment.
    pub const UNLIKE_ALIGNMENT_BITS: f64 = 4.0;
}

/// The hyperparameters of the Gaussian process, and how they are fitted.
pub mod fitting {
    /// A log-normal prior.
    #[derive(Clone, Copy)]
    pub struct Prior {
        /// The value that is expected before any result.
        pub median: f64,
        /// The variance of the value's logarithm. A larger one lets results move it further.
        pub log_variance: f64,
    }

    /// The variance of interactions. Scores are standardised, so it stays near 1.
    pub const JOINT_PRIOR: Prior = Prior { median: 1.0, log_variance: 0.5 };
    /// The variance of effects that hold everywhere. It is less certain, since some kernels have few.
    pub const ADDITIVE_PRIOR: Prior = Prior { median: 0.5, log_variance: 1.0 };
    /// The variance of noise. Timings are usually precise, but this differs most between machines.
    pub const NOISE_PRIOR: Prior = Prior { median: 0.01, log_variance: 2.0 };
    /// The variance of the logarithm of a feature's weight. It is wide, since many parameters hardly matter.
    pub const WEIGHT_LOG_VARIANCE: f64 = 1.5;
    /// Noise that is always added, to keep the matrix well conditioned when measurements are exact.
    pub const LEAST_NOISE: f64 = 1e-5;

    /// RMSProp's step in the logarithm of a hyperparameter: a few steps can double it.
    pub const LEARNING_RATE: f64 = 0.2;
    /// The newest slope's share in RMSProp's mean square. The memory is short, since each result changes the slopes.
    pub const NEW_SLOPE_SHARE: f64 = 0.2;
    /// This is added to the mean square, so that steps shrink where the slope is slight.
    pub const DAMPING: f64 = 0.25;

    /// The n-th result adds this many steps divided by n, since each later one changes the fit less.
    pub const STEPS_TIMES_RESULTS: f64 = 60.0;
    /// The fewest steps that a result adds, so that fitting never stops.
    pub const LEAST_STEPS_PER_RESULT: f64 = 0.1;
    /// The most steps that a result adds, so that the first few results are not overfitted.
    pub const MOST_STEPS_PER_RESULT: f64 = 3.0;
    /// The most steps that may be due, so that a resumed search does not repeat all of its fitting.
    pub const MOST_STEPS_DUE: f64 = 40.0;
    /// A choice takes at most this many steps divided by the square of the results, which keeps it to milliseconds.
    pub const WORK_PER_CHOICE: usize = 60_000;
}

/// The search for the candidate of most expected improvement. Together these allow about a thousand candidates.
pub mod candidates {
    /// How many candidates are kept. The next choice starts from them, and a short list rules others out early.
    pub const SHORTLIST_LENGTH: usize = 8;
    /// Random moves start from this many of the best results, so that more than one optimum is explored.
    pub const BEST_RESULTS: usize = 30;
    /// How many random moves are tried. They outnumber the draws, since good points lie near good points.
    pub const MOVES: usize = 150;
    /// The most axes that a move changes. More would make it little better than a draw.
    pub const MOST_CHANGED_AXES: usize = 3;
    /// How many points are drawn from the whole space, to find regions with no result yet.
    pub const DRAWS: usize = 100;
    /// With fewer candidates than this after the moves, points have few neighbours, as in a sparse list.
    pub const SPARSE_CANDIDATES: usize = MOVES / 4;
    /// How many points are drawn in a sparse space, to make up for the missing neighbours.
    pub const SPARSE_DRAWS: usize = 8 * DRAWS;
    /// How many of the best candidates have their neighbours tried. Each costs a pass over all axes.
    pub const HILL_CLIMBS: usize = 4;
    /// An axis with more values than this is sampled, so that one long axis does not take all the time.
    pub const MOST_VALUES_PER_AXIS: usize = 40;
    /// The most neighbours that are tried for one point, which bounds the time in a space of many axes.
    pub const MOST_NEIGHBOURS: usize = 400;
    /// A candidate is first judged on this many of the best results, which rule most candidates out.
    pub const FIRST_RESULTS: usize = 12;
    /// The least predicted variance, since rounding can make it 0 or less at a measured point.
    pub const LEAST_VARIANCE: f64 = 1e-12;
}

/// The importance of parameters.
pub mod importance {
    /// Steps of fitting from the priors: enough for a weight to change a hundredfold.
    pub const FITTING_STEPS: usize = 30;
    /// Moves along each axis. The sampling error of a share is then a few percent of it.
    pub const TRIALS: usize = 1000;
}

/// Solving constraints, and moving within them. Effort is counted in steps, so no result depends on a clock.
pub mod space {
    /// About a second of calls to constraints.
    const STEPS_PER_SECOND: u64 = 5_000_000;
    /// The steps for listing the valid combinations, which every search waits for at its start.
    pub const LISTING_STEPS: u64 = 2 * STEPS_PER_SECOND;
    /// The steps for counting the points. It takes no memory, so it may go further than listing.
    pub const COUNTING_STEPS: u64 = 4 * STEPS_PER_SECOND;
    /// The steps for finding the constraint that leaves nothing, which only improves an error message.
    pub const DIAGNOSIS_STEPS: u64 = STEPS_PER_SECOND;
    /// The most indexes that a block lists, which take 16 MB.
    pub const MOST_CELLS: usize = 4_000_000;
    /// How many members stand for a block that is too large to list: far more than a search evaluates.
    pub const SAMPLE_SIZE: usize = 4096;
    /// One in this many sampling steps goes to uniform descents, which find nothing where members are rare.
    pub const UNIFORM_STEPS_DIVISOR: u64 = 16;
    /// How often a step jumps to any value of an axis, so that moves can cross a bad range.
    pub const JUMP_PROBABILITY: f64 = 0.3;
    /// A point that breaks a constraint becomes the most alike of this many members. Every move may pay for them.
    pub const REPAIR_DRAWS: usize = 32;
    /// In a repair, keeping an axis that was moved counts this many times as much as another, so that the
    /// move survives.
    pub const MOVED_AXIS_WEIGHT: usize = 3;
}
