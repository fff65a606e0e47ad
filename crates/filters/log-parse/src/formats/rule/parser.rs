//! Reads a log by one rule.

use std::collections::BTreeMap;
use std::rc::Rc;

use records::{Record, Settings, Status, Value, field};
use regex::Regex;

use super::{Groups, Rule, json, one_line};
use crate::formats::table::Header;
use crate::formats::units;
use crate::identity::Namesakes;
use crate::json::Document;
use crate::parser::{Found, Parse};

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
pub struct Parser {
    rule: Rc<Rule>,
    context: Groups,
    /// The header of the CSV table that has the rule's columns, once it has come.
    header: Option<Header>,
    /// Each result, with what a repetition has in common with it: its pattern, or its doubtful words.
    results: Vec<(Found, String)>,
    /// The first failure of each benchmark. A failure without a name is the whole run's.
    failures: BTreeMap<Option<String>, Found>,
}

impl Parser {
    pub fn new(rule: Rc<Rule>) -> Self {
        Self { rule, context: Groups::new(), header: None, results: Vec::new(), failures: BTreeMap::new() }
    }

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
        self.results.push((self.result(&groups), String::new()));
    }

    fn result(&self, groups: &Groups) -> Found {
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
        // A `name` in the rule says all that tells its results apart. Otherwise words and contexts do.
        let is_option = |(group, text): &(&String, &String)| {
            let is_word = text.starts_with(char::is_alphabetic) && text.parse::<f64>().is_err();
            self.rule.name.is_none() && !is_reserved(group) && (is_word || self.context.contains_key(*group))
        };
        let options: Settings = groups.iter().filter(is_option).collect();
        Found { is_single_problem: name.is_none(), name, options, record, ..Found::default() }
    }
}

/// Whether a group of this name has a meaning of its own.
pub fn is_reserved(group: &str) -> bool {
    field::known(group).is_some() || ["name", "unit", "time"].contains(&group)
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
        if self.rule.is_one_line {
            let stated = one_line::complete(regex, line, &mut groups);
            self.results.push((Found { settings: stated.settings, ..self.result(&groups) }, stated.doubtful));
        } else if *status == Status::Ok {
            let pattern = if self.rule.name.is_some() { String::new() } else { regex.to_string() };
            self.results.push((self.result(&groups), pattern));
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
        let mut is_whole = json::add_json_rows(&document.head, &self.rule.columns, &mut rows);
        for benchmark in document.benchmarks.iter() {
            is_whole &= json::add_json_rows(&benchmark, &self.rule.columns, &mut rows);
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
        let mut namesakes = Namesakes::default();
        let remedy = if self.rule.is_one_line {
            one_line::REMEDY
        } else {
            "capture a group (?<name>...) in each pattern"
        };
        for (mut result, place) in self.results.drain(..) {
            let is_failure = |failure: &&Found| failure.record.status().is_failure();
            if let Some(failure) =
                self.failures.get(&result.name).or_else(|| self.failures.get(&None)).filter(is_failure)
            {
                result.record = failure.record.clone();
                unused.remove(&failure.name);
            }
            found.push(namesakes.check(result, place, remedy));
        }
        found.extend(unused.into_values());
    }
}
