//! Whether OLD gives anything to compare with.

use crate::load::{Series, SeriesByCase};
use crate::metric::Metric;

/// Why no comparison with `old` may pass, if that is so.
pub fn why_unusable(old: &SeriesByCase, new: &SeriesByCase, metric: &Metric) -> Option<String> {
    let has_sample = old.series.values().any(Series::has_result);
    if has_sample || is_repair(old, new) {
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

/// Whether just one case failed in `old`, and `new` measured that case.
fn is_repair(old: &SeriesByCase, new: &SeriesByCase) -> bool {
    let mut failed =
        old.series.iter().filter(|(_, series)| series.failure.is_some()).map(|((case, _), _)| case);
    let Some(case) = failed.next() else { return false };
    failed.all(|other| other == case)
        && new.series.iter().any(|((other, _), series)| other == case && !series.values.is_empty())
}
