//! Looks for the draws on which the model shows the most faults that no earlier round has shown.

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use tensor::DType;

use super::draw::{Draw, Spread, plain_draws};
use super::goals::{Goal, SPECIALS, goals};
use super::model::{Fault, Model};
use crate::argument::Argument;
use crate::case::Case;
use crate::program::{Function, Op};

/// How many of the model's nodes may run to choose one round. Each takes about a microsecond.
pub const WORK: usize = 60_000;
/// How many tries change two inputs at once, for when neither change helps alone.
const PAIRS: usize = 150;
/// How often a round that shows no fault starts again from other values of the scalar flags.
const RESTARTS: usize = 3;

/// One way to alter the draw of an input.
#[derive(Clone, Copy)]
enum Change {
    Plain,
    Wide { sign: f64 },
    Narrow { sign: f64 },
    Coarse { sign: f64 },
    Scale(f64),
    Offset(f64),
    Frequent(f64),
    Last(f64),
    Reseed,
}

#[derive(Clone)]
struct Candidate {
    draws: Vec<Draw>,
    domain_errors: usize,
    /// Whether each of the remaining goals is met.
    is_met: Vec<bool>,
}

pub struct Chooser<'a> {
    case: &'a Case,
    model: Model<'a>,
    random: SmallRng,
    seed: u64,
    round: u64,
    goals: Vec<Goal>,
    /// The domain errors that the first round could not avoid, and which a later one may have too.
    allowed_domain_errors: usize,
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
            allowed_domain_errors: 0,
            first: Vec::new(),
        }
    }

    /// The changes worth trying, many of them made from the numbers that the case compares with.
    fn changes(&self) -> Vec<Change> {
        let program = &self.case.program;
        let mut constants = vec![0.0];
        let mut has_test_of_range = false;
        for node in &program.nodes {
            let Op::Map(function) = node.op else { continue };
            has_test_of_range |= matches!(function, Function::IsInf | Function::IsNan | Function::IsFinite);
            if !function.is_test() && !matches!(function, Function::Maximum | Function::Minimum) {
                continue;
            }
            for &operand in &node.operands {
                if let Op::Constant(tensor) = &program.nodes[program.origin(operand)].op
                    && tensor.count() == 1
                {
                    let number = tensor.number(0);
                    if number.is_finite() && !constants.contains(&number) {
                        constants.push(number);
                    }
                }
            }
        }
        let mut changes = vec![Change::Plain, Change::Reseed, Change::Reseed];
        for sign in [0.0, 1.0, -1.0] {
            changes.extend([Change::Wide { sign }, Change::Narrow { sign }, Change::Coarse { sign }]);
        }
        changes
            .extend([-20, -12, -6, -3, -1, 0, 1, 3, 6, 12].map(|power| Change::Scale(2.0_f64.powi(power))));
        for &constant in constants.iter().take(16) {
            changes.push(Change::Frequent(constant));
            if constant != 0.0 {
                changes.push(Change::Scale(constant.abs()));
            }
        }
        if self.round > 0 {
            changes.extend(
                [0.0, 4.0, -4.0, 16.0, -16.0, 256.0, -256.0, 16384.0, -16384.0, 1e6].map(Change::Last),
            );
            if self.goals.iter().any(|goal| matches!(goal, Goal::Overflows(_) | Goal::LastOverflows(_))) {
                changes.extend([128.0, 1024.0].map(Change::Last));
                changes.extend([128.0, 1024.0, 8192.0, -128.0, -1024.0].map(Change::Offset));
            }
            if has_test_of_range {
                changes.extend(SPECIALS.map(Change::Last));
            }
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
            Change::Wide { sign } => (draw.spread, draw.sign) = (Spread::Wide, sign),
            Change::Narrow { sign } => (draw.spread, draw.sign) = (Spread::Narrow, sign),
            Change::Coarse { sign } => (draw.spread, draw.sign) = (Spread::Coarse, sign),
            Change::Scale(scale) if fits((8.0 * scale).round()) && dtype.rounded(2.0 * scale).is_finite() => {
                draw.scale = scale
            }
            Change::Offset(offset) if dtype.is_float() => draw.offset = offset,
            Change::Frequent(frequent) if fits(frequent) && dtype.rounded(frequent).is_finite() => {
                draw.frequent = Some(frequent)
            }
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
        for (place, change) in changes {
            self.apply(change, place, &mut draws[place]);
        }
        let Some(candidate) = self.assess(draws, best.domain_errors) else { return false };
        let merit = |own: &Candidate| (self.met(own), -own.draws.iter().map(Draw::complexity).sum::<f64>());
        let is_better = candidate.domain_errors < best.domain_errors || merit(&candidate) > merit(best);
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

    fn assess(&self, draws: Vec<Draw>, most_domain_errors: usize) -> Option<Candidate> {
        let (lanes, domain_errors) = self.model.run(&draws);
        let domain_errors = domain_errors.max(self.allowed_domain_errors);
        if domain_errors > most_domain_errors {
            return None;
        }
        let is_met = |goal: &Goal| match *goal {
            // Showing this fault takes unusual numbers, which the first round must not have.
            Goal::Fault(_, Fault::DropsConstant(_)) | Goal::Overflows(_) | Goal::LastOverflows(_)
                if self.round == 0 =>
            {
                false
            }
            Goal::LastTermStandsOut(id) => self.model.last_term_stands_out(&lanes, id),
            Goal::Overflows(id) => self.model.overflows(&lanes, id),
            Goal::LastOverflows(id) => self.model.last_overflows(&lanes, id),
            Goal::Fault(id, fault) => {
                domain_errors == self.allowed_domain_errors && self.model.shows(&lanes, id, fault)
            }
            Goal::Sign(id, sign) => lanes[id].numbers.iter().any(|number| number * sign > 0.0),
        };
        Some(Candidate { is_met: self.goals.iter().map(is_met).collect(), draws, domain_errors })
    }

    fn search(&mut self, start: Vec<Draw>, may_change_flags: bool) -> Option<Candidate> {
        let limit = self.model.work.get() + WORK;
        let changes = self.changes();
        let mut best = self.assess(start, usize::MAX)?;
        let mut places: Vec<usize> =
            self.model.order.iter().copied().take_while(|&id| id < self.case.inputs().len()).collect();
        places.retain(|&place| may_change_flags || !is_scalar_flag(&self.case.arguments[place]));
        let is_plain = |best: &Candidate| best.draws.iter().all(|draw| draw.complexity() == 0.0);
        let mut is_improving = !places.is_empty();
        while is_improving
            && !(best.domain_errors == self.allowed_domain_errors
                && best.is_met.iter().all(|&is_met| is_met)
                && is_plain(&best))
        {
            places.shuffle(&mut self.random);
            let mut moves: Vec<Vec<(usize, Change)>> =
                changes.iter().map(|&change| places.iter().map(|&place| (place, change)).collect()).collect();
            // The changes are the outer loop, so that each input gets the commonest ones even if the work runs out.
            moves.extend(
                changes.iter().flat_map(|&change| places.iter().map(move |&place| vec![(place, change)])),
            );
            if best.domain_errors > self.allowed_domain_errors || best.is_met.contains(&false) {
                let mut any =
                    || Some((*places.choose(&mut self.random)?, *changes.choose(&mut self.random)?));
                moves.extend((0..PAIRS).map(|_| [any(), any()].into_iter().flatten().collect()));
            }
            is_improving = false;
            for changes in moves {
                // Staying in every domain matters most and is cheap to test, so it gets more work.
                let extra_work = if best.domain_errors > self.allowed_domain_errors { 4 * WORK } else { 0 };
                if self.model.work.get() > limit + extra_work {
                    return Some(best);
                }
                is_improving |= self.attempt(&mut best, changes.into_iter());
            }
        }
        Some(best)
    }

    /// The model, and the draws of the first round.
    pub fn into_first(self) -> (Model<'a>, Vec<Draw>) {
        (self.model, self.first)
    }
}

/// Whether the input is a single integer or truth value.
fn is_scalar_flag(input: &Argument) -> bool {
    !input.dtype.is_float() && input.shape.iter().all(|&extent| extent == 1)
}

impl Iterator for Chooser<'_> {
    type Item = Vec<Draw>;

    fn next(&mut self) -> Option<Vec<Draw>> {
        if self.round > 0 && self.goals.is_empty() {
            return None;
        }
        let mut start = plain_draws(self.case, tensor::mix(self.seed, self.round));
        for (draw, first) in start.iter_mut().zip(&self.first) {
            *draw = Draw { seed: draw.seed, ..first.clone() };
        }
        let mut best = self.search(start, true)?;
        // Changing a scalar flag can leave a domain until several other inputs change too. So a restart draws the
        // flags afresh, and holds them fixed.
        let may_restart = self.round > 0 && self.case.inputs().iter().any(is_scalar_flag);
        for _ in 0..RESTARTS {
            if may_restart && !best.is_met.contains(&true) {
                let seed = self.random.random();
                best = self.search(plain_draws(self.case, seed), false)?;
            }
        }
        if self.round == 0 {
            self.allowed_domain_errors = best.domain_errors;
            self.first = best.draws.clone();
        } else if best.domain_errors > self.allowed_domain_errors || !best.is_met.contains(&true) {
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
