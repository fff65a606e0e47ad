//! Every number that shapes the search, with its reason.
//!
//! A change to any of them changes which configurations a seed gives. `make bench` measures the effect, and
//! `docs/search.md` says on which spaces the values were chosen.

/// The least spread that is divided by, since equal results or rounding can make it 0.
pub const LEAST_SPREAD: f64 = 1e-12;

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
    /// What an initial point loses for each value that it shares with an earlier one. It mostly decides between
    /// points whose sizes suit a GPU equally well.
    pub const OVERLAP_PENALTY: f64 = 0.05;
    /// Only this many of the latest pending points enter the model, whose cost is cubic in its points.
    pub const MOST_PENDING: usize = 128;
}

/// How results become the scores that the model fits.
pub mod scores {
    /// Fitting takes cubic time, so beyond this many results the model sees the best, the latest and a spread
    /// of the rest.
    pub const MOST_RESULTS: usize = 384;
    /// Scores rise this many times more steeply at the best result than at the cap, since differences among good
    /// points matter most.
    pub const STEEPNESS: f64 = 3.5;
    /// The score of a failure, on a scale from the best result to the cap. It is bad enough to turn the search
    /// away, and no worse, since the best points often lie next to those that exhaust a resource.
    pub const FAILURE_SCORE: f64 = 0.75;
    /// That score rises by this much times the share of results that failed, so that failures stay rare.
    pub const FAILURE_SCORE_RISE: f64 = 1.5;
    /// The variance of a failure's standardised score, which is only a guess.
    pub const FAILURE_NOISE: f64 = 1.0;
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
    /// What a point loses for lying at either end of a list of powers of two, such as 16 to 256. People
    /// choose such lists to reach beyond the optimum on both sides.
    pub const END_PENALTY: f64 = 1.0;
    /// The share of that which the lower end has if it is 1, since 1 switches a thing off, which is often best.
    pub const SWITCHED_OFF_SHARE: f64 = 0.2;
    /// How many standard deviations worse a penalty of 1 is expected to be: few enough for results to overrule it.
    pub const DEVIATIONS_PER_PENALTY: f64 = 0.7;
}

/// What the model assumes before any result, which depends on what else it has to learn from.
pub mod settings {
    /// The weight that each feature of an axis starts with. A larger one makes two values less alike.
    pub struct Weights {
        /// For being equal, on labels and axes of two values, which have no other feature.
        pub label: f64,
        /// For being equal, on other axes. Any number may have an effect of its own.
        pub identity: f64,
        /// For closeness in size.
        pub size: f64,
        /// For the smooth part of the effect of size, which can be extrapolated.
        pub trend: f64,
    }

    pub struct Settings {
        pub weights: Weights,
        /// RMSProp's step in the logarithm of a hyperparameter.
        pub learning_rate: f64,
        /// The fewest steps of fitting that a result adds, so that fitting never stops.
        pub least_steps_per_result: f64,
        /// Results beyond this quantile all score 1, since how slow the slow points are says little about the best.
        pub cap_quantile: f64,
        /// The least loss at which scores are capped, as a logarithm.
        pub least_cap: f64,
        /// How many standard deviations worse than the sample's mean an unknown point is expected to be.
        pub pessimism: f64,
        /// How many standard deviations worse a point is expected to be for each end of a list that it lies at.
        pub end_deviations: f64,
        /// Only a gain beyond this many standard deviations counts, which keeps the search from polishing one optimum.
        pub margin: f64,
    }

    /// A fit to one group's results. A few steps can double a weight.
    pub const PLAIN: Settings = Settings {
        weights: Weights { label: 1.0, identity: 0.3, size: 0.8, trend: 0.5 },
        learning_rate: 0.2,
        least_steps_per_result: 0.1,
        cap_quantile: 0.75,
        least_cap: 0.0,
        pessimism: 0.0,
        end_deviations: 0.0,
        margin: 0.45,
    };

    /// The search of one group that knows nothing else. It is least sure of the corners of the space, and without a
    /// reason against them, parallel jobs would all go there.
    pub const ALONE: Settings = Settings { end_deviations: 0.35, ..PLAIN };

    /// One group with earlier searches. They explain the broad effects. What is left is local, and is most often
    /// a switch that this device wants the other way.
    pub const GUIDED: Settings =
        Settings { weights: Weights { label: 3.0, identity: 0.45, size: 1.2, trend: 0.75 }, ..PLAIN };

    /// Several groups. Each has few results, so the model leans on smooth effects and is slow to leave them. Most
    /// results are good ones, which other groups suggested, so their mean flatters the rest of the space.
    pub const SHARED: Settings = Settings {
        weights: Weights { label: 0.5, identity: 0.06, size: 0.7, trend: 7.0 },
        learning_rate: 0.05,
        least_steps_per_result: 0.2,
        cap_quantile: 0.85,
        least_cap: 0.45,
        pessimism: 0.8,
        end_deviations: 0.0,
        margin: 0.6,
    };

    /// The axes of the groups themselves. An optimum moves smoothly with the shape.
    pub const OF_GROUPS: Weights = Weights { label: 0.3, identity: 0.003, size: 0.2, trend: 2.6 };
}

/// How groups learn from each other.
pub mod sharing {
    use super::fitting::Prior;

