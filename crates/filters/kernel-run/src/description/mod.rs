//! Cases described in TOML.

mod arguments;
mod defines;
mod document;
mod expected;
mod kernels;
mod problem;
mod schema;

use std::collections::HashMap;

use anyhow::{Result, ensure};
use devices::Kind;
use records::{field, number};

use crate::target::Target;
use crate::trial::Trial;
use crate::worker::Job;
use crate::{samples, trial};
use defines::Defines;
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

    let mut defines = Defines::new(&description.source).with(&file.defines)?.with(&kernel.defines)?;
    defines.override_by(job, &description.code_of(&kernel))?;
    job.record.set_number("seed", args.seed);
    // The kernel is built before the inputs, so that a configuration which does not compile costs little.
    let built = if args.reference { None } else { Some(description.build(job, target, &kernel, &defines)?) };
    let amount = |formula: &Option<_>| formula.as_ref().map(|formula| defines.number(formula)).transpose();
    let rates = [("gflops", amount(&file.flops)?, 1e-6), ("bytes_per_second", amount(&file.bytes)?, 1e3)];

    let call = built.as_ref().map(|(call, _)| call);
    let problem = kept.problems.get(job, target, &description, &defines, call)?;
    let Some((call, built)) = built else { return trial::dump_reference(job, &problem.plan) };
    built.describe(kernel.entry.as_deref().unwrap_or_default(), &mut job.record);
    let best_ms = time_to_beat(job, kept.bests.get(problem.inputs()).copied());
    let trial = Trial { plan: &problem.plan, call: &call, fresh: &problem.fresh, best_ms };
    let outcome = trial.run(job, target, |_, _| Ok(()));
    built.discard_if_refused(&outcome);
    outcome?;
    if let Some(warning) = &problem.warning {
        job.record.warn(warning);
    }
    if let Some(time_ms) = job.record.text(field::TIME_MS).and_then(number::to_f64) {
        let best = kept.bests.entry(problem.inputs().clone()).or_insert(f64::INFINITY);
        *best = best.min(time_ms);
        for (name, amount, scale) in rates {
            if let Some(amount) = amount {
                job.record.set_number(name, samples::significant(amount * scale / time_ms));
            }
        }
    }
    Ok(())
}

/// The best time as the search tells it, or without a search as this worker has seen it.
fn time_to_beat(job: &Job<'_>, own_best_ms: Option<f64>) -> Option<f64> {
    match std::env::var_os("TUNE_BEST").filter(|_| job.args.serve) {
        Some(path) => number::to_f64(std::fs::read_to_string(path).ok()?.trim()).filter(|&best| best > 0.0),
        None => own_best_ms,
    }
}
