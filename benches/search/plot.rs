//! The plot in docs/methods/search.md.

use maud::{Markup, html};

use crate::{BUDGETS, Row, TARGETS};

const INK: &str = "#222";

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

fn text(x: usize, y: f64, anchor: &str, colour: &str, words: &str) -> Markup {
    html! { text x=(x) y=(format!("{y:.1}")) text-anchor=(anchor) fill=(colour) { (words) } }
}

fn target_mark(x: usize, y: f64) -> Markup {
    html! { circle cx=(x) cy=(format!("{y:.1}")) r="4" fill="white" stroke=(INK) {} }
}

fn axes() -> Markup {
    let title = "Optimum time / best time found, mean of 8 measured spaces (1 is the optimum)";
    html! {
        (text(30, 25.0, "start", INK, title))
        @for score in [0.6, 0.7, 0.8, 0.9, 1.0] {
            path d=(format!("M65 {:.1}H535", y(score))) stroke="#ddd" {}
            (text(57, y(score) + 4.0, "end", INK, &format!("{score:.1}")))
        }
        @for (step, budget) in BUDGETS.iter().enumerate() {
            (text(x(step), 390.0, "middle", INK, &budget.to_string()))
        }
        (text(305, 412.0, "middle", INK, "evaluations"))
    }
}

/// A labelled line for tune-search and for each peer.
fn curves(ours: &[f64], peers: &[Row]) -> Vec<Markup> {
    let mut lines = vec![(ours, "tune-search", "#003f88", 3.0)];
    for (method, label, colour) in PEERS {
        if let Some((_, scores)) = peers.iter().find(|(name, _)| name == method) {
            lines.push((scores, label, colour, 1.5));
        }
    }
    let mut curves = Vec::new();
    let mut label_y = 0.0;
    for (scores, label, colour, width) in lines {
        let points: Vec<String> =
            scores.iter().enumerate().map(|(step, &score)| format!("{},{:.1}", x(step), y(score))).collect();
        // Labels move down until they no longer overlap.
        label_y = f64::max(label_y + 15.0, y(scores[scores.len() - 1]));
        curves.push(html! {
            polyline points=(points.join(" ")) fill="none" stroke=(colour) stroke-width=(width) {}
            (text(545, label_y, "start", colour, label))
        });
    }
    curves
}

pub fn svg(ours: &[f64], peers: &[Row]) -> String {
    let picture = html! {
        svg xmlns="http://www.w3.org/2000/svg" width="740" height="425" font-family="sans-serif" font-size="13" {
            rect width="740" height="425" fill="white" {}
            (axes())
            @for curve in curves(ours, peers) { (curve) }
            @for (step, &target) in TARGETS.iter().enumerate().skip(1) { (target_mark(x(step), y(target))) }
            (target_mark(550, 345.0))
            (text(560, 349.0, "start", INK, "target"))
        }
    };
    picture.into_string()
}
