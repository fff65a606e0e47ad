//! The case in miniature: every tensor is the same few lanes of typical numbers.
//!
//! Element-wise nodes run as they do in full. A reduction is estimated from the lanes, and moving elements only
//! shuffles them. The last lane holds each tensor's last element, and the first ones the ends of the inputs'
//! ranges, which a large tensor is sure to reach.

use std::cell::Cell;

use tensor::{DType, mix};

use super::draw::Draw;
use crate::case::Case;
use crate::eval::{Accumulator, Lanes, Rounding, apply};
use crate::program::{Fold, Function, Id, Node, Op};

/// How many lanes hold the ends of the inputs' ranges.
const CORNERS: usize = 48;
/// How many lanes hold typical numbers.
const TYPICAL: usize = 96;
/// The lane that holds each tensor's last element.
const LAST: usize = CORNERS + TYPICAL;
/// A fault must show in this many typical lanes, or in the last, for the full case to show it too.
const ENOUGH: usize = 3;
/// A term of this share of a sum is beyond the tolerance of any but the roughest.
const OUTSTANDING_SHARE: f64 = 0.02;
/// With a larger error in its greatest exponent, a softmax's quotient has no bound and is not checked.
const LARGEST_EXPONENT_ERROR: f64 = 0.25;

/// A fault of one node.
#[derive(Clone, Copy)]
pub enum Fault {
    /// The node always gives the numbered operand.
    PassesOperand(usize),
    /// An addition gives the numbered operand without adding the other, a constant.
    DropsConstant(usize),
    /// The node always gives this number.
    Fixed(f64),
    /// The node's numbers are multiplied by this factor.
    Scaled(f64),
    /// The node's numbers are in other places.
    Shuffled,
    /// The node computes this function instead of its own.
    OtherFunction(Function),
    /// A maximum or minimum starts at 0, as if that were a further term.
    StartsAtZero(Fold),
    /// A test gives the wrong answer for this number.
    Misjudges(f64),
    /// A reduction leaves out its last term.
    DropsLastTerm,
}

pub struct Model<'a> {
    case: &'a Case,
    pub order: Vec<Id>,
    roundings: Vec<Rounding>,
    /// Whether a node comes from a sum, and so can be as near 0 as any.
    may_cancel: Vec<bool>,
    /// How many nodes have been run.
    pub work: Cell<usize>,
}

impl<'a> Model<'a> {
    pub fn new(case: &'a Case) -> Self {
        let program = &case.program;
        let mut may_cancel = Vec::new();
        for node in &program.nodes {
            let is_sum = matches!(
                node.op,
                Op::Map(Function::Add | Function::Sub | Function::Log)
                    | Op::Reduce { .. }
                    | Op::MatMul { .. }
            );
            may_cancel.push(is_sum || node.operands.iter().any(|&id| may_cancel[id]));
        }
        let order = program.needed_for(case.outcomes.iter().map(|outcome| outcome.node));
        let roundings = program.nodes.iter().map(|node| Rounding::of(program, node, 1.0)).collect();
        Self { case, order, roundings, may_cancel, work: Cell::new(0) }
    }

    /// All nodes' lanes, and how many lanes leave a domain.
    pub fn run(&self, draws: &[Draw]) -> (Vec<Lanes>, usize) {
        let mut all = vec![Lanes::default(); self.case.program.nodes.len()];
        let mut domain_errors = 0;
        for &id in &self.order {
            let node = &self.case.program.nodes[id];
            let operands: Vec<&Lanes> = node.operands.iter().map(|&id| &all[id]).collect();
            let lanes = if let Op::Input(place) = node.op {
                input(node, &draws[place])
            } else {
                self.node(id, &operands, false)
            };
            domain_errors += self.domain_errors(node, &operands, &lanes);
            all[id] = lanes;
        }
        (all, domain_errors)
    }

