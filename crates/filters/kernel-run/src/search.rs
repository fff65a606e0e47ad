//! What a tune-search that runs this program has told it, and what it is told in return.

use std::ffi::OsString;
use std::{env, fs};

use records::{number, tuning};

use crate::args::Args;

/// The names that the search lists in `variable`. Outside a search there are none.
pub fn names_in(variable: &str) -> Vec<String> {
    env::var(variable).unwrap_or_default().lines().map(str::to_owned).collect()
}

/// The file by which the workers take turns. Only a serving kernel-run is a worker: any other may have been started
/// by a script that holds the lock already.
pub fn lock_file(args: &Args) -> Option<OsString> {
    env::var_os(tuning::LOCK_VARIABLE).filter(|_| args.serve)
}

/// Declares that this worker takes the lock, so that the search can start its other workers at once.
pub fn declare_lock(args: &Args) {
    if let Some(path) = lock_file(args) {
        // Trouble with the file is reported when the lock is needed.
        let _ = fs::File::open(path);
    }
}

/// Runs `wait`, and tells the search that this time is no part of the evaluation's.
pub fn while_waiting<T>(wait: impl FnOnce() -> T) -> T {
    let say = |state: &str| {
        if let Some(path) = env::var_os(tuning::STATE_VARIABLE) {
            let _ = fs::write(path, state);
        }
    };
    say(tuning::WAITING);
    let result = wait();
    say(tuning::WORKING);
    result
}

/// The best time as the search tells it, or without a search as this worker has seen it.
pub fn time_to_beat(args: &Args, own_best_ms: Option<f64>) -> Option<f64> {
    match env::var_os(tuning::BEST_VARIABLE).filter(|_| args.serve) {
        Some(path) => number::to_f64(fs::read_to_string(path).ok()?.trim()).filter(|&best| best > 0.0),
        None => own_best_ms,
    }
}
