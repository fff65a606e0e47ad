//! Cases described in TOML.

mod arguments;
mod defines;
mod document;
mod expected;
mod kernels;
mod overrides;
mod problem;
mod schema;

use std::collections::HashMap;

use anyhow::{Result, ensure};
use devices::Kind;
use records::{Status, field, number};

use crate::fault::Fault;
use crate::target::Target;
use crate::trial::Trial;
use crate::worker::Job;
use crate::{search, trial};
use document::Description;
use problem::{Inputs, Problems};

/// What a worker keeps from one request to the next.
#[derive(Default)]
pub struct Kept {
    /// The open device, and the kinds among which it was chosen.
    target: Option<(Target, Vec<Kind>)>,
    problems: Problems,
    /// The least time so far on each set of inputs.
    bests: HashMap<Inputs, f64>,
}

/// Runs the job's case.
pub fn run(job: &mut Job<'_>, kept: &mut Kept) -> Result<()> {
    let (args, description) = (job.args, Description::read(&job.case())?);
    let (file, name) = (&description.file, &description.source.name);
    ensure!(args.compile.is_none() && !args.list, "{name}: --compile and --list are for AKG's .info cases");
    let kinds = description.kinds(args.kernel.as_ref());
    ensure!(
        !kinds.is_empty(),
        "{name}: no [kernel], [cpu] or [gpu] has a source that fits its device and compiler"
    );
    let target = match kept.target.take().filter(|(_, among)| *among == kinds) {
        Some((target, _)) => target,
        None => Target::choose(job, &kinds)?,
    };
    let (target, _) = kept.target.insert((target, kinds));
    target.describe(&mut job.record);
    let mut kernel = description.kernel_for(target.kind);
    kernel.source = args.kernel.as_deref().map(std::path::absolute).transpose()?.or(kernel.source);

    let configuration = description.configure(job, &kernel)?;
    let defines = &configuration.kernel;
    job.record.set_number("seed", args.seed);
    let amount = |formula: &Option<_>| formula.as_ref().map(|formula| defines.number(formula)).transpose();
    let rates = || {
        anyhow::Ok([("gflops", amount(&file.flops)?, 1e-6), ("bytes_per_second", amount(&file.bytes)?, 1e3)])
    };
    if args.reference {
        // No rate is reported here, but a bad formula is refused all the same.
        rates()?;
        let problem = kept.problems.get(job, target, &description, &configuration)?;
        return trial::dump_reference(job, &problem.plan);
    }
    // The kernel is built before the inputs, so that one which does not compile costs little. But a serving worker
    // will need them anyway, and a GPU is idle while the compiler works.
    let mut early = Ok(());
    let built = description.build(job, target, &kernel, defines, || {
        if args.serve && target.kind.is_gpu() {
            early = kept.problems.get(job, target, &description, &configuration).map(drop);
        }
    });
    // A fault leaves the device unusable, so it must be what ends this request.
    if let Err(error) = &early
        && let Some(runtimes::Error::Crash(_)) = error.downcast_ref()
    {
        return early;
    }
    let (call, built) = built?;
    let rates = rates()?;

    let problem = early.and_then(|()| kept.problems.get(job, target, &description, &configuration));
    // The reference inherits the launch. If the kernel's own is refused too, that is the cause.
    if let Err(error) = &problem
        && let Some(runtimes::Error::Launch(_)) = error.downcast_ref()
    {
        description.launch_unchecked(job, target, &configuration, &call)?;
    }
    let problem = problem?;
    built.describe(kernel.entry.as_deref().unwrap_or_default(), &mut job.record);
    let best_ms = search::time_to_beat(args, kept.bests.get(problem.inputs()).copied());
    let trial = Trial { plan: &problem.plan, call: &call, fresh: &problem.fresh, best_ms };
    let outcome = trial.run(job, target, |_, _| Ok(()));
    built.discard_if_refused(&outcome);
    let is_wrong = outcome.as_ref().is_err_and(|error| Fault::status_of(error) == Some(Status::Wrong));
    if is_wrong && !configuration.withheld.is_empty() {
        job.record.warn(&format!(
            "the reference kept its default of {}; list a define that changes the right result in its `follows`",
            configuration.withheld.join(", ")
        ));
    }
    outcome?;
    if let Some(warning) = &problem.warning {
        job.record.warn(warning);
    }
    if let Some(time_ms) = job.record.text(field::TIME_MS).and_then(number::to_f64) {
        let best = kept.bests.entry(problem.inputs().clone()).or_insert(f64::INFINITY);
        *best = best.min(time_ms);
        for (name, amount, scale) in rates {
            if let Some(amount) = amount {
                job.record.set_number(name, records::number::significant(amount * scale / time_ms));
            }
        }
    }
    Ok(())
}
