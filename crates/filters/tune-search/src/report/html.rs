//! `--html`: a page with the winners, and each group's progress, best configurations and weightiest parameters.

use std::io::{self, Write};

use cli::Output;
use maud::{Markup, html};
use page::visible;
use search::Goal;

use super::format::{Purpose, Report, Results};
use super::gains::{default_value, factor, loss_pct};
use super::numbers::rounded;
use super::plots;
use super::summary::summary;

/// The table of the best configurations has at most this many rows.
const MOST_LISTED: usize = 10;

pub struct Html;

impl Report for Html {
    fn purpose(&self) -> Purpose {
        Purpose::Account
    }

    fn write(&self, results: Results<'_>, out: &mut Output) -> io::Result<()> {
        let Results { problem, objective, groups, .. } = results;
        let title = format!("Tuning {}", problem.name);
        let better = if objective.goal == Goal::Minimize { "lower" } else { "higher" };
        let content = html! {
            h1 { (visible(&title)) }
            p.faint { (visible(&objective.field)) ": " (better) " is better" }
            @if groups.len() > 1 {
                (overview(results))
                p.faint { "Open a group for its progress and its parameters." }
            }
            @for (index, group) in groups.iter().enumerate() {
                "\n"
                details open[groups.len() == 1] {
                    summary { (visible(&summary(results, index))) }
                    @if group.best.is_some() { (section(results, index)) }
                }
            }
        };
        out.write_all(page::document(&title, content).into_string().as_bytes())
    }
}

/// A table of each group's winner and what it gains.
fn overview(results: Results<'_>) -> Markup {
    let Results { problem, objective, groups, winners, .. } = results;
    let tuned: Vec<usize> =
        (0..problem.tuned.len()).filter(|&index| problem.tuned[index].len() > 1).collect();
    let has_default = problem.default.is_some();
    let baseline = |index: usize| {
        if has_default {
            return default_value(results, index);
        }
        let ranking = groups[index].ranking();
        ranking.get(ranking.len() / 2).map(|(_, value)| *value)
    };
    html! {
        div.scroll { table {
            tr {
                @for parameter in &problem.separate { th { (visible(&parameter.name)) } }
                @for &parameter in &tuned { th { (visible(&problem.tuned[parameter].name)) } }
                th { (visible(&objective.field)) }
                th { "gain over the " @if has_default { "default" } @else { "median tried" } }
                @if winners.are_picked { th { "loss against the best" } }
            }
            @for (index, group) in problem.groups.iter().enumerate() {
                tr {
                    @for (parameter, &value) in problem.separate.iter().zip(&group.values) {
                        td { (visible(parameter.field(value).text)) }
                    }
                    @if let Some(winner) = winners.of_group(index) {
                        @for &parameter in &tuned {
                            td { (visible(problem.tuned[parameter].field(winner.point[parameter]).text)) }
                        }
                        td { (rounded(winner.value)) }
                        @let gain = baseline(index).and_then(|baseline| factor(results, winner.value, baseline));
                        td { @if let Some(gain) = gain { (format!("{gain:.2}×")) } }
                        @if winners.are_picked {
                            td { @if let Some(loss) = loss_pct(results, winner) { (format!("{loss:.1} %")) } }
                        }
                    } @else {
                        td colspan=(tuned.len() + 2) { "no winner" }
                    }
                }
            }
        } }
    }
}

/// The plots and the table of the group at `index`.
fn section(results: Results<'_>, index: usize) -> Markup {
    let Results { problem, objective, groups, .. } = results;
    let group = &groups[index];
    let parameters = by_importance(results, index);
    html! {
        h2 { "Progress" }
        p.faint { "Each evaluation, and the best so far. Failures are red, below the plot." }
        (plots::progress(group, problem, objective.goal))

        h2 { "Which parameters matter" }
        p.faint { "Each one's estimated share of the variation, and the results at each of its values." }
        div.panels {
            @for &(parameter, share) in &parameters {
                figure {
                    figcaption {
                        code { (visible(&problem.tuned[parameter].name)) }
                        " " meter value=(format!("{share:.3}")) {} (format!(" {:.0} %", share * 100.0))
                    }
                    (plots::by_parameter(group, problem, parameter))
                }
            }
        }

        h2 { "The best configurations, as first measured" }
        div.scroll { table {
            tr {
                th { (visible(&objective.field)) }
                @for &(parameter, _) in &parameters { th { (visible(&problem.tuned[parameter].name)) } }
            }
            @for (run, value) in group.ranking().into_iter().take(MOST_LISTED) {
                tr {
                    td { (value) }
                    @for &(parameter, _) in &parameters {
                        td { (visible(problem.tuned[parameter].field(run.task.point[parameter]).text)) }
                    }
                }
            }
        } }
    }
}

/// The index of each parameter that has several values, with its share of the variation, the largest first.
fn by_importance(results: Results<'_>, index: usize) -> Vec<(usize, f64)> {
    let Results { problem, objective, groups, .. } = results;
    let first_runs = groups[index].runs.iter().filter(|run| !run.task.is_repeat);
    let measured: Vec<_> = first_runs.map(|run| (run.task.point.clone(), run.value)).collect();
    let shares = search::importance(&problem.groups[index].space, objective.goal, &measured);
    let mut parameters: Vec<(usize, f64)> =
        shares.into_iter().enumerate().filter(|(parameter, _)| problem.tuned[*parameter].len() > 1).collect();
    parameters.sort_by(|a, b| b.1.total_cmp(&a.1));
    parameters
}
