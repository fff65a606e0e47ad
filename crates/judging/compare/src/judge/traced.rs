//! Gives each part of a traced case its role, and chooses the one that decides.
//!
//! That is `job` if the baseline has one. Against a baseline without time stamps it is `gpu`, and the parts that
//! only a timeline has are left out.

use records::field;
use trace::Stretch;

use super::launches::{self, Sums, is_kernel_time};
use super::{geometries, harness};
use crate::load::pairing::Paired;
use crate::load::{Reading, Series};
use crate::metric::Metric;
use crate::model::{JobUse, Note, Part, Sides, Traced, is_work};

/// A smaller change of the peak memory, in MiB, is the allocator's rounding.
const LEAST_MEMORY_CHANGE: f64 = 1.0;

/// Makes the `parts` of one case comparable, if it is traced. Other cases stay as they are.
pub fn arrange(parts: Vec<Paired>, metric: &Metric) -> Vec<Paired> {
    if !parts.iter().any(|pair| is_work(&pair.part) || pair.part == Part::Job) {
        return parts;
    }
    let (mut work, mut others): (Vec<Paired>, Vec<Paired>) =
        parts.into_iter().partition(|pair| is_work(&pair.part));
    let [job, busy, gpu] = [Part::Job, Part::Busy, Part::Gpu]
        .map(|part| others.iter().position(|pair| pair.part == part).map(|index| others.remove(index)));
    // The field `launches` of a job counts copies too, so that metric stays with the kernels.
    let is_of_kernels = [field::LAUNCHES, field::TOTAL_MS].contains(&metric.name.as_str());
    let is_timed = is_of_kernels || is_kernel_time(metric);
    let has_sum = gpu.as_ref().is_some_and(|gpu| gpu.old.has_result() || gpu.new.has_result());
    let has_new_job = job.as_ref().is_some_and(|job| job.new.has_result());
    let job = job.filter(|job| !is_of_kernels && (job.old.has_result() || !(is_timed || has_sum)));

    let mut details = Vec::new();
    let total = match job {
        Some(mut job) => {
            // A trace without a launch has no job, and says why on its `gpu`.
            job.new.failure = job.new.failure.or_else(|| gpu.as_ref()?.new.failure.clone());
            let mut used = job_use(job.sides());
            if is_timed {
                work = geometries::join_reshaped(work, metric);
                let has_recounted = count_start_up_alike(&mut work, metric);
                let sums = launches::weigh(&mut work, metric, &Part::Job);
                used.fewer_steps = harness::fewer_steps(&work);
                details.extend(busy.map(|busy| with_role(busy, Traced::Busy)));
                details.extend(gpu.map(|gpu| with_role(gpu, Traced::KernelSum)));
                used.syncs = used.syncs.filter(|_| !sums.has_chosen_count);
                if sums.has_chosen_count || has_recounted {
                    for total in details.iter_mut().chain([&mut job]) {
                        put_sums(total, &sums);
                    }
                }
                details.extend(work);
            }
            Some(with_role(job, Traced::Total(used)))
        }
        // Any other metric, such as the energy, is the whole run's.
        None if !is_timed => gpu,
        None => {
            work.retain(|pair| pair.part.kernel().is_some());
            details = geometries::join_reshaped(work, metric);
            let sums = launches::weigh(&mut details, metric, &Part::Gpu);
            let is_summed = gpu.is_none() || sums.has_chosen_count;
            let mut gpu = gpu.unwrap_or_else(|| absent_total(&details));
            if is_summed {
                put_sums(&mut gpu, &sums);
            }
            if has_new_job && !is_of_kernels {
                gpu.note.get_or_insert(Note::NoTimeline);
            }
            Some(with_role(gpu, Traced::Total(JobUse::default())))
        }
    };
    // Without a total on both sides, every detail would only repeat what its row says.
    let is_whole = |total: &Paired| {
        total.new.failure.is_none() && !total.old.values.is_empty() && !total.new.values.is_empty()
    };
    if !total.as_ref().is_some_and(is_whole) {
        details.clear();
    }
    total.into_iter().chain(others).chain(details).collect()
}

