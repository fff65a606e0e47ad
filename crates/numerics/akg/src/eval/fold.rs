//! Sums, products and extremes of many numbers.

use tensor::{CHUNK, SHARE, Walk};

use super::lanes::Lanes;
use super::rounding::Rounding;
use super::value::Value;
use crate::program::{Fold, Node};

/// Independent errors stay within this many times the root of the sum of their bounds' squares.
const SPREAD: f64 = 3.0;
/// A sum's terms are taken to be off in one direction for as long as that costs less than this share of it.
const AFFORDABLE: f64 = 1e-3;

#[derive(Clone, Copy)]
pub struct Accumulator<'a> {
    fold: Fold,
    rounding: &'a Rounding,
    has_shared_doubt: bool,
    count: usize,
    total: f64,
    /// For an extreme: the furthest that any term can be. For a product: that of the terms' greatest sizes.
    /// For a sum: the size of its largest term.
    reach: f64,
    sizes: f64,
    squares: f64,
    doubts: f64,
    doubt_squares: f64,
}

impl<'a> Accumulator<'a> {
    pub fn new(fold: Fold, node: &Node, rounding: &'a Rounding) -> Self {
        let total = match fold {
            Fold::Sum => 0.0,
            Fold::Product => 1.0,
            Fold::Maximum | Fold::Minimum => f64::NEG_INFINITY,
        };
        let has_shared_doubt = node.has_shared_doubt;
        Self {
            fold,
            rounding,
            has_shared_doubt,
            count: 0,
            total,
            reach: total,
            sizes: 0.0,
            squares: 0.0,
            doubts: 0.0,
            doubt_squares: 0.0,
        }
    }

    #[inline]
    pub fn add(&mut self, terms: impl Iterator<Item = (f64, f64)>) {
        let mut own = *self;
        let sign = if self.fold == Fold::Minimum { -1.0 } else { 1.0 };
        match self.fold {
            Fold::Sum => terms.for_each(|(term, doubt)| {
                (own.count, own.total, own.sizes) = (own.count + 1, own.total + term, own.sizes + term.abs());
                (own.squares, own.doubts, own.doubt_squares) =
                    (own.squares + term * term, own.doubts + doubt, own.doubt_squares + doubt * doubt);
                own.reach = if term.abs() > own.reach { term.abs() } else { own.reach };
            }),
            Fold::Product => terms.for_each(|(term, doubt)| {
                (own.count, own.total, own.reach) =
                    (own.count + 1, own.total * term, own.reach * (term.abs() + doubt));
                // Any step may underflow, and later terms magnify that.
                own.doubts = own.doubts * term.abs() + own.rounding.tiny;
            }),
            Fold::Maximum | Fold::Minimum => terms.for_each(|(term, doubt)| {
                if sign * term > own.total || term.is_nan() {
                    (own.total, own.doubts) = (sign * term, doubt);
                }
                own.reach = own.reach.max(sign * term + doubt);
            }),
        }
        *self = own;
    }

    /// As if there were `factor` times as many terms like these, with this `total`.
    pub fn extrapolate(&mut self, factor: f64, total: f64) {
        let relative = (self.reach / self.total.abs()).powf(factor);
        let reach = if self.fold == Fold::Sum { self.reach } else { total.abs() * relative.max(1.0) };
        (self.count, self.total, self.reach) = ((self.count as f64 * factor) as usize, total, reach);
        [&mut self.sizes, &mut self.squares, &mut self.doubts, &mut self.doubt_squares]
            .into_iter()
            .for_each(|sum| *sum *= factor);
    }

    /// The number and its doubt, before [`Rounding::finish`].
    pub fn result(&self) -> (f64, f64) {
        let Self { total, rounding, count, .. } = *self;
        match self.fold {
            Fold::Sum => {
                let scale = total.abs() + self.squares.sqrt();
                // Either the errors are independent, or they are one factor on all terms.
                let likely = SPREAD * self.doubt_squares.sqrt()
                    + self.doubts * total.abs() / self.sizes.max(f64::MIN_POSITIVE);
                let inherited = if self.has_shared_doubt {
                    self.doubts
                } else {
                    self.doubts.min(likely.max(AFFORDABLE * scale))
                };
                (
                    total,
                    inherited
                        + rounding.of_sum(count) * scale
                        + rounding.of_swamping(count, self.reach, self.sizes),
                )
            }
            Fold::Product => {
                (total, self.doubts + self.reach - total.abs() + rounding.unit * count as f64 * total.abs())
            }
            Fold::Maximum => (total, self.doubts.max(self.reach - total)),
            Fold::Minimum => (-total, self.doubts.max(self.reach - total)),
        }
    }
}

pub fn reduce(node: &Node, empty: &Accumulator<'_>, walk: &Walk, length: usize, operand: &Value) -> Value {
    Value::produce(node, (SHARE / length.max(1)).clamp(1, CHUNK), |first, out| {
        let (mut terms, mut next, mut used) = (Lanes::default(), first * length, 0);
        let end = next + out.numbers.len() * length;
        let row = || {
            let (mut accumulator, mut left) = (*empty, length);
            while left > 0 {
                if used == terms.numbers.len() {
                    terms.resize(CHUNK.min(end - next));
                    operand.load(walk, next, &mut terms);
                    (next, used) = (next + terms.numbers.len(), 0);
                }
                let taken = left.min(terms.numbers.len() - used);
                accumulator.add(terms.iter().skip(used).take(taken));
                (left, used) = (left - taken, used + taken);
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
        let (mut terms, mut accumulator) = (Lanes::exact(vec![0.0; out.numbers.len()]), *empty);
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
