//! Arithmetic on integers that `f64` cannot hold.

use tensor::{DType, Tensor, Walk};

use super::value::Value;
use crate::program::{Fold, Function, Node, Op, Program};

type Operation = fn(i128, i128, i128) -> i128;

/// Whether the node is exact, and its numbers or their products can pass 2^53.
pub fn is_needed(program: &Program, node: &Node, function: Function) -> bool {
    let dtypes = || program.operands(node).chain([node]).map(|own| own.dtype);
    let least_size = if matches!(function, Function::Mul | Function::Pow) { 4 } else { 8 };
    node.is_exact
        && !dtypes().any(DType::is_float)
        && dtypes().any(|dtype| dtype.size() >= least_size)
        && operation(function).is_some()
}

/// As in NumPy, a division by zero gives 0.
fn operation(function: Function) -> Option<Operation> {
    use Function::*;
    fn floor_mod(x: i128, y: i128) -> i128 {
        x.checked_rem(y).map_or(0, |rest| if rest != 0 && (rest < 0) != (y < 0) { rest + y } else { rest })
    }
    Some(match function {
        Cast | Floor => |x, _, _| x,
        Neg => |x, _, _| -x,
        Abs => |x, _, _| x.abs(),
        Sign => |x, _, _| x.signum(),
        Add => |x, y, _| x + y,
        Sub => |x, y, _| x - y,
        Mul => |x, y, _| x.wrapping_mul(y),
        Div => |x, y, _| x.checked_div(y).unwrap_or(0),
        FloorDiv => |x, y, _| (x - floor_mod(x, y)).checked_div(y).unwrap_or(0),
        Mod => |x, y, _| x.checked_rem(y).unwrap_or(0),
        FloorMod => |x, y, _| floor_mod(x, y),
        Pow => |x, y, _| if y < 0 && x.abs() != 1 { 0 } else { x.wrapping_pow(y.unsigned_abs() as u32) },
        Maximum => |x, y, _| x.max(y),
        Minimum => |x, y, _| x.min(y),
        Equal => |x, y, _| (x == y).into(),
        NotEqual => |x, y, _| (x != y).into(),
        Less => |x, y, _| (x < y).into(),
        LessEqual => |x, y, _| (x <= y).into(),
        Select => |condition, yes, no| if condition != 0 { yes } else { no },
        _ => return None,
    })
}

pub fn map(program: &Program, node: &Node, function: Function, operands: &[&Value]) -> Value {
    const LANES: usize = 1024;
    let mut result = Tensor::zeros(node.dtype, &node.shape);
    let operation = operation(function).unwrap_or(|x, _, _| x);
    let walks: Vec<Option<Walk>> =
        program.operands(node).map(|own| Walk::broadcast(&own.shape, &node.shape)).collect();
    let mut scratch = Tensor::zeros(DType::I64, &[LANES]);
    for (chunk, bytes) in result.bytes_mut().chunks_mut(LANES * node.dtype.size()).enumerate() {
        let length = bytes.len() / node.dtype.size();
        let mut loaded = [[0; LANES]; 3];
        for ((value, walk), integers) in operands.iter().zip(walks.iter().flatten()).zip(&mut loaded) {
            let size = value.dtype.size();
            walk.copy(size, value.numbers.bytes(), chunk * LANES, &mut scratch.bytes_mut()[..length * size]);
            value.dtype.decode_integers(scratch.bytes(), &mut integers[..length]);
        }
        let wide = |operand: usize, lane: usize| match operands.get(operand).map(|value| value.dtype) {
            Some(DType::U64) => i128::from(loaded[operand][lane].cast_unsigned()),
            _ => i128::from(loaded[operand][lane]),
        };
        let integers: Vec<i64> =
            (0..length).map(|lane| operation(wide(0, lane), wide(1, lane), wide(2, lane)) as i64).collect();
        node.dtype.encode_integers(&integers, bytes);
    }
    Value::exact(result.into())
}

/// The result of a reduction or scan, if it is exact and can pass 2^53.
pub fn fold(node: &Node, operands: &[&Value]) -> Option<Value> {
    let (fold, length, walk) = match &node.op {
        Op::Reduce { fold, walk, length } => (*fold, *length, Some(walk)),
        Op::Scan { fold, .. } => (*fold, *node.shape.last()?, None),
        _ => return None,
    };
    let operand = &operands[0].numbers;
    let is_wide = node.dtype.size() == 8 || fold == Fold::Product;
    if !is_wide || !node.is_exact || node.dtype.is_float() || operand.dtype().is_float() || length == 0 {
        return None;
    }
    let walked = walk.map(|walk| operand.walked(walk, operand.shape()));
    let mut terms = vec![0; operand.count()];
    operand.dtype().decode_integers(walked.as_ref().unwrap_or(operand).bytes(), &mut terms);
    // Flipping the top bit orders unsigned numbers as signed ones.
    let order = |term: &i64| if node.dtype.is_signed() { *term } else { term ^ i64::MIN };
    let join = |total: i64, term: i64| match fold {
        Fold::Sum => total.wrapping_add(term),
        Fold::Product => total.wrapping_mul(term),
        Fold::Maximum => std::cmp::max_by_key(total, term, order),
        Fold::Minimum => std::cmp::min_by_key(total, term, order),
    };
    for row in terms.chunks_mut(length) {
        for place in 1..length {
            row[place] = join(row[place - 1], row[place]);
        }
        if matches!(node.op, Op::Scan { is_exclusive: true, .. }) {
            row.rotate_right(1);
            row[0] = (fold == Fold::Product).into();
        }
    }
    if walk.is_some() {
        terms = terms.chunks(length).map(|row| row[length - 1]).collect();
    }
    let mut result = Tensor::zeros(node.dtype, &node.shape);
    node.dtype.encode_integers(&terms, result.bytes_mut());
    Some(Value::exact(result.into()))
}
