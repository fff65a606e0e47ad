//! What the inputs of a case should show.

use tensor::DType;

use super::model::Fault;
use crate::case::Case;
use crate::program::{Fold, Function, Id, Op};

/// What IsInf, IsNan and IsFinite tell apart.
pub const SPECIALS: [f64; 3] = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// A correct running sum of more terms loses small ones, and its tolerance can hide an ordinary one.
pub const LONG_SUM_TERMS: usize = 4096;

/// Something that some round should show.
#[derive(Clone, Copy)]
pub enum Goal {
    Fault(Id, Fault),
    /// The input has numbers of this sign.
    Sign(Id, f64),
    /// The exponentials of the node's numbers would overflow, so their maximum has to be subtracted first.
    Overflows(Id),
    /// The node's last number is so far above the others that a maximum which misses it lets it overflow.
    LastOverflows(Id),
    /// The last term of this long sum is a share of it that no tolerance hides. The model's estimate of such a
    /// sum's tolerance is too rough to go by.
    LastTermStandsOut(Id),
}

pub fn goals(case: &Case, order: &[Id]) -> Vec<Goal> {
    let mut goals = Vec::new();
    for &id in order {
        let node = &case.program.nodes[id];
        let faults: &[Fault] = match node.op {
            Op::Input(place) if case.arguments[place].is_accumulated => &[],
            Op::Input(_) | Op::Map(_) if node.dtype == DType::Bool => &[Fault::Fixed(0.0), Fault::Fixed(1.0)],
            Op::Input(_) => {
                let signs = if node.dtype.is_signed() && case.program.lookup_of(id).is_none() {
                    &[1.0, -1.0][..]
                } else {
                    &[]
                };
                goals.extend(signs.iter().filter(|_| node.count() > 1).map(|&sign| Goal::Sign(id, sign)));
                if node.count() > 1 { &[Fault::Shuffled] } else { &[Fault::Scaled(1.5)] }
            }
            Op::Map(Function::Select) => &[Fault::PassesOperand(1), Fault::PassesOperand(2)],
            Op::Map(Function::Maximum | Function::Minimum) => {
                &[Fault::PassesOperand(0), Fault::PassesOperand(1)]
            }
            Op::Map(Function::Abs) => &[Fault::PassesOperand(0)],
            Op::Reduce { length: 2.., .. } | Op::MatMul { .. } => &[Fault::DropsLastTerm],
            _ => &[],
        };
        // Only a tie tells Less from LessEqual, and only exact numbers tie in every correct kernel.
        if let Op::Map(function @ (Function::Less | Function::LessEqual)) = node.op
            && node.is_exact
        {
            goals.push(Goal::Fault(
                id,
                Fault::OtherFunction(if function == Function::Less {
                    Function::LessEqual
                } else {
                    Function::Less
                }),
            ));
        }
        if matches!(node.op, Op::Reduce { fold: Fold::Sum, length, .. } if length > LONG_SUM_TERMS)
            && node.dtype.is_float()
        {
            goals.push(Goal::LastTermStandsOut(id));
        }
        if case.program.subtracts_maximum(node) {
            goals.extend([Goal::Overflows(node.operands[0]), Goal::LastOverflows(node.operands[0])]);
        }
        let is_constant = |side: usize| {
            matches!(case.program.nodes[case.program.origin(node.operands[side])].op, Op::Constant(_))
        };
        let further = match node.op {
            Op::Map(Function::IsInf | Function::IsNan | Function::IsFinite) => {
                SPECIALS.map(Fault::Misjudges).into()
            }
            // An epsilon shows only beside small numbers.
            Op::Map(Function::Add) => {
                (0..2).filter(|&side| is_constant(1 - side)).map(Fault::DropsConstant).collect()
            }
            Op::Reduce { fold: fold @ (Fold::Maximum | Fold::Minimum), .. } if node.dtype.is_signed() => {
                vec![Fault::StartsAtZero(fold)]
            }
            _ => Vec::new(),
        };
        goals.extend(faults.iter().chain(&further).map(|&fault| Goal::Fault(id, fault)));
    }
    for outcome in &case.outcomes {
        let dtype = case.program.nodes[outcome.node].dtype;
        let factor = if dtype.is_float() { 1.0 + (16.0 * dtype.epsilon()).max(0.008) } else { 0.0 };
        goals.push(Goal::Fault(outcome.node, Fault::Scaled(factor)));
    }
    goals
}
