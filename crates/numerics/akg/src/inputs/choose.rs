//! Looks for the draws on which the model shows the most faults that no earlier round has shown.

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use tensor::DType;

use super::draw::{Draw, Spread};
use super::goals::{Goal, SPECIALS, goals};
use super::model::{Fault, Model};
use crate::case::{Argument, Case};
use crate::program::{Fold, Function, Node, Op};

/// How many of the model's nodes may run to choose one round. Each takes about a microsecond.
const WORK: usize = 60_000;
/// Tries that change two inputs at once, for when neither change helps alone.
const PAIRS: usize = 150;
const RESTARTS: usize = 3;
/// A running sum of more terms loses the small ones among large ones, which is no fault of a kernel.
const STEEP_TERMS: usize = 4096;

#[derive(Clone, Copy)]
enum Change {
    Plain,
    /// A sign, and a wide or narrow spread or else a coarse one.
    Shape(f64, Option<bool>),
    Scale(f64),
    Atom(f64),
    Last(f64),
    Reseed,
}

#[derive(Clone)]
struct Candidate {
    draws: Vec<Draw>,
    strays: usize,
    /// For each open goal.
    is_met: Vec<bool>,
}

pub struct Chooser<'a> {
    case: &'a Case,
    model: Model<'a>,
    random: SmallRng,
    seed: u64,
    round: u64,
    goals: Vec<Goal>,
    /// Those that the first round had: a later one may have them too.
    allowed_strays: usize,
    first: Vec<Draw>,
}

impl<'a> Chooser<'a> {
    pub fn new(case: &'a Case, seed: u64) -> Self {
        let model = Model::new(case);
        let goals = goals(case, &model.order);
        Self {
            case,
            model,
            random: SmallRng::seed_from_u64(seed),
            seed,
            round: 0,
            goals,
            allowed_strays: 0,
            first: Vec::new(),
        }
    }

    /// The changes worth trying, many of them made from the numbers that the case compares with.
    fn changes(&self) -> Vec<Change> {
        let (program, mut constants) = (&self.case.program, vec![0.0]);
        let mut has_test_of_range = false;
        for node in &program.nodes {
            let Op::Map(function) = node.op else { continue };
            has_test_of_range |= matches!(function, Function::IsInf | Function::IsNan | Function::IsFinite);
            for &operand in node
                .operands
                .iter()
                .filter(|_| function.is_test() || matches!(function, Function::Maximum | Function::Minimum))
            {
                if let Op::Constant(tensor) = &program.nodes[program.origin(operand)].op {
                    constants.extend(
                        (tensor.count() == 1)
                            .then(|| tensor.number(0))
                            .filter(|number| number.is_finite() && !constants.contains(number)),
                    );
                }
            }
        }
        let mut changes = vec![Change::Plain, Change::Reseed, Change::Reseed];
        changes.extend([0.0, 1.0, -1.0].into_iter().flat_map(|sign| {
            [Some(false), Some(true), None].map(|is_narrow| Change::Shape(sign, is_narrow))
        }));
        changes
            .extend([-20, -12, -6, -3, -1, 0, 1, 3, 6, 12].map(|power| Change::Scale(2.0_f64.powi(power))));
        for &constant in constants.iter().take(16) {
            changes.extend(
                [Change::Atom(constant)]
                    .into_iter()
                    .chain((constant != 0.0).then_some(Change::Scale(constant.abs()))),
            );
        }
        if self.round > 0 {
            changes.extend(
                [0.0, 4.0, -4.0, 16.0, -16.0, 256.0, -256.0, 16384.0, -16384.0, 1e6].map(Change::Last),
            );
            changes.extend(SPECIALS.map(Change::Last).into_iter().filter(|_| has_test_of_range));
        }
        changes
    }

