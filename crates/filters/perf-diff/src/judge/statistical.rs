//! Hands the cases with repeated samples to the `stats` crate, and puts its answers into their rows.

use rust_decimal::Decimal;
use stats::Pair;

use super::scale::Scale;
use crate::load::Series;
use crate::metric::Metric;
use crate::model::{Row, percent_change};

/// Cases share their noise level and one false-alarm budget, so they are collected and then tested together.
#[derive(Default)]
pub struct Tests {
    pairs: Vec<Pair>,
    /// The index of each pair's row, and the scale of its values.
    rows: Vec<(usize, Scale)>,
}

impl Tests {
    pub fn add(&mut self, row: usize, old: &Series, new: &Series, metric: &Metric, tolerance: Decimal) {
        let scale = Scale::new(metric, old.values.iter().chain(&new.values));
        self.pairs.push(Pair {
            values: [scale.to_logs(&old.values), scale.to_logs(&new.values)],
            devices: [old.places.clone(), new.places.clone()],
            tolerance: scale.tolerance(tolerance.as_f64(), &old.values),
        });
        self.rows.push((row, scale));
    }

    /// Sets the verdict and the estimates of each row that was added.
    pub fn run(self, alpha: f64, rows: &mut [Row]) {
        for ((index, scale), result) in self.rows.into_iter().zip(stats::compare(&self.pairs, alpha)) {
            let [old, new] = result.centres.map(|centre| scale.to_value(centre));
            let [low, high] = scale.to_range(result.centres[1], result.margin);
            let row = &mut rows[index];
            row.verdict = result.decision.into();
            row.old.centre = Some(old);
            row.new.centre = Some(new);
            if let (Some(low), Some(high)) = (percent_change(old, low), percent_change(old, high)) {
                row.interval = Some([low, high]);
            }
            row.p_value = Some(result.p_value);
            row.outliers = result.outliers;
        }
    }
}
