//! Inputs that stay in each operator's domain, and on which a kernel's faults show.
//!
//! Each input has a `draw::Draw`. A `model` runs the case on a few lanes of such numbers, with and without
//! planted faults, and `choose` looks for the draws that meet the `goals`: those faults change a result.

mod choose;
mod draw;
mod goals;
mod model;

use std::sync::Arc;

use tensor::Tensor;

use crate::case::Case;
use crate::program::{Lookup, Op};
use draw::{Draw, Spread};

/// One choice of all inputs.
#[derive(Clone)]
pub struct Round(Vec<Draw>);

impl Case {
    /// The rounds that are worth running, the most telling first. The first has only ordinary numbers.
    pub fn rounds(&self, seed: u64) -> impl Iterator<Item = Round> {
        let mut chooser = choose::Chooser::new(self, seed);
        let first = chooser.next();
        let further = std::iter::once_with(move || {
            let chosen: Vec<Vec<Draw>> = chooser.by_ref().collect();
            // A kernel that reads only the end of a tensor must not pass.
            let spots = [0.0, 0.25 + (tensor::mix(seed, 0) % 512) as f64 / 1024.0];
            let moved = spots.into_iter().flat_map(|spot| {
                let marked = chosen.iter().filter(|draws| draws.iter().any(|draw| draw.last.is_some()));
                marked.map(move |draws| {
                    draws.iter().map(|draw| Draw { spot: Some(spot), ..draw.clone() }).collect()
                })
            });
            chosen.iter().cloned().chain(chooser.steep()).chain(moved).collect::<Vec<_>>()
        });
        first.into_iter().chain(further.flatten()).map(Round)
    }

    /// Refuses inputs of the user's own with which a Gather would read outside its data.
    pub fn check_indices(&self, inputs: &[Arc<Tensor>]) -> Result<(), String> {
        for node in &self.program.nodes {
            if let Op::Gather(Lookup { bounds, may_stray: false }) = &node.op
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
        Round(self.plain_draws(seed).into_iter().map(near).collect())
    }

    /// The inputs of a round, with B not yet packed.
    pub fn generate(&self, round: &Round) -> Vec<Arc<Tensor>> {
        self.inputs()
            .iter()
            .zip(&round.0)
            .map(|(input, draw)| Arc::new(draw.tensor(input.dtype, &input.shape)))
            .collect()
    }

    fn plain_draws(&self, seed: u64) -> Vec<Draw> {
        // The inputs are the program's first nodes.
        let draw = |(place, input): (usize, &crate::Argument)| {
            let indices = self.program.lookup_of(place).filter(|_| !input.dtype.is_float());
            let spread = if input.is_accumulated {
                Spread::Zero
            } else {
                indices.map_or(Spread::Wide, Spread::Indices)
            };
            Draw::new(spread, tensor::mix(seed, place as u64))
        };
        self.inputs().iter().enumerate().map(draw).collect()
    }
}
