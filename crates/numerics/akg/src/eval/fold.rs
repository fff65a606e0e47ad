//! Sums, products and extremes of many numbers.

use tensor::{CHUNK, SHARE, Walk};

use super::lanes::Lanes;
use super::rounding::Rounding;
use super::value::Value;
use crate::program::{Fold, Node};

/// Independent errors stay within this many times the root of the sum of their bounds' squares.
const INDEPENDENT_ERROR_FACTOR: f64 = 3.0;
/// The errors of a sum's terms are added in full, as if all had one sign, up to this share of the sum's size.
const WORST_CASE_SHARE: f64 = 1e-3;

/// The partial sums of terms with random signs stay within this many standard deviations.
const PARTIAL_SUM_DEVIATIONS: f64 = 6.0;

#[derive(Clone, Copy)]
pub struct Accumulator<'a> {
    fold: Fold,
    rounding: &'a Rounding,
    has_correlated_errors: bool,
    count: usize,
    total: f64,
    /// For a maximum or minimum, this is the furthest that any term can be within its bound. For a product it is
    /// the product of the terms' greatest sizes, and for a sum the size of the largest term.
    reach: f64,
    sizes: f64,
    squares: f64,
    error_bounds: f64,
    bound_squares: f64,
    /// Whether every term of a sum is -1, 0, 1 or another whole number.
    is_whole: bool,
}

impl<'a> Accumulator<'a> {
    pub fn new(fold: Fold, node: &Node, rounding: &'a Rounding) -> Self {
        let total = match fold {
            Fold::Sum => 0.0,
            Fold::Product => 1.0,
            Fold::Maximum | Fold::Minimum => f64::NEG_INFINITY,
        };
        let has_correlated_errors = node.has_correlated_errors;
        Self {
            fold,
            rounding,
            has_correlated_errors,
            count: 0,
            total,
            reach: total,
            sizes: 0.0,
            squares: 0.0,
            error_bounds: 0.0,
            bound_squares: 0.0,
            is_whole: true,
        }
    }

    #[inline]
    pub fn add(&mut self, terms: impl Iterator<Item = (f64, f64)>) {
        // The loops work on a copy, which the compiler can keep in registers.
        let mut own = *self;
        let sign = if self.fold == Fold::Minimum { -1.0 } else { 1.0 };
        match self.fold {
            Fold::Sum => {
                for (term, error_bound) in terms {
                    own.count += 1;
                    own.total += term;
                    own.sizes += term.abs();
                    own.is_whole = own.is_whole && term as i32 as f64 == term;
                    own.squares += term * term;
                    own.error_bounds += error_bound;
                    own.bound_squares += error_bound * error_bound;
                    own.reach = if term.abs() > own.reach { term.abs() } else { own.reach };
                }
            }
            Fold::Product => {
                for (term, error_bound) in terms {
                    own.count += 1;
                    own.total *= term;
                    own.reach *= term.abs() + error_bound;
                    // Any step may underflow, and later terms magnify that.
                    own.error_bounds = own.error_bounds * term.abs() + own.rounding.tiny;
                }
            }
            Fold::Maximum | Fold::Minimum => {
                for (term, error_bound) in terms {
                    if sign * term > own.total || term.is_nan() {
                        own.total = sign * term;
                        own.error_bounds = error_bound;
                    }
                    own.reach = own.reach.max(sign * term + error_bound);
                }
            }
        }
        *self = own;
    }

    /// Scales the state as if there were `factor` times as many terms like these, with this `total`.
    pub fn extrapolate(&mut self, factor: f64, total: f64) {
        let relative = (self.reach / self.total.abs()).powf(factor);
        let reach = if self.fold == Fold::Sum { self.reach } else { total.abs() * relative.max(1.0) };
        self.count = (self.count as f64 * factor) as usize;
        self.total = total;
        self.reach = reach;
        self.sizes *= factor;
        self.squares *= factor;
        self.error_bounds *= factor;
        self.bound_squares *= factor;
    }

    /// Whether the terms are whole numbers, of which the type holds every partial sum in any order.
    fn adds_exactly(&self) -> bool {
        // The worst order would rule out all but short sums in the narrow types.
        let likely = self.total.abs() + PARTIAL_SUM_DEVIATIONS * self.squares.sqrt();
        let partial_sum = if self.rounding.dtype.size() > 2 { self.sizes } else { self.sizes.min(likely) };
        self.is_whole && self.rounding.unit > 0.0 && partial_sum <= self.rounding.largest_whole()
    }

    /// The number and its error bound, before [`Rounding::finish`].
    pub fn result(&self) -> (f64, f64) {
        let Self { total, rounding, count, .. } = *self;
        match self.fold {
            Fold::Sum => {
                let scale = total.abs() + self.squares.sqrt();
                // Either the errors are independent, or they are one factor on all terms.
                let likely = INDEPENDENT_ERROR_FACTOR * self.bound_squares.sqrt()
                    + self.error_bounds * total.abs() / self.sizes.max(f64::MIN_POSITIVE);
                let inherited = if self.has_correlated_errors {
                    self.error_bounds
                } else {
                    self.error_bounds.min(likely.max(WORST_CASE_SHARE * scale))
                };
                let own =
                    rounding.of_sum(count) * scale + rounding.of_absorption(count, self.reach, self.sizes);
                // A kernel's terms may lie beside the whole numbers, and then rounding can move them as far again.
                (total, inherited + if self.adds_exactly() { own.min(self.error_bounds) } else { own })
            }
            Fold::Product => (
                total,
                self.error_bounds + self.reach - total.abs() + rounding.unit * count as f64 * total.abs(),
            ),
            Fold::Maximum => (total, self.error_bounds.max(self.reach - total)),
            Fold::Minimum => (-total, self.error_bounds.max(self.reach - total)),
        }
    }
}

pub fn reduce(node: &Node, empty: &Accumulator<'_>, walk: &Walk, length: usize, operand: &Value) -> Value {
    Value::produce(node, (SHARE / length.max(1)).clamp(1, CHUNK), |first, out| {
        let mut terms = Lanes::default();
        let mut next = first * length;
        let mut used = 0;
        let end = next + out.numbers.len() * length;
        let row = || {
            let mut accumulator = *empty;
            let mut left = length;
            while left > 0 {
                if used == terms.numbers.len() {
                    terms.resize(CHUNK.min(end - next));
                    operand.load(walk, next, &mut terms);
                    next += terms.numbers.len();
                    used = 0;
                }
                let taken = left.min(terms.numbers.len() - used);
                accumulator.add(terms.range(used..used + taken));
                left -= taken;
                used += taken;
            }
            accumulator.result()
        };
        let count = out.numbers.len();
        out.fill(std::iter::repeat_with(row).take(count));
        empty.rounding.finish(0.0, &[], out);
    })
}

pub fn scan(node: &Node, empty: &Accumulator<'_>, is_exclusive: bool, operand: &Value) -> Value {
    let length = node.shape.last().map_or(1, |&length| length.max(1));
    Value::produce(node, length * (CHUNK / length).max(1), |first, out| {
        let mut terms = Lanes::exact(vec![0.0; out.numbers.len()]);
        let mut accumulator = *empty;
        operand.load(&Walk::plain(node.count()), first, &mut terms);
        out.fill(terms.iter().enumerate().map(|(place, term)| {
            let before = if place % length == 0 { *empty } else { accumulator };
            accumulator = before;
            accumulator.add([term].into_iter());
            if is_exclusive { before } else { accumulator }.result()
        }));
        empty.rounding.finish(0.0, &[], out);
    })
}
