//! Scores one explanation: that the case steps in certain cells, and nowhere else.
//!
//! The steps' sizes and the noise are fitted by reweighted least squares, which is the EM algorithm for Student's
//! t. Laplace's approximation then charges for each size that was free to fit.

use crate::constants::{FIT_PASSES, LEAST_NOISE_SHARE, NOISE_FREEDOM, STEP_COUNT_PRIOR, STEP_SCATTER_SHARE};
use crate::evidence::Evidence;

const MOST_STEPS: usize = STEP_COUNT_PRIOR.len() - 1;
type Vector = [f64; MOST_STEPS];

pub struct Fit {
    /// The size of each step.
    pub sizes: Vec<f64>,
    /// The scale of the noise in one difference, squared.
    pub variance: f64,
    /// The logarithm of the probability of the evidence, up to a constant.
    pub log_likelihood: f64,
}

/// `spans` has, for each difference and cell, 1 if only its second commit contains the cell, and -1 if only its
/// first does. `cells` are those with a step.
pub fn fit(evidence: &Evidence, spans: &[Vec<f64>], cells: &[usize]) -> Fit {
    let count = cells.len();
    let rows: Vec<(Vector, f64)> = (spans.iter().zip(&evidence.differences))
        .map(|(span, difference)| {
            (std::array::from_fn(|step| cells.get(step).map_or(0.0, |&cell| span[cell])), difference.change)
        })
        .collect();
    let expected = evidence.whole_change / count.max(1) as f64;
    let prior_precision = (STEP_SCATTER_SHARE * evidence.whole_change).powi(-2);
    let least_variance = (LEAST_NOISE_SHARE * evidence.least_step()).powi(2);

    let mut sizes = [expected; MOST_STEPS];
    let squared_error = |(span, change): &(Vector, f64), sizes: &Vector| {
        (change - span.iter().zip(sizes).map(|(span, size)| span * size).sum::<f64>()).powi(2)
    };
    // Starting from a noise as large as the change lets every measurement count at first.
    let mut variance = evidence.whole_change.powi(2);
    let mut log_determinant = 0.0;
    for _ in 0..FIT_PASSES {
        let mut matrix = [[0.0; MOST_STEPS]; MOST_STEPS];
        let mut target = [prior_precision * expected; MOST_STEPS];
        for (step, row) in matrix.iter_mut().enumerate() {
            row[step] = prior_precision;
        }
        let weight_of = |error: f64| (NOISE_FREEDOM + 1.0) / (NOISE_FREEDOM + error / variance);
        for row in &rows {
            let (span, change) = row;
            let weight = weight_of(squared_error(row, &sizes)) / variance;
            for step in 0..count {
                target[step] += weight * span[step] * change;
                for other in 0..count {
                    matrix[step][other] += weight * span[step] * span[other];
                }
            }
        }
        (sizes, log_determinant) = solve(matrix, target);
        let errors = rows.iter().map(|row| squared_error(row, &sizes));
        let weighted: f64 = errors.map(|error| weight_of(error) * error).sum();
        variance = least_variance.max(weighted / rows.len().saturating_sub(count).max(1) as f64);
    }

    let mut log_likelihood = (MOST_STEPS as f64 * prior_precision.ln() - log_determinant) / 2.0;
    for size in &sizes[..count] {
        log_likelihood -= prior_precision * (size - expected).powi(2) / 2.0;
    }
    for row in &rows {
        let surprise = (squared_error(row, &sizes) / (NOISE_FREEDOM * variance)).ln_1p();
        log_likelihood -= (variance.ln() + (NOISE_FREEDOM + 1.0) * surprise) / 2.0;
    }
    Fit { sizes: sizes[..count].to_vec(), variance, log_likelihood }
}

/// Solves a positive definite system by elimination. Also returns the logarithm of its determinant.
fn solve(mut matrix: [Vector; MOST_STEPS], mut target: Vector) -> (Vector, f64) {
    for pivot in 0..MOST_STEPS {
        let pivot_row = matrix[pivot];
        for row in (0..MOST_STEPS).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / pivot_row[pivot];
            for (entry, above) in matrix[row].iter_mut().zip(pivot_row) {
                *entry -= factor * above;
            }
            target[row] -= factor * target[pivot];
        }
    }
    let diagonal: Vector = std::array::from_fn(|step| matrix[step][step]);
    (std::array::from_fn(|step| target[step] / diagonal[step]), diagonal.iter().product::<f64>().ln())
}
