//! The defines that `-D` and a request set: which are refused, and which of them the reference takes.

use anyhow::{Result, bail, ensure};
use expr::Value;
use records::{Kind, field, tuning};

use super::defines::{Defines, Overrides, mentions};
use super::document::Description;
use super::schema::{Argument, Direction, Formula, Kernel};
use crate::search;
use crate::worker::Job;

/// The defines of one run.
pub struct Configuration<'a> {
    pub kernel: Defines<'a>,
    pub reference: Defines<'a>,
    /// The defines for the reference's buffers, if those differ from the kernel's in a workspace.
    pub reference_buffers: Option<Defines<'a>>,
    /// The overrides that the reference may use, but does not get.
    pub withheld: Vec<String>,
}

impl Description {
    /// Applies the flags and the request, and names the configuration in the record.
    pub fn configure(&self, job: &mut Job<'_>, kernel: &Kernel) -> Result<Configuration<'_>> {
        let defaults = Defines::new(&self.source).with(&self.file.defines)?.with(&kernel.defines)?;
        if let Err(error) = self.check_tuned(job, kernel, &defaults) {
            job.record.set_flag(tuning::ABORT, true);
            return Err(error);
        }
        let overrides = self.overrides(job, kernel, &defaults)?;
        let pairs: Vec<String> = overrides.iter().map(|(name, value)| format!("{name}={value}")).collect();
        if !pairs.is_empty() {
            job.record.set_text(field::PART, &pairs.join(" "));
        }
        for (name, value) in &overrides {
            job.record.set(name, records::Value::infer(name, &value.to_string()));
        }

        // A reference that took a tuned parameter could share the kernel's mistake. It takes only what states the
        // problem: what the arguments use, what it asks for, and the groups and constants of a search.
        let reference = self.file.reference.clone().unwrap_or_default();
        for name in &reference.follows {
            let cause = format!("{} is not under [defines]", name.get_ref());
            ensure!(defaults.has(name.get_ref()), self.source.error(name, cause));
        }
        let of_problem = self.text_of_arguments(|argument| argument.direction != Some(Direction::Scratch));
        let [tuned, fixed] = [tuning::PARAMETERS_VARIABLE, tuning::PROBLEM_VARIABLE].map(search::names_in);
        let is_among = |names: &[String], name: &str| names.iter().any(|listed| listed == name);
        let is_followed = |name: &str| {
            let is_asked_for = reference.follows.iter().any(|followed| followed.get_ref() == name);
            is_asked_for || is_among(&fixed, name) || (mentions(&of_problem, name) && !is_among(&tuned, name))
        };
        let workspaces = self.text_of_arguments(|argument| argument.direction == Some(Direction::Scratch));
        let of_reference = defaults.clone().overridden(&overrides, is_followed);
        let mut own_sizes = reference.defines.clone();
        own_sizes.retain(|name, _| !mentions(&of_problem, name));
        let has_own_workspace =
            own_sizes.keys().chain(overrides.keys()).any(|name| mentions(&workspaces, name));
        let whole_reference = kernel.clone().with(Some(&reference));
        let is_withheld = |name: &&String| {
            self.file.reference.is_some()
                && !is_followed(name)
                && !reference.defines.contains_key(*name)
                && mentions(&self.code_of(&whole_reference), name)
        };
        Ok(Configuration {
            withheld: overrides.keys().filter(is_withheld).cloned().collect(),
            reference_buffers: has_own_workspace
                .then(|| of_reference.clone().with(&own_sizes))
                .transpose()?,
            reference: of_reference.with(&reference.defines)?,
            kernel: defaults.overridden(&overrides, |_| true),
        })
    }

    /// Refuses a search over a parameter that changes nothing, since noise alone would choose its winner.
    fn check_tuned(&self, job: &Job<'_>, kernel: &Kernel, defaults: &Defines<'_>) -> Result<()> {
        let (file, tuned) = (&self.source.name, search::names_in(tuning::PARAMETERS_VARIABLE));
        let buffers = self.text_of_arguments(|argument| {
            argument.shape.is_some() && argument.direction != Some(Direction::Scratch)
        });
        // A script between the search and this program may have kept some parameters for itself.
        for name in tuned.iter().filter(|name| *name != field::CASE && job.request.get(name).is_some()) {
            ensure!(
                defaults.has(name),
                "{file}: the tuned parameter {name} is not under [defines], so it changes nothing"
            );
            ensure!(
                self.may_use(kernel, defaults, name),
                "{file}: neither the kernel nor its launch uses the tuned parameter {name}, so it changes nothing"
            );
            let is_unlisted =
                |reference: &Kernel| reference.follows.iter().all(|listed| listed.get_ref() != name);
            ensure!(
                !(self.file.reference.as_ref().is_some_and(is_unlisted) && mentions(&buffers, name)),
                "{file}: the tuned parameter {name} changes the inputs or outputs, so the reference cannot check the \
                 kernel without taking it; if that is safe, list it in `follows` under [reference]"
            );
        }
        Ok(())
    }

    fn overrides(&self, job: &mut Job<'_>, kernel: &Kernel, defaults: &Defines<'_>) -> Result<Overrides> {
        let (file, code) = (&self.source.name, self.code_of(kernel));
        let mut overrides = Overrides::new();
        for (name, text) in &job.args.defines {
            ensure!(expr::is_name(name), "-D {}: that is no name for a macro", cli::printable(name));
            ensure!(
                defaults.has(name) || self.may_use(kernel, defaults, name),
                "-D {name}: neither {file} nor its source has {name}, so it changes nothing"
            );
            overrides.insert(name.clone(), Value::typed(text));
        }
        let is_result = job.is_rerun();
        for (name, value) in job.request.iter().filter(|(name, _)| *name != field::CASE) {
            if defaults.has(name) {
                ensure!(
                    value.kind != Kind::Json || value.text.parse::<bool>().is_ok(),
                    "{name} needs one value, not {}",
                    cli::excerpt(value.text, 40)
                );
                overrides.insert(name.into(), Value::typed(value.text));
            } else if !is_result {
                if mentions(&code, name) || defaults.resembles(name) {
                    bail!("{file}: {name} is not under [defines]; add it there, with its default");
                }
                job.record.set(name, value);
                job.record.warn(&format!("{} is no define, and changes nothing", cli::excerpt(name, 40)));
            }
        }
        overrides.sort_keys();
        Ok(overrides)
    }

    /// Whether the macro `name` can change what `kernel` does, or how it is called.
    fn may_use(&self, kernel: &Kernel, defaults: &Defines<'_>, name: &str) -> bool {
        let code = self.code_of(kernel);
        // A header, a pasted name or an option such as `-include` can use any macro. A compiled kernel uses none.
        let has_own_header = kernel.include.is_some()
            || code.lines().any(|line| line.contains("include") && !line.contains('<'));
        let is_plain =
            |option: &String| ["-O", "-m", "-f", "-std", "-l"].iter().any(|start| option.starts_with(start));
        // The system's headers take their switches from reserved names and from NDEBUG.
        let is_of_system = name.starts_with('_') || name == "NDEBUG";
        if has_own_header
            || is_of_system
            || code.contains("##")
            || !kernel.options.iter().flatten().all(is_plain)
        {
            return true;
        }
        let values: Vec<String> = defaults.macros().into_iter().filter_map(|(_, value)| value).collect();
        let launch = spell([&kernel.grid, &kernel.block, &kernel.shared]);
        let entry = kernel.entry.clone().unwrap_or_default();
        [without_comments(&code), launch, entry, values.join(" "), self.text_of_arguments(|_| true)]
            .iter()
            .any(|text| mentions(text, name))
    }

    /// The formulas and types of the `wanted` arguments, and the tolerances, in which to look for the names of defines.
    pub fn text_of_arguments(&self, wanted: impl Fn(&Argument) -> bool) -> String {
        let common = &self.file.tolerance;
        let mut text = spell([&common.relative, &common.absolute]);
        for argument in
            self.file.arguments.iter().map(|argument| argument.get_ref()).filter(|argument| wanted(argument))
        {
            text += &spell([&argument.value, &argument.shape, &argument.fill, &argument.range]);
            if let Some(own) = &argument.tolerance {
                text += &spell([&own.relative, &own.absolute]);
            }
            text += &format!("{} ", argument.dtype.get_ref());
        }
        text
    }
}

/// The code without what is surely a comment. A line with a quote is kept whole, since `//` may stand in a string.
fn without_comments(code: &str) -> String {
    let (mut kept, mut is_in_block) = (String::new(), false);
    for mut line in code.lines() {
        while !line.is_empty() {
            if is_in_block {
                let Some((_, rest)) = line.split_once("*/") else { break };
                line = rest;
            }
            let start = [line.find("//"), line.find("/*")]
                .into_iter()
                .flatten()
                .min()
                .filter(|_| !line.contains('"'));
            let (code, comment) = line.split_at(start.unwrap_or(line.len()));
            kept.extend([code, " "]);
            is_in_block = comment.starts_with("/*");
            line = if is_in_block { &comment[2..] } else { "" };
        }
    }
    kept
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
