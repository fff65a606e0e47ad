//! The results as lines of text.

use indexmap::IndexMap;

use super::format::Results;
use super::gains::{default_value, factor, loss_pct};
use crate::group::Run;

/// Names the group at `index` for the middle of a sentence.
fn for_group(results: Results<'_>, index: usize) -> String {
    let name = results.problem.group_name(index);
    if name.is_empty() { name } else { format!(" for {name}") }
}

/// Names the winner of the group at `index`, and counts its evaluations.
pub fn summary(results: Results<'_>, index: usize) -> String {
    let Results { problem, objective, groups, .. } = results;
    let group = &groups[index];
    let for_group = for_group(results, index);
    let failed = group.runs.iter().filter(|run| run.value.is_none()).count();
    let counts = format!("{} evaluations, {failed} failed", group.runs.len());
    let Some((winner, value)) = group.winner() else { return format!("no winner{for_group} ({counts})") };
    let configuration = problem.point_name(&winner.task.point);
    let mut remark = remark(results, index, winner, value);
    if !results.is_complete && !group.standings().is_repeated(&winner.task.point) {
        remark += ", measured only once";
    }
    format!("best{for_group}: {configuration}: {} {value}{remark} ({counts})", objective.field)
}

/// How the winner's `value` compares with the default configuration's.
fn remark(results: Results<'_>, index: usize, winner: &Run, value: f64) -> String {
    if Some(&winner.task.point) == results.problem.default.as_ref() {
        let group = &results.groups[index];
        let is_led = group.leader().is_some_and(|(leader, _)| leader.task.point != winner.task.point);
        let reason = if is_led { "; no gain over it was proven" } else { "" };
        return format!(", which is the default{reason}");
    }
    let Some(default) = default_value(results, index) else { return String::new() };
    let remark = |factor| format!(", {factor:.2} times as good as the default's {default}");
    factor(results, value, default).map(remark).unwrap_or_default()
}

/// Tells which configurations `--pick` chose, and what each group loses by that.
pub fn picks(results: Results<'_>) -> Vec<String> {
    let (mut lines, mut losses) = (Vec::new(), Vec::new());
    let mut served = IndexMap::new();
    for index in 0..results.groups.len() {
        let for_group = for_group(results, index);
        let Some(winner) = results.winners.of_group(index) else {
            lines.push(format!("no pick{for_group}: none of those chosen is known to work there"));
            continue;
        };
        let configuration = results.problem.point_name(&winner.point);
        let loss = loss_pct(results, winner);
        let remark = loss.map(|loss| format!(", which loses {loss:.1} %")).unwrap_or_default();
        lines.push(format!(
            "pick{for_group}: {configuration}: {} {}{remark}",
            results.objective.field, winner.value
        ));
        losses.extend(loss);
        *served.entry(configuration).or_insert(0) += 1;
    }
    for (configuration, count) in served {
        lines.push(format!("picked {configuration} for {count} of {} groups", results.groups.len()));
    }
    if let Some(worst) = losses.iter().copied().reduce(f64::max) {
        let mean = losses.iter().sum::<f64>() / losses.len() as f64;
        lines.push(format!(
            "against each group's best, the picks lose {mean:.1} % on the mean and {worst:.1} % at worst"
        ));
    }
    lines
}
