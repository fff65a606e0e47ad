//! What a description says is correct: files, or the results of a reference kernel.

use anyhow::{Context, Result, bail, ensure};
use compile::file_types;
use devices::Kind;
use records::Status;
use tensor::{DType, Tensor, Tolerance, npy};

use super::arguments;
use super::defines::{Defines, mentions};
use super::document::Description;
use super::overrides::Configuration;
use super::schema::{Argument, Kernel};
use crate::fault::Fault;
use crate::plan::{Expected, Plan};
use crate::staged::Staged;
use crate::target::Target;
use crate::turn::Turn;
use crate::worker::Job;

impl Description {
    /// Gives each output of `plan`, whose inputs come from `seed`, its expected result.
    pub fn expect(
        &self,
        job: &Job<'_>,
        target: &Target,
        defines: &Configuration<'_>,
        seed: u64,
        plan: &mut Plan,
    ) -> Result<()> {
        let name = &self.source.name;
        ensure!(
            !plan.outputs.is_empty(),
            "{name}: no argument has direction out or inout, so there is nothing to check; --no-check only times"
        );
        let buffers: Vec<_> =
            self.file.arguments.iter().filter(|argument| argument.get_ref().shape.is_some()).collect();
        let needs_reference = plan.outputs.iter().any(|&output| buffers[output].get_ref().expect.is_none());
        let mut computed = Vec::new().into_iter();
        if needs_reference && let Some(reference) = &self.file.reference {
            let make_plan = |defines| arguments::plan(job, &self.file.arguments, defines, &self.folder, seed);
            let own_plan = defines.reference_buffers.as_ref().map(make_plan).transpose()?;
            computed = self
                .compute(job, target, reference, &defines.reference, own_plan.as_ref().unwrap_or(plan))
                .context("the reference")?
                .into_iter();
        }
        for &output in &plan.outputs {
            let (spanned, buffer) = (buffers[output], &mut plan.buffers[output]);
            let argument = spanned.get_ref();
            let tensor = match (&argument.expect, computed.next()) {
                (Some(file), _) => npy::read(&self.folder.join(file), buffer.dtype, &buffer.shape)
                    .map_err(|error| self.source.error(spanned, format!("{error:#}")))?,
                (None, Some(tensor)) => tensor,
                (None, None) => bail!(self.source.error(
                    spanned,
                    format!(
                        "nothing says what {} should be; add expect or [reference], or pass --no-check",
                        buffer.name
                    )
                )),
            };
            let tolerance = self.tolerance(argument, &defines.kernel, &tensor)?;
            let flaws = tolerance.compare(&tensor, &tensor);
            if flaws.mismatches > 0 {
                let (name, index) = (&buffer.name, tensor.index_of(flaws.worst));
                let reason = format!(
                    "{name}: the expected value at {index:?} is NaN or was never written; if NaN is right, set nan = true under [tolerance]"
                );
                return Err(Fault::error(Status::Failed, reason));
            }
            buffer.expected = Some(Expected { tensor, tolerance });
        }
        Ok(())
    }

    /// Runs the reference, on the CPU if its source is for that.
    fn compute(
        &self,
        job: &Job<'_>,
        target: &Target,
        reference: &Kernel,
        defines: &Defines<'_>,
        plan: &Plan,
    ) -> Result<Vec<Tensor>> {
        self.refuse_self_reference(job, target, reference)?;
        let kinds = reference
            .source
            .as_deref()
            .map_or(std::slice::from_ref(&target.kind), |path| file_types::kinds_for(path));
        let needs_cpu = target.kind != Kind::Cpu && kinds == [Kind::Cpu];
        let cpu = if needs_cpu { Some(Target::new(Kind::Cpu)?) } else { None };
        let mut kernel = self.kernel_for(cpu.as_ref().unwrap_or(target).kind);
        if cpu.is_some() && !self.kinds(None).contains(&Kind::Cpu) {
            // These settings were meant for the GPU's compiler.
            (kernel.compiler, kernel.arch, kernel.options) = (None, None, None);
        }
        let target = cpu.as_ref().unwrap_or(target);
        ensure!(
            kinds.contains(&target.kind),
            "{}: its source is not for {}",
            self.source.name,
            target.kind.name()
        );
        let (call, built) = self.build(job, target, &kernel.with(Some(reference)), defines, || ())?;
        let _turn = if needs_cpu { None } else { Some(Turn::take(job, plan)?) };
        job.enter("running the reference")?;
        let staged = Staged::new(job, target, plan, &call);
        built.discard_if_refused(&staged);
        let mut staged = staged?;
        let outputs = staged.run(job)?;
        staged.check_bounds().map(|()| outputs)
    }

    /// A reference that is the kernel itself in every configuration would pass anything.
    fn refuse_self_reference(&self, job: &Job<'_>, target: &Target, reference: &Kernel) -> Result<()> {
        let kernel = self.kernel_for(target.kind);
        let changed = Kernel { defines: kernel.defines.clone(), ..kernel.clone().with(Some(reference)) };
        if changed != kernel || job.args.kernel.is_some() || job.args.reference {
            return Ok(());
        }
        let code = self.code_of(&kernel);
        let is_define =
            |name: &String| self.file.defines.contains_key(name) || kernel.defines.contains_key(name);
        if reference.defines.keys().any(|name| is_define(name) || mentions(&code, name)) {
            return Ok(());
        }
        match reference.defines.first() {
            Some((name, value)) => {
                bail!(self.source.error(value, format!("neither [defines] nor the source has {name}")))
            }
            None => bail!(
                "{}: it is the kernel itself; give it another entry, source or defines, or pass --kernel",
                self.source.name
            ),
        }
    }

    fn tolerance(&self, argument: &Argument, defines: &Defines<'_>, want: &Tensor) -> Result<Tolerance> {
        let (own, common) = (argument.tolerance.clone().unwrap_or_default(), &self.file.tolerance);
        let bound = |own: Option<&_>, common: Option<&_>| -> Result<Option<f64>> {
            // A tolerance meant for the floats must not loosen the integers.
            let Some(formula) = own.or(common.filter(|_| want.dtype().is_float())) else { return Ok(None) };
            let number = defines.number(formula)?;
            ensure!(number >= 0.0, self.source.error(formula, "a tolerance cannot be negative"));
            Ok(Some(number))
        };
        let usual = match want.dtype().lane() {
            DType::F64 => 1e-10,
            DType::F32 => 1e-4,
            other => 4.0 * other.epsilon(),
        };
        let relative = bound(own.relative.as_ref(), common.relative.as_ref())?.unwrap_or(usual);
        // Sums that cancel are off by the size of their terms. A fixed number would let zeros pass for tiny results.
        let absolute = bound(own.absolute.as_ref(), common.absolute.as_ref())?;
        let absolute = absolute.unwrap_or_else(|| relative.min(usual) * want.typical_size());
        let accepts_nan = own.nan.or(common.nan).unwrap_or(argument.expect.is_some());
        Ok(Tolerance { relative, absolute, slack: None, accepts_nan })
    }
}
