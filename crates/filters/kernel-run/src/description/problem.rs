//! A case's inputs and expected results, which a serving worker keeps for the configurations that share them.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::arguments;
use super::defines::mentions;
use super::document::Description;
use super::overrides::Configuration;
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
    /// The problem for these defines.
    pub fn get(
        &mut self,
        job: &Job<'_>,
        target: &Target,
        description: &Description,
        defines: &Configuration<'_>,
    ) -> Result<&Problem> {
        let (mut macros, arguments) = (defines.kernel.macros(), description.text_of_arguments(|_| true));
        macros.retain(|(name, _)| mentions(&arguments, name));
        let inputs = Inputs { case: job.case(), text: description.source.text.clone(), macros };
        let key = Key { inputs, reference: defines.reference.macros() };
        let kept =
            self.0.iter().position(|problem| problem.key == key).and_then(|place| self.0.remove(place));
        while self.0.len() >= MOST_KEPT
            || self.0.iter().map(|problem| problem.plan.bytes()).sum::<usize>() > MOST_KEPT_BYTES
        {
            self.0.pop_front();
        }
        let problem = match kept {
            Some(problem) => problem,
            None => description.problem(job, target, defines, key)?,
        };
        self.0.push_back(problem);
        Ok(&self.0[self.0.len() - 1])
    }
}

impl Description {
    /// Launches the kernel once, only to see whether that works.
    pub fn launch_unchecked(
        &self,
        job: &Job<'_>,
        target: &Target,
        defines: &Configuration<'_>,
        call: &Call,
    ) -> Result<()> {
        let plan = self.inputs(job, target, defines, job.args.seed)?;
        let _turn = Turn::take(job, &plan)?;
        job.enter("running the kernel")?;
        Staged::new(job, target, &plan, call)?.run(job).map(drop)
    }

    /// A plan whose random numbers come from `seed`, without expected results.
    fn inputs(&self, job: &Job<'_>, target: &Target, defines: &Configuration<'_>, seed: u64) -> Result<Plan> {
        let _turn = Turn::for_host_work(job, target)?;
        job.enter("making the inputs")?;
        arguments::plan(job, &self.file.arguments, &defines.kernel, &self.folder, seed)
    }

    fn problem(
        &self,
        job: &Job<'_>,
        target: &Target,
        defines: &Configuration<'_>,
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
        let mut plan = self.inputs(job, target, defines, args.seed)?;
        if !args.no_check {
            self.expect(job, target, defines, args.seed, &mut plan)?;
        }
        let mut fresh = Fresh { random: arguments::random_buffers(job, arguments, &plan), plan: None };
        let is_computed =
            !args.no_check && arguments.iter().all(|argument| argument.get_ref().expect.is_none());
        if is_computed && !args.reference && !fresh.random.is_empty() {
            let seed = tensor::mix(args.seed, FRESH_STREAM);
            let mut other = self.inputs(job, target, defines, seed)?;
            self.expect(job, target, defines, seed, &mut other).context("on fresh inputs")?;
            fresh.plan = Some(other);
        }
        let warning = fresh.output_that_a_constant_passes(&plan).map(|name| {
            format!(
                "one constant would pass for all of {name}; vary the inputs more, or tighten the tolerance"
            )
        });
        Ok(Problem { key, plan, fresh, warning })
    }
}
