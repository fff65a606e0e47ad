//! What the results say about a point that has not been measured.

use std::f64::consts::{SQRT_2, TAU};

use statrs::function::erf::erfc;

use super::cholesky::{Cholesky, dot};
use super::covariance::{Covariance, Table};
use super::sample::Sample;
use crate::constants::candidates::{FIRST_RESULTS, LEAST_VARIANCE};
use crate::space::{Point, Space};

type Prior<'a> = Box<dyn Fn(&[u32]) -> f64 + 'a>;

pub(super) struct Posterior<'a> {
    table: Table<'a>,
    factor: Cholesky,
    prior: Prior<'a>,
    solved: Vec<f64>,
    variance: f64,
    /// The score to beat.
    best: f64,
}

impl<'a> Posterior<'a> {
    /// Each pending point is taken to score as predicted, which leaves less to learn near it (the "kriging believer"
    /// of Ginsbourger, Le Riche and Carraro, 2010).
    pub fn new(space: &'a Space, covariance: &'a Covariance, sample: &Sample, pending: &[Point]) -> Self {
        let points: Vec<&[u32]> =
            sample.points.iter().copied().chain(pending.iter().map(Vec::as_slice)).collect();
        let mut table = Table::new(space, covariance, &points);
        let mut factor = table.factor(&sample.points);
        let prior = Box::new(sample.prior(space, &covariance.features));
        let solved = factor.solve(sample.residuals(space, &covariance.features));
        let fitted =
            sample.scores.iter().zip(&solved).map(|(score, solved)| score - covariance.noise() * solved);
        let mut best = fitted.fold(f64::INFINITY, f64::min);
        for point in pending {
            let row = table.row(point);
            best = best.min(prior(point) + dot(row, &solved));
            factor.push(row, covariance.noise());
        }
        Self { table, factor, prior, solved, variance: covariance.variance(), best }
    }

    pub fn mean(&mut self, point: &[u32]) -> f64 {
        (self.prior)(point) + dot(self.table.row(point), &self.solved)
    }

    /// The expected improvement (Jones, Schonlau and Welch, 1998), if it is above `least`.
    pub fn expected_improvement(&mut self, point: &[u32], least: f64) -> Option<f64> {
        let row = self.table.row(point);
        let lead = self.best - (self.prior)(point) - dot(row, &self.solved);
        let mut variance = self.variance;
        let mut done = 0;
        // Each result can only lower the variance, so most points are ruled out after the first few.
        loop {
            let upto = (done * 2).max(FIRST_RESULTS).min(row.len());
            self.factor.forward(row, done..upto);
            variance -= dot(&row[done..upto], &row[done..upto]);
            done = upto;
            let spread = variance.max(LEAST_VARIANCE).sqrt();
            let z = lead / spread;
            let gain = (lead * erfc(-z / SQRT_2) / 2.0 + spread * (-z * z / 2.0).exp() / TAU.sqrt()).max(0.0);
            if gain <= least || done == row.len() {
                return (gain > least).then_some(gain);
            }
        }
    }
}
