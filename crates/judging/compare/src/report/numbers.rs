//! How reports spell numbers.

use crate::metric::Metric;
use crate::model::{Measured, Row};

/// A report for people shows this where there is no number.
pub const ABSENT: &str = "-";

/// A value of the metric with its unit, such as `21.72 us`.
pub fn value(metric: &Metric, value: Option<f64>) -> String {
    value.map_or_else(|| ABSENT.into(), |value| metric.show(value))
}

/// A time to three digits, such as `317 us`.
pub fn rough_time(milliseconds: f64) -> String {
    Metric::time().show_round(format!("{:.2e}", milliseconds.max(0.0)).parse().unwrap_or(milliseconds))
}

/// A change with its sign, such as `+10.01%`.
pub fn percent(change: Option<f64>) -> String {
    match change {
        None => ABSENT.into(),
        Some(change @ 1e6..) => format!("{change:+.1e}%"),
        Some(change) => format!("{change:+.2}%"),
    }
}

/// The interval of a change in percent, such as `+8.1 to +11.9`.
pub fn interval(interval: Option<[f64; 2]>) -> String {
    let Some([low, high]) = interval else { return ABSENT.into() };
    let end = |change: f64| if change < 1e4 { format!("{change:+.1}") } else { format!("{change:+.0e}") };
    format!("{} to {}", end(low), end(high))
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