/// A kernel near the limit between start-up and steady work can fall on either side of it. If all runs launch it
/// equally often, it then counts in all of them. Returns whether there was such a kernel.
fn count_start_up_alike(work: &mut [Paired], metric: &Metric) -> bool {
    let is_in_doubt = |pair: &&mut Paired| {
        let readings = [&pair.old, &pair.new].map(|series| series.samples().map(|run| series.reading(&run)));
        let runs: Vec<Reading> = readings.into_iter().flatten().collect();
        pair.part.kernel().is_some()
            && runs.iter().all(|run| run.launches == runs[0].launches)
            && runs.iter().any(Reading::is_start_up)
            && runs.iter().any(|run| run.steady_launches > 0.0)
    };
    let mut has_any = false;
    for pair in work.iter_mut().filter(is_in_doubt) {
        pair.old.count_start_up(metric);
        pair.new.count_start_up(metric);
        has_any = true;
    }
    has_any
}

fn with_role(pair: Paired, role: Traced) -> Paired {
    Paired { traced: Some(Box::new(role)), ..pair }
}

/// Puts the sums of the kernels and copies in place of the samples of `total`.
fn put_sums(total: &mut Paired, sums: &Sums) {
    let Sides { old, new } = sums.of(&total.part);
    // A side without time stamps has no steady time to sum.
    for (series, samples) in [(&mut total.old, old), (&mut total.new, new)] {
        if total.part == Part::Gpu || !series.values.is_empty() {
            series.replace(samples);
        }
    }
    total.note = sums.has_chosen_count.then_some(Note::ByMeanLaunch);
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

fn job_use(sides: Sides<&Series>) -> JobUse {
    let figures = |of: fn(Reading) -> Option<f64>| -> Option<Sides<Vec<f64>>> {
        let of_side = |series: &Series| series.samples().map(|sample| of(series.reading(&sample))).collect();
        sides.map(of_side).both().filter(|all: &Sides<Vec<f64>>| !all.old.is_empty() && !all.new.is_empty())
    };
    let idle_shares: Vec<f64> =
        sides.old.samples().map(|sample| sides.old.reading(&sample).idle_ms / sample.value).collect();
    JobUse {
        idle_share: if idle_shares.is_empty() { 0.0 } else { stats::median(idle_shares).clamp(0.0, 1.0) },
        graph_shares: figures(|run| Some(run.graph_launches? / run.launches.max(1) as f64))
            .map(|shares| shares.map(stats::median)),
        syncs: figures(|run| run.syncs).and_then(clear_change),
        peak_memory: figures(|run| run.peak_device_mib)
            .and_then(clear_change)
            .filter(|peaks| peaks.difference().abs() >= LEAST_MEMORY_CHANGE),
        fewer_steps: None,
        traits: sides.map(Series::traits),
        stretches: sides.map(typical_stretch).both(),
    }
}

/// The typical figure of each side, if each lies outside all that the other side has.
fn clear_change(figures: Sides<Vec<f64>>) -> Option<Sides<f64>> {
    let typical = figures.clone().map(stats::median);
    let is_outside = |figure: f64, others: &[f64]| {
        others.iter().all(|&other| other < figure) || others.iter().all(|&other| other > figure)
    };
    (is_outside(typical.old, &figures.new) && is_outside(typical.new, &figures.old)).then_some(typical)
}

/// The stretch of the run with the median time.
fn typical_stretch(job: &Series) -> Option<Stretch> {
    let mut samples: Vec<_> = job.samples().collect();
    samples.sort_by(|a, b| a.value.total_cmp(&b.value));
    Stretch::parse(job.stretch(samples.get(samples.len() / 2)?)?)
}
