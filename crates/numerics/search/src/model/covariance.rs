//! How alike two points are expected to be, and learning that from results.
//!
//! Each axis has a similarity `exp(-Σ weight × distance)` over its features. The covariance is their product, for
//! interactions, plus their mean, for effects that hold everywhere (Duvenaud, Nickisch and Rasmussen, 2011).
//! Between groups it is multiplied by their likeness. Each group has a level of its own, and each hint from an
//! earlier search has a linear effect of unknown size.

use super::cholesky::dot;
use super::features::{self, Feature};
use super::hyperparameter::Hyperparameter;
use super::likeness::Likeness;
use super::table::{Scales, Site, Table};
use crate::constants::earlier::EFFECT_PRIOR;
use crate::constants::fitting::{ADDITIVE_PRIOR, JOINT_PRIOR, LEAST_NOISE, NOISE_PRIOR};
use crate::constants::settings::Settings;
use crate::constants::sharing::LEVEL_VARIANCE;
use crate::space::Space;

pub(super) struct Covariance {
    pub settings: &'static Settings,
    pub features: Vec<Feature>,
    /// How alike the groups are, if there are several.
    pub likeness: Option<Likeness>,
    weights: Vec<Hyperparameter>,
    joint: Hyperparameter,
    additive: Hyperparameter,
    noise: Hyperparameter,
    hints: Hyperparameter,
}

impl Covariance {
    pub fn new(space: &Space, settings: &'static Settings, likeness: Option<Likeness>) -> Self {
        let features = features::of(space, &settings.weights);
        Self {
            settings,
            weights: features.iter().map(Hyperparameter::weight_of).collect(),
            features,
            likeness,
            joint: Hyperparameter::new(JOINT_PRIOR),
            additive: Hyperparameter::new(ADDITIVE_PRIOR),
            noise: Hyperparameter::new(NOISE_PRIOR),
            hints: Hyperparameter::new(EFFECT_PRIOR),
        }
    }

    /// A table of covariances with `sites`, whose groups are places in `groups`.
    pub fn table(&self, space: &Space, groups: &[usize], sites: &[Site<'_>]) -> Table {
        let correlation =
            |a: usize, b: usize| self.likeness.as_ref().map_or(1.0, |likeness| likeness.correlation(a, b));
        let scales = Scales {
            weights: self.weights.iter().map(Hyperparameter::get).collect(),
            joint: self.joint.get(),
            additive: self.additive.get(),
            noise: self.noise.get() + LEAST_NOISE,
            hints: self.hints.get(),
            level: if groups.len() > 1 { LEVEL_VARIANCE } else { 0.0 },
            correlations: groups
                .iter()
                .map(|&a| groups.iter().map(|&b| correlation(a, b)).collect())
                .collect(),
        };
        Table::new(space, &self.features, scales, sites)
    }

    /// Takes one step towards the most probable hyperparameters (Rasmussen and Williams, 2006, equation 5.9).
    pub fn gradient_step(&mut self, space: &Space, groups: &[usize], sites: &[Site<'_>], residuals: &[f64]) {
        let mut table = self.table(space, groups, sites);
        let factor = table.factor(space, sites);
        let solved = factor.solve(residuals.to_vec());
        let mut slopes = vec![0.0; self.weights.len()];
        let mut pair_slopes = vec![vec![0.0; groups.len()]; groups.len()];
        let (mut joint, mut additive, mut noise, mut hints) = (0.0, 0.0, 0.0, 0.0);
        let mut axis_slopes = vec![0.0; sites.len()];
        let mut distances = vec![0.0; sites.len()];
        let per_axis = table.scales.additive / space.varied.len() as f64;
        for (i, mut covariance_slopes) in factor.inverse().into_iter().enumerate() {
            let site = &sites[i];
            for (entry, other) in covariance_slopes.iter_mut().zip(&solved) {
                *entry = solved[i] * other - *entry;
            }
            covariance_slopes[i] /= 2.0;
            noise += covariance_slopes[i] * self.noise.get();
            for (own, others) in site.hints.iter().zip(&table.hints) {
                hints += table.scales.hints * own * dot(&covariance_slopes, others);
            }
            table.compare(space, site.point);
            for (j, slope) in covariance_slopes.iter_mut().enumerate() {
                *slope *= table.scales.correlations[site.group][sites[j].group];
                pair_slopes[site.group][sites[j].group] += *slope * (table.joint[j] + table.additive[j]);
            }
            joint += dot(&covariance_slopes, &table.joint);
            additive += dot(&covariance_slopes, &table.additive);
            for (f, feature) in self.features.iter().enumerate() {
                if f == 0 || self.features[f - 1].axis != feature.axis {
                    let parts =
                        table.similarity[&(feature.axis, site.point[feature.axis])].iter().zip(&table.joint);
                    for ((axis_slopes, covariance_slopes), (similarity, joint)) in
                        axis_slopes.iter_mut().zip(&covariance_slopes).zip(parts)
                    {
                        *axis_slopes = covariance_slopes * (joint + per_axis * similarity);
                    }
                }
                let coordinates = &table.coordinates[f];
                let own = coordinates[i];
                for (distance, &other) in distances.iter_mut().zip(&coordinates[..i]) {
                    *distance = feature.distance(own, other);
                }
                slopes[f] -= table.scales.weights[f] * dot(&axis_slopes[..i], &distances);
            }
        }
        let scales = [
            (&mut self.joint, joint),
            (&mut self.additive, additive),
            (&mut self.noise, noise),
            (&mut self.hints, hints),
        ];
        for (hyperparameter, slope) in self.weights.iter_mut().zip(slopes).chain(scales) {
            hyperparameter.climb(slope, self.settings.learning_rate);
        }
        if let Some(likeness) = &mut self.likeness {
            likeness.climb(groups, &pair_slopes);
        }
    }
}
