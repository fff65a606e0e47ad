//! Makes the kernels of a trace comparable although their numbers of launches may differ.
//!
//! A program that launches a kernel equally often in each run is judged by the kernel's total. A harness that
//! runs for a set time launches a slower kernel less often, so there only the mean of one launch tells anything.

use indexmap::IndexMap;
use records::field;

use crate::load::pairing::Paired;
use crate::load::{RunKey, Sample, Series};
use crate::metric::Metric;
use crate::model::{KernelUse, Note, Part, Side, Sides};

/// Counts that vary have still grown if the gap between the sides is this many times their widest range.
const CLEAR_GAP: f64 = 2.0;
/// A harness launches a kernel more often if it got at least this much faster.
const CLEAR_SPEEDUP: f64 = 1.02;
/// Even so its total grows by at most this factor, since a harness overshoots its time only by its last guess.
const MOST_OVERSHOOT: f64 = 1.5;

/// Whether `metric` is a time that a trace gives for each kernel.
pub fn is_kernel_time(metric: &Metric) -> bool {
    [field::TIME_MS, field::TOTAL_MS].contains(&metric.name.as_str())
}

/// Gives each kernel among `pairs` its [`KernelUse`], and each traced case a total that can be compared.
pub fn weigh(pairs: Vec<Paired>, metric: &Metric) -> Vec<Paired> {
    if !pairs.iter().any(is_kernel) {
        return pairs;
    }
    let mut cases: IndexMap<String, Vec<Paired>> = IndexMap::new();
    for pair in pairs {
        cases.entry(pair.new.spelling.clone()).or_default().push(pair);
    }
    let mut weighed = Vec::new();
    for parts in cases.into_values() {
        let (mut kernels, mut others): (Vec<Paired>, Vec<Paired>) = parts.into_iter().partition(is_kernel);
        // Any other metric, such as the energy, is the whole run's.
        if kernels.is_empty() || !(is_kernel_time(metric) || metric.name == field::LAUNCHES) {
            weighed.extend(others);
            continue;
        }
        let given = others.iter().position(|pair| pair.part == Part::Gpu);
        let total = weigh_job(&mut kernels, given.map(|index| others.remove(index)), metric);
        // Without a total on both sides, every kernel would only repeat what its row says.
        let has_kernels =
            total.new.failure.is_none() && !total.old.values.is_empty() && !total.new.values.is_empty();
        weighed.push(total);
        weighed.extend(others);
        if has_kernels {
            weighed.extend(kernels);
        }
    }
    weighed
}

fn is_kernel(pair: &Paired) -> bool {
    pair.part.kernel().is_some()
}

/// Sets the values of `kernels`, and returns their total. That is the `given` one if it can be compared.
fn weigh_job(kernels: &mut [Paired], given: Option<Paired>, metric: &Metric) -> Paired {
    let counts = chosen_counts(kernels, metric);
    let mut sums: Sides<IndexMap<RunKey, Sample>> = Default::default();
    let mut totals = Vec::new();
    for (kernel, &count) in kernels.iter().zip(&counts) {
        let of_runs = kernel.sides().map(|series| totals_by_run(series, count, metric));
        for side in Side::BOTH {
            for (&run, sample) in &of_runs[side] {
                sums[side].entry(run).or_insert(Sample { value: 0.0, ..*sample }).value += sample.value;
            }
        }
        totals.push(of_runs);
    }
    let names: Vec<&str> = kernels.iter().filter_map(|kernel| kernel.part.kernel()).collect();
    let short_names = trace::short_names(names);
    for (((kernel, totals), count), short_name) in
        kernels.iter_mut().zip(totals).zip(&counts).zip(short_names)
    {
        let runs = sums.as_ref().map(IndexMap::len);
        describe(kernel, &totals, runs, count.is_some(), short_name);
        let is_count_changed = kernel.kernel.as_ref().is_some_and(|used| used.is_launched_otherwise());
        if metric.name == field::TOTAL_MS || (metric.name == field::TIME_MS && is_count_changed) {
            kernel.old.replace(totals.old.into_values().collect());
            kernel.new.replace(totals.new.into_values().collect());
            kernel.note = (metric.name == field::TIME_MS).then_some(Note::ByTotals);
        }
    }
    let has_chosen_count = counts.iter().any(Option::is_some);
    match given {
        Some(given) if !has_chosen_count => given,
        given => {
            let mut total = given.unwrap_or_else(|| absent_total(kernels));
            let Sides { old, new } = sums.map(|sums| sums.into_values().collect());
            total.old.replace(old);
            total.new.replace(new);
            total.note = has_chosen_count.then_some(Note::ByMeanLaunch);
            total
        }
    }
}

