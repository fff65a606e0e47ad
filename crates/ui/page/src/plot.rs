//! The little that the reports need of SVG.

use crate::escape;

/// Maps values to a stretch of pixels.
pub struct Axis {
    /// The value at the first pixel.
    pub low: f64,
    /// The value at the last.
    pub high: f64,
    pixels: [f64; 2],
}

impl Axis {
    /// An axis that spans the finite `values`.
    pub fn over(values: impl IntoIterator<Item = f64>, pixels: [f64; 2]) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let (low, high) =
            finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        Self { low, high, pixels }
    }

    /// The pixel of `value`, kept within the axis.
    pub fn at(&self, value: f64) -> f64 {
        let share = if self.high > self.low {
            ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
        } else {
            0.5
        };
        self.pixels[0] + share * (self.pixels[1] - self.pixels[0])
    }
}

/// A picture around `body`; `label` is for those who cannot see it.
pub fn svg(class: &str, [width, height]: [f64; 2], label: &str, body: &str) -> String {
    format!(
        r#"<svg class="{class}" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" aria-label="{}">{body}</svg>"#,
        escape(label)
    )
}

/// A straight line.
pub fn line(class: &str, [x1, y1]: [f64; 2], [x2, y2]: [f64; 2]) -> String {
    format!(r#"<line class="{class}" x1="{x1:.1}" y1="{y1:.1}" x2="{x2:.1}" y2="{y2:.1}"/>"#)
}

/// A dot that shows `hint` under the pointer.
pub fn dot(class: &str, [x, y]: [f64; 2], radius: f64, hint: &str) -> String {
    format!(
        r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="{radius}"><title>{}</title></circle>"#,
        escape(hint)
    )
}

/// `anchor` is `start`, `middle` or `end`.
pub fn text(anchor: &str, [x, y]: [f64; 2], text: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#, escape(text))
}
