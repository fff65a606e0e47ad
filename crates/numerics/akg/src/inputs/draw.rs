//! How the numbers of one input are drawn.

use rand::rngs::SmallRng;
use rand::{Rng, RngCore, SeedableRng};
use tensor::{DType, Tensor};

use crate::case::Case;
use crate::program::Lookup;

#[derive(Clone)]
pub enum Spread {
    /// Sizes from 1/16 to 2: far enough from 0 to divide by.
    Wide,
    /// Sizes from 0.75 to 1.25.
    Narrow,
    /// Sizes 0.5 and 1, so that two inputs are often equal.
    Coarse,
    /// Sizes from 1/1024 to 8, as many in each octave. For integers, up to half of their bits and one more.
    LogUniform,
    /// The size 1. Sums of such numbers are exact, so that one lost term shows among a million.
    Unit,
    /// AKG's own inputs: normal numbers around `scale`, with a deviation of 0.1.
    Normal,
    Zero,
    Indices(Lookup),
    /// Indices into so many classes, of which half are negative.
    SignedClasses(usize),
}

#[derive(Clone)]
pub struct Draw {
    pub spread: Spread,
    pub scale: f64,
    /// What is added to each floating-point number.
    pub offset: f64,
    /// The sign of the numbers: 1, -1, or 0 for both.
    pub sign: f64,
    /// A value that a quarter of the numbers take, so that comparisons with it can tie.
    pub frequent: Option<f64>,
    /// The last number, which a kernel that drops a tail never sees.
    pub last: Option<f64>,
    /// Where `last` stands instead of at the end, as a fraction of the way through the tensor.
    pub position: Option<f64>,
    pub seed: u64,
}

/// The simplest draw for each input of `case`.
pub fn plain_draws(case: &Case, seed: u64) -> Vec<Draw> {
    let mut draws = Vec::new();
    for (place, input) in case.inputs().iter().enumerate() {
        // The inputs are the program's first nodes, so `place` is also a node's id.
        let spread = match case.program.lookup_of(place) {
            _ if input.is_accumulated => Spread::Zero,
            Some(lookup) if !input.dtype.is_float() => Spread::Indices(lookup),
            _ => Spread::Wide,
        };
        draws.push(Draw::new(spread, tensor::mix(seed, place as u64)));
    }
    draws
}

impl Draw {
    pub fn new(spread: Spread, seed: u64) -> Self {
        Self { spread, scale: 1.0, offset: 0.0, sign: 0.0, frequent: None, last: None, position: None, seed }
    }

    /// Whether the search may change the draw. Zeros and indices are fixed by how the input is used.
    pub fn is_free(&self) -> bool {
        !matches!(self.spread, Spread::Zero | Spread::Indices(_) | Spread::SignedClasses(_))
    }

    /// How far this is from the plain draw. Of two draws that show the same faults, the simpler is kept.
    pub fn complexity(&self) -> f64 {
        let flags = [
            self.sign != 0.0,
            self.sign < 0.0,
            self.frequent.is_some(),
            self.last.is_some(),
            self.offset != 0.0,
            matches!(self.spread, Spread::Narrow | Spread::Coarse),
        ];
        flags.into_iter().map(f64::from).sum::<f64>() + self.scale.log2().abs() / 8.0
    }

    pub fn tensor(&self, dtype: DType, shape: &[usize]) -> Tensor {
        let mut tensor = Tensor::random(dtype, shape, self.seed, |random, first, numbers| {
            self.fill(dtype, random, first, numbers)
        });
        if let Some(last) = (tensor.count() * dtype.lanes()).checked_sub(1) {
            let place = self
                .position
                .filter(|_| self.last.is_some())
                .map_or(last, |position| (position * last as f64) as usize);
            dtype.encode(
                &[self.last_number(dtype, last)],
                &mut tensor.bytes_mut()[place * dtype.lane().size()..],
            );
        }
        tensor
    }

    /// The first `length` of the `count` numbers of [`Draw::tensor`], and the last, before rounding.
    pub fn sample(&self, dtype: DType, count: usize, length: usize) -> (Vec<f64>, f64) {
        let mut numbers = vec![0.0; length];
        let last = self.last_number(dtype, count.saturating_sub(1));
        self.fill(dtype, &mut SmallRng::seed_from_u64(tensor::mix(self.seed, 0)), 0, &mut numbers);
        if (1..=length).contains(&count) {
            numbers[count - 1] = last;
        }
        (numbers, last)
    }

    fn last_number(&self, dtype: DType, place: usize) -> f64 {
        let mut number = [0.0];
        self.fill(dtype, &mut SmallRng::seed_from_u64(self.seed), place, &mut number);
        self.last.unwrap_or(number[0])
    }

    fn fill(&self, dtype: DType, random: &mut SmallRng, first: usize, numbers: &mut [f64]) {
        match &self.spread {
            Spread::Zero => numbers.fill(0.0),
            Spread::Normal => {
                numbers.fill_with(|| self.scale + 0.1 * random.sample::<f64, _>(rand_distr::StandardNormal))
            }
            Spread::Indices(Lookup { bounds, allows_out_of_range }) => {
                for (place, number) in (first..).zip(numbers) {
                    let bound = bounds[place % bounds.len()];
                    let excess = if *allows_out_of_range { bound.div_ceil(10 * bounds.len()) } else { 0 };
                    *number = random.random_range(0..(bound + excess).max(1)) as f64;
                }
            }
            &Spread::SignedClasses(count) => {
                numbers.fill_with(|| random.random_range(-(count as i64)..count.max(1) as i64) as f64)
            }
            _ => numbers.fill_with(|| self.number(dtype, random.next_u64())),
        }
    }

    /// The number for some random bits: the high ones give its size, and the low ones its sign and kind.
    #[inline]
    pub fn number(&self, dtype: DType, bits: u64) -> f64 {
        let fraction = (bits >> 11) as i64 as f64 / (1_u64 << 53) as f64;
        let size = match self.spread {
            Spread::Unit => 1.0,
            Spread::Narrow => 0.75 + fraction / 2.0,
            Spread::Coarse => (1 + (bits >> 63)) as f64 / 2.0,
            Spread::LogUniform if dtype.is_float() => (13.0 * fraction - 10.0).exp2(),
            Spread::LogUniform => ((4 * dtype.size() + 1) as f64 * fraction - 2.0).exp2(),
            _ => 0.0625 + 1.9375 * fraction,
        };
        let sign = if self.sign == 0.0 { 1.0 - 2.0 * (bits & 1) as f64 } else { self.sign };
        match (dtype, self.frequent) {
            (_, Some(frequent)) if bits & 6 == 0 => frequent,
            (DType::Bool, _) => f64::from(sign > 0.0),
            (DType::F16 | DType::BF16 | DType::F32 | DType::F64 | DType::C64 | DType::C128, _) => {
                sign * size * self.scale + self.offset
            }
            _ => (if dtype.is_signed() { sign } else { 1.0 } * size * self.scale * 4.0).round(),
        }
    }
}
