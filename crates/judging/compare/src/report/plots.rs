//! The pictures in the HTML report. Positions are in pixels from the top left.

use maud::{Markup, html};
use page::{Axis, svg};

use super::numbers::{is_large, percent};
use crate::metric::Metric;
use crate::model::{Comparison, Measured, Row, SetAsideReason};

/// An axis has at most this many labels.
const MOST_TICKS: usize = 8;
/// The axis of old values reaches this many powers of ten beyond the data, so that it has a round value.
const VALUE_MARGIN: f64 = 0.15;
/// A strip of samples reaches at least this many tolerances to either side, so that a small change looks small.
const STRIP_TOLERANCES: f64 = 1.5;
/// However small the tolerance is, an axis reaches at least this many percent to either side.
pub const LEAST_REACH: f64 = 5.0;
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

/// Every change of one metric against the old value, both on logarithmic axes. There is no plot if no row has
/// a change.
pub fn all_changes(comparison: &Comparison, metric: usize) -> Option<Markup> {
    let positions = positions(&comparison.rows, metric);
    if positions.is_empty() {
        return None;
    }
    let (left, right) = (70.0, 1180.0);
    let used = &comparison.metrics[metric];
    let tolerance = used.tolerance.as_f64();
    let band = [log_ratio(tolerance), log_ratio(-tolerance.min(DEEPEST_BAND))];
    let values = positions
        .iter()
        .flat_map(|position| [-VALUE_MARGIN, VALUE_MARGIN].map(|margin| position.old_value + margin));
    let x_axis = Axis::over(values, [95.0, 1150.0]);
    let changes = positions.iter().map(|position| position.change).chain(band);
    let y_axis = Axis::over(changes.map(|change| change * HEADROOM), [310.0, 10.0]);
    let content = html! {
        (svg::band([left, y_axis.at(band[0])], [right, y_axis.at(band[1])]))
        @for tick in change_ticks(&y_axis) {
            (svg::grid_line([left, right], y_axis.at(log_ratio(tick)), &round_percent(tick)))
        }
        @for tick in x_axis.logarithmic_ticks(MOST_TICKS) {
            (svg::label("middle", [x_axis.at(tick.log10()), 334.0], &used.metric.show_round(tick)))
        }
        // The worst are drawn last, so that they lie on top.
        @for position in positions.iter().rev() {
            @let row = &comparison.rows[position.row];
            @let x = x_axis.at(position.old_value);
            @let hint = format!("{} {}", percent(row.change()), row.title());
            a href={ "#" (row_id(position.row)) } class=(row.verdict.name()) {
                @if let Some([low, high]) = row.interval() {
                    (svg::line("bar", [x, y_axis.at(log_ratio(low))], [x, y_axis.at(log_ratio(high))]))
                }
                (svg::dot("", [x, y_axis.at(position.change)], 4.0, &hint))
            }
        }
    };
    Some(svg::picture("wide changes", [1200.0, 340.0], "all changes", content))
}

fn log_ratio(percent: f64) -> f64 {
    (percent / 100.0).ln_1p()
}

fn positions(rows: &[Row], metric: usize) -> Vec<Position> {
    let mut positions = Vec::new();
    for (index, row) in rows.iter().enumerate().filter(|(_, row)| row.metric == metric && row.is_counted()) {
        let (Some(old), Some(change)) = (row.sides.old.centre, row.change()) else { continue };
        let position = Position { row: index, old_value: old.log10(), change: log_ratio(change) };
        if position.old_value.is_finite() && position.change.is_finite() {
            positions.push(position);
        }
    }
    positions
}

/// Round changes in percent on an axis of the logarithms of ratios.
fn change_ticks(axis: &Axis) -> Vec<f64> {
    let [low, high] = [axis.low, axis.high].map(|log| 100.0 * log.exp_m1());
    if high - low <= 200.0 {
        return Axis::over([low, high], [0.0, 1.0]).ticks(MOST_TICKS);
    }
    // Over a wider range, even steps in percent would crowd at the top. So these are round ratios.
    let ratios = Axis::over([axis.low, axis.high].map(|log| log / 10_f64.ln()), [0.0, 1.0]);
    ratios.logarithmic_ticks(MOST_TICKS).into_iter().map(|ratio| 100.0 * (ratio - 1.0)).collect()
}

/// A round change with its sign, such as `+5 %`, or a large one as a ratio.
fn round_percent(change: f64) -> String {
    if is_large(change) {
        return percent(Some(change));
    }
    let change = (change * 1e6).round() / 1e6;
    if change == 0.0 { "0 %".into() } else { format!("{change:+} %") }
}

/// A row's old and new samples as two strips of dots, in percent of the old value and over the tolerance's band.
/// A cross is a sample that was set aside.
pub fn samples(row: &Row, metric: &Metric) -> Markup {
    let Some(origin) = row.sides.old.centre.or(row.sides.new.centre).filter(|&centre| centre > 0.0) else {
        return html! {};
    };
    let change = |value: f64| 100.0 * (value / origin - 1.0);
    let tolerance = row.tolerance.as_f64();
    let reach = (STRIP_TOLERANCES * tolerance).max(LEAST_REACH);
    let changes = row.sides.old.samples.iter().chain(&row.sides.new.samples).map(|&value| change(value));
    let axis = Axis::over(changes.chain([-reach.min(100.0), reach]), [18.0, 222.0]);
    let strip = |class: &str, side: &Measured, y: f64| {
        let stride = side.samples.len().div_ceil(MOST_DOTS).max(1);
        let is_set_aside = |value: f64| side.set_aside.iter().any(|one| one.value == value);
        html! {
            (svg::line("grid", [8.0, y], [232.0, y]))
            @for &value in side.samples.iter().step_by(stride).filter(|&&value| !is_set_aside(value)) {
                (svg::dot(class, [axis.at(change(value)), y], 3.0, &metric.show(value)))
            }
            @for one in side.set_aside.iter().take(MOST_DOTS) {
                @let why = if one.reason == SetAsideReason::Disturbed { "disturbed" } else { "an outlier" };
                @let hint = format!("{}: {why}", metric.show(one.value));
                (svg::cross(class, [axis.at(change(one.value)), y], 3.0, &hint))
            }
        }
    };
    let content = html! {
        (svg::band([axis.at(-tolerance), 0.0], [axis.at(tolerance), 28.0]))
        @for tick in axis.ticks(4) { (svg::label("middle", [axis.at(tick), 39.0], &round_percent(tick))) }
        (strip("old", &row.sides.old, 7.0))
        (strip("new", &row.sides.new, 21.0))
    };
    svg::picture("strip", [240.0, 42.0], "samples", content)
}