    fn apply(&mut self, change: Change, place: usize, draw: &mut Draw) {
        let dtype = self.case.arguments[place].dtype;
        let fits = |number: f64| dtype.is_float() || dtype.rounded(number) == number;
        match change {
            Change::Reseed => draw.seed = self.random.random(),
            _ if !draw.is_free() => {}
            Change::Plain => *draw = Draw::new(Spread::Wide, draw.seed),
            Change::Shape(sign, is_narrow) => {
                draw.sign = sign;
                draw.spread =
                    is_narrow.map_or(
                        Spread::Coarse,
                        |is_narrow| if is_narrow { Spread::Narrow } else { Spread::Wide },
                    );
            }
            Change::Scale(scale) if fits((8.0 * scale).round()) && dtype.rounded(2.0 * scale).is_finite() => {
                draw.scale = scale
            }
            Change::Atom(atom) if fits(atom) && dtype.rounded(atom).is_finite() => draw.atom = Some(atom),
            Change::Last(last) if dtype == DType::Bool => draw.last = Some(f64::from(last > 0.0)),
            Change::Last(last) if fits(last) && dtype.rounded(last).is_finite() == last.is_finite() => {
                draw.last = Some(last)
            }
            _ => {}
        }
    }

    /// Tries `best` with these changes to these inputs, and keeps the better.
    fn attempt(&mut self, best: &mut Candidate, changes: impl Iterator<Item = (usize, Change)>) -> bool {
        let mut draws = best.draws.clone();
        changes.for_each(|(place, change)| self.apply(change, place, &mut draws[place]));
        let Some(candidate) = self.assess(draws, best.strays) else { return false };
        let merit = |own: &Candidate| (self.met(own), -own.draws.iter().map(Draw::oddness).sum::<f64>());
        let is_better = candidate.strays < best.strays || merit(&candidate) > merit(best);
        if is_better {
            *best = candidate;
        }
        is_better
    }

    fn met(&self, candidate: &Candidate) -> usize {
        // In the first round, which is the one that is timed and dumped, both signs come first.
        let weight = |goal: &Goal| if self.round == 0 && matches!(goal, Goal::Sign(..)) { 4 } else { 1 };
        self.goals
            .iter()
            .zip(&candidate.is_met)
            .filter(|(_, is_met)| **is_met)
            .map(|(goal, _)| weight(goal))
            .sum()
    }

    fn assess(&self, draws: Vec<Draw>, most_strays: usize) -> Option<Candidate> {
        let (lanes, strays) = self.model.run(&draws);
        let strays = Some(strays.max(self.allowed_strays)).filter(|&strays| strays <= most_strays)?;
        let is_met = |goal: &Goal| match *goal {
            // It takes unusual numbers, which the first round must not have.
            Goal::Fault(_, Fault::Unshifted(_)) if self.round == 0 => false,
            Goal::Fault(id, fault) => strays == self.allowed_strays && self.model.shows(&lanes, id, fault),
            Goal::Sign(id, sign) => lanes[id].numbers.iter().any(|number| number * sign > 0.0),
        };
        Some(Candidate { is_met: self.goals.iter().map(is_met).collect(), draws, strays })
    }

    fn search(&mut self, start: Vec<Draw>, may_change_switches: bool) -> Option<Candidate> {
        let (limit, changes) = (self.model.work.get() + WORK, self.changes());
        let mut best = self.assess(start, usize::MAX)?;
        let mut places: Vec<usize> =
            self.model.order.iter().copied().take_while(|&id| id < self.case.inputs().len()).collect();
        places.retain(|&place| may_change_switches || !is_switch(&self.case.arguments[place]));
        let is_plain = |best: &Candidate| best.draws.iter().all(|draw| draw.oddness() == 0.0);
        let mut is_improving = !places.is_empty();
        while is_improving
            && !(best.strays == self.allowed_strays
                && best.is_met.iter().all(|&is_met| is_met)
                && is_plain(&best))
        {
            places.shuffle(&mut self.random);
            let mut moves: Vec<Vec<(usize, Change)>> =
                changes.iter().map(|&change| places.iter().map(|&place| (place, change)).collect()).collect();
            // Changes outermost, so that each input gets the commonest ones even if the work runs out.
            moves.extend(
                changes.iter().flat_map(|&change| places.iter().map(move |&place| vec![(place, change)])),
            );
            if best.strays > self.allowed_strays || best.is_met.contains(&false) {
                let mut any =
                    || Some((*places.choose(&mut self.random)?, *changes.choose(&mut self.random)?));
                moves.extend((0..PAIRS).map(|_| [any(), any()].into_iter().flatten().collect()));
            }
            is_improving = false;
            for changes in moves {
                // A domain comes before all else, and is cheap to test.
                if self.model.work.get()
                    > limit + if best.strays > self.allowed_strays { 4 * WORK } else { 0 }
                {
                    return Some(best);
                }
                is_improving |= self.attempt(&mut best, changes.into_iter());
            }
        }
        Some(best)
    }

