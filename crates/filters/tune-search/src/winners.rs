//! The configuration that each group is to use.

use std::collections::HashSet;

use records::{Record, field};
use search::{Pick, Point};

use crate::group::Group;
use crate::objective::{Objective, rank};
use crate::space::Problem;
use crate::stored::Former;

pub struct Winner {
    pub group: usize,
    pub point: Point,
    /// The objective's value.
    pub value: f64,
    pub record: Record,
}

pub struct Winners {
    /// The winner of each group that has one, in the order of the groups.
    pub of_groups: Vec<Winner>,
    /// The former winners that stay in `--best`, but are not for this run's other reports.
    pub others: Vec<Record>,
    /// The groups for which `--best` keeps a better former winner, among `others`, in place of this run's.
    pub outdone: Vec<usize>,
    /// Whether the winners are those of `--pick`.
    pub are_picked: bool,
}

impl Winners {
    /// Each group's best configuration, or the one that `pick` gives it.
    pub fn of(groups: &[Group], pick: Option<&Pick>) -> Self {
        let mut of_groups = Vec::new();
        for (index, group) in groups.iter().enumerate() {
            let result = match pick {
                Some(pick) => pick.assigned[index].as_ref().and_then(|point| group.result_of(point)),
                None => group.winner(),
            };
            if let Some((run, value)) = result {
                of_groups.push(Winner {
                    group: index,
                    point: run.task.point.clone(),
                    value,
                    record: run.record.clone(),
                });
            }
        }
        Self { of_groups, others: Vec::new(), outdone: Vec::new(), are_picked: pick.is_some() }
    }

    pub fn of_group(&self, group: usize) -> Option<&Winner> {
        self.place_of(group).ok().map(|place| &self.of_groups[place])
    }

    fn place_of(&self, group: usize) -> Result<usize, usize> {
        self.of_groups.binary_search_by_key(&group, |winner| winner.group)
    }

    /// Keeps each former winner that this run has not replaced, and says how many those are. A new winner replaces
    /// one of its group and device that was measured again, is no longer allowed, or is worse. Unless the former
    /// winners `are_current`, their times may be of another kernel: then every new winner replaces them, and those
    /// that stay do not reach the user's code.
    pub fn keep(
        &mut self,
        former: Vec<Former>,
        are_current: bool,
        problem: &Problem,
        objective: &Objective,
        groups: &[Group],
    ) -> usize {
        let runs = groups.iter().flat_map(|group| &group.runs);
        let our_devices: HashSet<&str> = runs.filter_map(|run| run.record.text(field::DEVICE_NAME)).collect();
        let mut kept = 0;
        for Former { record, group } in former {
            let winner = group.and_then(|group| self.of_group(group));
            let devices = winner
                .and_then(|winner| winner.record.text(field::DEVICE_NAME))
                .zip(record.text(field::DEVICE_NAME));
            let group = group.filter(|_| devices.is_none_or(|(new, old)| new == old));
            let point = problem
                .point_of(&record)
                .ok()
                .filter(|point| group.is_some_and(|group| problem.groups[group].space.contains(point)));
            let value = objective.of(&record);
            if let Some((group, winner)) = group.zip(winner) {
                let is_measured =
                    groups[group].runs.iter().any(|run| Some(&run.task.point) == point.as_ref());
                let is_worse = value.is_some_and(|value| rank(objective.goal, winner.value, value).is_le());
                if !are_current || is_measured || point.is_none() || is_worse {
                    continue;
                }
            }
            kept += 1;
            // One that has just failed, or is of another device, stays on record but must not reach the user's code.
            let has_failed =
                |group: usize| groups[group].runs.iter().any(|run| Some(&run.task.point) == point.as_ref());
            let is_our_device = record.text(field::DEVICE_NAME).is_none_or(|name| our_devices.contains(name));
            let is_usable =
                |&group: &usize| are_current && is_our_device && !has_failed(group) && !self.are_picked;
            let outdone = winner.and(group).filter(|_| value.is_some());
            match (group.filter(is_usable), point, value) {
                (Some(group), Some(point), Some(value)) => match self.place_of(group) {
                    Ok(place) => self.of_groups[place] = Winner { group, point, value, record },
                    Err(place) => self.of_groups.insert(place, Winner { group, point, value, record }),
                },
                _ => {
                    self.outdone.extend(outdone);
                    self.others.push(record);
                }
            }
        }
        kept
    }
}
