//! The few primitives that all operators come down to.

use std::sync::Arc;

use tensor::{DType, Tensor, Walk};

/// A node's place. Operands come before their users.
pub type Id = usize;

#[derive(Default)]
pub struct Program {
    pub nodes: Vec<Node>,
}

pub struct Node {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub op: Op,
    pub operands: Vec<Id>,
    /// Whether every correct kernel gets the very same bits.
    pub is_exact: bool,
    /// Whether many of its numbers are off alike, so that their errors add up in a sum.
    pub has_correlated_errors: bool,
    /// Whether it is a cast that only the caller reads. A kernel cannot skip that rounding, as it may any other.
    pub is_final_cast: bool,
}

pub enum Op {
    Input(usize),
    Constant(Arc<Tensor>),
    /// Standard normal numbers, of which a kernel has its own.
    Noise,
    /// Applies a function element by element, with the operands broadcast to the node's shape.
    Map(Function),
    /// The same bytes, under another shape or as complex numbers' halves.
    Recast,
    View(Walk),
    Concat {
        axis: usize,
    },
    /// Folds each `length` elements that the walk visits.
    Reduce {
        fold: Fold,
        walk: Walk,
        length: usize,
    },
    /// A running fold along the last axis.
    Scan {
        fold: Fold,
        is_exclusive: bool,
    },
    /// The product of `[batch, m, k]` and `[batch, k, n]`, each perhaps stored with its last two axes swapped.
    MatMul {
        is_transposed: [bool; 2],
    },
    /// Reads data `[outer, bounds..., inner]` at indices `[count, bounds.len()]`, giving `[outer, count, inner]`.
    Gather(Lookup),
    /// Adds updates `[count, inner]` to data `[bounds..., inner]`; the operands are data, indices and updates.
    Scatter(Lookup),
}

#[derive(Clone)]
pub struct Lookup {
    pub bounds: Vec<usize>,
    /// Whether an index out of range is allowed. It then reads zeros, and writes nothing.
    pub allows_out_of_range: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    Sum,
    Product,
    Maximum,
    Minimum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// Converts to the node's type, which may be the operand's.
    Cast,
    Neg,
    Abs,
    Sign,
    Floor,
    Sqrt,
    Rsqrt,
    Exp,
    Expm1,
    Log,
    Tanh,
    Erf,
    Sin,
    Cos,
    Asin,
    Acos,
    Asinh,
    Acosh,
    IsInf,
    IsNan,
    IsFinite,
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    FloorMod,
    Pow,
    Atan2,
    Maximum,
    Minimum,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Select,
}

impl Function {
    pub fn arity(self) -> usize {
        match self {
            Self::Select => 3,
            _ if self as u8 >= Self::Add as u8 => 2,
            _ => 1,
        }
    }

    /// Whether its result is a truth value.
    pub fn is_test(self) -> bool {
        use Function::*;
        matches!(self, IsInf | IsNan | IsFinite | Equal | NotEqual | Less | LessEqual)
    }

    /// Whether its result may need rounding even where the operands have the result's type.
    pub fn rounds(self) -> bool {
        use Function::*;
        !self.is_test() && !matches!(self, Cast | Neg | Abs | Sign | Floor | Maximum | Minimum | Select)
    }
}

impl Node {
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }
}

impl Program {
    pub fn operands(&self, node: &Node) -> impl Iterator<Item = &Node> {
        node.operands.iter().map(|&id| &self.nodes[id])
    }

    /// How many terms a reduction, scan or matrix product folds into one number, at most.
    pub fn terms_of(&self, node: &Node) -> usize {
        match node.op {
            Op::Reduce { length, .. } => length,
            Op::Scan { .. } => node.shape[2],
            Op::MatMul { is_transposed } => {
                let left = &self.nodes[node.operands[0]].shape;
                left[left.len() - 1 - usize::from(is_transposed[0])]
            }
            _ => 1,
        }
    }

    /// Whether `node` rounds what it computes.
    pub fn rounds(&self, node: &Node) -> bool {
        // float16 and bfloat16 each have numbers that the other lacks.
        let holds = |own: &Node| own.dtype == node.dtype || own.dtype.size() < node.dtype.size();
        node.dtype.is_float()
            && match node.op {
                Op::Map(Function::Select) => !self.operands(node).skip(1).all(holds),
                Op::Map(function) => {
                    function.rounds() || !(function.is_test() || self.operands(node).all(holds))
                }
                Op::Reduce { fold, .. } | Op::Scan { fold, .. } => matches!(fold, Fold::Sum | Fold::Product),
                Op::Noise | Op::MatMul { .. } | Op::Scatter(_) => true,
                _ => false,
            }
    }

