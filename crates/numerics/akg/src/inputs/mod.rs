//! Inputs that stay in each operator's domain, and on which a kernel's faults show.
//!
//! Each input has a `draw::Draw`. A `model` runs the case on a few lanes of such numbers, with and without
//! planted faults, and `choose` looks for the draws that meet the `goals`: those faults change a result.
//! `special` adds rounds for faults that the model cannot plant.

mod choose;
mod draw;
mod goals;
mod model;
mod special;

use std::sync::Arc;

use tensor::Tensor;

use crate::case::Case;
use crate::program::{Lookup, Op};
use draw::{Draw, Spread, plain_draws};

/// One choice of all inputs.
#[derive(Clone)]
pub struct Round(Vec<Draw>);

impl Case {
    /// The rounds that are worth running, the most telling first. The first has only ordinary numbers.
    pub fn rounds(&self, seed: u64) -> impl Iterator<Item = Round> {
        let mut chooser = choose::Chooser::new(self, seed);
        let first = chooser.next();
        // The further rounds are chosen only if they are asked for.
        let further = std::iter::once_with(move || further_rounds(self, chooser, seed));
        first.into_iter().chain(further.flatten()).map(Round)
    }

    /// Refuses inputs of the user's own with which a Gather would read outside its data.
    pub fn check_indices(&self, inputs: &[Arc<Tensor>]) -> Result<(), String> {
        for node in &self.program.nodes {
            if let Op::Gather(Lookup { bounds, allows_out_of_range: false }) = &node.op
                && let Op::Input(place) = self.program.nodes[self.program.origin(node.operands[1])].op
                && let count @ 1.. =
                    inputs[place].count_where(|index| !(0.0..bounds[0] as f64).contains(&index))
            {
                let name = &self.arguments[place].name;
                return Err(format!(
                    "{count} of the indices in {name} are outside the {} rows that a Gather reads",
                    bounds[0]
                ));
            }
        }
        Ok(())
    }

    /// AKG's own inputs: normal numbers near one mean.
    pub fn akg_round(&self, seed: u64) -> Round {
        let near = |draw: Draw| {
            if draw.is_free() {
                Draw { spread: Spread::Normal, scale: self.akg_mean(), ..draw }
            } else {
                draw
            }
        };
        Round(plain_draws(self, seed).into_iter().map(near).collect())
    }

    /// The inputs of a round, with B not yet packed.
    pub fn generate(&self, round: &Round) -> Vec<Arc<Tensor>> {
        self.inputs()
            .iter()
            .zip(&round.0)
            .map(|(input, draw)| Arc::new(draw.tensor(input.dtype, &input.shape)))
            .collect()
    }
}

/// The draws of every round after the first.
fn further_rounds(case: &Case, mut chooser: choose::Chooser<'_>, seed: u64) -> Vec<Vec<Draw>> {
    let chosen: Vec<Vec<Draw>> = chooser.by_ref().collect();
    let mut rounds = chosen.clone();
    let (model, first) = chooser.into_first();
    rounds.extend(special::Special { case, model, first }.rounds());
    // A special last number also goes first and near the middle, so that a kernel that reads only the end fails.
    let near_middle = 0.25 + (tensor::mix(seed, 0) % 512) as f64 / 1024.0;
    for position in [0.0, near_middle] {
        for draws in &chosen {
            if draws.iter().any(|draw| draw.last.is_some()) {
                rounds.push(
                    draws.iter().map(|draw| Draw { position: Some(position), ..draw.clone() }).collect(),
                );
            }
        }
    }
    rounds
}
