//! Which nodes run together, and when each value can go.

use tensor::DType;

use super::integers;
use crate::case::Case;
use crate::program::{Id, Op, Program};

#[derive(Default)]
pub struct Step {
    /// One node, or several with equally many elements that run a chunk at a time.
    pub nodes: Vec<Id>,
    /// Those of `nodes` that are needed afterwards.
    pub stored: Vec<Id>,
    /// The values that this step is the last to need.
    pub freed: Vec<Id>,
}

/// Whether the node can run on chunks of `f64`.
pub fn is_fusable(program: &Program, id: Id) -> bool {
    let node = &program.nodes[id];
    let fits = |dtype: DType| dtype.lanes() == 1 && (dtype.is_float() || dtype.size() < 8);
    match node.op {
        Op::Map(function) => !integers::is_needed(program, node, function),
        Op::Recast => fits(node.dtype) && program.operands(node).all(|operand| fits(operand.dtype)),
        _ => false,
    }
}

impl Case {
    pub(super) fn schedule(&self) -> Vec<Step> {
        let program = &self.program;
        let mut groups = Vec::<Vec<Id>>::new();
        let mut open = Vec::<Id>::new();
        for id in program.needed_for(self.outcomes.iter().map(|outcome| outcome.node)) {
            let node = &program.nodes[id];
            let follows = node.operands.iter().any(|operand| open.binary_search(operand).is_ok());
            let open_count = open.first().map_or(0, |&first| program.nodes[first].count());
            // A Recast joins a group only if it reads from it, since by itself it copies nothing.
            let can_join = is_fusable(program, id) && (follows || !matches!(node.op, Op::Recast));
            if (follows || can_join && node.count() > open_count) && !(can_join && node.count() == open_count)
            {
                groups.push(std::mem::take(&mut open));
            }
            if can_join && (open.is_empty() || node.count() == open_count) {
                open.push(id)
            } else {
                groups.push(vec![id])
            }
        }
        let groups = groups.into_iter().chain([open]).filter(|nodes| !nodes.is_empty());
        let mut steps: Vec<Step> = groups.map(|nodes| Step { nodes, ..Step::default() }).collect();
        let mut is_needed_later = vec![false; program.nodes.len()];
        for outcome in &self.outcomes {
            is_needed_later[outcome.node] = true;
        }
        for step in steps.iter_mut().rev() {
            step.stored = step.nodes.iter().copied().filter(|&id| is_needed_later[id]).collect();
            for &operand in step.nodes.iter().flat_map(|&id| &program.nodes[id].operands) {
                if step.nodes.binary_search(&operand).is_err() && !is_needed_later[operand] {
                    is_needed_later[operand] = true;
                    step.freed.push(operand);
                }
            }
        }
        steps
    }
}
