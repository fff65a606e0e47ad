//! A case's inputs and expected results, which a serving worker keeps for the configurations that share them.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::{Context, Result};
use expr::Value;

use super::arguments;
use super::defines::{Defines, mentions};
use super::document::Description;
use super::schema::Formula;
use crate::fresh::Fresh;
use crate::plan::{Call, Plan, refuse_to_dump_over};
use crate::staged::Staged;
use crate::target::Target;
use crate::turn::Turn;
use crate::worker::Job;

/// The problems of earlier requests are kept while their buffers take no more than this.
const MOST_KEPT_BYTES: usize = 512 << 20;
const MOST_KEPT: usize = 256;
/// Sets the seed of the fresh inputs apart from any that a user is likely to give.
const FRESH_STREAM: u64 = 1 << 40;

type Macros = Vec<(String, Option<String>)>;

pub struct Problem {
    key: Key,
    pub plan: Plan,
    pub fresh: Fresh,
    /// Why a pass on it means little, if that is so.
    pub warning: Option<String>,
}

/// Everything about a request that can change its buffers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Inputs {
    case: PathBuf,
    text: String,
    macros: Macros,
}

#[derive(PartialEq)]
struct Key {
    inputs: Inputs,
    reference: Macros,
}

/// The problems that were used last, the latest at the back.
#[derive(Default)]
pub struct Problems(VecDeque<Problem>);

impl Problem {
    pub fn inputs(&self) -> &Inputs {
        &self.key.inputs
    }
}

impl Problems {
    /// The problem for these defines. `call` is the kernel's, if it was built.
    pub fn get(
        &mut self,
        job: &Job<'_>,
        target: &Target,
        description: &Description,
        defines: &Defines<'_>,
        call: Option<&Call>,
    ) -> Result<&Problem> {
        let inputs = Inputs {
            case: job.case(),
            text: description.source.text.clone(),
            macros: description.macros_of_arguments(defines),
        };
        let key = Key { inputs, reference: description.macros_of_reference(target, defines)? };
        let kept =
            self.0.iter().position(|problem| problem.key == key).and_then(|place| self.0.remove(place));
        // One whose reference had other defines is unlikely to be needed again.
        self.0.retain(|problem| problem.key.inputs != key.inputs);
        while self.0.len() >= MOST_KEPT
            || self.0.iter().map(|problem| problem.plan.bytes()).sum::<usize>() > MOST_KEPT_BYTES
        {
            self.0.pop_front();
        }
        let problem = match kept {
            Some(problem) => problem,
            None => description.problem(job, target, defines, call, key)?,
        };
        self.0.push_back(problem);
        Ok(&self.0[self.0.len() - 1])
    }
}

impl Description {
    fn problem(
        &self,
        job: &Job<'_>,
        target: &Target,
        defines: &Defines<'_>,
        call: Option<&Call>,
        key: Key,
    ) -> Result<Problem> {
        let (args, arguments) = (job.args, &self.file.arguments);
        if let Some(dump) = &job.dump {
            let files =
                arguments.iter().flat_map(|argument| [&argument.get_ref().file, &argument.get_ref().expect]);
            for file in files.flatten() {
                refuse_to_dump_over(dump, arguments.len(), &self.folder.join(file))?;
            }
        }
        job.enter("making the inputs")?;
        let mut plan = arguments::plan(job, arguments, defines, &self.folder, args.seed)?;
        if !args.no_check
            && let Err(error) = self.expect(job, target, defines, &mut plan)
        {
            // The reference inherits the launch. If the kernel's own is refused too, that is the cause.
            if let (Some(call), Some(runtimes::Error::Launch(_))) = (call, error.downcast_ref()) {
                let _turn = Turn::take(job, &plan)?;
                job.enter("running the kernel")?;
                Staged::new(job, target, &plan, call)?.run(job)?;
            }
            return Err(error);
        }
        let mut fresh = Fresh { random: arguments::random_buffers(job, arguments, &plan), plan: None };
        let is_computed =
            !args.no_check && arguments.iter().all(|argument| argument.get_ref().expect.is_none());
        if is_computed && call.is_some() && !fresh.random.is_empty() {
            let seed = tensor::mix(args.seed, FRESH_STREAM);
            let mut other = arguments::plan(job, arguments, defines, &self.folder, seed)?;
            self.expect(job, target, defines, &mut other).context("on fresh inputs")?;
            fresh.plan = Some(other);
        }
        let warning = fresh.output_that_a_constant_passes(&plan).map(|name| {
            format!(
                "one constant would pass for all of {name}; vary the inputs more, or tighten the tolerance"
            )
        });
        Ok(Problem { key, plan, fresh, warning })
    }

    /// The defines that the arguments and tolerances use.
    fn macros_of_arguments(&self, defines: &Defines<'_>) -> Macros {
        let common = &self.file.tolerance;
        let mut text = spell([&common.relative, &common.absolute]);
        for argument in self.file.arguments.iter().map(|argument| argument.get_ref()) {
            text += &spell([&argument.value, &argument.shape, &argument.fill, &argument.range]);
            if let Some(own) = &argument.tolerance {
                text += &spell([&own.relative, &own.absolute]);
            }
            text += &format!("{} ", argument.dtype.get_ref());
        }
        let mut macros = defines.macros();
        macros.retain(|(name, _)| mentions(&text, name));
        macros
    }

    /// The defines that the reference may use.
    fn macros_of_reference(&self, target: &Target, defines: &Defines<'_>) -> Result<Macros> {
        let Some(reference) = &self.file.reference else { return Ok(Macros::new()) };
        let mut macros = defines.clone().with(&reference.defines)?.macros();
        let kernel = self.kernel_for(target.kind).with(Some(reference));
        let code = self.code_of(&kernel);
        // A header of the user's, an option or a pasted name can use any define.
        let is_own_header = |line: &str| line.contains("include") && !line.contains('<');
        let is_plain =
            |option: &String| ["-O", "-m", "-f", "-std", "-l"].iter().any(|start| option.starts_with(start));
        let tables = [&self.file.kernel, reference]
            .into_iter()
            .chain(&self.file.gpu)
            .chain(self.file.by_kind.values());
        let mut may_use_any = code.is_empty() || code.contains("##") || code.lines().any(is_own_header);
        for table in tables {
            may_use_any |= table.include.is_some() || !table.options.iter().flatten().all(is_plain);
        }
        if !may_use_any {
            let runs_on_cpu = kernel
                .source
                .as_deref()
                .is_some_and(|path| compile::file_types::kinds_for(path) == [devices::Kind::Cpu]);
            let launch = if runs_on_cpu {
                String::new()
            } else {
                spell([&kernel.grid, &kernel.block, &kernel.shared])
            };
            let values: Vec<&str> = macros.iter().filter_map(|(_, value)| value.as_deref()).collect();
            let text = [&code, &launch, &values.join(" "), &kernel.entry.unwrap_or_default()]
                .map(String::as_str)
                .join(" ");
            macros.retain(|(name, _)| mentions(&text, name));
        }
        Ok(macros)
    }
}

fn spell<const N: usize>(formulas: [&Option<Formula>; N]) -> String {
    let mut text = String::new();
    for formula in formulas.into_iter().flatten() {
        let items = match formula.get_ref() {
            Value::List(items) => items,
            single => std::slice::from_ref(single),
        };
        text.extend(items.iter().map(|item| format!("{item} ")));
    }
    text
}
