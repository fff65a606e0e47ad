//! `--rule`: any other driver, described in a TOML file by regular expressions or by the columns of its table.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, ensure};
use config::{Source, Spanned};
use records::{Record, Status, Value, field};
use regex::Regex;
use serde::Deserialize;

use super::names::Names;
use super::table::Header;
use super::{rule_table, units};
use crate::json::Document;
use crate::parser::{Found, Parse};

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

pub struct Rule {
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
            let cause = |error: regex::Error| {
                error.to_string().lines().last().unwrap_or_default().replace("error:", "bad pattern:")
            };
            Regex::new(pattern.get_ref()).map_err(|error| source.error(pattern, cause(error)))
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
        Box::new(Parser {
            rule: Rc::clone(self),
            context: Groups::new(),
            header: None,
            results: Vec::new(),
            failures: BTreeMap::new(),
        })
    }

    fn name(&self, groups: &Groups) -> Option<String> {
        let mut name = String::new();
        for (index, piece) in self.name.as_deref().unwrap_or("{name}").split(['{', '}']).enumerate() {
            name += if index % 2 == 0 { piece } else { groups.get(piece)? };
        }
        Some(name)
    }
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

/// Adds what the named groups of `regex` capture in `line` to `groups`.
fn capture(regex: &Regex, line: &str, groups: &mut Groups) {
    let Some(captures) = regex.captures(line) else { return };
    for name in regex.capture_names().flatten() {
        if let Some(captured) = captures.name(name) {
            groups.insert(name.to_owned(), captured.as_str().trim().to_owned());
        }
    }
}

/// The parser holds its results to the end of the log, since a driver verifies a result after it has timed it.
struct Parser {
    rule: Rc<Rule>,
    context: Groups,
    /// The header of the CSV table that has the rule's columns, once it has come.
    header: Option<Header>,
    /// Each result, with the text that tells it from another benchmark of its name.
    results: Vec<(Found, String)>,
    /// The first failure of each benchmark. A failure without a name is the whole run's.
    failures: BTreeMap<Option<String>, Found>,
}

impl Parser {
    fn table_line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        if !self.rule.has_columns() {
            return false;
        }
        let wanted: Vec<&str> = self.rule.columns.values().map(String::as_str).collect();
        if let Some(header) = Header::parse(line, &wanted) {
            self.header = Some(header);
            return true;
        }
        let Some(row) = self.header.as_ref().and_then(|header| header.row(line)) else { return false };
        match row.damage() {
            Some(failure) => found.push(failure),
            None => self.add_row(
                self.rule
                    .columns
                    .iter()
                    .map(|(group, column)| (group.clone(), row.get(column).into()))
                    .collect(),
            ),
        }
        true
    }

    fn add_row(&mut self, row: Groups) {
        let mut groups = self.context.clone();
        groups.extend(row);
        self.add_result(&groups, "");
    }

    fn add_result(&mut self, groups: &Groups, pattern: &str) {
        let name = self.rule.name(groups);
        let mut record = Record::default();
        for (group, text) in groups {
            match field::known(group).unwrap_or(group) {
                "name" | "unit" | field::CASE | field::PART => {}
                "time" => units::set_time(
                    &mut record,
                    field::TIME_MS,
                    text,
                    groups.get("unit").unwrap_or(&self.rule.unit),
                ),
                name @ (field::TIME_MS | field::WALL_MS) => units::set_time(&mut record, name, text, "ms"),
                name => record.set(name, Value::infer(name, text)),
            }
        }
        for (metric, way) in &self.rule.better {
            record.set_text(&field::better(metric), way);
        }
        // Without a `name` in the rule, results are repeats only if their pattern and their settings are equal.
        let is_setting = |(group, text): &(&String, &String)| {
            let is_word = text.starts_with(char::is_alphabetic) && text.parse::<f64>().is_err();
            let is_ours = field::known(group).is_some() || ["name", "unit", "time"].contains(&group.as_str());
            !is_ours && (is_word || self.context.contains_key(*group))
        };
        let settings: Vec<_> = groups.iter().filter(is_setting).collect();
        let identity =
            if self.rule.name.is_some() { String::new() } else { format!("{pattern} {settings:?}") };
        self.results
            .push((Found { is_single_problem: name.is_none(), name, record, ..Found::default() }, identity));
    }
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        for regex in &self.rule.context {
            capture(regex, line, &mut self.context);
        }
        let Some((status, regex)) = self.rule.outcomes.iter().find(|(_, regex)| regex.is_match(line)) else {
            return self.table_line(line, found);
        };
        let mut groups = self.context.clone();
        capture(regex, line, &mut groups);
        if *status == Status::Ok {
            let pattern = regex.to_string();
            self.add_result(&groups, &pattern);
        } else {
            let name = self.rule.name(&groups);
            self.failures.entry(name.clone()).or_insert_with(|| Found::failure(name, *status, line));
        }
        true
    }

    fn whole_document(&mut self, document: &mut Document, found: &mut Vec<Found>) {
        if !self.rule.has_columns() {
            return;
        }
        let mut rows = Vec::new();
        let mut is_whole = rule_table::add_json_rows(&document.head, &self.rule.columns, &mut rows);
        for benchmark in document.benchmarks.iter() {
            is_whole &= rule_table::add_json_rows(&benchmark, &self.rule.columns, &mut rows);
        }
        if !is_whole && !rows.is_empty() {
            found.push(Found::cut_off());
        }
        for row in rows {
            self.add_row(row);
        }
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        let mut unused = self.failures.clone();
        let mut names = Names::default();
        for (mut result, identity) in self.results.drain(..) {
            let is_failure = |failure: &&Found| failure.record.status().is_failure();
            if let Some(failure) =
                self.failures.get(&result.name).or_else(|| self.failures.get(&None)).filter(is_failure)
            {
                result.record = failure.record.clone();
                unused.remove(&failure.name);
            }
            let name = names.of(result.name.as_deref().unwrap_or_default(), identity);
            result.name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
            found.push(result);
        }
        found.extend(unused.into_values());
    }
}
