//! How reports spell numbers.

use crate::metric::Metric;
use crate::model::{Measured, Row};

/// A report for people shows this where there is no number.
pub const ABSENT: &str = "-";
/// A change beyond this factor, up or down, is hard to read as a percentage.
const LARGE_FACTOR: f64 = 5.0;

/// A value of the metric with its unit, such as `21.72 us`.
pub fn value(metric: &Metric, value: Option<f64>) -> String {
    value.map_or_else(|| ABSENT.into(), |value| metric.show(value))
}

/// A time to three digits, such as `317 us`.
pub fn rough_time(milliseconds: f64) -> String {
    Metric::time().show_round(format!("{:.2e}", milliseconds.max(0.0)).parse().unwrap_or(milliseconds))
}

/// A change with its sign, such as `+10.01%`. A large one is the ratio of new to old: `15.4x` or `1/15.4x`.
pub fn percent(change: Option<f64>) -> String {
    match change {
        None => ABSENT.into(),
        Some(change) if is_large(change) => times(change),
        Some(change) => format!("{change:+.2}%"),
    }
}

/// The interval of a change in percent, such as `+8.1 to +11.9`. If an end is large, both are ratios.
pub fn interval(interval: Option<[f64; 2]>) -> String {
    interval.map_or_else(|| ABSENT.into(), |interval| interval_with(interval, ""))
}

/// Like [`interval`], with `unit` behind the ends if they are percentages.
pub(super) fn interval_with([low, high]: [f64; 2], unit: &str) -> String {
    if is_large(low) || is_large(high) {
        format!("{} to {}", times(low), times(high))
    } else {
        format!("{low:+.1} to {high:+.1}{unit}")
    }
}

/// The size of a slowdown, such as `3.5 %` or `a factor of 15.4`.
pub(super) fn slowdown(change: f64) -> String {
    if is_large(change) { format!("a factor of {}", factor(ratio(change))) } else { format!("{change:.1} %") }
}

/// What follows "takes" for a change of a time, such as `3.5 % longer` or `15.4 times as long`.
pub(super) fn longer_or_shorter(change: f64) -> String {
    match (is_large(change), change >= 0.0) {
        (true, true) => format!("{} times as long", factor(ratio(change))),
        (true, false) => format!("1/{} of the time", factor(ratio(change).recip())),
        (false, true) => format!("{change:.1} % longer"),
        (false, false) => format!("{:.1} % less time", -change),
    }
}

/// A difference as a part of a total, such as `+10.01%` or `+14.4x`.
pub(super) fn part_of(difference: f64, total: f64) -> String {
    match difference / total {
        part @ LARGE_FACTOR.. => format!("+{}x", factor(part)),
        part => format!("{:+.2}%", 100.0 * part),
    }
}

fn ratio(change: f64) -> f64 {
    1.0 + change / 100.0
}

/// A fall to nothing has no factor, and stays -100 %.
pub(super) fn is_large(change: f64) -> bool {
    let ratio = ratio(change);
    ratio > LARGE_FACTOR || (ratio > 0.0 && ratio < LARGE_FACTOR.recip())
}

fn times(change: f64) -> String {
    match ratio(change) {
        f64::INFINITY => "infinity".into(),
        ratio if ratio > 0.0 && ratio < 1.0 => format!("1/{}x", factor(ratio.recip())),
        ratio => format!("{}x", factor(ratio)),
    }
}

/// A factor to at least three digits.
fn factor(factor: f64) -> String {
    match factor {
        ..10.0 => format!("{factor:.2}"),
        ..100.0 => format!("{factor:.1}"),
        ..1e9 => format!("{factor:.0}"),
        _ => format!("{factor:.2e}"),
    }
}

/// The numbers of old and new samples, such as `5+5`.
pub fn sample_counts(row: &Row) -> String {
    format!("{}+{}", row.sides.old.samples.len(), row.sides.new.samples.len())
}

/// `value` to nine digits, which hides the rounding error of logarithms.
pub fn nine_digits(value: f64) -> String {
    records::number::shift(&format!("{value:.8e}"), 0).unwrap_or_default()
}

/// A side's value for programs: a lone sample as its file spells it, else the estimate to nine digits.
pub fn precise(side: &Measured) -> Option<String> {
    side.digits.clone().or_else(|| side.centre.map(nine_digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_changes_read_as_factors() {
        let spelt = [100.0, 400.0, 1437.9, 2e4, -75.0, -95.0, -100.0].map(|change| percent(Some(change)));
        assert_eq!(spelt, ["+100.00%", "+400.00%", "15.4x", "201x", "-75.00%", "1/20.0x", "-100.00%"]);
        assert_eq!(longer_or_shorter(1437.9), "15.4 times as long");
        assert_eq!(longer_or_shorter(-95.0), "1/20.0 of the time");
        assert_eq!(slowdown(1437.9), "a factor of 15.4");
        assert_eq!([part_of(-9.0, 10.0), part_of(144.0, 10.0)], ["-90.00%", "+14.4x"]);
    }

    #[test]
    fn both_ends_of_an_interval_have_one_unit() {
        assert_eq!(interval_with([8.1, 11.9], " %"), "+8.1 to +11.9 %");
        assert_eq!(interval_with([-31.0, 2e4], " %"), "1/1.45x to 201x");
        assert_eq!(interval(Some([-100.0, f64::INFINITY])), "0.00x to infinity");
    }
}
