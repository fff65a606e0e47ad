//! The pictures in the HTML report. Positions are in pixels from the top left.

use maud::{Markup, html};
use page::{Axis, svg};
use search::Goal;

use super::numbers::rounded;
use crate::group::{Group, Run};
use crate::objective::rank;
use crate::space::Problem;

/// More dots than this in a plot only hide each other.
const MOST_DOTS: usize = 1500;
/// A plot starts this far right, which leaves room for the labels of its grid.
const LEFT: f64 = 62.0;
/// At most this many values of a parameter are labelled.
const MOST_LABELS: usize = 6;
/// The labels of a parameter's values share room for this many characters.
const LABEL_CHARACTERS: usize = 30;

/// The objective's axis, which is logarithmic if all values are positive.
struct Scale {
    axis: Axis,
    is_log: bool,
}

impl Scale {
    fn new(group: &Group, bottom: f64) -> Self {
        let values = group.runs.iter().filter_map(|run| run.value);
        let is_log = values.clone().all(|value| value > 0.0);
        let axis = Axis::over(values.map(|value| if is_log { value.ln() } else { value }), [bottom, 10.0]);
        Self { axis, is_log }
    }

    fn at(&self, value: f64) -> f64 {
        self.axis.at(if self.is_log { value.ln() } else { value })
    }

    fn grid(&self, lines: u8, right: f64) -> Markup {
        let Axis { low, high, .. } = self.axis;
        html! {
            @for line in 0..lines {
                @let position = low + (high - low) * f64::from(line) / f64::from(lines - 1);
                @let value = if self.is_log { position.exp() } else { position };
                (svg::grid_line([LEFT, right], self.axis.at(position), &rounded(value)))
            }
        }
    }
}

/// The result of each evaluation in order, with a line along the best so far.
pub fn progress(group: &Group, problem: &Problem, goal: Goal) -> Markup {
    let (right, failures_y, labels_y) = (990.0, 236.0, 258.0);
    let runs = &group.runs;
    let scale = Scale::new(group, 220.0);
    let x_axis = Axis::over([0.0, runs.len() as f64 - 1.0], [LEFT + 8.0, 980.0]);
    let improvements = improvements(runs, goal);
    let corners: Vec<[f64; 2]> =
        improvements.iter().map(|&(index, value)| [x_axis.at(index as f64), scale.at(value)]).collect();
    let stride = runs.len().div_ceil(MOST_DOTS);
    let dot = |index: usize, run: &Run, class: &str| {
        let (class, y, outcome) = match run.value {
            Some(value) => (class, scale.at(value), value.to_string()),
            None => ("failed", failures_y, run.record.status().name().into()),
        };
        let hint = format!("{}: {outcome}", problem.point_name(&run.task.point));
        svg::dot(class, [x_axis.at(index as f64), y], 3.0, &hint)
    };
    let content = html! {
        (scale.grid(5, right))
        (staircase(&corners, right))
        @for (index, run) in runs.iter().enumerate() {
            @if improvements.binary_search_by_key(&index, |&(index, _)| index).is_ok() {
                (dot(index, run, "improved"))
            } @else if index % stride == 0 {
                (dot(index, run, "same"))
            }
        }
        (svg::label("start", [LEFT, labels_y], "evaluation 1"))
        (svg::label("end", [right, labels_y], &runs.len().to_string()))
    };
    svg::picture("wide", [1000.0, 265.0], "the result of each evaluation", content)
}

/// The index and value of each run that is better than all before it.
fn improvements(runs: &[Run], goal: Goal) -> Vec<(usize, f64)> {
    let mut improvements: Vec<(usize, f64)> = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        if let Some(value) = run.value
            && improvements.last().is_none_or(|&(_, best)| rank(goal, value, best).is_lt())
        {
            improvements.push((index, value));
        }
    }
    improvements
}

/// A line that stays level from each corner to the next, and from the last one to `right`.
fn staircase(corners: &[[f64; 2]], right: f64) -> Markup {
    html! {
        @for pair in corners.windows(2) {
            @let bend = [pair[1][0], pair[0][1]];
            (svg::line("best", pair[0], bend))
            (svg::line("best", bend, pair[1]))
        }
        @if let Some(&[x, y]) = corners.last() {
            (svg::line("best", [x, y], [right, y]))
        }
    }
}

/// The results in a column for each value that was tried of the tuned parameter at `index`.
pub fn by_parameter(group: &Group, problem: &Problem, index: usize) -> Markup {
    let right = 280.0;
    let parameter = &problem.tuned[index];
    let ranking = group.ranking();
    let scale = Scale::new(group, 130.0);
    let mut tried: Vec<u32> = ranking.iter().map(|(run, _)| run.task.point[index]).collect();
    let number = |setting: &u32| parameter.value(*setting).number().unwrap_or_default();
    tried.sort_by(|a, b| number(a).total_cmp(&number(b)).then(a.cmp(b)));
    tried.dedup();
    let x_axis = Axis::over([-0.5, tried.len() as f64 - 0.5], [LEFT, right]);
    let dot_stride = ranking.len().div_ceil(MOST_DOTS).max(1);
    let label_stride = tried.len().div_ceil(MOST_LABELS).max(1);
    let label_width = LABEL_CHARACTERS / tried.len().clamp(1, MOST_LABELS);
    let content = html! {
        (scale.grid(3, right))
        // The best is drawn last, so that it lies on top.
        @for (place, (run, value)) in ranking.iter().enumerate().step_by(dot_stride).rev() {
            @let column = tried.iter().position(|&setting| setting == run.task.point[index]).unwrap_or_default();
            @let (class, radius) = if place == 0 { ("improved", 4.0) } else { ("same", 2.0) };
            (svg::dot(class, [x_axis.at(column as f64), scale.at(*value)], radius, &value.to_string()))
        }
        @for (column, &setting) in tried.iter().enumerate().step_by(label_stride) {
            @let text = cli::excerpt(parameter.field(setting).text, label_width);
            (svg::label("middle", [x_axis.at(column as f64), 148.0], &text))
        }
    };
    svg::picture("", [290.0, 155.0], &format!("the results by {}", parameter.name), content)
}
