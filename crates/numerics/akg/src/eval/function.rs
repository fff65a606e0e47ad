//! Each element-wise function: its value, and how it passes error bounds on.
//!
//! In the formulas, `x` and `y` are the operands, and `e` and `f` are their error bounds.

use tensor::DType;

use super::lanes::Lanes;
use super::rounding::Rounding;
use crate::program::Function;

const UNBOUNDED: f64 = f64::INFINITY;
/// The error of a quotient or a root, in units of a simple operation's.
const QUOTIENT: f64 = 2.0;
/// The error of a library's function, in units of a simple operation's.
const LIBRARY: f64 = 8.0;
/// On the CPU, classic AKG's float32 exp is off by up to 3e-4 of itself, and its tanh by up to 7e-4, but less near 0.
const COARSE_EXP: f64 = 4e-4;
const COARSE_TANH: f64 = 1e-3;

/// Fills `out` with `function` of the `operands`, which have as many lanes as it has.
pub fn apply(function: Function, rounding: &Rounding, operands: &[&Lanes], out: &mut Lanes) {
    use Function::*;
    // Near a function's zeros, a library's error is absolute rather than relative.
    let near_zero = rounding.of_function(4.0) / 2.0;
    let coarse = |error: f64| if rounding.dtype == DType::F64 { 0.0 } else { error };
    let exp_error = coarse(COARSE_EXP);
    let tanh_error = |y: f64| near_zero.max(coarse(COARSE_TANH) * (8.0 * y.abs()).min(1.0));
    // `each!` fills `out` with a formula's number and bound, and gives the function's own error in `$units`.
    macro_rules! each {
        ($units:expr, |$x:pat_param, $e:pat_param| $pair:expr) => {{
            out.fill(operands[0].iter().map(|($x, $e)| $pair));
            $units
        }};
        ($units:expr, |$x:pat_param, $e:pat_param, $y:pat_param, $f:pat_param| $pair:expr) => {{
            out.fill(operands[0].iter().zip(operands[1].iter()).map(|(($x, $e), ($y, $f))| $pair));
            $units
        }};
    }
    let units = match function {
        Cast if rounding.dtype.is_float() => each!(1.0, |x, e| (x, e)),
        Cast => each!(1.0, |x, e| by_interval(f64::trunc, x, e, 0.0)),
        Neg => each!(1.0, |x, e| (-x, e)),
        Abs => each!(1.0, |x, e| (x.abs(), e)),
        Sign => each!(1.0, |x, e| by_interval(|x| if x == 0.0 { x } else { x.signum() }, x, e, 0.0)),
        Floor => each!(1.0, |x, e| by_interval(f64::floor, x, e, 0.0)),
        Sqrt => each!(QUOTIENT, |x, e| with_bound(x.sqrt(), |y| y * relative_bound(e, x))),
        Rsqrt => each!(QUOTIENT, |x, e| with_bound(1.0 / x.sqrt(), |y| y * relative_bound(e, x) / 2.0)),
        // Libraries scale the argument first, which rounds it.
        Exp => each!(LIBRARY, |x, e| with_bound(x.exp(), |y| y
            * (exp_error + rounding.unit * x.abs() / 4.0 + if e < 0.5 { e + e * e } else { e.exp() }))),
        Log => each!(LIBRARY, |x, e| (x.ln(), relative_bound(e, x) + near_zero)),
        Tanh => each!(LIBRARY, |x, e| with_bound(tanh(x), |y| e * (1.0 - y * y + e) + tanh_error(y))),
        Expm1 => each!(LIBRARY, |x, e| by_interval(f64::exp_m1, x, e, near_zero)),
        Erf => each!(LIBRARY, |x, e| by_interval(libm::erf, x, e, near_zero)),
        Sin => each!(LIBRARY, |x, e| (x.sin(), e + near_zero * (1.0 + x.abs()))),
        Cos => each!(LIBRARY, |x, e| (x.cos(), e + near_zero * (1.0 + x.abs()))),
        Asin => each!(LIBRARY, |x, e| by_interval(f64::asin, x, e, near_zero)),
        Acos => each!(LIBRARY, |x, e| by_interval(f64::acos, x, e, near_zero)),
        Asinh => each!(LIBRARY, |x, e| by_interval(f64::asinh, x, e, near_zero)),
        Acosh => each!(LIBRARY, |x, e| by_interval(f64::acosh, x, e, near_zero)),
        IsInf => each!(0.0, |x, e| truth_value(x.is_infinite(), e == UNBOUNDED)),
        IsNan => each!(0.0, |x, e| truth_value(x.is_nan(), e == UNBOUNDED)),
        IsFinite => each!(0.0, |x, e| truth_value(x.is_finite(), e == UNBOUNDED)),
        Add => each!(1.0, |x, e, y, f| (x + y, e + f)),
        Sub => each!(1.0, |x, e, y, f| (x - y, e + f)),
        Mul => each!(1.0, |x, e, y, f| (x * y, e * (y.abs() + f) + f * x.abs())),
        Div if rounding.dtype.is_float() => each!(QUOTIENT, |x, e, y, f| with_bound(x / y, |z| {
            if y.abs() > f { (e + z.abs() * f) / (y.abs() - f) } else { UNBOUNDED }
        })),
        Div => each!(1.0, |x, e, y, f| by_intervals(|x, y| (x / y).trunc(), x, e, y, f)),
        // A kernel rounds the quotient before it takes the whole part.
        FloorDiv => {
            each!(1.0, |x, e, y, f| by_intervals(
                |x, y| (x / y).floor(),
                x,
                e + rounding.unit * x.abs(),
                y,
                f
            ))
        }
        Mod => each!(1.0, |x, e, y, f| by_intervals(|x, y| x % y, x, e + rounding.unit * x.abs(), y, f)),
        FloorMod => each!(1.0, |x, e, y, f| by_intervals(floor_mod, x, e + rounding.unit * x.abs(), y, f)),
        Pow => each!(2.0 * LIBRARY, |x, e, y, f| power(x, e, y, f)),
        Atan2 => each!(LIBRARY, |x, e, y, f| by_intervals(f64::atan2, x, e, y, f)),
        Maximum => each!(1.0, |x, e, y, f| larger(x, e, y, f)),
        Minimum => each!(1.0, |x, e, y, f| {
            let (number, error_bound) = larger(-x, e, -y, f);
            (-number, error_bound)
        }),
        Equal => each!(0.0, |x, e, y, f| truth_value(x == y, is_close(x, y, e + f))),
        NotEqual => each!(0.0, |x, e, y, f| truth_value(x != y, is_close(x, y, e + f))),
        Less => each!(0.0, |x, e, y, f| truth_value(x < y, is_close(x, y, e + f))),
        LessEqual => each!(0.0, |x, e, y, f| truth_value(x <= y, is_close(x, y, e + f))),
        Select => {
            let lanes = operands[0].iter().zip(operands[1].iter()).zip(operands[2].iter());
            out.fill(lanes.map(|(((condition, error_bound), yes), no)| {
                let (chosen, other) = if condition != 0.0 { (yes, no) } else { (no, yes) };
                (
                    chosen.0,
                    chosen.1 + if error_bound > 0.0 { (chosen.0 - other.0).abs() + other.1 } else { 0.0 },
                )
            }));
            1.0
        }
    };
    // Kernels differ in whether Maximum and Minimum pass NaN on. Hiding the operands leaves a NaN result unchecked.
    let sources = if matches!(function, Maximum | Minimum) && out.numbers.iter().any(|number| number.is_nan())
    {
        &[]
    } else {
        operands
    };
    rounding.finish(rounding.of_function(units), sources, out);
    if rounding.is_to_nearest {
        rounding.narrow_to_nearest(operands[0], out);
    }
    if function == Cast && rounding.unit > 0.0 {
        // A mask of 0 and 1 is as exact in any type.
        for ((error_bound, after), (before, inherited)) in
            out.error_bounds.iter_mut().zip(&out.numbers).zip(operands[0].iter())
        {
            if *after == before && inherited == 0.0 {
                *error_bound = 0.0;
            }
        }
    }
}

