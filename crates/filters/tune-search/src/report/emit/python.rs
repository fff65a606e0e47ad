//! `--emit python`: a list of `triton.Config` for `@triton.autotune`, and which of them each group uses.

use std::io::{self, Write};

use cli::Output;
use indexmap::IndexSet;
use serde_json::Value;

use super::settings::{self, LAUNCH_OPTIONS, Settings};
use crate::report::format::{Report, Results};

pub struct Python;

impl Report for Python {
    fn needs_a_winner(&self) -> bool {
        true
    }

    fn write(&self, Results { problem, winners, .. }: Results<'_>, out: &mut Output) -> io::Result<()> {
        let mut configs = IndexSet::new();
        let mut by_group = String::new();
        for winner in &winners.of_groups {
            let (index, _) = configs.insert_full(config(&settings::for_triton(problem, &winner.point)));
            let group = settings::of(&problem.separate, &problem.groups[winner.group].values);
            by_group += &format!("    {}: CONFIGS[{index}],\n", tuple(group.values().map(literal).collect()));
        }
        writeln!(
            out,
            "# The winners that tune-search measured. Use them as @triton.autotune(configs=CONFIGS, key=...)."
        )?;
        writeln!(out, "import triton\n\nCONFIGS = [")?;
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

fn config(settings: &Settings<'_>) -> String {
    let (mut arguments, mut options) = (Vec::new(), String::new());
    for (&name, value) in settings {
        if !LAUNCH_OPTIONS.contains(&name) {
            arguments.push(format!("{}: {}", literal(&name.into()), literal(value)));
        } else if value != "None" && value != "" {
            options += &format!(", {name}={}", literal(value));
        }
    }
    format!("triton.Config({{{}}}{options})", arguments.join(", "))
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
