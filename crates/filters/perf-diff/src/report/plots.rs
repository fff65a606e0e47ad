//! The pictures in the HTML report. Positions are in pixels from the top left.

use maud::{Markup, html};
use page::{Axis, svg};

use super::numbers::percent;
use crate::metric::Metric;
use crate::model::{Comparison, Finding, History, Row};

/// These changes may get a grid line, in percent. Where two would collide, the earlier one is drawn.
const TICKS: [f64; 17] = [
    0.0, 100.0, -50.0, 10.0, -10.0, 50.0, -25.0, 25.0, 5.0, -5.0, 200.0, -75.0, 900.0, -90.0, 2.0, -2.0,
    9900.0,
];
/// Grid lines lie more than this many pixels apart, so that their labels do not touch.
const LEAST_TICK_GAP: f64 = 22.0;
/// The axis of old values has labels at its ends, and is divided into this many steps between them.
const VALUE_STEPS: u8 = 5;
/// The axis of changes reaches this many times as far as the data, so that no dot lies on its edge.
const HEADROOM: f64 = 1.2;
/// The tolerance band reaches down by at most this many percent, since -100 % has no logarithm.
const DEEPEST_BAND: f64 = 90.0;
/// Of a side with more samples, this many evenly spaced ones are drawn.
const MOST_DOTS: usize = 100;

/// The id of a row in the table of cases, to which its dot links.
pub fn row_id(index: usize) -> String {
    format!("case-{index}")
}

/// A row's position in the plot of all changes, in logarithms.
struct Position {
    row: usize,
    old_value: f64,
    change: f64,
}

/// Every change against the old value, both on logarithmic axes. There is no plot if no row has a change.
pub fn all_changes(comparison: &Comparison) -> Option<Markup> {
    let positions = positions(&comparison.rows);
    if positions.is_empty() {
        return None;
    }
    let (left, right) = (70.0, 1180.0);
    let tolerance = comparison.metrics[0].tolerance.as_f64();
    let band = [log_ratio(tolerance), log_ratio(-tolerance.min(DEEPEST_BAND))];
    let x_axis = Axis::over(positions.iter().map(|position| position.old_value), [95.0, 1150.0]);
    let changes = positions.iter().map(|position| position.change).chain(band);
    let y_axis = Axis::over(changes.map(|change| change * HEADROOM), [310.0, 10.0]);
    let content = html! {
        (svg::band([left, y_axis.at(band[0])], [right, y_axis.at(band[1])]))
        @for (tick, y) in change_ticks(&y_axis) {
            (svg::grid_line([left, right], y, &format!("{tick:+} %")))
        }
        @for step in 0..=VALUE_STEPS {
            @let log = x_axis.low + (x_axis.high - x_axis.low) * f64::from(step) / f64::from(VALUE_STEPS);
            (svg::label("middle", [x_axis.at(log), 332.0], &comparison.metrics[0].metric.show(10_f64.powf(log))))
        }
        // The worst are drawn last, so that they lie on top.
        @for position in positions.iter().rev() {
            @let row = &comparison.rows[position.row];
            @let x = x_axis.at(position.old_value);
            @let hint = format!("{} {}", percent(row.change()), row.title());
            a href={ "#" (row_id(position.row)) } class=(row.verdict.name()) {
                @if let Some([low, high]) = row.interval {
                    (svg::line("bar", [x, y_axis.at(log_ratio(low))], [x, y_axis.at(log_ratio(high))]))
                }
                (svg::dot("", [x, y_axis.at(position.change)], 4.0, &hint))
            }
        }
    };
    Some(svg::picture("wide", [1200.0, 340.0], "all changes", content))
}

fn log_ratio(percent: f64) -> f64 {
    (percent / 100.0).ln_1p()
}

fn positions(rows: &[Row]) -> Vec<Position> {
    let mut positions = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let (Some(old), Some(change)) = (row.old.centre, row.change()) else { continue };
        let position = Position { row: index, old_value: old.log10(), change: log_ratio(change) };
        if position.old_value.is_finite() && position.change.is_finite() {
            positions.push(position);
        }
    }
    positions
}

/// The ticks that fit on `axis`, each with its pixel.
fn change_ticks(axis: &Axis) -> Vec<(f64, f64)> {
    let mut ticks: Vec<(f64, f64)> = Vec::new();
    for tick in TICKS {
        let y = axis.at(log_ratio(tick));
        let has_room = ticks.iter().all(|(_, other)| (other - y).abs() > LEAST_TICK_GAP);
        if has_room && (axis.low..=axis.high).contains(&log_ratio(tick)) {
            ticks.push((tick, y));
        }
    }
    ticks
}

/// A row's old and new samples, as two strips of dots on one axis.
pub fn samples(row: &Row, metric: &Metric) -> Markup {
    let axis = Axis::over(row.old.samples.iter().chain(&row.new.samples).copied(), [6.0, 194.0]);
    let strip = |class: &str, samples: &[f64], y: f64| {
        let stride = samples.len().div_ceil(MOST_DOTS).max(1);
        html! {
            (svg::line("grid", [0.0, y], [200.0, y]))
            @for &sample in samples.iter().step_by(stride) {
                (svg::dot(class, [axis.at(sample), y], 3.0, &metric.show(sample)))
            }
        }
    };
    let content = html! {
        (strip("old", &row.old.samples, 8.0))
        (strip("new", &row.new.samples, 22.0))
    };
    svg::picture("", [200.0, 30.0], "samples", content)
}

/// A case's values over the commits, with the step of this finding marked.
pub fn by_commit(finding: &Finding, history: &History) -> Markup {
    let (left, right) = (66.0, 518.0);
    let x_axis = Axis::over([0.0, (history.commits.len() - 1) as f64], [70.0, 514.0]);
    let y_axis = Axis::over(finding.points.iter().map(|point| point.value), [84.0, 8.0]);
    let content = html! {
        @if !finding.points.is_empty() {
            @for value in [y_axis.low, y_axis.high] {
                (svg::grid_line([left, right], y_axis.at(value), &history.metric.show(value)))
            }
        }
        @for point in &finding.points {
            @let hint = format!("{}: {}", history.commits[point.commit], history.metric.show(point.value));
            (svg::dot("new", [x_axis.at(point.commit as f64), y_axis.at(point.value)], 2.0, &hint))
        }
        @if let (Some(step), Some(commit)) = (finding.step, finding.commit) {
            @let class = finding.verdict.name();
            @let x = x_axis.at(commit as f64 - 0.5);
            @let (before, after) = (y_axis.at(step.before), y_axis.at(step.after));
            (svg::line(class, [x, 2.0], [x, 90.0]))
            (svg::line(class, [(x - 30.0).max(left), before], [x, before]))
            (svg::line(class, [x, after], [x + 30.0, after]))
        }
    };
    svg::picture("", [520.0, 92.0], "values by commit", content)
}
