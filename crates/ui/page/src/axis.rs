//! The scale of a plot.

/// Maps values to a stretch of pixels.
pub struct Axis {
    /// The value at the first pixel.
    pub low: f64,
    /// The value at the last pixel.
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
