//! Whether OLD gives anything to compare with.

use crate::load::{Series, SeriesByCase};
use crate::metric::Metric;

/// Why no comparison with `old` may pass, if that is so.
pub fn why_unusable(old: &SeriesByCase, metric: &Metric) -> Option<String> {
    if old.series.values().any(Series::has_result) {
        return None;
    }
    let mut message = format!("{}: there is no ok {}, so nothing to compare with", old.name, metric.name);
    let mut failures =
        old.series.values().filter_map(|series| Some((&series.spelling, series.failure.as_ref()?)));
    if let Some((case, reason)) = failures.next() {
        message += &format!("; {}: {}", cli::excerpt(case, 200), cli::excerpt(reason, 200));
    }
    Some(message)
}
