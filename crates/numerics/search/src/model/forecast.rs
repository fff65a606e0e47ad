//! What each group is likely to lose with configurations that it has not measured.

use super::covariance::Covariance;
use super::likeness::Likeness;
use super::observations::{NO_HINTS, Observations};
use super::posterior::Posterior;
use super::sample::{Sample, ranked, standardise};
use crate::constants::fitting::WHOLE_FIT_STEPS;
use crate::constants::picking::{CAP, OPTIMISM};
use crate::constants::settings::SHARED;
use crate::groups::Groups;
use crate::history::Results;
use crate::space::Point;

/// Each point of `results` with its loss against the best, or `None` if it failed. The best comes first.
pub(crate) fn measured_losses(results: &Results) -> Vec<(&[u32], Option<f64>)> {
    ranked(results, 0, usize::MAX).into_iter().map(|entry| (entry.point, entry.loss)).collect()
}

/// A hopeful guess at the loss of each of `points`, indexed by group and then by point. There must be a result.
/// The model is fitted afresh, so that the same results give the same guesses in a resumed run.
pub(crate) fn hoped_losses(groups: &Groups, results: &[&Results], points: &[Point]) -> Vec<Vec<f64>> {
    let count = results.len();
    if groups.union.varied.is_empty() {
        return vec![vec![0.0; points.len()]; count];
    }
    let mut covariance = Covariance::new(&groups.union, &SHARED, Some(Likeness::new(groups)));
    let mut losses = Vec::new();
    // The steps of the fit are spread over the groups, and then each group is predicted.
    let fitting = (0..WHOLE_FIT_STEPS).map(|step| (step * count / WHOLE_FIT_STEPS, true));
    for (group, is_fitting) in fitting.chain((0..count).map(|group| (group, false))) {
        let nearest =
            covariance.likeness.as_ref().map_or(vec![group], |likeness| likeness.nearest(group, results));
        let sample = Sample::shared(results, &nearest);
        let mut scores = sample.losses(CAP);
        let (mean, deviation) = standardise(&mut scores);
        let observations = Observations::new(&groups.union, &covariance, &sample, scores, NO_HINTS);
        if is_fitting {
            observations.fit(&mut covariance, 1);
            continue;
        }
        let mut posterior = Posterior::new(&covariance, &observations, &[]);
        let hope = |point: &Point| {
            let score = posterior.mean(point) - OPTIMISM * posterior.deviation(point);
            (mean + deviation * score).max(0.0)
        };
        losses.push(points.iter().map(hope).collect());
    }
    losses
}
