//! Hands the cases with repeated samples to the `stats` crate, and puts its answers into their rows.

use indexmap::IndexSet;
use stats::{CaseAssessment, Pair, SuiteChange};

use super::launches::is_kernel_time;
use super::processes;
use super::scale::Scale;
use crate::load::Series;
use crate::metric::Metric;
use crate::model::{
    Basis, Condition, MetricUsed, Note, Outcome, Row, SetAside, SetAsideReason, Side, Sides, SuiteVerdict,
    Verdict, percent_change,
};

/// A host's speed differs by several percent between processes, so a job that waits for its host cannot be held to
/// a tight tolerance. It is settled once it cannot have lost more than its tolerance and this share of its idle time.
const IDLE_ALLOWANCE: f64 = 0.1;

/// The cases that are also judged together.
#[derive(PartialEq, Eq, Hash)]
enum Group<'a> {
    Suite {
        metric: usize,
        model: Option<&'a str>,
    },
    /// A waived case must not fail a suite, and the details of a trace count through its total.
    Alone {
        row: usize,
    },
}

/// Cases share their noise level and one false-alarm budget, so they are collected and then tested together.
#[derive(Default)]
pub struct Tests<'a> {
    pairs: Vec<Pair>,
    /// The index of each pair's row, and the scale of its values.
    rows: Vec<(usize, Scale)>,
    groups: IndexSet<Group<'a>>,
}

impl<'a> Tests<'a> {
    /// Adds the samples of `sides`, which ran on `model`. `row` is their row, and will be at `index`.
    pub fn add(
        &mut self,
        index: usize,
        row: &mut Row,
        sides: Sides<&Series>,
        model: Option<&'a str>,
        metric: &Metric,
    ) {
        let scale = Scale::new(metric, sides.old.values.iter().chain(&sides.new.values));
        // One process against several needs no repetitions: the several show how much processes differ.
        let Sides { old, new } = if processes::is_one(sides.old) && processes::is_one(sides.new) {
            row.conditions.push(Condition::OneProcessASide);
            sides.map(processes::repetitions)
        } else {
            sides.map(|series| processes::reduce(series, &scale))
        };
        if !old.far_repetitions.is_empty() || !new.far_repetitions.is_empty() {
            row.notes
                .push(Note::WorstRepetitions(Sides { old: old.far_repetitions, new: new.far_repetitions }));
        }

        let group = if row.is_waived || row.is_detail() {
            Group::Alone { row: index }
        } else {
            Group::Suite { metric: row.metric, model }
        };
        self.pairs.push(Pair {
            values: [scale.to_logs(&old.values), scale.to_logs(&new.values)],
            devices: [old.places, new.places],
            group: self.groups.insert_full(group).0,
            tolerance: scale.tolerance(row.tolerance.as_f64(), &old.values),
        });
        (row.sides.old.samples, row.sides.new.samples) = (old.values, new.values);
        self.rows.push((index, scale));
    }

    /// Sets the verdict and the estimates of each row that was added. Returns the verdicts on the suites.
    pub fn run(self, alpha: f64, rows: &mut [Row], metrics: &[MetricUsed]) -> Vec<SuiteVerdict> {
        let assessment = stats::assess(&self.pairs, alpha);
        let mut suites = Vec::new();
        let mut suite_of_group = vec![None; self.groups.len()];
        for (number, change) in assessment.suites.iter().enumerate() {
            if let (Some(change), &Group::Suite { metric, model }) = (change, &self.groups[number]) {
                suite_of_group[number] = Some(suites.len());
                suites.push(suite_verdict(change, metric, model, metrics));
            }
        }
        for (((index, scale), case), pair) in self.rows.iter().zip(&assessment.cases).zip(&self.pairs) {
            let row = &mut rows[*index];
            row.suite = suite_of_group[pair.group];
            fill_in(row, case, scale);
            if is_settled_by_allowance(row.verdict, row.interval(), &[row], metrics) {
                row.verdict = Verdict::Same;
                row.notes.retain(|note| !matches!(note, Note::Advice(_)));
                row.notes.push(Note::LimitedByHost { idle_share: idle_share(row, metrics) });
            }
        }
        for (number, suite) in suites.iter_mut().enumerate().filter(|(_, suite)| suite.verdict.is_open()) {
            let members: Vec<&Row> = rows.iter().filter(|row| row.suite == Some(number)).collect();
            if is_settled_by_allowance(suite.verdict, Some(suite.interval), &members, metrics) {
                suite.verdict = Verdict::Same;
            }
        }
        suites
    }
}

/// Whether an open `verdict` on one or more `rows` shows no slowdown, and excludes one beyond their allowance.
fn is_settled_by_allowance(
    verdict: Verdict,
    interval: Option<[f64; 2]>,
    rows: &[&Row],
    metrics: &[MetricUsed],
) -> bool {
    let mean = |of: &dyn Fn(&Row) -> f64| rows.iter().map(|row| of(row)).sum::<f64>() / rows.len() as f64;
    let allowance = 100.0 * IDLE_ALLOWANCE * mean(&|row| idle_share(row, metrics));
    let most = mean(&|row| row.tolerance.as_f64()) + allowance;
    verdict.is_open() && allowance > 0.0 && interval.is_some_and(|[low, high]| low <= 0.0 && high <= most)
}

fn idle_share(row: &Row, metrics: &[MetricUsed]) -> f64 {
    row.job().filter(|_| is_kernel_time(&metrics[row.metric].metric)).map_or(0.0, |job| job.idle_share)
}

fn fill_in(row: &mut Row, case: &CaseAssessment, scale: &Scale) {
    let [old, new] = case.centres.map(|centre| scale.to_value(centre));
    let [low, high] = scale.to_range(case.centres[1], case.margin).map(|end| percent_change(old, end));
    row.verdict = case.decision.into();
    row.basis = Basis::Test { p_value: case.p_value, interval: low.zip(high).map(Into::into) };
    (row.sides.old.centre, row.sides.new.centre) = (Some(old), Some(new));

    if let Some(tail) = case.slow_tail {
        row.notes.push(Note::SlowTail { slow_samples: tail.slow_samples.into(), factor: tail.height.exp() });
    }
    let indexes = Sides::from(case.set_aside.each_ref());
    let outliers: Sides<Vec<f64>> =
        Sides::from_fn(|side| indexes[side].iter().map(|&index| row.sides[side].samples[index]).collect());
    for side in Side::BOTH {
        let set_aside = |&value: &f64| SetAside { value, reason: SetAsideReason::Outlier };
        row.sides[side].set_aside.extend(outliers[side].iter().map(set_aside));
    }
    if outliers != Sides::default() {
        row.notes.push(Note::Outliers(outliers));
    }
    row.notes.extend(case.advice.map(Note::Advice));
}

fn suite_verdict(
    found: &SuiteChange,
    metric: usize,
    model: Option<&str>,
    metrics: &[MetricUsed],
) -> SuiteVerdict {
    let mut title = "the whole suite".to_owned();
    if metrics.len() > 1 {
        title += &format!(" ({})", metrics[metric].metric.name);
    }
    if let Some(model) = model {
        title += &format!(" on {model}");
    }
    let change = metrics[metric].metric.sign() * found.change;
    let percent = |log: f64| (100.0 * log.exp_m1()).min(f64::MAX);
    SuiteVerdict {
        title,
        metric,
        verdict: found.decision.into(),
        change: percent(change),
        interval: [change - found.margin, change + found.margin].map(percent),
        cases: found.cases,
        outcome: Outcome::CannotTell,
    }
}
