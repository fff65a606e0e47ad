//! Sorts the records of a file into sources, within each of which the values can be compared.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use indexmap::IndexMap;
use input::Input;
use records::{Reader, Record, Status, field, number};
use search::Point;

use super::foreign;
use crate::objective::Objective;
use crate::space::{Parameter, Problem};

/// What the values of a record depend on, other than its configuration.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Context {
    device: Option<String>,
    /// The record's value of each separate parameter.
    group: Vec<Option<String>>,
    /// The record's value of each tuned parameter that has only one here.
    constants: Vec<Option<String>>,
    /// The values of unknown fields that stand before the configuration, as an earlier run's groups do.
    others: Vec<String>,
}

/// The results of one group on one device.
pub struct Source {
    context: Context,
    /// Each configuration with its value, if it has one.
    pub results: Vec<(Point, Option<f64>)>,
    has_failed: Vec<bool>,
}

impl Source {
    /// The results that are not known to have failed.
    pub fn winners(&self) -> impl Iterator<Item = &(Point, Option<f64>)> {
        self.results
            .iter()
            .zip(&self.has_failed)
            .filter(|(_, has_failed)| !**has_failed)
            .map(|(result, _)| result)
    }

    pub fn names_group(&self) -> bool {
        self.context.group.iter().any(Option::is_some)
    }

    /// How far this source's group is from ours. It is 0 if nothing tells them apart.
    pub fn distance(&self, problem: &Problem, group: usize) -> f64 {
        let ours = problem.separate.iter().zip(&problem.groups[group].values);
        ours.zip(&self.context.group)
            .map(|((parameter, &index), text)| distance(parameter, index, text.as_deref()))
            .sum()
    }
}

/// The logarithm of the ratio of two sizes. Other values that differ are as far apart as sizes ever are.
fn distance(parameter: &Parameter, index: u32, text: Option<&str>) -> f64 {
    const UNLIKE: f64 = 20.0;
    let Some(text) = text.filter(|text| text.trim() != parameter.field(index).text.trim()) else {
        return 0.0;
    };
    match (parameter.value(index).number(), number::to_f64(text)) {
        (Some(a), Some(b)) if a == b => 0.0,
        (Some(a), Some(b)) if a > 0.0 && b > 0.0 => (a.ln() - b.ln()).abs(),
        _ => UNLIKE,
    }
}

fn constants(problem: &Problem) -> impl Iterator<Item = &Parameter> {
    problem.tuned.iter().filter(|parameter| parameter.len() == 1)
}

impl Context {
    fn of(record: &Record, problem: &Problem) -> Self {
        let is_among = |name: &str, parameters: &[Parameter]| {
            parameters.iter().any(|own| own.name.eq_ignore_ascii_case(name))
        };
        let is_unknown = |name: &str| {
            !is_among(name, &problem.separate)
                && field::known(name).is_none()
                && !field::is_measurement(name)
                && !name.starts_with("tune_")
        };
        let leading = record.iter().take_while(|(name, _)| !is_among(name, &problem.tuned));
        let text = |parameter: &Parameter, all| parameter.text_in(record, all).map(str::to_owned);
        Self {
            device: record.text(field::DEVICE_NAME).map(str::to_owned),
            group: problem.separate.iter().map(|parameter| text(parameter, &problem.separate)).collect(),
            constants: constants(problem).map(|parameter| text(parameter, &problem.tuned)).collect(),
            others: leading
                .filter(|(name, _)| is_unknown(name))
                .map(|(_, value)| value.text.to_owned())
                .collect(),
        }
    }

    fn distance_of_constants(&self, problem: &Problem) -> f64 {
        constants(problem)
            .zip(&self.constants)
            .map(|(parameter, text)| distance(parameter, 0, text.as_deref()))
            .sum()
    }
}

/// Whether `record` is of a group whose columns we lack.
pub fn has_other_groups(record: &Record, problem: &Problem) -> bool {
    !Context::of(record, problem).others.is_empty()
}

/// Whether `record` was measured under our constants, and has no groups that we lack.
pub fn is_like_ours(record: &Record, problem: &Problem) -> bool {
    let context = Context::of(record, problem);
    context.others.is_empty() && context.distance_of_constants(problem) == 0.0
}

