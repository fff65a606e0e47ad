//! Inputs that stay in each operator's domain, and on which a kernel's faults show.
//!
//! Each input has a `draw::Draw`. A `model` runs the case on a few lanes of such numbers, with and without
//! planted faults, and `choose` looks for the draws on which those faults change a result.

mod choose;
mod draw;
mod model;

use std::sync::Arc;

use tensor::Tensor;

use crate::case::Case;
use draw::{Draw, Spread};

/// One choice of all inputs.
#[derive(Clone)]
pub struct Round(Vec<Draw>);

impl Case {
    /// The rounds that are worth running, of which the first has only ordinary numbers. They end when a further
    /// one would show no other fault.
    pub fn rounds(&self, seed: u64) -> impl Iterator<Item = Round> {
        choose::Chooser::new(self, seed).map(Round)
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
