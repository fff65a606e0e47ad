//! Rounds that are not searched for: the first round, with one kind of number wherever the domains allow it.

use tensor::DType;

use super::choose::WORK;
use super::draw::{Draw, Spread};
use super::goals::LONG_SUM_TERMS;
use super::model::Model;
use crate::case::Case;
use crate::program::{Fold, Node, Op};

/// In a 16-bit type, the tolerance of a sum of more terms can hide one.
const LONG_NARROW_SUM_TERMS: usize = 64;

pub struct Special<'a> {
    pub case: &'a Case,
    pub model: Model<'a>,
    pub first: Vec<Draw>,
}

impl Special<'_> {
    pub fn rounds(&self) -> impl Iterator<Item = Vec<Draw>> {
        [self.log_uniform(), self.units(), self.signed_classes()].into_iter().flatten()
    }

    /// Numbers of many sizes, and zeros. They show faults that nobody has thought of planting, such as a
    /// threshold or a narrower type.
    fn log_uniform(&self) -> Option<Vec<Draw>> {
        if self.case.program.nodes.iter().any(|node| self.summed_terms(node) > LONG_SUM_TERMS) {
            return None;
        }
        self.where_in_domain(|dtype, plain| {
            let draw = |frequent| Draw { spread: Spread::LogUniform, frequent, ..plain.clone() };
            if dtype == DType::Bool { Vec::new() } else { vec![draw(Some(0.0)), draw(None)] }
        })
    }

    /// Only 1 and -1, for a case with a long sum.
    fn units(&self) -> Option<Vec<Draw>> {
        let is_long_sum = |node: &Node| {
            let long = if node.dtype.size() > 2 { LONG_SUM_TERMS } else { LONG_NARROW_SUM_TERMS };
            // A product of matrices loses the term in many results, of which some show it.
            !matches!(node.op, Op::MatMul { .. }) && self.summed_terms(node) > long
        };
        if !self.case.program.nodes.iter().any(is_long_sum) {
            return None;
        }
        self.where_in_domain(|dtype, plain| {
            let draw = |sign| Draw { sign, ..Draw::new(Spread::Unit, plain.seed) };
            if dtype.is_float() { vec![draw(0.0), draw(1.0)] } else { Vec::new() }
        })
    }

    /// Negative indices for OneHot, which must give a row that is all off. -1 is the usual label for "ignore".
    fn signed_classes(&self) -> Option<Vec<Draw>> {
        let mut draws = self.first.clone();
        let mut has_changed = false;
        for (place, (draw, input)) in draws.iter_mut().zip(self.case.inputs()).enumerate() {
            if let Spread::Indices(lookup) = &draw.spread
                && input.dtype.is_signed()
                && self.case.program.holds_only_classes(place)
            {
                let spread = Spread::SignedClasses(lookup.bounds[0]);
                *draw = Draw { last: Some(-1.0), ..Draw::new(spread, draw.seed) };
                has_changed = true;
            }
        }
        has_changed.then_some(draws)
    }

    /// How many floating-point terms `node` adds into one number.
    fn summed_terms(&self, node: &Node) -> usize {
        let program = &self.case.program;
        match node.op {
            _ if !node.dtype.is_float() => 0,
            Op::Reduce { fold: Fold::Sum, .. } | Op::Scan { fold: Fold::Sum, .. } | Op::MatMul { .. } => {
                program.terms_of(node)
            }
            Op::Scatter(_) => program.nodes[node.operands[2]].shape[0].div_ceil(node.shape[0].max(1)),
            _ => 0,
        }
    }

    /// The first round, in which each input takes the first of its `choices` that leaves no operator's domain.
    fn where_in_domain(&self, choices: impl Fn(DType, &Draw) -> Vec<Draw>) -> Option<Vec<Draw>> {
        let mut draws = self.first.clone();
        let mut has_changed = false;
        let limit = self.model.work.get() + WORK;
        for (place, plain) in self.first.iter().enumerate().filter(|(_, plain)| plain.is_free()) {
            if self.model.work.get() >= limit {
                break;
            }
            for choice in choices(self.case.arguments[place].dtype, plain) {
                draws[place] = choice;
                let (_, domain_errors) = self.model.run(&draws);
                if domain_errors == 0 {
                    has_changed = true;
                    break;
                }
                draws[place] = plain.clone();
            }
        }
        has_changed.then_some(draws)
    }
}
