//! Makes the kernels of a trace comparable although their numbers of launches may differ.
//!
//! A program that launches a kernel equally often in each run is judged by the kernel's total. A harness that
//! runs for a set time launches a slower kernel less often, so there only the mean of one launch tells anything.

use indexmap::IndexMap;
use records::field;

use super::harness::{Counts, chosen_counts};
use crate::load::pairing::Paired;
use crate::load::{Reading, RunKey, Sample, Series};
use crate::metric::Metric;
use crate::model::{Note, Part, Side, Sides, Traced, Work};

/// Whether `metric` is a time that a trace gives for each kernel.
pub fn is_kernel_time(metric: &Metric) -> bool {
    [field::TIME_MS, field::TOTAL_MS].contains(&metric.name.as_str())
}

/// What the kernels and copies of each run add up to.
#[derive(Default)]
pub struct Sums {
    /// Whether a harness picks the count of any, so that the totals in the records cannot be compared.
    pub has_chosen_count: bool,
    runs: Sides<IndexMap<RunKey, RunSum>>,
}

struct RunSum {
    /// One sample of the run, which says where it was measured.
    sample: Sample,
    kernels: f64,
    busy: f64,
    idle: f64,
}

impl Sums {
    /// The samples of `total`, which is `job`, `busy` or `gpu`.
    pub fn of(&self, total: &Part) -> Sides<Vec<Sample>> {
        let sample = |sum: &RunSum| {
            let value = match total {
                Part::Job => sum.busy + sum.idle,
                Part::Busy => sum.busy,
                _ => sum.kernels,
            };
            Sample { value, ..sum.sample }
        };
        self.runs.as_ref().map(|runs| runs.values().map(sample).collect())
    }

    /// Adds a kernel or copy of one `side`, as if each run had launched it `count` times.
    pub fn add(&mut self, side: Side, part: &Part, series: &Series, count: Option<f64>, metric: &Metric) {
        self.has_chosen_count |= count.is_some();
        for (run, sample) in series.runs() {
            let reading = series.reading(&sample);
            let sum =
                self.runs[side].entry(run).or_insert(RunSum { sample, kernels: 0.0, busy: 0.0, idle: 0.0 });
            if part.kernel().is_some() {
                sum.kernels += series.total_of(&sample, count, metric);
            }
            sum.busy += reading.steady_ms * reading.scale_to(count);
            sum.idle += reading.idle_ms * reading.scale_to(count);
        }
    }
}

/// Sets the values and the [`Work`] of each kernel and copy of one job. `total` is the part that decides.
pub fn weigh(work: &mut [Paired], metric: &Metric, total: &Part) -> Sums {
    let mut counts = chosen_counts(work, metric);
    for (count, pair) in counts.iter_mut().zip(&*work) {
        // An autotuner also varies its launches, but those are not steady.
        if *total == Part::Job && has_one_steady_count(&pair.old) && has_one_steady_count(&pair.new) {
            *count = None;
        }
    }
    let mut sums = Sums::default();
    for (pair, &count) in work.iter().zip(&counts) {
        for side in Side::BOTH {
            sums.add(side, &pair.part, pair.sides()[side], count.map(|count| count[side]), metric);
        }
    }
    let runs = sums.runs.as_ref().map(IndexMap::len);
    let mut short_names = trace::short_names(work.iter().filter_map(|pair| pair.part.kernel())).into_iter();
    for (pair, count) in work.iter_mut().zip(counts) {
        let name =
            if let Part::Copy(name) = &pair.part { Some(name.to_string()) } else { short_names.next() };
        let used =
            Work { short_name: name.unwrap_or_default(), ..describe(pair, count, runs, metric, total) };
        if metric.name == field::TOTAL_MS || (metric.name == field::TIME_MS && used.is_launched_otherwise()) {
            for (side, series) in [(Side::Old, &mut pair.old), (Side::New, &mut pair.new)] {
                let count = count.map(|count| count[side]);
                let total = |sample| Sample { value: series.total_of(&sample, count, metric), ..sample };
                series.replace(series.samples().map(total).collect());
            }
            pair.note = (metric.name == field::TIME_MS).then_some(Note::ByTotals);
        }
        pair.traced = Some(Box::new(Traced::Work(used)));
    }
    sums
}

fn has_one_steady_count(series: &Series) -> bool {
    let mut counts = series.samples().map(|sample| series.reading(&sample).steady_launches);
    let first = counts.next();
    counts.all(|count| Some(count) == first)
}

fn describe(
    pair: &Paired,
    count: Option<Sides<f64>>,
    runs: Sides<usize>,
    metric: &Metric,
    total: &Part,
) -> Work {
    let typical = |of: &dyn Fn(&Series, &Sample, Option<f64>) -> f64| {
        Sides::from_fn(|side| {
            let (series, count) = (pair.sides()[side], count.map(|count| count[side]));
            // An autotuner may pick a kernel in only some runs.
            match series.runs().collect::<IndexMap<_, _>>() {
                present if present.is_empty() => 0.0,
                present => {
                    let share = present.len() as f64 / runs[side] as f64;
                    share * stats::median(present.values().map(|sample| of(series, sample, count)))
                }
            }
        })
    };
    let steady = |of: fn(Reading) -> f64| {
        typical(&|series, sample, count| of(series.reading(sample)) * series.reading(sample).scale_to(count))
    };
    let own_geometries = match pair.traced.as_deref() {
        Some(Traced::Work(work)) => work.own_geometries.clone(),
        _ => Sides::default(),
    };
    let own_counts = pair.sides().map(|series| Counts::of(series).map_or(0.0, |counts| counts.typical));
    let mut work = Work {
        launches: count.filter(|count| count.old != count.new).unwrap_or(own_counts),
        totals: typical(&|series, sample, count| series.total_of(sample, count, metric)),
        bytes: typical(&|series, sample, _| series.reading(sample).bytes),
        chosen_count: count.filter(|count| count.old == count.new).map(|count| count.old),
        own_geometries,
        traits: pair.sides().map(Series::traits),
        ..Work::default()
    };
    if *total == Part::Job {
        work.totals = steady(|reading| reading.steady_ms);
        work.steady_launches = steady(|reading| reading.steady_launches);
        work.idle = steady(|reading| reading.idle_ms);
        work.overlap = steady(|reading| reading.overlap_ms);
    }
    work
}
