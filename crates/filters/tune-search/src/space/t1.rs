//! The T1 format, which Kernel Tuner and KTT share.

use anyhow::{Result, anyhow};
use config::Source;
use expr::Value;
use records::Record;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::definition::{Definition, Placed};
use super::parameter::{Parameter, ValueCount};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct File<'a> {
    #[serde(borrow)]
    configuration_space: Space<'a>,
    budget: Option<Vec<Budget>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Space<'a> {
    #[serde(borrow)]
    tuning_parameters: Vec<TuningParameter<'a>>,
    conditions: Option<Vec<Condition<'a>>>,
}

/// Raw values are slices of the text, and so know their line.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TuningParameter<'a> {
    name: String,
    #[serde(borrow)]
    values: &'a RawValue,
    default: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Condition<'a> {
    #[serde(borrow)]
    expression: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Budget {
    r#type: String,
    budget_value: f64,
}

pub fn parse(source: &Source) -> Result<Definition> {
    let file: File<'_> = serde_json::from_str(&source.text)
        .map_err(|error| anyhow!("{}:{}: not a T1 file: {error}", source.name, error.line()))?;
    let read = |raw: &RawValue| {
        let place = source.place(raw.get().as_ptr().addr() - source.text.as_ptr().addr());
        serde_json::from_str(raw.get())
            .map(|value: Value| Placed(value, place.clone()))
            .map_err(|error| anyhow!("{place}: {error}"))
    };
    let mut definition = Definition::default();
    let (mut default, count) = (Record::default(), ValueCount::default());
    for TuningParameter { name, values, default: usual } in &file.configuration_space.tuning_parameters {
        let Placed(values, place) = read(values)?;
        let parameter = match &values {
            Value::Text(formula) => Parameter::with_formula(name, formula, &definition.tuned),
            other => Parameter::with_values(name, other),
        };
        let parameter = parameter.and_then(|parameter| count.admit(parameter));
        definition.tuned.push(parameter.map_err(|cause| anyhow!("{place}: {cause}"))?);
        if let Some(usual) = usual {
            default.set_text(name, &usual.to_string());
        }
    }
    for condition in file.configuration_space.conditions.iter().flatten() {
        let Placed(expression, place) = read(condition.expression)?;
        definition.constraints.push(Placed(expression.to_string(), place));
    }
    // Published files have defaults that their own conditions forbid.
    definition.default = Some((default, None));
    let counts = file
        .budget
        .iter()
        .flatten()
        .filter(|budget| budget.r#type == "ConfigurationCount" && budget.budget_value >= 1.0);
    definition.budget = counts.map(|budget| budget.budget_value as u64).min();
    Ok(definition)
}
