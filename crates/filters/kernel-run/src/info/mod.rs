//! AKG's `.info` cases.

mod compiler;
mod kernel;
mod metadata;
mod origin;
mod plan;
mod references;

use std::path::Path;
use std::sync::Arc;

use akg::{Case, Expected, Unsupported};
use anyhow::{Context, Result, anyhow, ensure};
use devices::Kind;
use records::Status;
use tensor::Tensor;

use crate::fault::Fault;
use crate::target::Target;
use crate::trial;
use crate::worker::Job;
use origin::Origin;
use references::References;

/// How many first rounds are tried for one that stays within every operator's domain.
const ATTEMPTS: u64 = 3;

pub fn is_case(path: &Path) -> bool {
    // AKG turns cases off by renaming them to .info_failed and .info.failed.
    let extension = compile::file_types::extension(path);
    extension.starts_with("info") || extension == "json" || path.to_string_lossy().ends_with(".info.failed")
}

/// Runs the job's case.
pub fn run(job: &mut Job<'_>) -> Result<()> {
    let (args, path) = (job.args, job.case());
    ensure!(args.defines.is_empty(), "{}: an AKG case has no defines", path.display());
    let case = Case::read_telling_name(&path, |name| job.record.set_text("kernel", name));
    let case = case.map_err(|error| match error.downcast::<Unsupported>() {
        Ok(reason) => Fault::error(Status::Skipped, reason.to_string()),
        Err(error) => error,
    })?;
    if !job.is_rerun() {
        job.record.fill_from(&job.request);
    }
    crate::plan::check_memory(args, &path, case.peak_bytes())?;
    if args.inputs.is_none() {
        job.record.set_number("seed", args.seed);
    }
    let references = References::new(args, &case);
    if args.reference {
        let (inputs, expected, _) = first_round(job, &case, &references)?;
        return trial::dump_reference(job, &plan::of(job, &case, inputs, expected, false));
    }
    let (origin, kinds) = Origin::of(job, &case)?;
    let kind = args.device.unwrap_or(kinds[0]);
    if args.list {
        job.record.set_text(records::field::DEVICE, kind.name());
        job.record.set_flag("dynamic", case.is_dynamic);
        return Ok(());
    }
    if let Some(architectures) = &args.prepare {
        if let Origin::Command(command) = origin {
            for arch in architectures {
                let goal = compiler::Goal { kind, arch: arch.clone(), processor: String::new() };
                compiler::compile(job, &goal, &case, command)?;
            }
        }
        return compute_ahead(job, &case, &references);
    }
    let mut target = Target::choose(job, &kinds)?;
    // The kernel is built before the inputs, so that a kernel which does not compile costs little.
    let (call, built) = kernel::build(job, &target, &case, origin)?;
    let (inputs, expected, further) = first_round(job, &case, &references)?;
    let is_cpu = target.kind == Kind::Cpu;
    let first = plan::of(job, &case, inputs, expected, is_cpu);
    // The first round is checked first, since its faults are the easiest to read, but timed last.
    let check_further = |job: &mut Job<'_>, target: &Target| {
        job.record.set_number("rounds", 1);
        for (number, round) in (2..).zip(&further) {
            job.record.set_number("rounds", number);
            job.enter("computing the reference")?;
            let inputs = case.generate(&round.draws);
            let expected = references.of(&round.name, &inputs);
            let plan = plan::of(job, &case, inputs, expected, is_cpu);
            trial::check_once(job, target, &plan, &call)
                .with_context(|| format!("on the inputs of round {number}"))?;
        }
        Ok(())
    };
    let outcome = trial::run(job, &mut target, &first, &call, check_further);
    built.discard_if_refused(&outcome);
    outcome
}

/// Leaves the results of all rounds for a later run, as far as there is room for them.
fn compute_ahead(job: &mut Job<'_>, case: &Case, references: &References<'_>) -> Result<()> {
    if !references.can_be_kept() {
        return Ok(());
    }
    let (_, _, further) = first_round(job, case, references)?;
    for round in further.iter().take_while(|_| references.can_be_kept()) {
        references.of(&round.name, &case.generate(&round.draws));
    }
    Ok(())
}

/// One choice of inputs, with a name that tells it from the case's others.
struct Round {
    name: String,
    draws: akg::Round,
}

/// The first inputs and their results, and the rounds that are to follow.
type FirstRound = (Vec<Arc<Tensor>>, Vec<Expected>, Vec<Round>);

fn first_round(job: &mut Job<'_>, case: &Case, references: &References<'_>) -> Result<FirstRound> {
    job.enter("computing the reference")?;
    let args = job.args;
    let evaluate = |name: &str, inputs: Vec<Arc<Tensor>>, further| {
        let expected = if args.no_check { Vec::new() } else { references.of(name, &inputs) };
        (inputs, expected, further)
    };
    let unchecked = |expected: &[Expected]| expected.iter().map(Expected::unchecked).sum::<usize>();
    let mut result = (Vec::new(), Vec::new(), Vec::new());
    if let Some(inputs) = plan::given_inputs(job, case)? {
        case.check_indices(&inputs).map_err(|cause| anyhow!("{}: --inputs: {cause}", case.path.display()))?;
        result = evaluate("given", inputs, Vec::new());
    } else if args.akg_rule {
        result = evaluate("akg", case.generate(&case.akg_round(args.seed)), Vec::new());
    } else {
        for attempt in 0..ATTEMPTS {
            drop(result);
            let count = if args.reference || args.no_check { 1 } else { args.rounds.into() };
            let draws = case.rounds(args.seed.wrapping_add(attempt << 32)).take(count);
            let named = |(number, draws)| Round { name: format!("{attempt}-{number}"), draws };
            let mut rounds: Vec<Round> = draws.enumerate().map(named).collect();
            let first = rounds.remove(0);
            result = evaluate(&first.name, case.generate(&first.draws), rounds);
            if unchecked(&result.1) == 0 {
                break;
            }
        }
    }
    let (count, total) = (
        unchecked(&result.1),
        result.1.iter().map(|own| own.tensor.count() * own.tensor.dtype().lanes()).sum::<usize>(),
    );
    if count > 0 && !args.akg_rule {
        let reason = format!(
            "{count} of {total} values are out of an operator's domain or at its edge, and cannot be checked"
        );
        if count == total && !args.reference {
            return Err(Fault::error(Status::Failed, format!("{reason}; give other --inputs")));
        }
        job.record.warn(&reason);
    }
    if case.has_noise() {
        job.record.warn("of StandardNormal's numbers only the range is checked");
    }
    Ok(result)
}
