//! The picture of a case in the HTML report. Positions are in pixels from the top left.

use compare::report::heading::short_commit;
use compare::report::plots::LEAST_REACH;
use maud::{Markup, html};
use page::{Axis, svg};

use crate::model::{Finding, History};

/// A commit's name on an axis is cut to this many letters.
const COMMIT_LETTERS: usize = 10;
/// The axis of a history names at most this many commits.
const MOST_COMMIT_LABELS: usize = 5;

/// A case's values over the commits, with the change of this finding marked.
pub fn by_commit(finding: &Finding, history: &History) -> Markup {
    let (left, right) = (66.0, 518.0);
    let last = history.commits.len() - 1;
    let x_axis = Axis::over([0.0, last as f64], [80.0, 484.0]);
    let values = || finding.points.iter().map(|point| point.value);
    let reach = finding.tolerance.as_f64().max(LEAST_REACH) / 100.0;
    let around_first =
        values().take(1).flat_map(|first| [first * (1.0 - reach).max(0.0), first * (1.0 + reach)]);
    let y_axis = Axis::over(values().chain(around_first), [84.0, 8.0]);
    let content = html! {
        @for tick in y_axis.ticks(4) {
            (svg::grid_line([left, right], y_axis.at(tick), &history.metric.show_round(tick)))
        }
        @for commit in (0..=last).step_by(last.div_ceil(MOST_COMMIT_LABELS - 1)) {
            @let x = x_axis.at(commit as f64);
            @let name = short_commit(&history.commits[commit]);
            (svg::line("zero", [x, 88.0], [x, 92.0]))
            (svg::label("middle", [x, 104.0], &name[..name.floor_char_boundary(COMMIT_LETTERS)]))
        }
        @for point in &finding.points {
            @let hint = format!("{}: {}", history.commits[point.commit], history.metric.show(point.value));
            (svg::dot("new", [x_axis.at(point.commit as f64), y_axis.at(point.value)], 2.0, &hint))
        }
        @if let (Some(step), Some(commit)) = (finding.step, finding.commit) {
            @let class = format!("level {}", finding.verdict.name());
            @let [from, to] = [step.previous_commit, commit].map(|commit| x_axis.at(commit as f64));
            @let (before, after) = (y_axis.at(step.before), y_axis.at(step.after));
            (svg::line(&class, [(from - 30.0).max(left), before], [from, before]))
            (svg::line(&class, [from, before], [to, after]))
            (svg::line(&class, [to, after], [to + 30.0, after]))
        }
    };
    svg::picture("commits", [520.0, 108.0], "values by commit", content)
}
