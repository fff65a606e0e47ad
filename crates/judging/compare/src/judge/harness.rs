//! Recognises a harness that picks its own number of steps, and finds the counts at which the sides compare fairly.

use indexmap::IndexMap;

use super::launches::is_kernel_time;
use crate::load::Series;
use crate::load::pairing::Paired;
use crate::metric::Metric;
use crate::model::{Side, Sides, Traced};

/// Counts that vary have still grown if the gap between the sides is this many times their widest range.
const CLEAR_GAP: f64 = 2.0;
/// A harness runs more steps if they got at least this much faster.
const CLEAR_SPEEDUP: f64 = 1.02;
/// Even so their total grows by at most this factor, since a harness overshoots its time only by its last guess.
const MOST_OVERSHOOT: f64 = 1.5;
/// Counts have fallen alike if their ratios lie within this factor, since a few launches may be outside the loop.
const ALIKE: f64 = 1.05;
/// A harness that cuts its steps to keep to a time still uses this share of it.
const LEAST_USED_TIME: f64 = 0.9;

/// How often the runs of one side launched a kernel.
#[derive(Clone, Copy)]
pub struct Counts {
    fewest: f64,
    pub typical: f64,
    most: f64,
}

impl Counts {
    pub fn of(series: &Series) -> Option<Self> {
        let (fewest, most) = (counts(series).reduce(f64::min)?, counts(series).reduce(f64::max)?);
        Some(Self { fewest, typical: stats::median(counts(series)), most })
    }

    fn varies(&self) -> bool {
        self.fewest < self.most
    }
}

fn counts(series: &Series) -> impl Iterator<Item = f64> {
    series.samples().map(|sample| series.reading(&sample).launches as f64)
}

/// How a kernel's count changes from run to run. The kernels of one loop have the same rhythm.
fn rhythm(series: &Series) -> Vec<u64> {
    let first = counts(series).next().unwrap_or(1.0);
    counts(series).map(|count| (count / first).to_bits()).collect()
}

/// For each kernel whose count a harness picks, its launches on each side in as many steps as OLD runs.
pub fn chosen_counts(kernels: &[Paired], metric: &Metric) -> Vec<Option<Sides<f64>>> {
    let mut chosen = vec![None; kernels.len()];
    if !is_kernel_time(metric) {
        return chosen;
    }
    let counts: Vec<_> = kernels.iter().map(|kernel| kernel.sides().map(Counts::of)).collect();
    let varies = |index: usize, side: Side| counts[index][side].is_some_and(|counts| counts.varies());
    let varying = (0..kernels.len()).filter(|&index| Side::BOTH.into_iter().any(|side| varies(index, side)));
    let (shared, one_sided): (Vec<usize>, Vec<usize>) =
        varying.partition(|&index| counts[index].both().is_some());
    let mut loops: IndexMap<Sides<Vec<u64>>, Vec<usize>> = IndexMap::new();
    for index in shared {
        loops.entry(kernels[index].sides().map(rhythm)).or_default().push(index);
    }

    // A kernel that replaces another outside any shared loop is held against it launch for launch.
    let gone: Vec<f64> = one_sided.iter().filter_map(|&index| Some(counts[index].old?.typical)).collect();
    let of_gone = (!gone.is_empty()).then(|| stats::median(gone));
    for index in one_sided {
        let side = if varies(index, Side::Old) { Side::Old } else { Side::New };
        let own_rhythm = rhythm(kernels[index].sides()[side]);
        if let Some((_, members)) = loops.iter_mut().find(|(rhythms, _)| rhythms[side] == own_rhythm) {
            members.push(index);
        } else {
            let count = of_gone.or(counts[index][side].map(|counts| counts.typical));
            chosen[index] = count.map(|count| Sides { old: count, new: count });
        }
    }

    for members in loops.into_values() {
        // The shared kernel that is launched least stands for the steps.
        let steps_of = |side: Side| {
            let shared = members.iter().filter_map(|&index| Some(counts[index].both()?[side]));
            shared.min_by(|a, b| a.typical.total_cmp(&b.typical))
        };
        let time_of = |side: Side| -> f64 {
            members.iter().map(|&index| typical_time(kernels[index].sides()[side], metric)).sum()
        };
        let steps = Sides::from_fn(steps_of).both();
        let Some(steps) = steps.filter(|&steps| !is_more_work(steps, Sides::from_fn(time_of))) else {
            continue;
        };
        for index in members {
            chosen[index] = Some(Sides::from_fn(|side| {
                let own = counts[index][side].map_or(0.0, |counts| counts.typical);
                (own * steps.old.typical / steps[side].typical.max(1.0)).round()
            }));
        }
    }
    chosen
}

/// The time of a kernel in a typical run, with the idle time before it.
fn typical_time(series: &Series, metric: &Metric) -> f64 {
    let times =
        series.samples().map(|run| series.total_of(&run, None, metric) + series.reading(&run).idle_ms);
    if series.values.is_empty() { 0.0 } else { stats::median(times) }
}

/// Whether `steps` that take these `times` in all have clearly grown, and not because a harness found them faster.
fn is_more_work(steps: Sides<Counts>, times: Sides<f64>) -> bool {
    let Sides { old, new } = steps;
    let widest = (old.most - old.fewest).max(new.most - new.fewest);
    let is_harness = times.old / old.typical > CLEAR_SPEEDUP * times.new / new.typical
        && times.new < MOST_OVERSHOOT * times.old;
    new.fewest - old.most > CLEAR_GAP * widest && !is_harness
}

/// The steps of each side, if all steady kernels that they share are launched less often by one factor.
pub fn fewer_steps(work: &[Paired]) -> Option<Sides<f64>> {
    let kernels = work.iter().filter(|pair| pair.part.kernel().is_some());
    let shared: Vec<Sides<f64>> = kernels
        .filter_map(|pair| match pair.traced.as_deref()? {
            Traced::Work(work) => Some(work),
            _ => None,
        })
        .filter(|work| !work.is_reshaped())
        .map(|work| work.steady_launches)
        .filter(|counts| counts.old > 0.0 && counts.new > 0.0)
        .collect();
    let ratios = || shared.iter().map(|counts| counts.new / counts.old);
    let (least, most) = (ratios().reduce(f64::min)?, ratios().reduce(f64::max)?);
    let steps = shared.iter().copied().min_by(|a, b| a.old.total_cmp(&b.old));
    steps.filter(|_| most < 1.0 && most < ALIKE * least)
}

/// Whether a job holds its time only because it runs fewer `steps`. A harness that picks the same number in every
/// run looks just like a program that does its work in larger steps.
pub fn may_hide_slowdown(job: Sides<&Series>, steps: Sides<f64>, tolerance_percent: f64) -> bool {
    let times = job.map(|series| stats::median(series.values.iter().copied()));
    let (ratio, limit) = (times.new / times.old, 1.0 + tolerance_percent / 100.0);
    (LEAST_USED_TIME..=limit).contains(&ratio) && ratio * steps.old / steps.new > limit
}