    fn domain_errors(&self, node: &Node, operands: &[&Lanes], lanes: &Lanes) -> usize {
        let is_finite = |lanes: &Lanes, lane: usize| {
            lanes.numbers[lane].is_finite() && lanes.error_bounds[lane].is_finite()
        };
        // The limit stays far from overflow, since the full case has larger numbers than any lane.
        let limit = match node.dtype {
            DType::F16 => 3e4,
            DType::I32 => 1e9,
            DType::I64 => 4e15,
            _ => 1e30,
        };
        let leaves_domain = |&lane: &usize| {
            (!is_finite(lanes, lane)
                || lanes.numbers[lane].abs() > limit
                    && !matches!(node.op, Op::Constant(_))
                    && operands.iter().all(|own| own.numbers[lane].abs() <= limit))
                && operands.iter().all(|operand| is_finite(operand, lane))
                && (!operands.is_empty() || lanes.numbers[lane].is_finite())
        };
        let count = |operand: usize, holds: &dyn Fn(f64) -> bool| {
            operands[operand].numbers.iter().filter(|&&number| holds(number)).count()
        };
        let own = match &node.op {
            Op::Map(Function::Div | Function::FloorDiv | Function::Mod | Function::FloorMod) => {
                let crossings = count(1, &|divisor| divisor < 0.0).min(count(1, &|divisor| divisor > 0.0));
                count(1, &|divisor| divisor == 0.0)
                    + if self.may_cancel[node.operands[1]] && node.dtype.is_float() { crossings } else { 0 }
            }
            Op::Map(Function::Pow) if !node.dtype.is_float() => count(1, &|exponent| exponent < 0.0),
            // A product that underflows, or wraps around to 0, tells nothing about its terms.
            Op::Reduce { fold: Fold::Product, .. } | Op::Scan { fold: Fold::Product, .. } => {
                lanes.numbers.iter().filter(|number| number.abs() < 1.0 / limit).count()
            }
            // C leaves the result of a cast undefined if the number is out of the integer's range.
            Op::Map(Function::Cast)
                if !node.dtype.is_float() && self.case.program.nodes[node.operands[0]].dtype.is_float() =>
            {
                operands[0]
                    .numbers
                    .iter()
                    .zip(&lanes.numbers)
                    .filter(|(from, to)| from.trunc() != **to)
                    .count()
            }
            Op::Gather(lookup) | Op::Scatter(lookup) if !lookup.allows_out_of_range => {
                count(1, &|index| index < 0.0 || index >= lookup.bounds[0].max(1) as f64)
            }
            _ => 0,
        };
        own + (0..=LAST).filter(leaves_domain).count()
    }

    /// The number above which an exponential of the node overflows. The narrow types may compute in float32.
    fn overflow_threshold(&self, id: Id) -> f64 {
        if self.case.program.nodes[id].dtype == DType::F64 { 720.0 } else { 100.0 }
    }

    /// Whether the exponentials of the node's typical numbers overflow.
    pub fn overflows(&self, lanes: &[Lanes], id: Id) -> bool {
        let is_large = |number: &&f64| **number > self.overflow_threshold(id);
        lanes[id].numbers[CORNERS..LAST].iter().filter(is_large).count() >= TYPICAL / 4
    }

    /// Whether the exponential of the node's last number overflows after the others' maximum is subtracted.
    pub fn last_overflows(&self, lanes: &[Lanes], id: Id) -> bool {
        let numbers = &lanes[id].numbers;
        // A small tensor's last number stands in other lanes too.
        let is_far_below = |other: &&f64| numbers[LAST] - **other > self.overflow_threshold(id);
        numbers[..LAST].iter().filter(is_far_below).count() >= LAST / 2
            && lanes[id].error_bounds[LAST] <= LARGEST_EXPONENT_ERROR
    }

    /// Whether the last term of the sum `id` is a large share of all its terms' sizes.
    pub fn last_term_stands_out(&self, lanes: &[Lanes], id: Id) -> bool {
        let program = &self.case.program;
        let terms = &lanes[program.nodes[id].operands[0]].numbers;
        let typical = terms[CORNERS..LAST].iter().map(|term| term.abs()).sum::<f64>() / TYPICAL as f64;
        terms[LAST].abs() > OUTSTANDING_SHARE * typical * program.terms_of(&program.nodes[id]) as f64
    }

