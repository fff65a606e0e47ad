//! Runs many element-wise nodes a chunk at a time, so that what passes between them is never stored.

use rayon::prelude::*;
use tensor::{SHARE, Walk};

use super::function::apply;
use super::lanes::Lanes;
use super::rounding::Rounding;
use super::schedule::Step;
use super::value::{Segment, Value, ValueBuffer};
use crate::program::{Function, Op, Program};

/// How many numbers run at a time. With their error bounds, three operands and a result fit the first-level cache.
const LANES: usize = 256;

/// What fills one register.
enum Instruction<'a> {
    Load { value: &'a Value, walk: Walk },
    Apply { function: Function, rounding: Rounding, operands: Vec<usize> },
}

/// The values of the step's stored nodes.
pub fn run(program: &Program, step: &Step, values: &[Option<Value>], looseness: f64) -> Vec<Value> {
    let mut instructions = Vec::new();
    let mut register_of = vec![0; program.nodes.len()];
    for &id in &step.nodes {
        let node = &program.nodes[id];
        let function = if let Op::Map(function) = node.op { function } else { Function::Cast };
        let mut operands = Vec::new();
        for &operand in &node.operands {
            let Some(value) = &values[operand] else {
                operands.push(register_of[operand]);
                continue;
            };
            let own = &program.nodes[operand];
            let walk = Walk::broadcast(&own.shape, &node.shape)
                .filter(|_| own.count() != node.count())
                .unwrap_or_else(|| Walk::plain(own.count()));
            operands.push(instructions.len());
            instructions.push(Instruction::Load { value, walk });
        }
        register_of[id] = instructions.len();
        instructions.push(Instruction::Apply {
            function,
            rounding: Rounding::of(program, node, looseness),
            operands,
        });
    }
    let mut buffers: Vec<ValueBuffer> =
        step.stored.iter().map(|&id| ValueBuffer::new(&program.nodes[id])).collect();
    let mut sources: Vec<_> = buffers.iter_mut().map(|buffer| buffer.segments(SHARE)).collect();
    let shares: Vec<Vec<Segment<'_>>> =
        std::iter::from_fn(|| sources.iter_mut().map(Iterator::next).collect()).collect();
    drop(sources);
    let new_registers = || vec![Lanes::default(); instructions.len()];
    shares.into_par_iter().enumerate().for_each_init(new_registers, |registers, (share, mut segments)| {
        let length = segments[0].len();
        for start in (0..length).step_by(LANES) {
            execute(&instructions, registers, share * SHARE + start, LANES.min(length - start));
            for (segment, &id) in segments.iter_mut().zip(&step.stored) {
                segment.store(start, &registers[register_of[id]]);
            }
        }
    });
    buffers.into_iter().map(ValueBuffer::finish).collect()
}

fn execute(instructions: &[Instruction<'_>], registers: &mut [Lanes], start: usize, length: usize) {
    for (place, instruction) in instructions.iter().enumerate() {
        let (earlier, [out, ..]) = registers.split_at_mut(place) else { return };
        let is_filled = out.numbers.len() == length;
        out.resize(length);
        match instruction {
            Instruction::Load { value, .. } if is_filled && value.numbers.count() == 1 => {}
            Instruction::Load { value, walk } => value.load(walk, start, out),
            Instruction::Apply { function, rounding, operands } => {
                let all = [0, 1, 2].map(|at| &earlier[operands[at.min(operands.len() - 1)]]);
                apply(*function, rounding, &all[..operands.len()], out);
            }
        }
    }
}
