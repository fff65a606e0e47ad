//! Decides which rows of a traced job fail the gate, and which are worth more samples.
//!
//! The total says whether the job got slower. A kernel that comes or goes fails nothing. One that regressed
//! while the total held fails, unless the other kernels that changed make up for it, since work often moves between kernels.

use trace::GPU_PART;

use crate::metric::Metric;
use crate::model::{Row, Verdict};
use crate::policy::Policy;

/// `job` holds the rows of one case and metric.
pub fn settle(job: &mut [Row], metric: &Metric, policy: &Policy) {
    for row in job.iter_mut().filter(|row| row.kernel.is_some() && row.verdict == Verdict::Missing) {
        row.verdict = Verdict::Gone;
    }
    // Where the total fails, its kernels are its explanation and no further failures.
    let is_slower = job.iter().any(|row| is_total(row) && row.verdict == Verdict::Regressed && row.fails);
    let has_hidden_loss = !is_slower && has_net_loss(job);
    for row in job.iter_mut().filter(|row| !is_total(row)) {
        if row.kernel.is_some() {
            row.explains_total = is_slower && is_clearly_slower(row) && !row.is_waived;
            row.fails &= is_clearly_slower(row) && has_hidden_loss;
            row.cannot_tell = false;
        }
        // Tiny kernels and the program's own timers are far noisier than the total. Waiting until each is
        // cleared would take the most samples for every job.
        if row.kernel.is_some() || !policy.fails_on(Verdict::Undecided) {
            row.needs_samples &= row.cannot_tell || looks_worse(row, metric);
        }
    }
}

/// One sample a side shows no noise, and small kernels have much.
pub fn is_clearly_slower(row: &Row) -> bool {
    row.verdict == Verdict::Regressed && row.p_value.is_some()
}

pub fn is_total(row: &Row) -> bool {
    row.part.as_deref() == Some(GPU_PART)
}

/// Whether the kernels that changed, taken together, are worse by more than their tolerance.
fn has_net_loss(job: &[Row]) -> bool {
    let (mut loss, mut allowed) = (0.0, 0.0);
    for row in job.iter().filter(|row| has_changed(row)) {
        if let Some(kernel) = &row.kernel {
            loss += kernel.totals[1] - kernel.totals[0];
            allowed += kernel.totals[0] * row.tolerance.as_f64() / 100.0;
        }
    }
    loss > allowed
}

pub fn has_changed(row: &Row) -> bool {
    matches!(row.verdict, Verdict::Regressed | Verdict::Improved | Verdict::New | Verdict::Gone)
}

/// Whether the estimate is beyond the tolerance, and the interval lies wholly on the worse side.
fn looks_worse(row: &Row, metric: &Metric) -> bool {
    let (Some(change), Some(interval)) = (row.change(), row.interval) else { return false };
    metric.sign() * change > row.tolerance.as_f64() && interval.iter().all(|end| metric.sign() * end > 0.0)
}