/// Reads the file or JSON object that `path` is. `is_best` says that `--best` will write the file again.
pub fn read(path: &Path, is_best: bool, problem: &Problem, objective: &Objective) -> Result<Vec<Source>> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let input = if bytes.starts_with(b"{") { Input::new("--start", bytes) } else { Input::open(path)? };
    let name = input.name().to_owned();
    let mut sources = IndexMap::<Context, Source>::new();
    let (mut first_refusal, mut refusals) = (None, 0);
    each_record(input, is_best, problem, objective, |record, complain| {
        let (context, has_failed) = (Context::of(record, problem), record.status() != Status::Ok);
        match point_of(record, problem) {
            Ok(point) => {
                let new = |context: &Context| Source {
                    context: context.clone(),
                    results: Vec::new(),
                    has_failed: Vec::new(),
                };
                let source = sources.entry(context).or_insert_with_key(new);
                source.results.push((point, objective.of(record)));
                source.has_failed.push(has_failed);
            }
            Err(_) if has_failed => {}
            Err(cause) => {
                first_refusal.get_or_insert_with(|| complain(format!("the start {cause}")));
                refusals += 1;
            }
        }
    })?;
    sources.retain(|_, source| source.winners().next().is_some());
    match first_refusal {
        Some(first) if sources.is_empty() => return Err(first),
        None if sources.is_empty() => bail!("{name}: there is no ok record"),
        Some(first) => cli::note!("{first}; {refusals} such are left out"),
        None => {}
    }
    Ok(nearest_by_constants(sources.into_values().collect(), problem))
}

/// Hands each record to `take`, with a way to make an error that names its place.
fn each_record(
    mut input: Input<'_>,
    is_best: bool,
    problem: &Problem,
    objective: &Objective,
    mut take: impl FnMut(&Record, &dyn Fn(String) -> anyhow::Error),
) -> Result<()> {
    if let Some(records) = foreign::read(&mut input, problem, objective)? {
        if is_best {
            bail!("--best {} would overwrite --start in another format; name another file", input.name());
        }
        for (index, record) in records.iter().enumerate() {
            take(record, &|cause| anyhow!("{}: entry {}: {cause}", input.name(), index + 1));
        }
        return Ok(());
    }
    let (mut reader, mut record) = (Reader::new(input)?, Record::default());
    while reader.read(&mut record)? {
        take(&record, &|cause| reader.error(cause));
    }
    Ok(())
}

/// The configuration in `record`. Another vendor's results lack some parameters, which then take their default.
fn point_of(record: &Record, problem: &Problem) -> Result<Point, String> {
    let is_given = |parameter: &Parameter| parameter.text_in(record, &problem.tuned).is_some();
    let point = match (problem.point_of(record), &problem.default) {
        (Err(_), Some(default))
            if problem.tuned.iter().any(|parameter| parameter.len() > 1 && is_given(parameter)) =>
        {
            let mut filled = record.clone();
            for (parameter, &index) in problem.tuned.iter().zip(default) {
                if !is_given(parameter) {
                    filled.set(&parameter.name, parameter.field(index));
                }
            }
            problem.point_of(&filled)?
        }
        (found, _) => found?,
    };
    let is_allowed = problem.groups.iter().any(|group| group.space.contains(&point));
    if is_allowed { Ok(point) } else { Err("is ruled out by the space".into()) }
}

/// Of the sources that differ in their constants only, keeps the nearest. A constant may be a shape.
fn nearest_by_constants(mut sources: Vec<Source>, problem: &Problem) -> Vec<Source> {
    let rest = |source: &Source| Context { constants: Vec::new(), ..source.context.clone() };
    let mut least = HashMap::new();
    for source in &sources {
        let distance = source.context.distance_of_constants(problem);
        least.entry(rest(source)).and_modify(|least| *least = distance.min(*least)).or_insert(distance);
    }
    // A list of winners is cheap to try, and its constants may simply be those of other devices.
    sources.retain(|source| {
        source.results.len() == 1 || source.context.distance_of_constants(problem) == least[&rest(source)]
    });
    sources
}
