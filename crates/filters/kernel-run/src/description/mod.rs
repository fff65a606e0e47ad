//! Cases described in TOML.

mod arguments;
mod defines;
mod document;
mod expected;
mod kernels;
mod schema;

use anyhow::{Result, ensure};
use records::{field, number};

use crate::staged::Staged;
use crate::target::Target;
use crate::worker::Job;
use crate::{timing, trial};
use defines::Defines;
use document::Description;

/// Runs the job's case.
pub fn run(job: &mut Job<'_>) -> Result<()> {
    let (args, description) = (job.args, Description::read(&job.case())?);
    let (file, name) = (&description.file, &description.source.name);
    ensure!(args.compile.is_none() && !args.list, "{name}: --compile and --list are for AKG's .info cases");
    let kinds = description.kinds(args.kernel.as_ref());
    ensure!(
        !kinds.is_empty(),
        "{name}: no [kernel], [cpu] or [gpu] has a source that fits its device and compiler"
    );
    let mut target = Target::choose(job, &kinds)?;
    let mut kernel = description.kernel_for(target.kind);
    kernel.source = args.kernel.as_deref().map(std::path::absolute).transpose()?.or(kernel.source);

    let mut defines = Defines::new(&description.source).with(&file.defines)?.with(&kernel.defines)?;
    defines.override_by(job, &description.code_of(&kernel))?;
    job.record.set_number("seed", args.seed);
    // The kernel is built before the inputs, so that a configuration which does not compile costs little.
    let built = if args.reference { None } else { Some(description.build(job, &target, &kernel, &defines)?) };
    let amount = |formula: &Option<_>| formula.as_ref().map(|formula| defines.number(formula)).transpose();
    let rates = [("gflops", amount(&file.flops)?, 1e-6), ("bytes_per_second", amount(&file.bytes)?, 1e3)];

    job.enter("making the inputs")?;
    let mut plan = arguments::plan(job, &file.arguments, &defines, &description.folder)?;
    if !args.no_check
        && let Err(error) = description.expect(job, &target, &defines, &mut plan)
    {
        // The reference inherits the launch. If the kernel's own is refused too, that is the cause.
        if let (Some((call, _)), Some(runtimes::Error::Launch(_))) = (&built, error.downcast_ref()) {
            job.enter("running the kernel")?;
            Staged::new(job, &target, &plan, call)?.run(job)?;
        }
        return Err(error);
    }
    let Some((call, built)) = built else { return trial::dump_reference(job, &plan) };
    built.describe(kernel.entry.as_deref().unwrap_or_default(), &mut job.record);
    let outcome = trial::run(job, &mut target, &plan, &call, |_, _| Ok(()));
    built.discard_if_refused(&outcome);
    outcome?;
    if let Some(time_ms) = job.record.text(field::TIME_MS).and_then(number::to_f64) {
        for (name, amount, scale) in rates {
            if let Some(amount) = amount {
                job.record.set_number(name, timing::significant(amount * scale / time_ms));
            }
        }
    }
    Ok(())
}
