//! Turns a definition's constraints into a space for each group.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};
use expr::{Expr, Value};
use search::{Barren, Constraint, Point, Space};
use smallvec::SmallVec;

use super::definition::{Definition, GROUP_LIMIT, Placed};
use super::parameter::{Parameter, spell};

/// One group, and the configurations that it may have.
pub struct GroupSpace {
    /// The group's values of the separate parameters.
    pub values: Point,
    pub space: Arc<Space>,
}

/// A constraint over the separate parameters and then the tuned ones.
struct Rule {
    /// The constraint, parsed over just the parameters that it uses.
    expression: Expr,
    /// Each used parameter's place among all, and its values.
    uses: Vec<(usize, Vec<Value>)>,
    place: String,
    /// The first error in evaluating the constraint.
    error: OnceLock<String>,
}

impl Rule {
    fn new(Placed(text, place): &Placed<String>, all: &[&Parameter]) -> Result<Self> {
        let parse = |parameters: &[&Parameter]| {
            let names: Vec<&str> = parameters.iter().map(|parameter| &*parameter.name).collect();
            Expr::parse(text, &names).map_err(|cause| anyhow!("{place}: {cause}"))
        };
        let places = parse(all)?.uses().to_vec();
        let expression = parse(&places.iter().map(|&at| all[at]).collect::<Vec<_>>())?;
        let values =
            |at: usize| (0..all[at].len() as u32).map(|index| all[at].value(index).clone()).collect();
        Ok(Self {
            expression,
            uses: places.iter().map(|&at| (at, values(at))).collect(),
            place: place.clone(),
            error: OnceLock::new(),
        })
    }

    /// Whether the constraint holds. One that cannot be evaluated, as after a division by zero, does not.
    fn holds(&self, group: &[u32], point: &[u32]) -> bool {
        let index = |at: usize| if at < group.len() { group[at] } else { point[at - group.len()] };
        let values: SmallVec<[Value; 8]> =
            self.uses.iter().map(|(at, values)| values[index(*at) as usize].clone()).collect();
        match self.expression.eval(&values) {
            Ok(value) => value.is_true(),
            Err(cause) => {
                self.error.get_or_init(|| cause);
                false
            }
        }
    }
}

pub fn of(definition: &mut Definition, name: &str) -> Result<Vec<GroupSpace>> {
    let axes = || definition.tuned.iter().map(Parameter::axis).collect();
    let combinations = combinations(definition, name)?;
    if let Some(rows) = definition.rows.take() {
        let space = Arc::new(Space::listed(axes(), rows));
        return Ok(combinations
            .into_iter()
            .map(|values| GroupSpace { values, space: Arc::clone(&space) })
            .collect());
    }
    let all: Vec<&Parameter> = definition.separate.iter().chain(&definition.tuned).collect();
    let rules = definition
        .constraints
        .iter()
        .map(|text| Rule::new(text, &all).map(Arc::new))
        .collect::<Result<Vec<_>>>()?;
    let first_tuned = definition.separate.len();
    let uses_group = |rule: &Rule| rule.uses.iter().any(|(at, _)| *at < first_tuned);
    // A rule over the groups alone says which of them exist.
    let (of_groups, of_points): (Vec<_>, Vec<_>) = rules.iter().partition(|rule| {
        uses_group(rule) && rule.uses.iter().all(|(at, values)| *at < first_tuned || values.len() == 1)
    });
    let mut groups: Vec<GroupSpace> = Vec::new();
    for values in combinations {
        if !of_groups.iter().all(|rule| rule.holds(&values, &vec![0; definition.tuned.len()])) {
            continue;
        }
        let constraint = |&rule: &&Arc<Rule>| {
            let axes = rule.uses.iter().filter_map(|(at, _)| at.checked_sub(first_tuned)).collect();
            let rule = Arc::clone(rule);
            let values = values.clone();
            Constraint { axes, holds: Box::new(move |point| rule.holds(&values, point)) }
        };
        let space = match groups.first().filter(|_| !of_points.iter().any(|rule| uses_group(rule))) {
            Some(first) => Arc::clone(&first.space),
            None => Arc::new(
                Space::constrained(axes(), of_points.iter().map(constraint).collect()).map_err(|barren| {
                    let group = spell(definition.separate.iter().zip(&values));
                    anyhow!(explain(&barren, &of_points, name, &group))
                })?,
            ),
        };
        groups.push(GroupSpace { values, space });
    }
    ensure!(!groups.is_empty(), "{}: the constraints leave no group", of_groups[0].place);
    for (rule, error) in rules.iter().filter_map(|rule| Some((rule, rule.error.get()?))) {
        ensure!(error.ends_with("division by zero"), "{}: {error}", rule.place);
    }
    Ok(groups)
}

/// Each listed group with every combination of the other separate parameters, of which the last varies fastest.
fn combinations(definition: &Definition, name: &str) -> Result<Vec<Point>> {
    let mut all = definition.listed_groups.clone().unwrap_or_else(|| vec![Vec::new()]);
    for parameter in &definition.separate[all[0].len()..] {
        ensure!(
            all.len() * parameter.len() <= GROUP_LIMIT,
            "{name}: more than the limit of {GROUP_LIMIT} groups"
        );
        let mut longer = Vec::new();
        for start in &all {
            for index in 0..parameter.len() as u32 {
                longer.push([start, &[index][..]].concat());
            }
        }
        all = longer;
    }
    Ok(all)
}

fn explain(barren: &Barren, rules: &[&Arc<Rule>], name: &str, group: &str) -> String {
    let group = if group.is_empty() { String::new() } else { format!(" for {group}") };
    let outcome =
        if barren.is_proven { "no configuration is left" } else { "no configuration could be found" };
    let culprit =
        barren.constraint.and_then(|index| rules.get(index)).or(rules.first().filter(|_| rules.len() == 1));
    match culprit.map(|rule| (rule, rule.error.get())) {
        Some((rule, Some(error))) => format!("{}: {error}, so {outcome}{group}", rule.place),
        Some((rule, None)) => format!(
            "{}: {outcome}{group} after the constraint \"{}\"",
            rule.place,
            cli::excerpt(rule.expression.text(), 200)
        ),
        None => format!("{name}: {outcome}{group} under the constraints"),
    }
}
