//! Decides what each verdict means for the gate, and which rows are worth more samples.
//!
//! In a traced job, the total says whether the job got slower. The busy time fails a job too, unless the job is shown
//! to be faster. So does a kernel that regressed, unless the other kernels that changed make up for it, since work
//! often moves between kernels. One that comes or goes fails nothing. Tiny kernels and a traced program's own timers
//! are far noisier than the total, so some always look worse. One keeps the gate from passing only if it stands out
//! among the rows of its job.

use crate::model::{Basis, Outcome, Part, Reason, Row, Side, SuiteVerdict, Traced, Verdict};
use crate::policy::Policy;

/// A kernel is not blamed for losing less than this share of all work in its job. One of a microsecond or two can
/// differ by several percent between processes, and nobody waits for that.
const LEAST_LOSS: f64 = 1e-4;

/// What the rows of one case and metric show together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Job {
    /// It has no trace.
    Untraced,
    /// Its total regressed, and fails the gate.
    Slower,
    /// Its steady time is shown to be shorter, whatever became of its details.
    Faster,
    /// Its total did neither, but its busy time regressed and fails the gate.
    Busier,
    /// None of that holds, but the kernels that changed are worse when taken together.
    HidesLoss,
    /// Neither its total nor its details are to blame.
    Holds,
}

/// Sets the outcome of each row and suite. The rows of one job must follow each other.
pub fn decide(rows: &mut [Row], suites: &mut [SuiteVerdict], policy: &Policy) {
    for rows in rows.chunk_by_mut(is_same_job) {
        let job = Job::of(rows);
        let stands_out_below = policy.alpha / rows.len() as f64;
        let may_hide_loss = has_net_loss(rows, |row| has_changed(row) || looks_worse(row, stands_out_below));
        let least_loss =
            LEAST_LOSS * rows.iter().filter_map(Row::work).map(|work| work.totals.old).sum::<f64>();
        for row in rows {
            if row.work().is_some() && !can_be_blamed(row, least_loss) {
                row.outcome = without_blame(policy.outcome_of(row.verdict, row.is_waived));
                continue;
            }
            let is_suspect = looks_worse(row, stands_out_below) && (may_hide_loss || row.work().is_none());
            row.outcome = outcome_of(row, job, is_suspect, policy);
            row.needs_samples = needs_samples(row, job, policy);
        }
    }
    for suite in &mut *suites {
        suite.outcome = policy.outcome_of(suite.verdict, false);
    }
    reopen_undecided_suites(rows, suites);
}

pub fn is_same_job(a: &Row, b: &Row) -> bool {
    (&a.case, a.metric) == (&b.case, b.metric)
}

impl Job {
    fn of(rows: &[Row]) -> Self {
        let has_regressed = |row: &Row| row.verdict == Verdict::Regressed && !row.is_waived;
        let is_faster = |row: &Row| matches!(row.verdict, Verdict::Improved | Verdict::SlightlyBetter);
        let mut steady = rows.iter().filter(|row| row.part == Part::Job).peekable();
        if !rows.iter().any(Row::is_detail) {
            Self::Untraced
        } else if rows.iter().any(|row| row.job().is_some() && has_regressed(row)) {
            Self::Slower
        } else if steady.peek().is_some() && steady.all(is_faster) {
            Self::Faster
        } else if rows.iter().any(|row| row.part == Part::Busy && has_regressed(row)) {
            Self::Busier
        } else if has_net_loss(rows, has_changed) {
            Self::HidesLoss
        } else {
            Self::Holds
        }
    }
}

/// `is_suspect` says whether a row of a traced job looks worse, stands out, and would fail if that were proven.
fn outcome_of(row: &Row, job: Job, is_suspect: bool, policy: &Policy) -> Outcome {
    let own = policy.outcome_of(row.verdict, row.is_waived);
    if job == Job::Untraced || own == Outcome::Passes {
        return own;
    }
    match row.traced.as_deref() {
        None if own == Outcome::CannotTell && row.verdict.is_open() && !is_suspect => Outcome::Excused,
        None | Some(Traced::Total(_)) => own,
        Some(Traced::Busy) if !matches!(job, Job::Slower | Job::Faster) => own,
        Some(Traced::Work(_)) => match (own, job) {
            // Where the total fails, its kernels are its explanation and no further failures.
            (Outcome::Fails, Job::Slower | Job::Busier) if is_clearly_slower(row) => Outcome::ExplainsTotal,
            (Outcome::Fails, Job::HidesLoss) if is_clearly_slower(row) => Outcome::Fails,
            (Outcome::Fails | Outcome::CannotTell, Job::Holds) if is_suspect => Outcome::CannotTell,
            _ => Outcome::Excused,
        },
        Some(_) => Outcome::Excused,
    }
}

