//! Our own format.

use anyhow::{Result, bail, ensure};
use config::{Source, Spanned};
use expr::Value;
use indexmap::IndexMap;
use records::Record;

use super::definition::{Definition, Placed};
use super::parameter::{Parameter, ValueCount};

type Table = IndexMap<String, Spanned<Value>>;

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    constraints: Vec<Spanned<String>>,
    constants: Table,
    groups: Table,
    parameters: Table,
    default: Table,
}

pub fn parse(source: &Source) -> Result<Definition> {
    let mut file: File = source.parse()?;
    let mut definition = Definition::default();
    let place = |span: std::ops::Range<usize>| source.place(span.start);
    definition
        .constraints
        .extend(file.constraints.iter().map(|text| Placed(text.get_ref().clone(), place(text.span()))));
    // A `constraints` key that is written below a table's heading is part of that table in TOML.
    for table in [&mut file.constants, &mut file.groups, &mut file.parameters, &mut file.default] {
        let Some(stray) = table.shift_remove("constraints") else { continue };
        let Value::List(texts) = stray.get_ref() else {
            bail!(source.error(&stray, "constraints must be a list"))
        };
        definition.constraints.extend(texts.iter().map(|text| Placed(text.to_string(), place(stray.span()))));
    }
    let mut constants = Vec::new();
    for (name, value) in &file.constants {
        ensure!(
            !matches!(value.get_ref(), Value::List(_)),
            source.error(value, format!("the constant {name} needs one value"))
        );
        constants
            .push(Parameter::with_values(name, value.get_ref()).map_err(|cause| source.error(value, cause))?);
    }
    let count = ValueCount::default();
    let parameter = |(name, values): (&String, &Spanned<Value>)| {
        let parameter = match values.get_ref() {
            Value::Text(formula) => Parameter::with_formula(name, formula, &constants).map_err(|cause| {
                format!("{cause}; a string is a formula here, and text values go in a list")
            }),
            other => Parameter::with_values(name, other),
        };
        parameter.and_then(|parameter| count.admit(parameter)).map_err(|cause| source.error(values, cause))
    };
    definition.separate = file.groups.iter().map(parameter).collect::<Result<_>>()?;
    definition.tuned = file.parameters.iter().map(parameter).collect::<Result<_>>()?;
    for values in file.groups.values().chain(file.parameters.values()) {
        if let Value::Text(formula) = values.get_ref() {
            definition.formulas.push(formula.to_string());
        }
    }
    definition.constants = constants.len();
    definition.tuned.extend(constants);
    let mut default = Record::default();
    for (name, value) in &file.default {
        ensure!(
            file.parameters.contains_key(name),
            source.error(value, format!("{name} is not under [parameters]"))
        );
        default.set_text(name, &value.get_ref().to_string());
    }
    definition.default = file.default.first().map(|(_, first)| (default, Some(place(first.span()))));
    Ok(definition)
}
