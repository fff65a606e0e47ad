//! The configurations that each group tries first.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use indexmap::IndexSet;
use input::Input;
use records::{Reader, Record, Status};
use search::Point;

use crate::objective::{Objective, rank};
use crate::space::Problem;

struct Start {
    point: Point,
    /// The group that it was found for, if that is one of ours.
    group: Option<usize>,
    value: Option<f64>,
}

/// Gives each group its first configurations: the default, and then those in `sources`, the best first. A group
/// that has records of its own in `sources` does not take those of other groups.
pub fn read(sources: &[PathBuf], problem: &Problem, objective: &Objective) -> Result<Vec<Vec<Point>>> {
    let mut starts = Vec::new();
    for source in sources {
        let bytes = source.as_os_str().as_encoded_bytes();
        let input = if bytes.starts_with(b"{") { Input::new("--start", bytes) } else { Input::open(source)? };
        starts.extend(usable(input, problem, objective)?);
    }
    starts.sort_by(|a, b| match (a.value, b.value) {
        (Some(a), Some(b)) => rank(objective.goal, a, b),
        (a, b) => a.is_some().cmp(&b.is_some()),
    });
    Ok((0..problem.groups.len()).map(|group| of_group(group, &starts, problem)).collect())
}

fn of_group(group: usize, starts: &[Start], problem: &Problem) -> Vec<Point> {
    let has_own = starts.iter().any(|start| start.group == Some(group));
    let given = starts.iter().filter(|start| !has_own || start.group.is_none_or(|own| own == group));
    let points: IndexSet<&Point> = problem.default.iter().chain(given.map(|start| &start.point)).collect();
    points.into_iter().filter(|point| problem.groups[group].space.contains(point)).cloned().collect()
}

fn usable(input: Input<'_>, problem: &Problem, objective: &Objective) -> Result<Vec<Start>> {
    let name = input.name().to_owned();
    let (mut reader, mut record) = (Reader::new(input)?, Record::default());
    let (mut starts, mut refusals) = (Vec::new(), Vec::new());
    while reader.read(&mut record)? {
        if record.status() != Status::Ok {
            continue;
        }
        match problem.point_of(&record) {
            Ok(point) if problem.groups.iter().any(|group| group.space.contains(&point)) => {
                starts.push(Start { point, group: problem.group_of(&record), value: objective.of(&record) });
            }
            Ok(_) => refusals.push(reader.error("the start is ruled out by the space")),
            Err(cause) => refusals.push(reader.error(format!("the start {cause}"))),
        }
    }
    let first =
        refusals.first().map_or_else(|| format!("{name}: there is no ok record"), ToString::to_string);
    ensure!(!starts.is_empty(), first);
    if !refusals.is_empty() {
        cli::note!("{first}; {} such are left out", refusals.len());
    }
    Ok(starts)
}
