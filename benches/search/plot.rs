//! The plot in docs/methods/search.md.

use crate::{BUDGETS, Row, TARGETS};

/// The rows of baselines.csv that are drawn, with their labels and colours.
const PEERS: [(&str, &str, &str); 6] = [
    ("gp_probe", "plain Gaussian process", "#56a0d3"),
    ("kt_genetic_algorithm", "Kernel Tuner, genetic", "#009e73"),
    ("rocprim_full_budget", "rocPRIM, whole budget", "#c98a00"),
    ("random", "random", "#777777"),
    ("rocprim_as_is", "rocPRIM as it is", "#d55e00"),
    ("optuna_tpe", "Optuna TPE", "#b5609a"),
];

/// The horizontal pixel of the budget at this index of `BUDGETS`.
fn x(step: usize) -> usize {
    80 + 150 * step
}

/// The vertical pixel of a score.
fn y(score: f64) -> f64 {
    370.0 - (score - 0.6) * 800.0
}

fn text(x: usize, y: f64, anchor: &str, colour: &str, words: &str) -> String {
    format!("<text x='{x}' y='{y:.1}' text-anchor='{anchor}' fill='{colour}'>{words}</text>\n")
}

pub fn svg(ours: &[f64], peers: &[Row]) -> String {
    let mut svg = String::from(
        "<svg xmlns='http://www.w3.org/2000/svg' width='740' height='425' font-family='sans-serif' font-size='13'>\n\
         <rect width='740' height='425' fill='white'/>\n",
    );
    svg += &text(
        30,
        25.0,
        "start",
        "#222",
        "Optimum time / best time found, mean of 8 measured spaces (1 is the optimum)",
    );
    for score in [0.6, 0.7, 0.8, 0.9, 1.0] {
        svg += &format!("<path d='M65 {:.1}H535' stroke='#ddd'/>\n", y(score));
        svg += &text(57, y(score) + 4.0, "end", "#222", &format!("{score:.1}"));
    }
    for (step, budget) in BUDGETS.iter().enumerate() {
        svg += &text(x(step), 390.0, "middle", "#222", &budget.to_string());
    }
    svg += &text(305, 412.0, "middle", "#222", "evaluations");

    let mut lines = vec![(ours, "tune-search", "#003f88", 3.0)];
    for (method, label, colour) in PEERS {
        if let Some((_, scores)) = peers.iter().find(|(name, _)| name == method) {
            lines.push((scores, label, colour, 1.5));
        }
    }
    let mut label_y = 0.0;
    for (scores, label, colour, width) in lines {
        let points: Vec<String> =
            scores.iter().enumerate().map(|(step, &score)| format!("{},{:.1}", x(step), y(score))).collect();
        svg += &format!(
            "<polyline points='{}' fill='none' stroke='{colour}' stroke-width='{width}'/>\n",
            points.join(" ")
        );
        // Labels move down until they no longer overlap.
        label_y = f64::max(label_y + 15.0, y(scores[scores.len() - 1]));
        svg += &text(545, label_y, "start", colour, label);
    }
    let targets = TARGETS.iter().enumerate().skip(1).map(|(step, &target)| (x(step), y(target)));
    let in_legend = (550, 345.0);
    for (x, y) in targets.chain([in_legend]) {
        svg += &format!("<circle cx='{x}' cy='{y:.1}' r='4' fill='white' stroke='#222'/>\n");
    }
    svg + &text(560, 349.0, "start", "#222", "target") + "</svg>\n"
}
