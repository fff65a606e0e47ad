//! Whether a result is near enough to what was wanted.

use rayon::prelude::*;

use crate::array::{CHUNK, Tensor};

/// A number may be off by `absolute + relative * |want|`, and its own `slack`.
#[derive(Clone, Debug, Default)]
pub struct Tolerance {
    /// The allowed error as a fraction of the wanted number.
    pub relative: f64,
    /// The error that is allowed to every number, whatever its size.
    pub absolute: f64,
    /// A further allowed error for each number, if there is one. Where it is infinite, anything passes.
    pub slack: Option<Tensor>,
    /// Whether NaN passes where NaN is wanted. Elsewhere it never does.
    pub accepts_nan: bool,
}

/// How a result differs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Comparison {
    /// How many numbers are out of tolerance.
    pub mismatches: usize,
    /// The place of the one that is furthest out, if there is any.
    pub worst: usize,
    /// The worst number's error as a multiple of what is allowed: up to 1 passes.
    excess: f64,
}

impl Comparison {
    fn join(self, later: Self) -> Self {
        Self {
            mismatches: self.mismatches + later.mismatches,
            ..if later.excess > self.excess { later } else { self }
        }
    }
}

impl Tolerance {
    /// Compares two arrays of one type and size.
    pub fn compare(&self, got: &Tensor, want: &Tensor) -> Comparison {
        let lane = want.dtype().lane();
        let count = want.count() * want.dtype().lanes();
        // Two 64-bit integers can differ and yet be one f64.
        let is_rounded = lane.size() == 8 && !lane.is_float();
        let chunk = |start: usize| {
            let length = CHUNK.min(count - start);
            let mut numbers = [[0.0; CHUNK]; 3];
            for (tensor, numbers) in [Some(got), Some(want), self.slack.as_ref()].iter().zip(&mut numbers) {
                if let Some(tensor) = tensor {
                    tensor.read(start, &mut numbers[..length]);
                }
            }
            let [gots, wants, slacks] = &numbers;
            let allowed = |want: f64, slack: f64| self.absolute + self.relative * want.abs() + slack;
            // Nearly all chunks pass, which a loop without branches sees several times as fast. It subtracts, so that
            // an infinite error does not pass for being within an infinite allowance.
            let passes = |at: usize| (gots[at] - wants[at]).abs() - allowed(wants[at], slacks[at]) <= 0.0;
            if !is_rounded && (0..CHUNK).fold(true, |all, at| all & passes(at)) {
                return Comparison::default();
            }
            let is_same = |place: usize| {
                let bytes = place * lane.size()..(place + 1) * lane.size();
                got.bytes()[bytes.clone()] == want.bytes()[bytes]
            };
            let mut so_far = Comparison::default();
            for at in 0..length {
                let got = gots[at];
                let want = wants[at];
                let allowed = allowed(want, slacks[at]);
                let error = if is_rounded && !is_same(start + at) { 1.0 } else { 0.0 };
                let error = (got - want).abs().max(error);
                let is_accepted = slacks[at] == f64::INFINITY
                    || (want.is_nan() && got.is_nan() && self.accepts_nan)
                    || (got == want && error == 0.0);
                let excess = if is_accepted {
                    0.0
                } else if !got.is_finite() || !want.is_finite() || allowed.is_nan() {
                    f64::INFINITY
                } else if allowed == 0.0 {
                    // Any error is a mismatch here, and a larger one still ranks as worse.
                    2.0 + error
                } else {
                    error / allowed
                };
                so_far = so_far.join(Comparison {
                    mismatches: usize::from(excess > 1.0),
                    worst: start + at,
                    excess,
                });
            }
            so_far
        };
        let chunks = (0..count.div_ceil(CHUNK)).into_par_iter().map(|index| chunk(index * CHUNK));
        chunks.reduce(Comparison::default, Comparison::join)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dtype::DType;

    fn mismatches(tolerance: &Tolerance, got: f64, want: f64) -> usize {
        let tensor = |number| Tensor::from_numbers(DType::F32, &[1], &[number]);
        tolerance.compare(&tensor(got), &tensor(want)).mismatches
    }

    #[test]
    fn nan_and_infinity_pass_only_as_themselves() {
        let nan = f64::NAN;
        let inf = f64::INFINITY;
        let loose = Tolerance { relative: 0.5, absolute: 1.0, ..Tolerance::default() };
        for (got, want, count) in [
            (nan, 1.0, 1),
            (1.0, nan, 1),
            (nan, nan, 1),
            (1.0, inf, 1),
            (-inf, inf, 1),
            (inf, inf, 0),
            (4.0, 2.0, 0),
            (4.1, 2.0, 1),
        ] {
            assert_eq!(mismatches(&loose, got, want), count, "{got} for {want}");
        }
        let accepting = Tolerance { accepts_nan: true, ..loose };
        assert_eq!(
            [(nan, nan), (nan, 1.0), (1.0, nan)].map(|(got, want)| mismatches(&accepting, got, want)),
            [0, 1, 1]
        );
    }

    #[test]
    fn one_wrong_number_is_found_wherever_it_is_among_many_that_pass() {
        let tolerance = Tolerance { relative: 0.01, ..Tolerance::default() };
        let count = 2 * CHUNK + 3;
        let want = Tensor::from_numbers(DType::F32, &[count], &vec![1.0; count]);
        for (place, wrong) in [(0, 1.02), (CHUNK - 1, f64::NAN), (CHUNK, 0.98), (count - 1, f64::INFINITY)] {
            let mut numbers = vec![1.005; count];
            numbers[place] = wrong;
            let comparison = tolerance.compare(&Tensor::from_numbers(DType::F32, &[count], &numbers), &want);
            assert_eq!((comparison.mismatches, comparison.worst), (1, place));
        }
    }

    #[test]
    fn large_integers_compare_exactly() {
        let [a, b] = [1 << 60, (1 << 60) + 1].map(|integer| {
            let mut tensor = Tensor::zeros(DType::I64, &[1]);
            DType::I64.encode_integers(&[integer], tensor.bytes_mut());
            tensor
        });
        assert_eq!([&a, &b].map(|got| Tolerance::default().compare(got, &a).mismatches), [0, 1]);
    }
}