#[inline]
fn with_bound(number: f64, error_bound: impl Fn(f64) -> f64) -> (f64, f64) {
    (number, error_bound(number))
}

/// `error_bound` as a share of the least that `size` can be.
#[inline]
fn relative_bound(error_bound: f64, size: f64) -> f64 {
    let share = if size > error_bound { error_bound / (size - error_bound) } else { UNBOUNDED };
    if error_bound == 0.0 { 0.0 } else { share }
}

#[inline]
fn truth_value(holds: bool, is_uncertain: bool) -> (f64, f64) {
    (if holds { 1.0 } else { 0.0 }, if is_uncertain { 1.0 } else { 0.0 })
}

#[inline]
fn is_close(x: f64, y: f64, error_bound: f64) -> bool {
    (error_bound > 0.0) & ((x - y).abs() <= error_bound) | (error_bound == UNBOUNDED)
}

#[inline]
fn larger(x: f64, e: f64, y: f64, f: f64) -> (f64, f64) {
    let number = if x > y || x.is_nan() { x } else { y };
    let high = x + e;
    let other_high = y + f;
    let reach = if high > other_high { high } else { other_high } - number;
    let own = if x > y { e } else { f };
    (number, if reach > own { reach } else { own })
}

/// The value of `function`, with a bound found by evaluating it at both ends of the operand's interval, plus
/// `least`. This serves functions that are rare or have steps.
fn by_interval(function: impl Fn(f64) -> f64, x: f64, e: f64, least: f64) -> (f64, f64) {
    let (number, error_bound) = by_intervals(|x, _| function(x), x, e, 0.0, 0.0);
    (number, error_bound + least)
}

fn by_intervals(function: impl Fn(f64, f64) -> f64, x: f64, e: f64, y: f64, f: f64) -> (f64, f64) {
    let number = function(x, y);
    let corners = [(e, f), (-e, -f), (e, -f), (-e, f)]
        .into_iter()
        .take(2 * (usize::from(e > 0.0) + usize::from(f > 0.0)));
    let gaps = corners.map(|(e, f)| (function(x + e, y + f) - number).abs());
    (number, gaps.fold(0.0, |widest, gap| if gap.is_nan() { UNBOUNDED } else { gap.max(widest) }))
}

fn power(x: f64, e: f64, y: f64, f: f64) -> (f64, f64) {
    if y == 2.0 && f == 0.0 { (x * x, e * (2.0 * x.abs() + e)) } else { by_intervals(f64::powf, x, e, y, f) }
}

fn floor_mod(x: f64, y: f64) -> f64 {
    let rest = x % y;
    if rest != 0.0 && (rest < 0.0) != (y < 0.0) { rest + y } else { rest }
}

/// A tanh that is several times faster than the C library's, and as good as float64 away from zero.
fn tanh(x: f64) -> f64 {
    if x.abs() < 0.05 { x.tanh() } else { 1.0 - 2.0 / ((2.0 * x).exp() + 1.0) }
}
