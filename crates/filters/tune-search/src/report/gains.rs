//! How a group's winner compares with its default, and with its best.

use search::Goal;

use super::format::Results;
use crate::winners::Winner;

/// How many times as good `value` is as `other`. Only positive values have a ratio.
pub fn factor(results: Results<'_>, value: f64, other: f64) -> Option<f64> {
    let factor = if results.objective.goal == Goal::Minimize { other / value } else { value / other };
    (value > 0.0 && other > 0.0).then_some(factor)
}

/// The value of the default configuration in the group at `index`, if it was measured and worked.
pub fn default_value(results: Results<'_>, index: usize) -> Option<f64> {
    results.groups[index].result_of(results.problem.default.as_ref()?).map(|(_, value)| value)
}

/// By how many percent a picked `winner` is worse than the best configuration of its group.
pub fn loss_pct(results: Results<'_>, winner: &Winner) -> Option<f64> {
    let (_, best) = results.groups[winner.group].winner()?;
    factor(results, best, winner.value).map(|factor| (factor - 1.0).max(0.0) * 100.0)
}
