//! Runs a program, and gives each result with its tolerance.

mod fold;
mod function;
mod fused;
mod indexed;
mod integers;
mod lanes;
mod matmul;
mod rounding;
mod schedule;
mod value;

use std::sync::Arc;

use rand::Rng;
use tensor::{DType, Tensor, Tolerance};

use crate::case::Case;
use crate::program::{Id, Node, Op, Program};
pub use fold::Accumulator;
pub use function::apply;
pub use lanes::Lanes;
pub use rounding::Rounding;
use schedule::Step;
use value::Value;

/// The error bound of a random number: two standard normal numbers practically never lie further apart.
const NOISE_ERROR_BOUND: f64 = 13.0;

/// What a kernel must produce.
pub struct Expected {
    /// The reference's result.
    pub tensor: Tensor,
    /// How far a correct kernel's result can lie from the reference's.
    pub tolerance: Tolerance,
}

impl Expected {
    /// How many of its numbers can be anything, being out of an operator's domain or too near its edge.
    pub fn unchecked(&self) -> usize {
        self.tolerance.slack.as_ref().map_or(0, |slack| slack.count_where(f64::is_infinite))
    }
}

impl Case {
    /// The result for each of [`Case::outcomes`]. `looseness` multiplies all rounding errors.
    pub fn evaluate(&self, inputs: &[Arc<Tensor>], looseness: f64) -> Vec<Expected> {
        let (program, mut values) = (&self.program, vec![None::<Value>; self.program.nodes.len()]);
        for step in self.schedule() {
            let results = match step.nodes[..] {
                [id] if !schedule::is_fusable(program, id) || matches!(program.nodes[id].op, Op::Recast) => {
                    vec![primitive(program, id, &values, inputs, looseness)]
                }
                _ => fused::run(program, &step, &values, looseness),
            };
            for (&id, value) in step.stored.iter().zip(results) {
                values[id] = Some(value);
            }
            for &id in &step.freed {
                values[id] = None;
            }
        }
        let results: Vec<Option<Value>> =
            self.outcomes.iter().map(|outcome| values[outcome.node].clone()).collect();
        drop(values);
        let expected = |(value, shape): (Value, &Vec<usize>)| {
            let shaped = |tensor: Arc<Tensor>| Arc::unwrap_or_clone(tensor).recast(value.dtype, shape);
            let relative =
                if value.error_bound.is_some() { rounding::floor(value.dtype) * looseness } else { 0.0 };
            let tolerance = Tolerance {
                relative,
                absolute: 0.0,
                slack: value.error_bound.map(Arc::unwrap_or_clone),
                accepts_nan: true,
            };
            Expected { tensor: shaped(value.numbers), tolerance }
        };
        results
            .into_iter()
            .flatten()
            .zip(self.outcomes.iter().map(|outcome| &self.arguments[outcome.argument].shape))
            .map(expected)
            .collect()
    }

    /// The most bytes that the arguments and [`Case::evaluate`]'s own tensors take at one time.
    pub fn peak_bytes(&self) -> usize {
        let size = |&id: &Id| match &self.program.nodes[id] {
            Node { op: Op::Input(_), .. } => 0,
            node => {
                node.count()
                    * (node.dtype.size()
                        + if node.is_exact { 0 } else { value::error_bound_type(node.dtype).size() })
            }
        };
        let arguments = self
            .arguments
            .iter()
            .map(|argument| argument.dtype.size() * argument.shape.iter().product::<usize>());
        let mut alive = arguments.fold(0, u128_sum);
        let mut peak = 0;
        for Step { nodes, stored, freed } in self.schedule() {
            let node = &self.program.nodes[nodes[0]];
            // A product works on copies in a type of its own.
            let copies = self
                .program
                .operands(node)
                .chain([node])
                .filter(|_| matches!(node.op, Op::MatMul { .. }))
                .map(|own| 8 * own.count());
            alive = stored.iter().map(size).fold(alive, u128_sum);
            peak = peak.max(copies.fold(alive, u128_sum));
            alive -= freed.iter().map(size).fold(0, u128_sum);
        }
        peak.try_into().unwrap_or(usize::MAX)
    }

    /// Whether a result holds random numbers, of which only the range can be checked.
    pub fn has_noise(&self) -> bool {
        self.program.nodes.iter().any(|node| matches!(node.op, Op::Noise))
    }
}

fn u128_sum(sum: u128, bytes: usize) -> u128 {
    sum + bytes as u128
}

fn primitive(
    program: &Program,
    id: Id,
    values: &[Option<Value>],
    inputs: &[Arc<Tensor>],
    looseness: f64,
) -> Value {
    let node = &program.nodes[id];
    let operands: Vec<&Value> = node.operands.iter().filter_map(|&id| values[id].as_ref()).collect();
    if let Some(value) = integers::fold(node, &operands) {
        return value;
    }
    let rounding = Rounding::of(program, node, looseness);
    match &node.op {
        Op::Input(place) => Value::exact(Arc::clone(&inputs[*place])),
        Op::Constant(tensor) => Value::exact(Arc::clone(tensor)),
        Op::Noise => {
            let draw = |random: &mut rand::rngs::SmallRng, _, numbers: &mut [f64]| {
                numbers.fill_with(|| random.sample(rand_distr::StandardNormal))
            };
            let error_bound = Tensor::from_chunks(DType::F32, &node.shape, |_, error_bounds| {
                error_bounds.fill(NOISE_ERROR_BOUND)
            });
            Value {
                dtype: node.dtype,
                numbers: Tensor::random(node.dtype, &node.shape, id as u64, draw).into(),
                error_bound: Some(error_bound.into()),
            }
        }
        Op::Map(function) => integers::map(program, node, *function, &operands),
        Op::Recast => operands[0].recast(node),
        Op::View(walk) => operands[0].rearranged(|tensor| tensor.walked(walk, &node.shape)),
        Op::Concat { axis } => Value::concat(node, *axis, &operands),
        Op::Reduce { fold, walk, length } => {
            fold::reduce(node, &Accumulator::new(*fold, node, &rounding), walk, *length, operands[0])
        }
        Op::Scan { fold, is_exclusive } => {
            fold::scan(node, &Accumulator::new(*fold, node, &rounding), *is_exclusive, operands[0])
        }
        Op::MatMul { is_transposed } => matmul::run(program, node, *is_transposed, &operands, &rounding),
        Op::Gather(lookup) => indexed::gather(node, lookup, &operands),
        Op::Scatter(lookup) => indexed::scatter(node, lookup, &operands, &rounding),
    }
}
