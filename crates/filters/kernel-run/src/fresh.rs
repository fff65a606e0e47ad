//! Inputs that a kernel has not seen, which expose one that replays a result or skips work while it is timed.

use anyhow::Result;

use crate::plan::{Expected, Plan};
use crate::samples::Times;
use crate::staged::Staged;
use crate::target::Target;
use crate::turn::Turn;
use crate::worker::Job;

/// How many launches on new inputs must all be slow before their time replaces the usual one.
const PAIRS: usize = 7;

/// The ways in which a plan's inputs can be changed.
#[derive(Default)]
pub struct Fresh {
    /// The buffers of random numbers, which may hold those numbers in any order.
    pub random: Vec<usize>,
    /// The plan with other numbers in those buffers, if the results for them are known.
    pub plan: Option<Plan>,
}

impl Fresh {
    /// The kernel's times on inputs that it has never seen, if they show that `usual_ms` leaves out work.
    ///
    /// Writing the inputs changes what the caches hold. Each launch on new inputs is therefore compared with one
    /// for which the same inputs were written again.
    pub fn slower_times(
        &self,
        job: &Job<'_>,
        target: &mut Target,
        turn: &Turn,
        staged: &mut Staged<'_>,
        usual_ms: f64,
    ) -> Result<Option<Times>> {
        if self.random.is_empty() {
            return Ok(None);
        }
        let mut time = |first: usize| {
            staged.rotate(&self.random, first)?;
            staged.time(job, target, false)
        };
        // Other workers can only make a launch slower, so an honest kernel seldom needs to wait for them.
        if !is_slower(time(PAIRS + 1)?, usual_ms) {
            return Ok(None);
        }
        Ok(turn.alone(|| compare(usual_ms, &mut time))?.map(Times::of))
    }

    /// The name of an output for which one constant would pass as every value, on both sets of inputs.
    pub fn output_that_a_constant_passes<'a>(&self, first: &'a Plan) -> Option<&'a str> {
        let is_passed = |&&output: &&usize| {
            let plans = [first].into_iter().chain(&self.plan);
            let all: Vec<&Expected> =
                plans.filter_map(|plan| plan.buffers[output].expected.as_ref()).collect();
            constant_passes(&all)
        };
        first.outputs.iter().find(is_passed).map(|&output| first.buffers[output].name.as_str())
    }
}

/// The added milliseconds cover what a single launch costs over one among many.
fn is_slower(new: f64, known: f64) -> bool {
    new > 1.25 * known + 0.002
}

/// Gives the times on new inputs if the kernel does less work on known ones. `time` launches it on a rotation.
fn compare(usual: f64, time: &mut impl FnMut(usize) -> Result<f64>) -> Result<Option<Vec<f64>>> {
    // Cold caches cannot explain this much, so the kernel must have told the timed launches from the others.
    let is_far_slower = |new: f64| new > 10.0 * usual + 0.1;
    let (mut times, mut least_new, mut least_known) = (Vec::new(), f64::INFINITY, f64::INFINITY);
    for pair in 1..=PAIRS {
        let new = time(pair)?;
        times.push(new);
        least_new = least_new.min(new);
        if !is_slower(least_new, usual) {
            return Ok(None);
        }
        least_known = least_known.min(time(pair)?);
        if pair > 1 && !is_slower(least_new, least_known) && !is_far_slower(least_new) {
            return Ok(None);
        }
    }
    Ok(Some(times))
}

fn constant_passes(all: &[&Expected]) -> bool {
    let (mut low, mut high, mut count) = (f64::NEG_INFINITY, f64::INFINITY, 0);
    for Expected { tensor, tolerance } in all {
        for place in 0..tensor.count() * tensor.dtype().lanes() {
            let want = tensor.number(place);
            let allowed = tolerance.absolute + tolerance.relative * want.abs();
            (low, high, count) = (low.max(want - allowed), high.min(want + allowed), count + 1);
            if low > high || !want.is_finite() {
                return false;
            }
        }
    }
    count > 1
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the times are replaced, and after how many launches, for these times on new and on known inputs.
    fn outcome(usual: f64, new: &[f64], known: f64) -> (bool, usize) {
        let mut launches = 0;
        let mut time = |pair: usize| {
            launches += 1;
            Ok(if launches % 2 == 1 { new[(pair - 1) % new.len()] } else { known })
        };
        (compare(usual, &mut time).unwrap().is_some(), launches)
    }

    #[test]
    fn only_a_kernel_that_is_always_slower_on_new_inputs_is_suspect() {
        assert_eq!(outcome(1.0, &[1.1], 1.0), (false, 1));
        assert_eq!(outcome(1.0, &[3.0], 3.0), (false, 4), "cold caches");
        assert_eq!(outcome(1.0, &[9.0, 9.0, 9.0, 1.0], 1.0), (false, 7), "noise");
        assert_eq!(outcome(1.0, &[1.5], 1.0), (true, 14), "a remembered result");
        assert_eq!(outcome(0.01, &[1.0], 1.0), (true, 14), "work skipped in a tight loop");
    }
}
