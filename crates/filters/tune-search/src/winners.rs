//! The configuration that each group is to use.

use records::Record;
use search::Point;

use crate::group::Group;

pub struct Winner {
    pub group: usize,
    pub point: Point,
    /// The objective's value.
    pub value: f64,
    pub record: Record,
}

/// The winner of each group that has one, in the order of the groups.
pub fn of(groups: &[Group]) -> Vec<Winner> {
    let mut winners = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        if let Some((run, value)) = group.winner() {
            winners.push(Winner {
                group: index,
                point: run.task.point.clone(),
                value,
                record: run.record.clone(),
            });
        }
    }
    winners
}
