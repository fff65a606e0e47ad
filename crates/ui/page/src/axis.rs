//! The scale of a plot.

/// A tick may lie this far beyond an end of the axis, so that a rounding error does not drop it.
const SLACK: f64 = 1e-9;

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

    /// At most `most` round values on the axis: the multiples of 1, 2 or 5 times a power of ten.
    pub fn ticks(&self, most: usize) -> Vec<f64> {
        let span = self.high - self.low;
        if !(span > 0.0 && span.is_finite()) {
            return if span == 0.0 { vec![self.low] } else { Vec::new() };
        }
        let power = 10_f64.powf((span / most as f64).log10().floor());
        for step in [1.0, 2.0, 5.0, 10.0, 20.0].map(|factor| factor * power) {
            let (first, last) = ((self.low / step - SLACK).ceil(), (self.high / step + SLACK).floor());
            if last - first < most as f64 {
                let count = (last - first + 1.0) as usize;
                return (0..count).map(|index| (first + index as f64) * step).collect();
            }
        }
        Vec::new()
    }

    /// For an axis of decimal logarithms: at most `most` round values whose logarithms are on it.
    pub fn logarithmic_ticks(&self, most: usize) -> Vec<f64> {
        if self.high - self.low < 1.0 {
            let [low, high] = [self.low, self.high].map(|log| 10_f64.powf(log));
            return Self { low, high, ..*self }.ticks(most);
        }
        let mut ticks = Vec::new();
        for factors in [&[1.0, 2.0, 5.0][..], &[1.0, 3.0], &[1.0]] {
            ticks.clear();
            for exponent in self.low.floor() as i32..=self.high.ceil() as i32 {
                ticks.extend(factors.iter().map(|factor| factor * 10_f64.powi(exponent)));
            }
            ticks.retain(|tick| (self.low - SLACK..=self.high + SLACK).contains(&tick.log10()));
            if ticks.len() <= most {
                return ticks;
            }
        }
        let stride = ticks.len().div_ceil(most.max(1));
        ticks.into_iter().step_by(stride).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axis(low: f64, high: f64) -> Axis {
        Axis::over([low, high], [0.0, 100.0])
    }

    #[test]
    fn ticks_are_round_and_within_the_axis() {
        assert_eq!(axis(-13.7, 41.2).ticks(4), [0.0, 20.0, 40.0]);
        assert_eq!(axis(98.3, 131.0).ticks(5), [100.0, 110.0, 120.0, 130.0]);
        assert_eq!(axis(7.0, 7.0).ticks(5), [7.0]);
        assert!(Axis::over([], [0.0, 100.0]).ticks(5).is_empty());
    }

    #[test]
    fn logarithmic_ticks_thin_out_as_the_axis_grows() {
        assert_eq!(axis(0.1, 1.9).logarithmic_ticks(6), [2.0, 5.0, 10.0, 20.0, 50.0]);
        assert_eq!(axis(0.0, 7.5).logarithmic_ticks(4), [1.0, 1e2, 1e4, 1e6]);
        assert_eq!(axis(1.1, 1.7).logarithmic_ticks(4), [20.0, 30.0, 40.0, 50.0]);
    }
}