/// A total without samples, for records that have none. It has the failures and disturbances of the kernels.
fn absent_total(kernels: &[Paired]) -> Paired {
    let mut total = Paired { part: Part::Gpu, ..Paired::default() };
    for kernel in kernels {
        for (all, one) in [(&mut total.old, &kernel.old), (&mut total.new, &kernel.new)] {
            all.spelling.clone_from(&kernel.new.spelling);
            all.failure = all.failure.take().or_else(|| one.failure.clone());
            if one.disturbed.len() > all.disturbed.len() {
                all.disturbed.clone_from(&one.disturbed);
            }
        }
    }
    total
}

fn describe(
    kernel: &mut Paired,
    totals: &Sides<IndexMap<RunKey, Sample>>,
    runs: Sides<usize>,
    has_chosen_count: bool,
    short_name: String,
) {
    // An autotuner may pick a kernel in only some runs.
    let typical = |side: Side| match totals[side].len() {
        0 => 0.0,
        present => {
            stats::median(totals[side].values().map(|total| total.value)) * present as f64 / runs[side] as f64
        }
    };
    kernel.kernel = Some(Box::new(KernelUse {
        short_name,

        launches: kernel.sides().map(|series| Counts::of(series).map_or(0.0, |counts| counts.typical)),
        totals: Sides::from_fn(typical),
        has_chosen_count,
    }));
}

/// The kernel's total in each run, or what it would be with `count` launches.
fn totals_by_run(series: &Series, count: Option<f64>, metric: &Metric) -> IndexMap<RunKey, Sample> {
    let mut totals: IndexMap<RunKey, Sample> = IndexMap::new();
    let mut files: IndexMap<usize, usize> = IndexMap::new();
    for sample in series.samples() {
        let place = files.entry(sample.source.file).or_default();
        *place += 1;
        let run = sample.source.run_key(*place);
        let value = mean_launch(&sample, metric) * count.unwrap_or(sample.source.launches as f64);
        totals.insert(run, Sample { value, ..sample });
    }
    totals
}

fn mean_launch(sample: &Sample, metric: &Metric) -> f64 {
    if metric.name == field::TIME_MS {
        sample.value
    } else {
        sample.value / sample.source.launches.max(1) as f64
    }
}

/// For each kernel whose count a harness picks, the count at which both sides are compared.
fn chosen_counts(kernels: &[Paired], metric: &Metric) -> Vec<Option<f64>> {
    if !is_kernel_time(metric) {
        return vec![None; kernels.len()];
    }
    let counts: Vec<[Option<Counts>; 2]> =
        kernels.iter().map(|kernel| [&kernel.old, &kernel.new].map(Counts::of)).collect();
    // A kernel that replaces another under a harness is held against it launch for launch.
    let gone =
        counts.iter().filter(|[_, new]| new.is_none()).filter_map(|[old, _]| old.filter(Counts::varies));
    let gone: Vec<f64> = gone.map(|counts| counts.typical).collect();
    let of_gone = (!gone.is_empty()).then(|| stats::median(gone));
    let chosen = |(kernel, counts): (&Paired, &[Option<Counts>; 2])| match *counts {
        [Some(old), Some(new)] if !old.varies() && !new.varies() => None,
        [Some(old), Some(new)] => (!is_more_work(kernel, old, new, metric)).then_some(old.typical),
        [Some(only), None] | [None, Some(only)] => only.varies().then(|| of_gone.unwrap_or(only.typical)),
        [None, None] => None,
    };
    kernels.iter().zip(&counts).map(chosen).collect()
}

/// Whether counts that vary have clearly grown, and not because a harness found the kernel faster.
fn is_more_work(kernel: &Paired, old: Counts, new: Counts, metric: &Metric) -> bool {
    let [old_mean, new_mean] = [&kernel.old, &kernel.new]
        .map(|series| stats::median(series.samples().map(|one| mean_launch(&one, metric))));
    let widest = (old.most - old.fewest).max(new.most - new.fewest);
    let is_harness = old_mean > CLEAR_SPEEDUP * new_mean
        && new.typical * new_mean < MOST_OVERSHOOT * old.typical * old_mean;
    new.fewest - old.most > CLEAR_GAP * widest && !is_harness
}

/// How often the runs of one side launched a kernel.
#[derive(Clone, Copy)]
struct Counts {
    fewest: f64,
    typical: f64,
    most: f64,
}

impl Counts {
    fn of(series: &Series) -> Option<Self> {
        let counts = || series.samples().map(|sample| sample.source.launches as f64);
        let (fewest, most) = (counts().reduce(f64::min)?, counts().reduce(f64::max)?);
        Some(Self { fewest, typical: stats::median(counts()), most })
    }

    fn varies(&self) -> bool {
        self.fewest < self.most
    }
}
