//! One group's result in one line.

use search::Goal;

use super::format::Results;
use crate::group::{Group, Run};

/// Names the winner of the group at `index`, and counts its evaluations.
pub fn summary(results: Results<'_>, index: usize) -> String {
    let Results { problem, objective, groups, .. } = results;
    let group = &groups[index];
    let name = problem.group_name(index);
    let for_group = if name.is_empty() { String::new() } else { format!(" for {name}") };
    let failed = group.runs.iter().filter(|run| run.value.is_none()).count();
    let counts = format!("{} evaluations, {failed} failed", group.runs.len());
    let Some((winner, value)) = group.winner() else { return format!("no winner{for_group} ({counts})") };
    let configuration = problem.point_name(&winner.task.point);
    let remark = remark(results, group, winner, value);
    format!("best{for_group}: {configuration}: {} {value}{remark} ({counts})", objective.field)
}

/// How the winner's `value` compares with the default configuration's.
fn remark(results: Results<'_>, group: &Group, winner: &Run, value: f64) -> String {
    let is_default = |run: &Run| Some(&run.task.point) == results.problem.default.as_ref();
    if is_default(winner) {
        return ", which is the default".into();
    }
    match group.runs.iter().find(|run| is_default(run)).and_then(|run| run.value) {
        Some(default) if default > 0.0 && value > 0.0 => {
            let factor =
                if results.objective.goal == Goal::Minimize { default / value } else { value / default };
            format!(", {factor:.2} times as good as the default's {default}")
        }
        _ => String::new(),
    }
}
