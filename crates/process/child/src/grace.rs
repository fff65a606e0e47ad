//! The time between TERM and KILL, at any depth of nested tools.
//!
//! A supervisor sends TERM to all its descendants at once, so their grace periods start together. A tool in
//! the middle must kill its own command and write its record before its supervisor kills it. Each supervisor
//! therefore tells its command how long it has, in [`VARIABLE`], and a tool gives only a share of that to its
//! own command.

use std::sync::LazyLock;
use std::time::Duration;

/// The grace period of every tool, unless a flag sets another.
pub const DEFAULT: Duration = Duration::from_secs(3);

/// The variable that holds the seconds that a process has between TERM and KILL.
pub const VARIABLE: &str = "GPUPIPE_GRACE";

/// The share of its own time that a tool gives to its command. From the default, a tool at the fourth level
/// still keeps 0.3 s to write its record.
const SHARE: f64 = 2.0 / 3.0;

/// The grace period that this process can give when it must itself stop: `wanted`, or less under a supervisor.
pub fn nested(wanted: Duration) -> Duration {
    static OURS: LazyLock<Option<Duration>> = LazyLock::new(|| parse(&std::env::var(VARIABLE).ok()?));
    within(*OURS, wanted)
}

/// The value of [`VARIABLE`] for a command that is meant to have `wanted`.
pub(crate) fn passed_down(wanted: Duration) -> String {
    format!("{:.6}", nested(wanted).as_secs_f64())
}

fn parse(seconds: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds.trim().parse().ok()?).ok()
}

fn within(ours: Option<Duration>, wanted: Duration) -> Duration {
    match ours {
        Some(ours) => wanted.min(ours.mul_f64(SHARE)),
        None => wanted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_level_ends_before_the_one_above_whatever_it_asks_for() {
        for outermost in [0.1, 3.0, 600.0] {
            let mut above = Duration::from_secs_f64(outermost);
            for wanted in [DEFAULT, Duration::from_secs(1000), DEFAULT, DEFAULT] {
                let given = within(Some(above), wanted);
                assert!(!given.is_zero() && given <= wanted && above - given > above / 4);
                above = given;
            }
        }
    }

    #[test]
    fn a_value_that_is_no_time_sets_no_limit() {
        for text in ["", "soon", "-1", "inf", "NaN"] {
            assert_eq!(within(parse(text), DEFAULT), DEFAULT);
        }
    }
}