    pub fn push(&mut self, op: Op, operands: &[Id], dtype: DType, shape: &[usize]) -> Id {
        let node = Node {
            dtype,
            shape: shape.to_vec(),
            op,
            operands: operands.to_vec(),
            is_exact: false,
            has_correlated_errors: false,
            is_final_cast: false,
        };
        // Kernels differ on an index out of range, and only indices that are inputs are known to be within it.
        let may_leave_range = match &node.op {
            Op::Gather(lookup) | Op::Scatter(lookup) => {
                !lookup.allows_out_of_range && !self.is_input(operands[1])
            }
            _ => false,
        };
        let is_exact =
            !self.rounds(&node) && !may_leave_range && self.operands(&node).all(|operand| operand.is_exact);
        // A shared factor scales a sum's terms alike, which the sum's own rule allows for.
        let spreads = !matches!(node.op, Op::Map(Function::Mul | Function::Div));
        let is_spread = |operand: &Node| spreads && !operand.is_exact && operand.count() < node.count();
        let has_correlated_errors =
            self.operands(&node).any(|operand| operand.has_correlated_errors || is_spread(operand));
        self.nodes.push(Node { is_exact, has_correlated_errors, ..node });
        self.nodes.len() - 1
    }

    /// The node to give the caller for `result`: itself, or a final cast of its own if it rounds to 16 bits.
    pub fn as_result(&mut self, result: Id) -> Id {
        let mut id = result;
        while let Op::Recast = self.nodes[id].op {
            id = self.nodes[id].operands[0];
        }
        let node = &self.nodes[id];
        if !(matches!(node.op, Op::Map(Function::Cast)) && node.dtype.size() == 2 && self.rounds(node)) {
            return result;
        }
        let (operand, dtype, shape) = (node.operands[0], node.dtype, node.shape.clone());
        let cast = self.push(Op::Map(Function::Cast), &[operand], dtype, &shape);
        self.nodes[cast].is_final_cast = true;
        cast
    }

    /// Whether `node` takes a maximum from each number, as a softmax does so that its exponentials stay finite.
    pub fn subtracts_maximum(&self, node: &Node) -> bool {
        matches!(node.op, Op::Map(Function::Sub))
            && node.dtype.is_float()
            && matches!(self.nodes[self.origin(node.operands[1])].op, Op::Reduce { fold: Fold::Maximum, .. })
    }

    /// Whether the indices in `input` are only compared with classes, as OneHot's are, and so may be any number.
    pub fn holds_only_classes(&self, input: Id) -> bool {
        let addresses_memory = |node: &Node| {
            matches!(node.op, Op::Gather(_) | Op::Scatter(_)) && self.origin(node.operands[1]) == input
        };
        self.lookup_of(input).is_some() && !self.nodes.iter().any(addresses_memory)
    }

    fn is_input(&self, id: Id) -> bool {
        matches!(self.nodes[self.origin(id)].op, Op::Input(_))
    }

    /// The node whose numbers `id` only moves or converts.
    pub fn origin(&self, mut id: Id) -> Id {
        while let Op::Recast | Op::View(_) | Op::Map(Function::Cast) = self.nodes[id].op {
            id = self.nodes[id].operands[0];
        }
        id
    }

    /// The nodes that `results` depend on, in order.
    pub fn needed_for(&self, results: impl Iterator<Item = Id>) -> Vec<Id> {
        let mut is_needed = vec![false; self.nodes.len()];
        for id in results {
            is_needed[id] = true;
        }
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if is_needed[id] {
                for &operand in &node.operands {
                    is_needed[operand] = true;
                }
            }
        }
        (0..self.nodes.len()).filter(|&id| is_needed[id]).collect()
    }

    /// For an input that holds indices, the extents that they index. With several users, the smallest extents count.
    pub fn lookup_of(&self, input: Id) -> Option<Lookup> {
        let lookups = self.nodes.iter().filter_map(|node| match (&node.op, &node.operands[..]) {
            (Op::Gather(lookup) | Op::Scatter(lookup), [_, indices, ..])
                if self.origin(*indices) == input =>
            {
                Some(lookup.clone())
            }
            // OneHot compares its indices with all that there are.
            (Op::Map(Function::Equal), [indices, all]) if self.origin(*indices) == input => {
                let all = &self.nodes[*all];
                (matches!(all.op, Op::Constant(_)) && all.shape.len() == 3)
                    .then(|| Lookup { bounds: vec![all.count()], allows_out_of_range: false })
            }
            _ => None,
        });
        lookups.reduce(|least, next| Lookup {
            bounds: (0..least.bounds.len().max(next.bounds.len()))
                .map(|axis| {
                    least.bounds[axis % least.bounds.len()].min(next.bounds[axis % next.bounds.len()])
                })
                .collect(),
            allows_out_of_range: least.allows_out_of_range && next.allows_out_of_range,
        })
    }
}
