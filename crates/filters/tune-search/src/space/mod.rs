//! What is searched: parameters, their values and constraints, from any of three kinds of file.

mod definition;
mod groups;
mod parameter;
mod t1;
mod table;
mod toml;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use config::Source;
use expr::Expr;
use input::{Input, Line};
use records::{Record, field};
use search::{Groups, Point};
use serde_json::json;

use definition::{Definition, PARAMETER_LIMIT, Placed};
use groups::GroupSpace;
pub use parameter::Parameter;
use parameter::spell;

const MOST_COUNTED: usize = 100_000;

pub struct Problem {
    pub name: String,
    pub separate: Vec<Parameter>,
    pub tuned: Vec<Parameter>,
    /// How many of the last `tuned` are declared as constants.
    pub constants: usize,
    /// The constraints, over the separate parameters and then the tuned ones.
    pub constraints: Vec<Expr>,
    /// The constants that the space itself uses, in a constraint or a formula.
    pub limits: Vec<String>,
    pub groups: Vec<GroupSpace>,
    /// The same groups, as the search sees them.
    pub together: Groups,
    pub default: Option<Point>,
    pub budget: Option<u64>,
    /// A hash that changes with what the file means, but not with its layout or with which groups there are.
    pub fingerprint: String,
    /// The hash that the first release wrote into journals, which changes with the groups too.
    pub first_fingerprint: String,
}

impl Problem {
    pub fn read(path: &Path, groups: Option<&Path>, objective: &str) -> Result<Self> {
        let input = Input::open(path)?;
        let name = input.name().to_owned();
        let mut definition = parse(path, input, objective)?;
        check_names(&definition, objective).map_err(|cause| anyhow!("{name}: {cause}"))?;
        if let Some(groups) = groups {
            table::add_groups(&mut definition, Input::open(groups)?, objective)?;
            check_names(&definition, objective).map_err(|cause| anyhow!("{}: {cause}", groups.display()))?;
        }
        let mut group_names: Vec<&str> =
            definition.separate.iter().map(|parameter| &*parameter.name).collect();
        group_names.sort_unstable();
        let first_fingerprint = fingerprint(&definition, json!(values_of(&definition.separate)));
        let fingerprint = fingerprint(&definition, json!(group_names));
        let groups = groups::of(&mut definition, &name)?;
        let Definition { separate, tuned, constants, constraints, formulas, default, budget, .. } =
            definition;
        let names: Vec<&str> = separate.iter().chain(&tuned).map(|parameter| &*parameter.name).collect();
        // Both have been parsed before, so none is lost here.
        let parsed = |text: &String| Expr::parse(text, &names).ok();
        let constraints: Vec<Expr> = constraints.iter().filter_map(|Placed(text, _)| parsed(text)).collect();
        let formulas: Vec<Expr> = formulas.iter().filter_map(parsed).collect();
        let used = constraints.iter().chain(&formulas).flat_map(Expr::uses);
        let limits =
            used.filter(|&&at| at >= names.len() - constants).map(|&at| names[at].to_owned()).collect();
        let spaces = groups.iter().map(|group| (group.values.clone(), Arc::clone(&group.space)));
        let together = Groups::new(separate.iter().map(Parameter::axis).collect(), spaces.collect());
        let mut problem = Self {
            together,
            name,
            separate,
            tuned,
            constants,
            constraints,
            limits,
            groups,
            default: None,
            budget,
            fingerprint,
            first_fingerprint,
        };
        if let Some((record, place)) = default {
            let is_allowed = |point: &Point| problem.groups.iter().any(|group| group.space.contains(point));
            match (parameter::find_all(&problem.tuned, &record), place) {
                (Ok(point), _) if is_allowed(&point) => problem.default = Some(point),
                (found, Some(place)) => bail!(
                    "{place}: the default {}",
                    found.err().unwrap_or_else(|| "breaks a constraint".into())
                ),
                (_, None) => {}
            }
        }
        Ok(problem)
    }

    /// How many configurations all groups have, unless counting would take long.
    pub fn size(&self) -> Option<u64> {
        let mut sharing = self.groups.chunk_by(|a, b| Arc::ptr_eq(&a.space, &b.space));
        sharing.try_fold(0_u64, |total, same| {
            total.checked_add(same[0].space.count()?.checked_mul(same.len() as u64)?)
        })
    }

    /// How many configurations a group has, if there are so few combinations that counting is instant.
    pub fn small_size(&self, group: usize) -> Option<usize> {
        let combinations = self.tuned.iter().map(Parameter::len).fold(1, usize::saturating_mul);
        let space = Some(&self.groups[group].space).filter(|_| combinations <= MOST_COUNTED)?;
        usize::try_from(space.count()?).ok()
    }

    /// A configuration's parameters as fields.
    pub fn record(&self, group: usize, point: &[u32]) -> Record {
        let mut record = Record::default();
        let all = self.separate.iter().zip(&self.groups[group].values).chain(self.tuned.iter().zip(point));
        for (parameter, &index) in all {
            record.set(&parameter.name, parameter.field(index));
        }
        record
    }

    /// The group whose values `record` has.
    pub fn group_of(&self, record: &Record) -> Option<usize> {
        let find = |parameter: &Parameter| match parameter.text_in(record, &self.separate) {
            Some(text) => parameter.index_of(text),
            None => parameter.index_of("").or((parameter.len() == 1).then_some(0)),
        };
        let values: Point = self.separate.iter().map(find).collect::<Option<_>>()?;
        self.groups.iter().position(|group| group.values == values)
    }

