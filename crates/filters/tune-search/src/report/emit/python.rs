//! `--emit python`: a list of the winners, and which of them each group uses. They are `triton.Config`s if the space
//! has one of Triton's launch options, and otherwise dictionaries.

use std::io::{self, Write};

use cli::Output;
use indexmap::IndexSet;
use serde_json::Value;

use super::settings::{self, LAUNCH_OPTIONS, Settings};
use crate::report::format::{Purpose, Report, Results};

pub struct Python;

impl Report for Python {
    fn purpose(&self) -> Purpose {
        Purpose::Code
    }

    fn write(&self, Results { problem, winners, .. }: Results<'_>, out: &mut Output) -> io::Result<()> {
        let is_tritons = problem.tuned.iter().any(|parameter| LAUNCH_OPTIONS.contains(&&*parameter.name));
        // Triton refuses a value that is none of the kernel's arguments, as a limit in a constraint would be.
        let is_wanted = |name: &str| {
            !is_tritons || settings::is_for_triton(name) || problem.limits.iter().all(|limit| limit != name)
        };
        for constant in problem.declared_constants().iter().filter(|constant| !is_wanted(&constant.name)) {
            cli::note!(
                "--emit python takes {} for a limit of the space; if the kernel needs it, put it under [parameters]",
                cli::printable(&constant.name)
            );
        }
        let mut configs = IndexSet::new();
        let mut by_group = String::new();
        for winner in &winners.of_groups {
            let settings = settings::with_constants(problem, &winner.point, is_wanted);
            let config = if is_tritons { triton_config(settings) } else { dictionary(&settings) };
            let (index, _) = configs.insert_full(config);
            let group = settings::of(&problem.separate, &problem.groups[winner.group].values);
            by_group += &format!("    {}: CONFIGS[{index}],\n", tuple(group.values().map(literal).collect()));
        }
        writeln!(out, "# The winners that tune-search measured.")?;
        if is_tritons {
            writeln!(out, "# Use them as @triton.autotune(configs=CONFIGS, key=...).\nimport triton")?;
        }
        writeln!(out, "\nCONFIGS = [")?;
        for config in configs {
            writeln!(out, "    {config},")?;
        }
        writeln!(out, "]")?;
        if !problem.separate.is_empty() {
            let names = problem.separate.iter().map(|parameter| literal(&parameter.name.as_str().into()));
            writeln!(out, "\nKEY = {}\nBY_KEY = {{\n{by_group}}}", tuple(names.collect()))?;
        }
        Ok(())
    }
}

fn triton_config(mut settings: Settings<'_>) -> String {
    let mut options = String::new();
    for name in LAUNCH_OPTIONS {
        if let Some(value) = settings.shift_remove(name).filter(|value| value != "None" && value != "") {
            options += &format!(", {name}={}", literal(&value));
        }
    }
    format!("triton.Config({}{options})", dictionary(&settings))
}

fn dictionary(settings: &Settings<'_>) -> String {
    let entry = |(&name, value): (&&str, &Value)| format!("{}: {}", literal(&name.into()), literal(value));
    format!("{{{}}}", settings.iter().map(entry).collect::<Vec<_>>().join(", "))
}

fn tuple(items: Vec<String>) -> String {
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

/// JSON's numbers and strings are Python's too.
fn literal(value: &Value) -> String {
    match value {
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        other => other.to_string(),
    }
}
