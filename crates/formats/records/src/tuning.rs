//! The names by which tune-search and the commands that it runs talk to each other.

/// The field with which a command ends the search, because the trouble is not one configuration's.
pub const ABORT: &str = "tune_abort";

/// The variable that lists, one a line, the tuned parameters that only the reader of the JSON line can apply.
pub const PARAMETERS_VARIABLE: &str = "TUNED_PARAMETERS";
/// The variable that lists the groups' columns and the constants, which state the problem and are not tuned.
pub const PROBLEM_VARIABLE: &str = "TUNED_PROBLEM";
/// The variable that names the file with the time to beat.
pub const BEST_VARIABLE: &str = "TUNE_BEST";

/// The variable that names the file which a command locks while it measures. By opening that file, a command
/// declares that several of it can run at once.
pub const LOCK_VARIABLE: &str = "TUNE_LOCK";
/// `gpu-pool --lease` opens the lock's name with this ending, to declare that leases keep the commands apart.
pub const LEASE_ENDING: &str = ".lease";

/// The variable that names the file in which a worker says whether it is [`WAITING`] for the lock or [`WORKING`].
pub const STATE_VARIABLE: &str = "TUNE_STATE";
/// The time in this state does not count towards the timeout.
pub const WAITING: &str = "waiting";
/// The worker has its turn, or needs none.
pub const WORKING: &str = "working";
