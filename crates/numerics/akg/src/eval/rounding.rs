//! What rounding adds to an error bound.

use tensor::DType;

use super::lanes::Lanes;
use crate::program::{Node, Program};

/// The relative error that any inexact result may have, for libraries' approximations that we do not know.
pub fn floor(dtype: DType) -> f64 {
    match dtype.lane() {
        DType::F32 => 2e-5,
        DType::F64 => 1e-12,
        _ => 0.0,
    }
}

pub struct Rounding {
    pub dtype: DType,
    /// The relative error of one simple operation; 0 if the node rounds nothing.
    pub unit: f64,
    /// The absolute error of a result that underflows or is flushed to zero.
    pub tiny: f64,
    largest: f64,
    /// Whether the result must be the nearest number of its type.
    pub is_to_nearest: bool,
}

impl Rounding {
    pub fn of(program: &Program, node: &Node, looseness: f64) -> Self {
        let dtype = node.dtype.lane();
        // The reference and the kernel are each off by half a step at most. The wide types can afford a margin.
        let steps = if dtype.size() > 2 { 4.0 } else { 1.0 };
        let (tiny, largest) = match dtype {
            DType::F16 => (2.0_f64.powi(-24), 65504.0),
            DType::F64 => (f64::MIN_POSITIVE, f64::MAX),
            _ => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
        };
        let rounds = f64::from(program.rounds(node));
        Self {
            dtype,
            unit: rounds * steps * dtype.epsilon() * looseness,
            tiny: rounds * tiny,
            largest,
            is_to_nearest: node.is_final_cast && looseness <= 1.0,
        }
    }

    /// Narrows the bounds in `out` to what rounding `operand` to the nearest can give. Away from a tie that is
    /// one number, so a cast that truncates shows.
    pub fn narrow_to_nearest(&self, operand: &Lanes, out: &mut Lanes) {
        let [low, high] = [-1.0, 1.0].map(|side| {
            let reach =
                |(number, bound): (f64, f64)| number + side * (bound + floor(DType::F32) * number.abs());
            let mut ends: Vec<f64> = operand.iter().map(reach).collect();
            self.dtype.round(&mut ends);
            ends
        });
        // A device may flush subnormal numbers.
        let smallest_normal = if self.dtype == DType::F16 { 2.0_f64.powi(-14) } else { self.tiny };
        for (lane, (number, error_bound)) in out.numbers.iter().zip(&mut out.error_bounds).enumerate() {
            if number.is_finite() && number.abs() > smallest_normal {
                *error_bound = error_bound.min((number - low[lane]).max(high[lane] - number));
            }
        }
    }

    /// The size up to which the type holds every whole number.
    pub fn largest_whole(&self) -> f64 {
        2.0 / self.dtype.epsilon()
    }

    /// The relative error of an operation that takes `units` simple ones. The narrow types do it in float32.
    pub fn of_function(&self, units: f64) -> f64 {
        self.unit * if self.dtype.size() > 2 { units } else { units.min(2.0) }
    }

    /// The error of adding `count` terms, in any order, as a fraction of the size of the partial sums.
    pub fn of_sum(&self, count: usize) -> f64 {
        let count = count as f64;
        match self.dtype.size() {
            // Errors of a long sum grow with the root of its length, and faster if the terms are alike.
            // Beyond half a percent, a plain running sum in float32 is itself the fault.
            4.. => self.unit * (1.0 + count.sqrt() / 2.0 + count / 512.0).min(10_000.0),
            // Tensor cores may keep the partial sums of 16 terms in the narrow type.
            _ => self.unit * (1.0 + count.sqrt() / 8.0).min(16.0),
        }
    }

    /// The error of a running sum of `count` terms, whose sizes add up to `sizes`, from small terms that are rounded
    /// away after the `largest` one.
    pub fn of_absorption(&self, count: usize, largest: f64, sizes: f64) -> f64 {
        let half_step = if self.dtype == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() } / 2.0;
        if self.unit > 0.0 { (count as f64 * half_step * largest).min(sizes - largest) } else { 0.0 }
    }

    /// Adds the error `relative` to the error bounds, and rounds the numbers.
    pub fn finish(&self, relative: f64, operands: &[&Lanes], out: &mut Lanes) {
        let mut is_ordinary = true;
        for (number, error_bound) in out.numbers.iter().zip(&mut out.error_bounds) {
            let size = number.abs();
            *error_bound += relative * size + if size < self.tiny { size } else { self.tiny };
            is_ordinary &= size + *error_bound <= self.largest;
        }
        if !is_ordinary {
            self.bound_overflows(operands, out);
        }
        if self.unit > 0.0 || !self.dtype.is_float() {
            self.dtype.round(&mut out.numbers);
        }
    }

    /// Sets the bounds of lanes at or beyond the end of the type's range, where first-order bounds mean nothing.
    fn bound_overflows(&self, operands: &[&Lanes], out: &mut Lanes) {
        for (lane, (number, error_bound)) in out.numbers.iter().zip(&mut out.error_bounds).enumerate() {
            if number.abs() + *error_bound <= self.largest {
                continue;
            }
            let all = |holds: fn(f64, f64) -> bool| {
                operands.iter().all(|operand| holds(operand.numbers[lane], operand.error_bounds[lane]))
            };
            let is_inherited =
                !all(|number, _| number.is_finite()) && all(|_, error_bound| error_bound.is_finite());
            let is_certain =
                !operands.is_empty() && !number.is_finite() && all(|_, error_bound| error_bound == 0.0);
            let own = if number.is_finite() { self.unit * 8.0 * number.abs() } else { 0.0 };
            *error_bound =
                if self.dtype.is_float() && (is_inherited || is_certain) { own } else { f64::INFINITY };
        }
    }
}