/// Whether the row is a kernel that adds more than `least_loss` to the total. One that only runs at start-up adds
/// nothing. A copy's time depends on the host, and counts through the totals.
fn can_be_blamed(row: &Row, least_loss: f64) -> bool {
    row.part.kernel().is_some() && row.work().is_some_and(|work| work.totals.difference() > least_loss)
}

fn without_blame(own: Outcome) -> Outcome {
    if own == Outcome::Passes { own } else { Outcome::Excused }
}

fn needs_samples(row: &Row, job: Job, policy: &Policy) -> bool {
    let is_open = match &row.basis {
        Basis::NoComparison(reason) => matches!(reason, Reason::AllDisturbed(_)),
        // More samples were asked for than are left, and one a side shows no noise.
        Basis::OneSample => Side::BOTH.iter().any(|&side| !row.sides[side].set_aside.is_empty()),
        Basis::Test { .. } => row.verdict.is_open(),
    };
    let may_matter = row.outcome == Outcome::CannotTell || looks_worse(row, policy.alpha / 2.0);
    // Waiting until each kernel and timer of a traced job is cleared would take the most samples for every job.
    let matters = match row.traced.as_deref() {
        Some(Traced::Total(_)) => true,
        Some(Traced::Busy) => !matches!(job, Job::Slower | Job::Faster),
        Some(Traced::KernelSum) => false,
        Some(Traced::Work(_)) => may_matter && job != Job::Faster,
        None => {
            may_matter
                || job == Job::Untraced
                || policy.outcome_of(Verdict::Undecided, false) == Outcome::Fails
        }
    };
    is_open && !row.is_waived && matters
}

/// Measuring a whole suite again is worth it only if nothing else would settle it, or the gate's answer.
fn reopen_undecided_suites(rows: &mut [Row], suites: &[SuiteVerdict]) {
    if suites.iter().any(|suite| suite.verdict.is_failure())
        || rows.iter().any(|row| row.fails() && row.verdict.is_failure())
    {
        return;
    }
    let mut is_reopened: Vec<bool> = suites.iter().map(|suite| suite.verdict.is_open()).collect();
    for suite in rows.iter().filter(|row| row.needs_samples).filter_map(|row| row.suite) {
        is_reopened[suite] = false;
    }
    for row in rows {
        row.needs_samples |= row.suite.is_some_and(|suite| is_reopened[suite]);
    }
}

/// This is true only after a statistical test, since one sample cannot show that a noisy kernel regressed.
pub fn is_clearly_slower(row: &Row) -> bool {
    row.verdict == Verdict::Regressed && matches!(row.basis, Basis::Test { .. })
}

pub fn has_changed(row: &Row) -> bool {
    matches!(row.verdict, Verdict::Regressed | Verdict::Improved | Verdict::New | Verdict::Gone)
}

/// Whether the kernels that `count`, taken together, are worse by more than their tolerance.
fn has_net_loss(job: &[Row], count: impl Fn(&Row) -> bool) -> bool {
    let (mut loss, mut allowed) = (0.0, 0.0);
    for row in job.iter().filter(|row| count(row)) {
        if let Some(kernel) = row.work() {
            loss += kernel.totals.difference();
            allowed += kernel.totals.old * row.tolerance.as_f64() / 100.0;
        }
    }
    loss > allowed
}

/// Whether the row is undecided with an estimate beyond its tolerance, and a p-value `below` this.
fn looks_worse(row: &Row, below: f64) -> bool {
    row.verdict == Verdict::LooksWorse && matches!(row.basis, Basis::Test { p_value, .. } if p_value < below)
}
