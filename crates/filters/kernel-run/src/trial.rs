//! Checks a kernel, times it, and checks it again.

use anyhow::{Context, Result};
use records::{Record, Status};
use tensor::Tensor;

use crate::fault::Fault;
use crate::guarded::{Extreme, poison_of};
use crate::plan::{self, Buffer, Call, Plan};
use crate::staged::Staged;
use crate::target::Target;
use crate::timing;
use crate::worker::Job;

/// Puts the outcome in the job's record. A kernel that is wrong, on `plan` or in `check_further`, gets no time.
pub fn run(
    job: &mut Job<'_>,
    target: &mut Target,
    plan: &Plan,
    call: &Call,
    check_further: impl FnOnce(&mut Job<'_>, &Target) -> Result<()>,
) -> Result<()> {
    let mut staged = launch(job, target, plan, call, true)?;
    check_further(job, target)?;
    let mut times = None;
    if job.args.sampling.samples != Some(0) {
        job.enter("timing the kernel")?;
        times = Some(timing::measure(job, target, &mut staged)?);
    }
    // State that outlives a launch, a race, or what an output held can make a kernel right only at first.
    job.enter("checking the kernel again")?;
    for extreme in [Extreme::Highest, Extreme::Lowest] {
        staged.reset(extreme)?;
        let outputs = staged.run(job)?;
        check(&staged, plan, &outputs, &mut job.record)
            .context("after repeated launches, or with other leftovers in the outputs")?;
    }
    if let Some(times) = times {
        times.describe(&mut job.record);
    }
    if let Some(warning) = staged.kernel.doubt() {
        job.record.warn(warning);
    }
    Ok(())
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
) -> Result<Staged<'a>> {
    job.enter("loading the kernel")?;
    let mut staged = Staged::new(job, target, plan, call)?;
    job.enter("running the kernel")?;
    let outputs = staged.run(job)?;
    let checked = check(&staged, plan, &outputs, &mut job.record);
    if let Some(folder) = job.dump.as_ref().filter(|_| is_first || checked.is_err()) {
        plan.dump_inputs(folder)?;
        plan.dump_expected(folder, "expected")?;
        plan::dump(folder, "output", &outputs)?;
    }
    checked.map(|()| staged)
}

/// Writes the inputs and expected results for `--reference`, if `--dump` names a folder.
pub fn dump_reference(job: &Job<'_>, plan: &Plan) -> Result<()> {
    let Some(folder) = &job.dump else { return Ok(()) };
    plan.dump_inputs(folder)?;
    plan.dump_expected(folder, "output")
}

fn check(staged: &Staged<'_>, plan: &Plan, outputs: &[Tensor], record: &mut Record) -> Result<()> {
    staged.check_bounds()?;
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
