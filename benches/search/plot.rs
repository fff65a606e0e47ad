//! The plots in docs/search.md.

use std::{fs, io};

use maud::{Markup, html};

const INK: &str = "#222";
const OURS: &str = "#003f88";
const COLOURS: [&str; 6] = ["#56a0d3", "#009e73", "#c98a00", "#777777", "#d55e00", "#b5609a"];

/// Scores over numbers of evaluations.
pub struct Plot<'a> {
    pub title: &'a str,
    pub budgets: &'a [usize],
    /// The score at the bottom, in tenths.
    pub floor: u8,
    /// Each line's label and scores. The first is ours, and the others follow from the best down.
    pub lines: Vec<(&'a str, &'a [f64])>,
    /// The target at each budget, or 0.
    pub targets: &'a [f64],
}

fn text(x: usize, y: f64, anchor: &str, colour: &str, words: &str) -> Markup {
    html! { text x=(x) y=(format!("{y:.1}")) text-anchor=(anchor) fill=(colour) { (words) } }
}

fn target_mark(x: usize, y: f64) -> Markup {
    html! { circle cx=(x) cy=(format!("{y:.1}")) r="4" fill="white" stroke=(INK) {} }
}

impl Plot<'_> {
    /// The horizontal pixel of the budget at this index.
    fn x(&self, step: usize) -> usize {
        80 + 450 * step / (self.budgets.len() - 1)
    }

    /// The vertical pixel of a score.
    fn y(&self, score: f64) -> f64 {
        50.0 + 320.0 * (1.0 - score) / (1.0 - f64::from(self.floor) / 10.0)
    }

    fn axes(&self) -> Markup {
        html! {
            (text(30, 25.0, "start", INK, &format!("Optimum time / best time found, {}", self.title)))
            @for score in (self.floor..=10).map(|tenths| f64::from(tenths) / 10.0) {
                path d=(format!("M65 {:.1}H535", self.y(score))) stroke="#ddd" {}
                (text(57, self.y(score) + 4.0, "end", INK, &format!("{score:.1}")))
            }
            @for (step, budget) in self.budgets.iter().enumerate() {
                (text(self.x(step), 390.0, "middle", INK, &budget.to_string()))
            }
            (text(305, 412.0, "middle", INK, "evaluations"))
        }
    }

    fn curves(&self) -> Vec<Markup> {
        let styles = [(OURS, 3.0)].into_iter().chain(COLOURS.map(|colour| (colour, 1.5)));
        let mut curves = Vec::new();
        let mut label_y = 0.0;
        for ((label, scores), (colour, width)) in self.lines.iter().zip(styles) {
            let points: Vec<String> = scores
                .iter()
                .enumerate()
                .map(|(step, &score)| format!("{},{:.1}", self.x(step), self.y(score)))
                .collect();
            // Labels move down until they no longer overlap.
            label_y = f64::max(label_y + 15.0, self.y(scores[scores.len() - 1]));
            curves.push(html! {
                polyline points=(points.join(" ")) fill="none" stroke=(colour) stroke-width=(width) {}
                (text(545, label_y, "start", colour, label))
            });
        }
        curves
    }

    /// Writes the plot into the manual, under this file `name`.
    pub fn write(&self, name: &str) -> io::Result<()> {
        let picture = html! {
            svg xmlns="http://www.w3.org/2000/svg" width="740" height="425" font-family="sans-serif" font-size="13" {
                rect width="740" height="425" fill="white" {}
                (self.axes())
                @for curve in self.curves() { (curve) }
                @for (step, &target) in self.targets.iter().enumerate() {
                    @if target > 0.0 { (target_mark(self.x(step), self.y(target))) }
                }
                (target_mark(550, 345.0))
                (text(560, 349.0, "start", INK, "target"))
            }
        };
        fs::write(format!("{}/../../../docs/{name}", env!("CARGO_MANIFEST_DIR")), picture.into_string())
    }
}