    /// Whether `fault` in the node `faulty` takes a result out of tolerance, given the lanes without it.
    pub fn shows(&self, correct: &[Lanes], faulty: Id, fault: Fault) -> bool {
        let nodes = &self.case.program.nodes;
        let mut changed = vec![None::<Lanes>; correct.len()];
        for &id in self.order.iter().skip_while(|&&id| id < faulty) {
            if id != faulty && nodes[id].operands.iter().all(|&operand| changed[operand].is_none()) {
                continue;
            }
            let operands: Vec<&Lanes> =
                nodes[id].operands.iter().map(|&id| changed[id].as_ref().unwrap_or(&correct[id])).collect();
            let lanes = match fault {
                _ if id != faulty => self.node(id, &operands, false),
                Fault::PassesOperand(side) | Fault::DropsConstant(side) => operands[side].clone(),
                Fault::Fixed(number) => Lanes::exact(vec![number; LAST + 1]),
                Fault::Scaled(factor) => {
                    Lanes::exact(correct[id].numbers.iter().map(|number| number * factor).collect())
                }
                Fault::Shuffled => shuffled(&correct[id], 1),
                Fault::OtherFunction(function) => {
                    let mut lanes = correct[id].clone();
                    apply(function, &self.roundings[id], &operands, &mut lanes);
                    lanes
                }
                Fault::StartsAtZero(fold) => {
                    let extreme = if fold == Fold::Maximum { f64::max } else { f64::min };
                    // The other lanes stand for rows without the last element, and there may be none.
                    let mut lanes = correct[id].clone();
                    lanes.numbers[LAST] = extreme(lanes.numbers[LAST], 0.0);
                    lanes
                }
                Fault::Misjudges(special) => {
                    let answer = |(&answer, &number): (&f64, &f64)| {
                        if number == special || number.is_nan() && special.is_nan() {
                            1.0 - answer
                        } else {
                            answer
                        }
                    };
                    Lanes::exact(correct[id].numbers.iter().zip(&operands[0].numbers).map(answer).collect())
                }
                Fault::DropsLastTerm => self.node(id, &operands, true),
            };
            changed[id] = Some(lanes).filter(|lanes| lanes.numbers != correct[id].numbers);
        }
        self.case
            .outcomes
            .iter()
            .filter_map(|outcome| Some((changed[outcome.node].as_ref()?, &correct[outcome.node])))
            .any(|(got, want)| {
                let differs = |&lane: &usize| {
                    let got = got.numbers[lane];
                    let (want, error_bound) = want.at(lane);
                    (got - want).abs()
                        > 1.5 * error_bound + if error_bound > 0.0 { 4e-5 * want.abs() } else { 0.0 }
                        || got.is_nan() != want.is_nan()
                };
                differs(&LAST) || (CORNERS..LAST).filter(differs).count() >= ENOUGH
            })
    }

    fn node(&self, id: Id, operands: &[&Lanes], drops_last_term: bool) -> Lanes {
        let node = &self.case.program.nodes[id];
        let mut out = Lanes::exact(vec![0.0; LAST + 1]);
        self.work.set(self.work.get() + 1);
        match &node.op {
            Op::Map(function) => apply(*function, &self.roundings[id], operands, &mut out),
            Op::Constant(tensor) if tensor.count() > 0 => {
                out.fill((0..=LAST).map(|lane| (tensor.number(lane % tensor.count()), 0.0)))
            }
            Op::Input(_) | Op::Constant(_) | Op::Noise => {}
            Op::Recast | Op::Gather(_) => return operands[0].clone(),
            Op::View(_) => return shuffled(operands[0], id),
            Op::Concat { .. } => out.fill(
                (0..=LAST).map(|lane| operands[operands.len() - 1 - (LAST - lane) % operands.len()].at(lane)),
            ),
            Op::Reduce { fold, .. } | Op::Scan { fold, .. } => {
                return self.fold(id, *fold, operands[0], drops_last_term);
            }
            Op::Scatter(_) => {
                apply(Function::Add, &self.roundings[id], &[operands[0], operands[2]], &mut out)
            }
            Op::MatMul { .. } => {
                out.fill(
                    operands[0]
                        .iter()
                        .zip(shuffled(operands[1], id).iter())
                        .map(|((x, e), (y, f))| (x * y, e * y.abs() + f * x.abs())),
                );
                return self.fold(id, Fold::Sum, &out, drops_last_term);
            }
        }
        out
    }

