//! Draws a stretch of both timelines, one above the other and on one scale. Positions are in pixels.

use maud::{Markup, html};
use page::svg;
use trace::{Bar, Stretch};

use super::numbers;
use crate::model::{Item, Side, Sides};

const WIDTH: f64 = 1200.0;
/// The names of the sides stand to the left of this.
const LEFT: f64 = 40.0;
const LANE_HEIGHT: f64 = 26.0;
/// The room between the sides, and that for the scale below them.
const GAP: f64 = 18.0;
/// A copy of a microsecond still shows.
const LEAST_BAR_WIDTH: f64 = 1.5;
const LETTER_WIDTH: f64 = 7.0;
/// The picture ends after this many activities of each side, so that they can be told apart.
const MOST_BARS: usize = 16;
const SCALE_STEPS: u32 = 4;
/// What has this share of all the time that was lost is marked.
const LEAST_MARKED_LOSS: f64 = 0.05;

/// The activities that are new or lost time, according to the `items` of the breakdown, stand out.
pub fn draw(stretches: &Sides<Stretch>, items: &[Item]) -> Markup {
    let loss: f64 = items.iter().map(|item| item.totals.difference().max(0.0)).sum();
    let is_lost =
        |item: &&Item| item.totals.difference() > LEAST_MARKED_LOSS * loss || item.totals.old == 0.0;
    let has_lost = |bar: &Bar| items.iter().filter(is_lost).any(|item| item.short_name == bar.name);
    let first_lost = stretches.new.bars.iter().find(|bar| has_lost(bar));
    let length = length_ns(stretches, first_lost).max(1) as f64;
    let x_of = |nanoseconds: f64| LEFT + (WIDTH - LEFT) * (nanoseconds / length).min(1.0);
    let heights = stretches.as_ref().map(|stretch| stretch.lanes().max(1) as f64 * LANE_HEIGHT);
    let tops = Sides { old: 0.0, new: heights.old + GAP };
    let bottom = tops.new + heights.new;
    let content = html! {
        @for side in Side::BOTH {
            // The band ends with its stretch, so that what was not kept does not look like idle time.
            (svg::band([LEFT, tops[side]], [x_of(stretches[side].length_ns() as f64), tops[side] + heights[side]]))
            (svg::label("start", [0.0, tops[side] + heights[side] / 2.0 + 4.0], side.name()))
            @for bar in stretches[side].bars.iter().filter(|bar| (bar.start_ns as f64) < length) {
                @let ends = [0, bar.duration_ns].map(|after| x_of(bar.start_ns as f64 + after as f64));
                @let class = if side == Side::New && has_lost(bar) { "regressed" } else { side.name() };
                (draw_bar(bar, class, ends, tops[side] + bar.lane as f64 * LANE_HEIGHT))
            }
        }
        @for step in 0..=SCALE_STEPS {
            @let at = length * f64::from(step) / f64::from(SCALE_STEPS);
            @let anchor = match step { 0 => "start", SCALE_STEPS => "end", _ => "middle" };
            (svg::label(anchor, [x_of(at), bottom + GAP - 3.0], &time(at)))
        }
    };
    html! {
        p.faint { "A typical stretch of each side, with a row for each stream. Between the bars the GPU is idle." }
        (svg::picture("wide", [WIDTH, bottom + 2.0 * GAP], "A stretch of the old and of the new timeline", content))
    }
}

/// The time that is drawn: what both stretches cover, unless more is needed to show the bar that is `wanted`.
fn length_ns(stretches: &Sides<Stretch>, wanted: Option<&Bar>) -> u64 {
    let crowded =
        stretches.as_ref().map(|side| side.bars.get(MOST_BARS).map_or(u64::MAX, |bar| bar.start_ns));
    let common = stretches.old.length_ns().min(stretches.new.length_ns());
    let needed = wanted.map_or(0, |bar| bar.start_ns.saturating_add(bar.duration_ns));
    common.min(crowded.old.max(crowded.new)).max(needed)
}

fn draw_bar(bar: &Bar, class: &str, [left, right]: [f64; 2], top: f64) -> Markup {
    let width = (right - left - 1.0).max(LEAST_BAR_WIDTH);
    let has_room = width > LETTER_WIDTH * (bar.name.chars().count() + 1) as f64;
    html! {
        g class=(class) {
            title { (page::visible(&bar.name)) ", " (time(bar.duration_ns as f64)) }
            rect x=(format!("{left:.1}")) y=(top + 2.0) width=(format!("{width:.1}")) height=(LANE_HEIGHT - 4.0)
                style="fill: currentColor" {}
            @if has_room {
                g style="--faint: var(--paper)" { (svg::label("middle", [left + width / 2.0, top + 17.0], &bar.name)) }
            }
        }
    }
}

fn time(nanoseconds: f64) -> String {
    numbers::rough_time(nanoseconds / 1e6)
}
