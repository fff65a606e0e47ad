//! Hands the cases with repeated samples to the `stats` crate, and puts its answers into their rows.

use indexmap::IndexSet;
use stats::{CaseAssessment, Look, Pair, SuiteChange};

use super::notes;
use super::processes::{self, Independent};
use super::scale::Scale;
use crate::load::pairing::Paired;
use crate::metric::Metric;
use crate::model::{MetricUsed, Row, SetAside, SetAsideReason, SuiteVerdict, percent_change};

/// The cases that are also judged together.
#[derive(PartialEq, Eq, Hash)]
enum Group<'a> {
    Suite {
        metric: usize,
        model: Option<&'a str>,
    },
    /// A waived case must not fail a suite, and a kernel counts through the total of its trace.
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
    /// The index into `groups` for each pair.
    group_of: Vec<usize>,
}

impl<'a> Tests<'a> {
    /// Adds the samples of `paired`, which ran on `model`. `row` is its row, and will be at `index`.
    pub fn add(
        &mut self,
        index: usize,
        row: &mut Row,
        paired: &Paired,
        model: Option<&'a str>,
        metric: &Metric,
    ) {
        let sides = [&paired.old, &paired.new];
        let scale = Scale::new(metric, paired.old.values.iter().chain(&paired.new.values));
        // One process against several needs no repetitions: the several show how much processes differ.
        row.has_one_process_a_side = sides.into_iter().all(processes::is_one);
        let [old, new]: [Independent; 2] = if row.has_one_process_a_side {
            sides.map(processes::repetitions)
        } else {
            sides.map(|series| processes::reduce(series, &scale))
        };
        let far = [&old.far_repetitions[..], &new.far_repetitions];
        row.notes.extend(notes::listing("set aside as the worst repetition of a process", far, metric));

        self.pairs.push(Pair {
            values: [scale.to_logs(&old.values), scale.to_logs(&new.values)],
            devices: [old.places, new.places],
            tolerance: scale.tolerance(row.tolerance.as_f64(), &old.values),
        });
        (row.old.samples, row.new.samples) = (old.values, new.values);
        self.rows.push((index, scale));
        let group = if row.is_waived || row.kernel.is_some() {
            Group::Alone { row: index }
        } else {
            Group::Suite { metric: row.metric, model }
        };
        self.group_of.push(self.groups.insert_full(group).0);
    }

    /// Sets the verdict and the estimates of each row that was added. Returns the verdicts on the suites.
    pub fn run(self, alpha: f64, look: Look, rows: &mut [Row], metrics: &[MetricUsed]) -> Vec<SuiteVerdict> {
        let assessment = stats::assess_groups(&self.pairs, &self.group_of, alpha, look);
        let mut suites = Vec::new();
        let mut suite_of_group = vec![None; self.groups.len()];
        for (number, change) in assessment.suites.iter().enumerate() {
            if let (Some(change), &Group::Suite { metric, model }) = (change, &self.groups[number]) {
                suite_of_group[number] = Some(suites.len());
                suites.push(suite_verdict(change, metric, model, metrics));
            }
        }
        for (((index, scale), case), group) in self.rows.iter().zip(&assessment.cases).zip(self.group_of) {
            let row = &mut rows[*index];
            row.suite = suite_of_group[group];
            fill_in(row, case, scale, &metrics[row.metric].metric);
        }
        suites
    }
}

fn fill_in(row: &mut Row, case: &CaseAssessment, scale: &Scale, metric: &Metric) {
    let result = &case.comparison;
    let [old, new] = result.centres.map(|centre| scale.to_value(centre));
    let [low, high] = scale.to_range(result.centres[1], result.margin);
    row.verdict = result.decision.into();
    row.old.centre = Some(old);
    row.new.centre = Some(new);
    if let (Some(low), Some(high)) = (percent_change(old, low), percent_change(old, high)) {
        row.interval = Some([low, high]);
    }
    row.p_value = Some(result.p_value);
    row.outliers = result.outliers;

    if let Some(tail) = &case.slow_tail {
        row.notes.push(notes::slow_tail(tail, [row.old.samples.len(), row.new.samples.len()]));
    }
    let mut outliers: [Vec<f64>; 2] = Default::default();
    for (number, side) in [&mut row.old, &mut row.new].into_iter().enumerate() {
        outliers[number] = case.set_aside[number].iter().map(|&index| side.samples[index]).collect();
        let set_aside = |&value: &f64| SetAside { value, reason: SetAsideReason::Outlier };
        side.set_aside.extend(outliers[number].iter().map(set_aside));
    }
    row.notes.extend(notes::listing("set aside as outliers", [&outliers[0], &outliers[1]], metric));
    row.notes.extend(case.advice.map(notes::advice));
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
        fails: false,
    }
}