    /// The first round with numbers of many sizes, and zeros, for each input where the domains allow that.
    /// They show faults that nobody has thought of planting, such as a threshold or a narrower type.
    pub fn steep(&self) -> Option<Vec<Draw>> {
        let program = &self.case.program;
        let is_long_sum = |node: &Node| match node.op {
            Op::Reduce { fold: Fold::Sum, .. } | Op::Scan { fold: Fold::Sum, .. } | Op::MatMul { .. } => {
                program.terms_of(node) > STEEP_TERMS
            }
            Op::Scatter(_) => program.nodes[node.operands[2]].shape[0] > STEEP_TERMS * node.shape[0],
            _ => false,
        };
        if program.nodes.iter().any(|node| node.dtype.is_float() && is_long_sum(node)) {
            return None;
        }
        let (mut draws, mut has_changed) = (self.first.clone(), false);
        let limit = self.model.work.get() + WORK;
        for place in (0..draws.len()).take_while(|_| self.model.work.get() < limit) {
            let plain = draws[place].clone();
            if !plain.is_free() || self.case.arguments[place].dtype == DType::Bool {
                continue;
            }
            let fits = [Some(0.0), None].into_iter().any(|atom| {
                draws[place] = Draw { spread: Spread::Steep, atom, ..plain.clone() };
                self.model.run(&draws).1 == 0
            });
            if !fits {
                draws[place] = plain;
            }
            has_changed |= fits;
        }
        has_changed.then_some(draws)
    }
}

/// Whether it is a single integer or truth value.
fn is_switch(input: &Argument) -> bool {
    !input.dtype.is_float() && input.shape.iter().all(|&extent| extent == 1)
}

impl Iterator for Chooser<'_> {
    type Item = Vec<Draw>;

    fn next(&mut self) -> Option<Vec<Draw>> {
        if self.round > 0 && self.goals.is_empty() {
            return None;
        }
        let mut start = self.case.plain_draws(tensor::mix(self.seed, self.round));
        start
            .iter_mut()
            .zip(&self.first)
            .for_each(|(draw, first)| *draw = Draw { seed: draw.seed, ..first.clone() });
        let mut best = self.search(start, true)?;
        // Turning a switch can leave a domain until several other inputs change too, so start again with it held.
        let may_restart = self.round > 0 && self.case.inputs().iter().any(is_switch);
        for _ in 0..RESTARTS {
            if may_restart && !best.is_met.contains(&true) {
                let seed = self.random.random();
                best = self.search(self.case.plain_draws(seed), false)?;
            }
        }
        if self.round == 0 {
            (self.allowed_strays, self.first) = (best.strays, best.draws.clone());
        } else if best.strays > self.allowed_strays || !best.is_met.contains(&true) {
            return None;
        }
        self.goals = self
            .goals
            .iter()
            .zip(&best.is_met)
            .filter(|(_, is_met)| !**is_met)
            .map(|(goal, _)| *goal)
            .collect();
        self.round += 1;
        Some(best.draws)
    }
}
