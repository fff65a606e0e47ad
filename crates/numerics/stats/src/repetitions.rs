//! Reduces the repetitions inside one process to the one independent sample that they are.

use crate::constants::FEWEST_REPETITIONS_TO_TRIM;
use crate::robust::log_mean;

/// The one value that stands for a process's `repetitions`, which must not be empty. Like all values here,
/// they and the result are logarithms, signed so that higher is worse.
///
/// It is their mean without the best and the worst. So a cold start or one interruption does not count, while
/// slow repetitions that recur do, which a median would hide.
pub fn process_value(repetitions: &[f64]) -> f64 {
    if repetitions.len() < FEWEST_REPETITIONS_TO_TRIM {
        return log_mean(repetitions);
    }
    let mut sorted = repetitions.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    log_mean(&sorted[1..sorted.len() - 1])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reduced(times: &[f64]) -> f64 {
        process_value(&times.iter().map(|time| time.ln()).collect::<Vec<_>>()).exp()
    }

    #[test]
    fn one_slow_repetition_is_left_out_but_several_count() {
        assert!((reduced(&[90.0, 2.0, 2.0, 2.0, 2.0]) - 2.0).abs() < 1e-12);
        assert!((reduced(&[20.0, 2.0, 20.0, 2.0, 2.0]) - 8.0).abs() < 1e-12);
    }

    #[test]
    fn one_or_two_repetitions_all_count() {
        assert!((reduced(&[3.0]) - 3.0).abs() < 1e-12);
        assert!((reduced(&[3.0, 5.0]) - 4.0).abs() < 1e-12);
    }
}