    /// Each lane is the last term of a reduction whose other terms are like the typical lanes.
    fn fold(&self, id: Id, fold: Fold, terms: &Lanes, drops_last_term: bool) -> Lanes {
        let node = &self.case.program.nodes[id];
        let rounding = &self.roundings[id];
        let others = self.case.program.terms_of(node).saturating_sub(1);
        let typical = |lane: usize, offset: usize| terms.at(CORNERS + (lane + 1 + 7 * offset) % TYPICAL);
        let mut all = Accumulator::new(fold, node, rounding);
        // The extreme of many terms lies beyond that of the typical lanes.
        let reaches_corners = matches!(fold, Fold::Maximum | Fold::Minimum) && others > TYPICAL;
        all.add((if reaches_corners { 0 } else { CORNERS }..LAST).map(|lane| terms.at(lane)));
        let level = |term: f64| if fold == Fold::Sum { term } else { term.abs().max(1e-300).ln() };
        let levels = || terms.numbers[CORNERS..LAST].iter().map(|&term| level(term));
        let mean = levels().sum::<f64>() / TYPICAL as f64;
        let deviation = (levels().map(|level| (level - mean).powi(2)).sum::<f64>() / TYPICAL as f64).sqrt();
        // A mean that so few lanes cannot tell from 0 would swamp a long sum.
        let drift = if mean.abs() * (TYPICAL as f64).sqrt() > 3.0 * deviation { mean } else { 0.0 };
        let mut out = Lanes::exact(vec![0.0; LAST + 1]);
        out.fill((0..=LAST).map(|lane| {
            let mut accumulator = if others > 12 { all } else { Accumulator::new(fold, node, rounding) };
            if others <= 12 {
                accumulator.add((0..others).map(|offset| typical(lane, offset)));
            } else if matches!(fold, Fold::Sum | Fold::Product) {
                let total =
                    others as f64 * drift + (others as f64).sqrt() * (level(typical(lane, 0).0) - mean);
                accumulator.extrapolate(
                    others as f64 / TYPICAL as f64,
                    if fold == Fold::Sum { total } else { total.exp() },
                );
            }
            // If the node has few results, only the last element is known to be a last term.
            let is_dropped = drops_last_term && (lane == LAST || node.count() >= TYPICAL);
            if !is_dropped {
                accumulator.add(std::iter::once(terms.at(lane)));
            }
            accumulator.result()
        }));
        rounding.finish(0.0, &[], &mut out);
        self.work.set(self.work.get() + 4);
        out
    }
}

fn input(node: &Node, draw: &Draw) -> Lanes {
    let count = (node.count() * node.dtype.lanes()).max(1);
    let (first, last) = draw.sample(node.dtype, count, count.min(TYPICAL));
    let corner = |lane: usize| {
        let bits = mix(draw.seed, lane as u64);
        draw.number(node.dtype, if bits & 8 == 0 { bits & 7 } else { bits | !7 })
    };
    let number = |lane: usize| {
        if lane < CORNERS && count > TYPICAL && draw.is_free() {
            corner(lane)
        } else {
            first[(lane + TYPICAL - CORNERS) % TYPICAL % first.len()]
        }
    };
    let mut numbers: Vec<f64> = (0..LAST).map(number).chain([last]).collect();
    node.dtype.round(&mut numbers);
    Lanes::exact(numbers)
}

fn shuffled(lanes: &Lanes, offset: usize) -> Lanes {
    let mut lanes = lanes.clone();
    for half in [&mut lanes.numbers, &mut lanes.error_bounds] {
        half[..CORNERS].rotate_left(1 + offset % (CORNERS - 1));
        half[CORNERS..LAST].rotate_left(1 + offset % (TYPICAL - 1));
    }
    lanes
}