    /// The configuration whose values `record` has. The error reads on from the record's name: "has no TILE".
    pub fn point_of(&self, record: &Record) -> Result<Point, String> {
        parameter::find_all(&self.tuned, record)
    }

    /// The parameters that a winner sets: all but the declared constants.
    pub fn chosen(&self) -> &[Parameter] {
        &self.tuned[..self.tuned.len() - self.constants]
    }

    pub fn declared_constants(&self) -> &[Parameter] {
        &self.tuned[self.chosen().len()..]
    }

    /// The separate parameter that counts tokens, which is the only key of vLLM's tables.
    pub fn token_column(&self) -> Result<usize, String> {
        let varies = |&column: &usize| {
            self.groups.iter().any(|group| group.values[column] != self.groups[0].values[column])
        };
        let mut columns: Vec<usize> = (0..self.separate.len()).filter(varies).collect();
        if columns.is_empty() {
            let is_tokens = |&column: &usize| {
                self.separate.len() == 1 || self.separate[column].name.eq_ignore_ascii_case("M")
            };
            columns.extend((0..self.separate.len()).filter(is_tokens));
        }
        let names: Vec<String> =
            columns.iter().map(|&column| cli::excerpt(&self.separate[column].name, 60)).collect();
        let cause = match columns[..] {
            [column] if self.separate[column].is_whole() => return Ok(column),
            [] => "give the numbers as a column M of --groups".into(),
            [_] => format!("{} is no whole number", names[0]),
            _ => format!(
                "the groups differ in {}, so tune each table in a run of its own",
                names.join(" and ")
            ),
        };
        Err(format!("vLLM's table is keyed by the number of tokens alone; {cause}"))
    }

    /// A group's name, such as `KeyType=int`. It is empty if there are no groups.
    pub fn group_name(&self, group: usize) -> String {
        spell(self.separate.iter().zip(&self.groups[group].values))
    }

    /// A configuration's name, such as `TILE=8 WORK=2`, without the constants.
    pub fn point_name(&self, point: &[u32]) -> String {
        let is_constant =
            |parameter: &Parameter| parameter.len() == 1 && self.tuned.iter().any(|other| other.len() > 1);
        spell(self.tuned.iter().zip(point).filter(|(parameter, _)| !is_constant(parameter)))
    }
}

/// Tells the kind of file by its name, or else by its first line.
fn parse(path: &Path, mut input: Input<'_>, objective: &str) -> Result<Definition> {
    let mut skipped = Vec::new();
    let mut line = Line::default();
    while input.read(&mut line)? && line.is_blank_or_comment() && skipped.len() < 100_000 {
        skipped.push(line.clone());
    }
    let first = line.content().trim_ascii().to_vec();
    ensure!(!first.is_empty(), "{}: the file is empty", input.name());
    input.unread(skipped.into_iter().chain([line]));
    let key = first
        .split(|&byte| byte == b'=')
        .next()
        .filter(|key| key.len() < first.len() && !key.contains(&b','));
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("csv" | "tsv" | "jsonl") => table::parse(input, objective),
        Some("toml") => toml::parse(&Source::from_input(input)?),
        Some("json") => t1::parse(&Source::from_input(input)?),
        _ if first.starts_with(b"{")
            && (!first.ends_with(b"}") || first.windows(7).any(|word| word == b"\"Tuning")) =>
        {
            t1::parse(&Source::from_input(input)?)
        }
        _ if first.starts_with(b"[") || (key.is_some() && !first.starts_with(b"{")) => {
            toml::parse(&Source::from_input(input)?)
        }
        _ => table::parse(input, objective),
    }
}

fn check_names(definition: &Definition, objective: &str) -> Result<(), String> {
    let names: Vec<&str> =
        definition.separate.iter().chain(&definition.tuned).map(|parameter| &*parameter.name).collect();
    if !(1..=PARAMETER_LIMIT).contains(&names.len()) {
        return Err(format!("there are {} parameters; a space has 1 to {PARAMETER_LIMIT}", names.len()));
    }
    for (index, name) in names.iter().enumerate() {
        let is_ours = ["ID", "WORKER", field::STATUS, field::ERROR, objective].contains(name)
            || name.starts_with("tune_");
        if is_ours || name.is_empty() || name.contains(['=', '\0', '{', '}']) {
            return Err(format!("a parameter cannot be called \"{}\"", cli::excerpt(name, 60)));
        }
        if names[..index].contains(name) {
            return Err(format!("{name} is defined twice"));
        }
    }
    Ok(())
}

fn values_of(parameters: &[Parameter]) -> Vec<(&str, Vec<&str>)> {
    parameters.iter().map(|parameter| (&*parameter.name, parameter.texts().collect())).collect()
}

/// A hash of what the space means. Journals hold it, so it must stay the same in every release.
fn fingerprint(definition: &Definition, groups: serde_json::Value) -> String {
    let constraints: Vec<String> =
        definition.constraints.iter().map(|Placed(text, _)| text.split_whitespace().collect()).collect();
    let all = json!([groups, values_of(&definition.tuned), constraints, definition.rows]);
    blake3::hash(all.to_string().as_bytes()).to_hex()[..16].into()
}
