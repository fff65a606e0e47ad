//! Which axes matter.

use crate::{Goal, Point, Space};

/// Each axis's share of the variation in `results`. The shares sum to 1, or are all 0 if nothing varies.
pub fn importance(space: &Space, goal: Goal, results: &[(Point, Option<f64>)]) -> Vec<f64> {
    let costs: Vec<(&Point, f64)> =
        results.iter().filter_map(|(point, value)| Some((point, goal.cost(*value)?))).collect();
    let mean = costs.iter().map(|(_, cost)| cost).sum::<f64>() / costs.len() as f64;
    let between = |axis: usize| {
        let mut groups = std::collections::BTreeMap::<u32, (f64, f64)>::new();
        for (point, cost) in &costs {
            let group = groups.entry(point[axis]).or_default();
            *group = (group.0 + cost - mean, group.1 + 1.0);
        }
        groups.values().map(|(sum, count)| sum * sum / count).sum::<f64>()
    };
    let parts: Vec<f64> = (0..space.axes.len()).map(between).collect();
    let total: f64 = parts.iter().sum();
    parts.iter().map(|part| if total > 0.0 { part / total } else { 0.0 }).collect()
}
