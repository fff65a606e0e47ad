//! `--format html`: a plot of all changes, and each case's samples.

use std::io::{self, Write};

use super::{Report, percent, sheet_page};
use crate::row::Row;
use page::plot::{Axis, dot, line, svg, text};

/// The changes that may get a grid line, in percent, the most wanted first.
const TICKS: [f64; 17] = [
    0.0, 100.0, -50.0, 10.0, -10.0, 50.0, -25.0, 25.0, 5.0, -5.0, 200.0, -75.0, 900.0, -90.0, 2.0, -2.0,
    9900.0,
];
/// Of a side with more samples, this many evenly spaced ones are drawn.
const MOST_DOTS: usize = 100;

pub fn write(report: &Report<'_>, out: &mut impl Write) -> io::Result<()> {
    let heading = r#"<span class="old">old</span> and <span class="new">new</span> samples"#;
    sheet_page::write(out, &report.sheet(true), &changes(report), heading, |index| {
        samples(report, &report.rows[index])
    })
}

/// Every change against the old value, both on logarithmic axes.
fn changes(report: &Report<'_>) -> String {
    let log = |change: f64| (change / 100.0).ln_1p();
    let place = |(index, row): (usize, &Row)| Some((index, row.old.centre?.log10(), log(row.change()?)));
    let points: Vec<(usize, f64, f64)> =
        report.rows.iter().enumerate().filter_map(place).filter(|(_, x, y)| (x + y).is_finite()).collect();
    if points.is_empty() {
        return String::new();
    }
    let tolerance = report.policy.tolerance.as_f64();
    let band = [log(tolerance), log(-tolerance.min(90.0))];
    let across = Axis::over(points.iter().map(|point| point.1), [95.0, 1150.0]);
    let up = Axis::over(points.iter().map(|point| point.2).chain(band).map(|log| log * 1.2), [310.0, 10.0]);
    let mut body = format!(
        r#"<rect x="70" y="{:.1}" width="1110" height="{:.1}"/>"#,
        up.at(band[0]),
        up.at(band[1]) - up.at(band[0])
    );
    let mut drawn: Vec<f64> = Vec::new();
    for tick in TICKS.into_iter().filter(|&tick| (up.low..=up.high).contains(&log(tick))) {
        let y = up.at(log(tick));
        if drawn.iter().all(|other| (other - y).abs() > 22.0) {
            body += &(line("grid", [70.0, y], [1180.0, y])
                + &text("end", [62.0, y + 4.0], &format!("{tick:+} %")));
            drawn.push(y);
        }
    }
    for step in 0..=5 {
        let size = across.low + (across.high - across.low) * f64::from(step) / 5.0;
        body += &text("middle", [across.at(size), 332.0], &report.metric.show(10_f64.powf(size)));
    }
    // The worst are drawn last, on top.
    for &(index, x, y) in points.iter().rev() {
        let (row, x) = (&report.rows[index], across.at(x));
        let bar = row
            .interval
            .map_or_else(String::new, |[low, high]| line("bar", [x, up.at(log(low))], [x, up.at(log(high))]));
        let mark = dot("", [x, up.at(y)], 4.0, &format!("{} {}", percent(row.change()), row.title()));
        body += &format!(r##"<a href="#case-{index}" class="{}">{bar}{mark}</a>"##, row.verdict.name());
    }
    let caption = "Each case's change against its old value. The band is the tolerance, and a bar the interval. A dot leads to its case.";
    format!(
        "<h2>All changes</h2>\n<p class=\"faint\">{caption}</p>\n{}",
        svg("wide", [1200.0, 340.0], "all changes", &body)
    )
}

/// Two strips of dots on one axis.
fn samples(report: &Report<'_>, row: &Row) -> String {
    let axis = Axis::over(row.old.samples.iter().chain(&row.new.samples).copied(), [6.0, 194.0]);
    let mut body = String::new();
    for (class, side, y) in [("old", &row.old, 8.0), ("new", &row.new, 22.0)] {
        body += &line("grid", [0.0, y], [200.0, y]);
        for &sample in side.samples.iter().step_by(side.samples.len().div_ceil(MOST_DOTS).max(1)) {
            body += &dot(class, [axis.at(sample), y], 3.0, &report.metric.show(sample));
        }
    }
    svg("", [200.0, 30.0], "samples", &body)
}
