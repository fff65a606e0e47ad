//! Any other program's output, described by regular expressions or by the columns of its table.
//!
//! This module reads the TOML file of `--rule`, and `one_line` makes a rule of `--match`. `parser` applies either.

mod json;
mod one_line;
mod parser;

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, ensure};
use config::{Source, Spanned};
use records::Status;
use regex::Regex;
use serde::Deserialize;

pub use self::one_line::pattern_for;
use super::units;
use crate::parser::Parse;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    name: Option<Spanned<String>>,
    unit: Option<Spanned<String>>,
    #[serde(default)]
    context: Vec<Spanned<String>>,
    #[serde(default)]
    result: Vec<Spanned<String>>,
    #[serde(default)]
    columns: BTreeMap<String, Spanned<String>>,
    #[serde(default)]
    better: BTreeMap<String, Spanned<String>>,
    #[serde(default)]
    failed: Vec<Spanned<String>>,
    #[serde(default)]
    wrong: Vec<Spanned<String>>,
    #[serde(default)]
    skipped: Vec<Spanned<String>>,
}

#[derive(Default)]
pub struct Rule {
    /// Whether it is a `--match`, which has only its pattern and takes names and units from the lines.
    is_one_line: bool,
    /// The template of a benchmark's name, in which `{group}` stands for what that group captured.
    name: Option<String>,
    unit: String,
    context: Vec<Regex>,
    /// The pattern of each status. Failures come first, so that a line that also matches a result is a failure.
    outcomes: Vec<(Status, Regex)>,
    /// The column or JSON key that gives each group.
    columns: Groups,
    /// The direction of each metric that has one.
    better: Groups,
}

type Groups = BTreeMap<String, String>;

impl Rule {
    pub fn load(path: &Path) -> Result<Self> {
        let source = Source::read(path)?;
        let file: File = source.parse()?;
        let compile = |pattern: &Spanned<String>| {
            compile(pattern.get_ref()).map_err(|cause| source.error(pattern, cause))
        };
        let context: Vec<Regex> = file.context.iter().map(compile).collect::<Result<_>>()?;
        let mut outcomes = Vec::new();
        let lists = [
            (Status::Wrong, &file.wrong),
            (Status::Failed, &file.failed),
            (Status::Skipped, &file.skipped),
            (Status::Ok, &file.result),
        ];
        for (status, pattern) in
            lists.into_iter().flat_map(|(status, list)| list.iter().map(move |pattern| (status, pattern)))
        {
            let regex = compile(pattern)?;
            let groups: Vec<&str> =
                context.iter().chain([&regex]).flat_map(|regex| regex.capture_names().flatten()).collect();
            if status == Status::Ok {
                let require =
                    |holds: bool, cause: &str| if holds { Ok(()) } else { Err(source.error(pattern, cause)) };
                require(
                    regex.capture_names().flatten().next().is_some(),
                    "a result needs a named group, such as (?<time>[0-9.]+)",
                )?;
                let has_unit = file.unit.is_some() || groups.contains(&"unit");
                require(
                    has_unit || !groups.contains(&"time"),
                    "the time has no unit: add a group (?<unit>...) or unit = \"ms\"",
                )?;
                for wanted in file.name.iter().flat_map(|name| placeholders(name.get_ref())) {
                    require(
                        groups.contains(&wanted),
                        &format!("the name needs a group (?<{wanted}>...) here or in a context"),
                    )?;
                }
            }
            outcomes.push((status, regex));
        }
        if let Some(unit) = &file.unit {
            ensure!(
                units::time_power(unit.get_ref()).is_some(),
                source.error(unit, "the unit must be ps, ns, us, ms or s")
            );
        }
        ensure!(
            !file.result.is_empty() || !file.columns.is_empty(),
            "{}: a rule needs `result` patterns or [columns]",
            path.display()
        );
        check_columns(&file, &source)?;
        for way in file.better.values() {
            ensure!(
                ["higher", "lower"].contains(&way.get_ref().as_str()),
                source.error(way, "expected higher or lower")
            );
        }
        let plain = |map: BTreeMap<String, Spanned<String>>| {
            map.into_iter().map(|(key, text)| (key, text.into_inner())).collect()
        };
        Ok(Self {
            is_one_line: false,
            name: file.name.map(Spanned::into_inner),
            unit: file.unit.map(Spanned::into_inner).unwrap_or_default(),
            context,
            outcomes,
            columns: plain(file.columns),
            better: plain(file.better),
        })
    }

    pub fn has_columns(&self) -> bool {
        !self.columns.is_empty()
    }

    pub fn parser(self: &Rc<Self>) -> Box<dyn Parse> {
        Box::new(parser::Parser::new(Rc::clone(self)))
    }

    /// Whether one of its patterns matches `line`.
    pub fn matches(&self, line: &str) -> bool {
        self.outcomes.iter().map(|(_, regex)| regex).chain(&self.context).any(|regex| regex.is_match(line))
    }

    fn name(&self, groups: &Groups) -> Option<String> {
        let mut name = String::new();
        for (index, piece) in self.name.as_deref().unwrap_or("{name}").split(['{', '}']).enumerate() {
            name += if index % 2 == 0 { piece } else { groups.get(piece)? };
        }
        Some(name)
    }
}

/// The error is the cause in one line.
fn compile(pattern: &str) -> Result<Regex, String> {
    let cause = |error: regex::Error| {
        error.to_string().lines().last().unwrap_or_default().replace("error:", "bad pattern:")
    };
    Regex::new(pattern).map_err(cause)
}

fn check_columns(file: &File, source: &Source) -> Result<()> {
    if let Some(time) = file.columns.get("time") {
        let has_unit = file.unit.is_some() || file.columns.contains_key("unit");
        ensure!(has_unit, source.error(time, "the time has no unit: add unit = \"ms\" above [columns]"));
    }
    if let Some(name) = file.name.as_ref().filter(|_| !file.columns.is_empty() && file.context.is_empty())
        && let Some(wanted) = placeholders(name.get_ref()).find(|wanted| !file.columns.contains_key(*wanted))
    {
        return Err(source.error(name, format!("the name needs {wanted} = \"COLUMN\" under [columns]")));
    }
    Ok(())
}

fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    template.split(['{', '}']).skip(1).step_by(2)
}
