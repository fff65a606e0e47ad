//! Checks a kernel, times it, and checks it again.

use anyhow::{Context, Result};
use records::{Record, Status};
use tensor::Tensor;

use crate::fault::Fault;
use crate::fresh::Fresh;
use crate::guarded::{Extreme, poison_of};
use crate::plan::{self, Buffer, Call, Plan};
use crate::samples::{Stop, Times};
use crate::staged::Staged;
use crate::target::Target;
use crate::timing;
use crate::turn::Turn;
use crate::worker::Job;

const AFTERWARDS: &str = "after repeated launches, or with other leftovers in the outputs";

/// What a kernel is tried on.
pub struct Trial<'a> {
    pub plan: &'a Plan,
    pub call: &'a Call,
    pub fresh: &'a Fresh,
    /// The time that the kernel has to beat, in a search.
    pub best_ms: Option<f64>,
}

/// Like [`Trial::run`], for a plan whose inputs cannot be changed in place.
pub fn run(
    job: &mut Job<'_>,
    target: &mut Target,
    plan: &Plan,
    call: &Call,
    check_further: impl FnOnce(&mut Job<'_>, &Target) -> Result<()>,
) -> Result<()> {
    Trial { plan, call, fresh: &Fresh::default(), best_ms: None }.run(job, target, check_further)
}

impl<'a> Trial<'a> {
    /// Puts the outcome in the job's record. A kernel that is wrong, here or in `check_further`, gets no time.
    pub fn run(
        &self,
        job: &mut Job<'_>,
        target: &mut Target,
        check_further: impl FnOnce(&mut Job<'_>, &Target) -> Result<()>,
    ) -> Result<()> {
        let turn = Turn::take(job, self.plan)?;
        let (mut staged, verified) = launch(job, target, self.plan, self.call, true)?;
        let check_again = |job: &mut Job<'_>, staged: &Staged<'_>| {
            // Most kernels give the same bits each time, which is quicker to see than that they are within tolerance.
            let Some(outputs) = staged.outputs_unlike(&verified)? else { return Ok(()) };
            compare_all(self.plan, &outputs, &mut job.record).context(AFTERWARDS)
        };
        check_further(job, target)?;
        let mut times = None;
        if job.args.sampling.samples != Some(0) {
            job.enter("timing the kernel")?;
            times = Some(turn.alone(|| timing::measure(job, target, &turn, &mut staged, self.best_ms))?);
            check_again(job, &staged)?;
        }
        // State that outlives a launch, a race, or what an output held can make a kernel right only at first.
        job.enter("checking the kernel again")?;
        for extreme in [Extreme::Highest, Extreme::Lowest] {
            staged.reset(extreme)?;
            job.watched(|| staged.kernel.run())?;
            check_again(job, &staged)?;
        }
        staged.check_bounds().context(AFTERWARDS)?;
        let mut doubt = None;
        let may_win = |times: &&Times| times.stop != Stop::Outclassed && times.reading.disturbed.is_none();
        if let Some(usual_ms) = times.as_ref().filter(may_win).map(Times::median)
            && let Some(slower) = self.fresh.slower_times(job, target, &turn, &mut staged, usual_ms)?
        {
            doubt = Some(format!(
                "the kernel skips work on inputs that it has seen, where it takes {} ms; the time is that on new inputs",
                records::number::significant(usual_ms)
            ));
            times = Some(slower);
        }
        self.check_fresh(job, target, &mut staged).context("in a timed launch on fresh inputs")?;
        if let Some(times) = times {
            times.describe(&mut job.record);
        }
        for warning in doubt.as_deref().into_iter().chain(staged.kernel.doubt()) {
            job.record.warn(warning);
        }
        Ok(())
    }

    /// Changes the inputs under the kernel and checks a launch like the timed ones. The outputs are not poisoned,
    /// since that would tell a kernel that it is being checked. They are read at once, so that work which the
    /// kernel left to another thread or stream is missing.
    fn check_fresh(&self, job: &mut Job<'_>, target: &mut Target, staged: &mut Staged<'a>) -> Result<()> {
        let Some(plan) = &self.fresh.plan else { return Ok(()) };
        staged.switch_to(plan, &self.fresh.random)?;
        let outputs = staged.outputs_on_return(job, target)?;
        check_and_dump(job, staged, &outputs, false)
    }
}

/// Checks the kernel on other inputs, which are dumped only if it is wrong on them.
pub fn check_once(job: &mut Job<'_>, target: &Target, plan: &Plan, call: &Call) -> Result<()> {
    launch(job, target, plan, call, false).map(drop)
}

fn launch<'a>(
    job: &mut Job<'_>,
    target: &Target,
    plan: &'a Plan,
    call: &'a Call,
    is_first: bool,
) -> Result<(Staged<'a>, Vec<Tensor>)> {
    job.enter("loading the kernel")?;
    let mut staged = Staged::new(job, target, plan, call)?;
    job.enter("running the kernel")?;
    let outputs = staged.run(job)?;
    check_and_dump(job, &staged, &outputs, is_first).map(|()| (staged, outputs))
}

fn check_and_dump(job: &mut Job<'_>, staged: &Staged<'_>, outputs: &[Tensor], is_first: bool) -> Result<()> {
    let plan = staged.plan;
    let checked = staged.check_bounds().and_then(|()| compare_all(plan, outputs, &mut job.record));
    if let Some(folder) = job.dump.as_ref().filter(|_| is_first || checked.is_err()) {
        plan.dump_inputs(folder)?;
        plan.dump_expected(folder, "expected")?;
        plan::dump(folder, "output", outputs)?;
    }
    checked
}

/// Writes the inputs and expected results for `--reference`, if `--dump` names a folder.
pub fn dump_reference(job: &Job<'_>, plan: &Plan) -> Result<()> {
    let Some(folder) = &job.dump else { return Ok(()) };
    plan.dump_inputs(folder)?;
    plan.dump_expected(folder, "output")
}

fn compare_all(plan: &Plan, outputs: &[Tensor], record: &mut Record) -> Result<()> {
    for (&output, got) in plan.outputs.iter().zip(outputs) {
        compare(&plan.buffers[output], got, record)?;
    }
    Ok(())
}

fn compare(buffer: &Buffer, got: &Tensor, record: &mut Record) -> Result<()> {
    let Some(expected) = &buffer.expected else { return Ok(()) };
    let comparison = expected.tolerance.compare(got, &expected.tensor);
    if comparison.mismatches == 0 {
        return Ok(());
    }
    let (name, place, count) = (&buffer.name, comparison.worst, comparison.mismatches);
    let (index, found, want) =
        (format!("{:?}", got.index_of(place)), got.spell(place), expected.tensor.spell(place));
    record.set_text("tensor", name);
    record.set_number("mismatches", count);
    record.set_text("worst_index", &index);
    for (field, number) in [("got", &found), ("want", &want)] {
        record.set(field, records::Value::infer(field, number));
    }
    let size = buffer.dtype.lane().size();
    let bytes = place * size..(place + 1) * size;
    let is_poison =
        buffer.content.is_none() && got.bytes()[bytes.clone()] == poison_of(buffer).bytes()[bytes];
    let (total, hint) = (got.count() * buffer.dtype.lanes(), if is_poison { " (never written)" } else { "" });
    let reason = format!(
        "{name}: {count} of {total} values differ; the worst is at {index}: got {found}{hint}, want {want}"
    );
    Err(Fault::error(Status::Wrong, reason))
}
