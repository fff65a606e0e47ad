//! The SVG shapes that the reports draw. Points are `[x, y]` in pixels, and classes are those of `page.css`.

use maud::{Markup, html};

use crate::text::visible;

/// A picture around `content`. The `description` is for those who cannot see it.
pub fn picture(class: &str, [width, height]: [f64; 2], description: &str, content: Markup) -> Markup {
    html! {
        svg class=(class) width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            role="img" aria-label=(visible(description)) { (content) }
    }
}

/// A straight line.
pub fn line(class: &str, [x1, y1]: [f64; 2], [x2, y2]: [f64; 2]) -> Markup {
    html! { line class=(class) x1=(pixel(x1)) y1=(pixel(y1)) x2=(pixel(x2)) y2=(pixel(y2)) {} }
}

/// A shaded rectangle, from its top left to its bottom right corner.
pub fn band([left, top]: [f64; 2], [right, bottom]: [f64; 2]) -> Markup {
    html! { rect x=(pixel(left)) y=(pixel(top)) width=(pixel(right - left)) height=(pixel(bottom - top)) {} }
}

/// A dot that shows `hint` under the pointer.
pub fn dot(class: &str, [x, y]: [f64; 2], radius: f64, hint: &str) -> Markup {
    html! { circle class=(class) cx=(pixel(x)) cy=(pixel(y)) r=(radius) { title { (visible(hint)) } } }
}

/// A cross that shows `hint` under the pointer.
pub fn cross(class: &str, [x, y]: [f64; 2], reach: f64, hint: &str) -> Markup {
    html! {
        g class={ "cross " (class) } {
            title { (visible(hint)) }
            (line("", [x - reach, y - reach], [x + reach, y + reach]))
            (line("", [x - reach, y + reach], [x + reach, y - reach]))
        }
    }
}

/// A text whose `anchor`, which is `start`, `middle` or `end`, lies at the point.
pub fn label(anchor: &str, [x, y]: [f64; 2], text: &str) -> Markup {
    html! { text x=(pixel(x)) y=(pixel(y)) text-anchor=(anchor) { (visible(text)) } }
}

/// A horizontal grid line at `y`, with `text` to the left of it.
pub fn grid_line([left, right]: [f64; 2], y: f64, text: &str) -> Markup {
    html! {
        (line("grid", [left, y], [right, y]))
        (label("end", [left - 6.0, y + 4.0], text))
    }
}

fn pixel(position: f64) -> String {
    format!("{position:.1}")
}
