//! The shapes of [`crate::svg`] as strings, for callers that do not use maud.

use maud::PreEscaped;

pub use crate::axis::Axis;
use crate::svg as shapes;

/// A picture around `body`, which the caller must have escaped. `label` is for those who cannot see it.
pub fn svg(class: &str, size: [f64; 2], label: &str, body: &str) -> String {
    shapes::picture(class, size, label, PreEscaped(body.to_owned())).into_string()
}

/// A straight line.
pub fn line(class: &str, from: [f64; 2], to: [f64; 2]) -> String {
    shapes::line(class, from, to).into_string()
}

/// A dot that shows `hint` under the pointer.
pub fn dot(class: &str, centre: [f64; 2], radius: f64, hint: &str) -> String {
    shapes::dot(class, centre, radius, hint).into_string()
}

/// A text whose `anchor`, which is `start`, `middle` or `end`, lies at the point.
pub fn text(anchor: &str, point: [f64; 2], text: &str) -> String {
    shapes::label(anchor, point, text).into_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_nest_and_their_text_is_escaped_once() {
        let picture = svg("wide", [20.0, 10.0], "\"a\"", &dot("new", [1.0, 2.0], 3.0, "<T>"));
        assert_eq!(
            picture,
            concat!(
                r#"<svg class="wide" width="20" height="10" viewBox="0 0 20 10" role="img" "#,
                r#"aria-label="&quot;a&quot;"><circle class="new" cx="1.0" cy="2.0" r="3">"#,
                "<title>&lt;T&gt;</title></circle></svg>"
            )
        );
    }
}
