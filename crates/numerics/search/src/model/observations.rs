//! A sample's scores, and what was expected of them beforehand.

use super::covariance::Covariance;
use super::features::{Feature, end_penalty, size_penalty};
use super::sample::Sample;
use super::table::Site;
use crate::constants::earlier::EXPECTED_EFFECT;
use crate::constants::scores::FAILURE_NOISE;
use crate::constants::settings::Settings;
use crate::constants::sizes::DEVIATIONS_PER_PENALTY;
use crate::space::Space;

/// What earlier searches say of a group's point. The first number is their mean score, of which lower is better.
/// Every point has as many numbers.
pub(super) type Hints<'a> = &'a dyn Fn(usize, &[u32]) -> Vec<f64>;

pub(super) const NO_HINTS: Hints<'static> = &|_, _| Vec::new();

pub(super) struct Observations<'a> {
    pub space: &'a Space,
    pub groups: &'a [usize],
    pub sites: Vec<Site<'a>>,
    pub scores: Vec<f64>,
    features: Vec<Feature>,
    hints: Hints<'a>,
    /// The sample's mean of each hint, which is taken off since the scores have a mean of 0.
    usual_hints: Vec<f64>,
    usual_penalty: f64,
    settings: &'static Settings,
}

impl<'a> Observations<'a> {
    /// `scores` has a standardised score for each entry of `sample`, which must not be empty.
    pub fn new(
        space: &'a Space,
        covariance: &Covariance,
        sample: &'a Sample<'a>,
        scores: Vec<f64>,
        hints: Hints<'a>,
    ) -> Self {
        let count = sample.entries.len() as f64;
        let mut sites = Vec::new();
        let (features, settings) = (&covariance.features, covariance.settings);
        for entry in &sample.entries {
            let noise = if entry.loss.is_none() { FAILURE_NOISE } else { 0.0 };
            sites.push(Site {
                noise,
                group: entry.group,
                point: entry.point,
                hints: hints(sample.groups[entry.group], entry.point),
            });
        }
        let mean = |hint: usize| sites.iter().map(|site| site.hints[hint]).sum::<f64>() / count;
        let usual_hints: Vec<f64> = (0..sites[0].hints.len()).map(mean).collect();
        for site in &mut sites {
            subtract(&mut site.hints, &usual_hints);
        }
        let usual_penalty =
            sites.iter().map(|site| penalty(space, features, settings, site.point)).sum::<f64>() / count;
        Self {
            space,
            groups: &sample.groups,
            sites,
            scores,
            features: features.clone(),
            hints,
            usual_hints,
            usual_penalty,
            settings,
        }
    }

    /// `point` in the group at this place of the sample's groups.
    pub fn site<'b>(&self, group: usize, point: &'b [u32]) -> Site<'b> {
        let mut hints = (self.hints)(self.groups[group], point);
        subtract(&mut hints, &self.usual_hints);
        Site { group, point, hints, noise: 0.0 }
    }

    /// The score to expect of a site with no result near it.
    pub fn expected(&self, site: &Site<'_>) -> f64 {
        let penalty = penalty(self.space, &self.features, self.settings, site.point) - self.usual_penalty;
        self.settings.pessimism + penalty + EXPECTED_EFFECT * site.hints.first().unwrap_or(&0.0)
    }

    /// How far each score lies from what was expected.
    pub fn residuals(&self) -> Vec<f64> {
        self.sites.iter().zip(&self.scores).map(|(site, score)| score - self.expected(site)).collect()
    }

    /// Takes `steps` steps towards the hyperparameters that explain the scores best.
    pub fn fit(&self, covariance: &mut Covariance, steps: usize) {
        let residuals = self.residuals();
        for _ in 0..steps {
            covariance.gradient_step(self.space, self.groups, &self.sites, &residuals);
        }
    }
}

/// How many standard deviations worse `point` is expected to be for its sizes.
fn penalty(space: &Space, features: &[Feature], settings: &Settings, point: &[u32]) -> f64 {
    // This runs for every candidate, and most settings have no use for the ends.
    let ends = if settings.end_deviations > 0.0 { end_penalty(space, features, point) } else { 0.0 };
    DEVIATIONS_PER_PENALTY * size_penalty(space, features, point) + settings.end_deviations * ends
}

fn subtract(values: &mut [f64], others: &[f64]) {
    for (value, other) in values.iter_mut().zip(others) {
        *value -= other;
    }
}
