//! What the results say about a point that has not been measured, in the first group of their sample.

use std::f64::consts::{SQRT_2, TAU};

use statrs::function::erf::erfc;

use super::cholesky::{Cholesky, dot};
use super::covariance::Covariance;
use super::observations::Observations;
use super::table::{Site, Table};
use crate::constants::LEAST_SPREAD;
use crate::constants::candidates::FIRST_RESULTS;

pub(super) struct Posterior<'a> {
    observations: &'a Observations<'a>,
    table: Table,
    factor: Cholesky,
    solved: Vec<f64>,
    /// The score to beat, unless the group has nothing measured or pending.
    best: Option<f64>,
}

impl<'a> Posterior<'a> {
    /// Each pending point is taken to score as predicted, which leaves less to learn near it (the "kriging believer"
    /// of Ginsbourger, Le Riche and Carraro, 2010).
    pub fn new(covariance: &Covariance, observations: &'a Observations<'a>, pending: &[Site<'_>]) -> Self {
        let Observations { space, groups, sites, scores, .. } = observations;
        let all: Vec<Site<'_>> = sites.iter().chain(pending).cloned().collect();
        let mut table = covariance.table(space, groups, &all);
        let mut factor = table.factor(space, sites);
        let solved = factor.solve(observations.residuals());
        let noise = table.scales.noise;
        let own = sites.iter().take_while(|site| site.group == 0).count();
        let mut fitted: Vec<f64> = (0..own).map(|index| scores[index] - noise * solved[index]).collect();
        for site in pending {
            let row = table.row(space, site);
            if site.group == 0 {
                fitted.push(observations.expected(site) + dot(row, &solved));
            }
            factor.push(row, noise);
        }
        Self { observations, table, factor, solved, best: fitted.into_iter().reduce(f64::min) }
    }

    /// Moves the score to beat this `share` of the way to the best that is predicted for `points`, if that is better.
    pub fn aim_towards<'b>(&mut self, points: impl Iterator<Item = &'b [u32]>, share: f64) {
        if let Some(own) = self.best {
            let predicted = points.map(|point| self.mean(point)).fold(own, f64::min);
            self.best = Some(own + share * (predicted - own));
        }
    }

    /// Makes the score to beat better by `margin`.
    pub fn aim_beyond(&mut self, margin: f64) {
        self.best = self.best.map(|best| best - margin);
    }

    pub fn mean(&mut self, point: &[u32]) -> f64 {
        let site = self.observations.site(0, point);
        self.observations.expected(&site) + dot(self.table.row(self.observations.space, &site), &self.solved)
    }

    /// The standard deviation of the score of `point`.
    pub fn deviation(&mut self, point: &[u32]) -> f64 {
        let site = self.observations.site(0, point);
        let variance = self.table.variance(&site);
        let row = self.table.row(self.observations.space, &site);
        self.factor.forward(row, 0..row.len());
        (variance - dot(row, row)).max(LEAST_SPREAD).sqrt()
    }

    /// The expected improvement (Jones, Schonlau and Welch, 1998), if it is above `least`. While there is no score
    /// to beat, the gain is simply larger for a better prediction.
    pub fn expected_improvement(&mut self, point: &[u32], least: f64) -> Option<f64> {
        let Some(best) = self.best else {
            return Some((-self.mean(point)).exp()).filter(|&gain| gain > least);
        };
        let site = self.observations.site(0, point);
        let mut variance = self.table.variance(&site);
        let row = self.table.row(self.observations.space, &site);
        let lead = best - self.observations.expected(&site) - dot(row, &self.solved);
        let mut done = 0;
        // Each result can only lower the variance, so most points are ruled out after the first few.
        loop {
            let upto = (done * 2).max(FIRST_RESULTS).min(row.len());
            self.factor.forward(row, done..upto);
            variance -= dot(&row[done..upto], &row[done..upto]);
            done = upto;
            let spread = variance.max(LEAST_SPREAD).sqrt();
            let z = lead / spread;
            let gain = (lead * erfc(-z / SQRT_2) / 2.0 + spread * (-z * z / 2.0).exp() / TAU.sqrt()).max(0.0);
            if gain <= least || done == row.len() {
                return (gain > least).then_some(gain);
            }
        }
    }
}