    /// A choice sees about this many results of the most alike groups, which keeps it to milliseconds.
    pub const MOST_RESULTS: usize = 300;
    /// A choice sees at most this many groups, so that its time does not grow with their number.
    pub const MOST_GROUPS: usize = 24;
    /// There is always room for this many results of other groups.
    pub const LEAST_ROOM: usize = 64;
    /// At least this many other groups share that room, so that one odd group cannot fill it.
    pub const LEAST_GROUPS: usize = 4;
    /// With this many results, a group's own spread counts as much as that of all groups in scaling its scores.
    pub const RESULTS_FOR_OWN_SCALE: f64 = 40.0;
    /// The variance of a group's level. It is large, since its best so far may be far from its optimum.
    pub const LEVEL_VARIANCE: f64 = 10.0;
    /// What each group takes off the logarithm of its correlations. Groups are expected to be related, but the
    /// prior is wide enough for results to show that they are not.
    pub const ODDNESS_PRIOR: Prior = Prior { median: 0.002, log_variance: 4.0 };
    /// How far one group's oddness may differ from that of the others.
    pub const OWN_ODDNESS_PRIOR: Prior = Prior { median: 1.0, log_variance: 2.0 };
    /// The step for the oddness of all groups. It is large, so that unrelated groups part within a few rounds.
    pub const ODDNESS_RATE: f64 = 0.3;
    /// The step for one group's oddness, which rests on fewer results.
    pub const OWN_ODDNESS_RATE: f64 = 0.15;
    /// A group that correlates less than this with every other is better served by a model of its own.
    pub const LEAST_CORRELATION: f64 = 0.5;
    /// No group leaves the shared model before this many evaluations, since its own would know too little.
    pub const EVALUATIONS_BEFORE_LEAVING: usize = 8;
    /// One choice in this many is still the shared model's, which so keeps learning and may take the group back.
    pub const RETURN_PERIOD: usize = 4;
    /// What the gain of a configuration counts for if no group has built it yet.
    pub const NEW_BUILD_WORTH: f64 = 0.85;
    /// The score to beat moves this share of the way to the best that is predicted for other groups' points, so
    /// that the groups do not all just copy each other.
    pub const AMBITION: f64 = 0.25;
}

/// How earlier searches guide a new one.
pub mod earlier {
    use super::fitting::Prior;

    /// The most earlier searches for one group. Each one's winner costs an evaluation.
    pub const MOST_SEARCHES: usize = 8;
    /// How many of each search's best points are candidates at every choice.
    pub const LEADERS: usize = 30;
    /// After the winners, this many choices change one parameter of the best point and ignore the earlier
    /// searches, to find what is different on this device.
    pub const PROBES: usize = 3;
    /// From this many evaluations on, the earlier searches have had their say, and mostly the group's own results
    /// decide. That bounds what a misleading start can cost.
    pub const GUIDED_EVALUATIONS: usize = 25;
    /// After that, one choice in this many still listens to them.
    pub const LATE_PERIOD: usize = 4;
    /// The hint of a search's median result. That of its best is 0.
    pub const MEDIAN_HINT: f64 = 6.0;
    /// Hints rise this many times more steeply at the best result than at the median.
    pub const STEEPNESS: f64 = 9.0;
    /// Losses beyond this many times the median one, and failures, give the same hint.
    pub const CAP: f64 = 1.5;
    /// A search measures mostly good points, so a point far from all of them is expected at this quantile.
    pub const UNKNOWN_QUANTILE: f64 = 0.75;
    /// The standard deviations of score that are expected for each unit of the searches' mean hint.
    pub const EXPECTED_EFFECT: f64 = 0.4;
    /// The variance of each hint's effect. It lets results overrule a search, or prefer one to the others.
    pub const EFFECT_PRIOR: Prior = Prior { median: 0.3, log_variance: 1.0 };
    /// What one search's difference from the mean counts for, beside the mean itself.
    pub const DIFFERENCE_WEIGHT: f64 = 1.2;
}

/// Choosing a few configurations for all groups.
pub mod picking {
    /// The most candidates, since each is predicted for every group in every round.
    pub const MOST_CANDIDATES: usize = 256;
    /// The model sees no loss above this logarithm, about a factor of three.
    pub const CAP: f64 = 1.1;
    /// A loss that is not measured counts as this many standard deviations below its prediction, so that a
    /// candidate is measured before it is ruled out by a narrow guess.
    pub const OPTIMISM: f64 = 1.0;
    /// The loss of a group that no pick works for. It outweighs any slowdown of the others.
    pub const UNSERVED: f64 = 1e6;
}

/// The features that only some axes have.
pub mod features {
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

    /// The newest slope's share in RMSProp's mean square. The memory is short, since each result changes the slopes.
    pub const NEW_SLOPE_SHARE: f64 = 0.2;
    /// This is added to the mean square, so that steps shrink where the slope is slight.
    pub const DAMPING: f64 = 0.25;

    /// The n-th result adds this many steps divided by n, since each later one changes the fit less.
    pub const STEPS_TIMES_RESULTS: f64 = 60.0;
    /// The most steps that a result adds, so that the first few results are not overfitted.
    pub const MOST_STEPS_PER_RESULT: f64 = 3.0;
    /// The most steps that may be due, so that a resumed search does not repeat all of its fitting.
    pub const MOST_STEPS_DUE: f64 = 40.0;
    /// The steps of a fit from the priors: enough for a weight to change a hundredfold.
    pub const WHOLE_FIT_STEPS: usize = 30;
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
    /// How many of the best candidates have their neighbours tried. Each costs a pass over all axes.
    pub const HILL_CLIMBS: usize = 4;
    /// An axis with more values than this is sampled, so that one long axis does not take all the time.
    pub const MOST_VALUES_PER_AXIS: usize = 40;
    /// The most neighbours that are tried for one point, which bounds the time in a space of many axes.
    pub const MOST_NEIGHBOURS: usize = 400;
    /// A candidate is first judged on this many of the best results, which rule most candidates out.
    pub const FIRST_RESULTS: usize = 12;
}

/// The importance of parameters.
pub mod importance {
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
