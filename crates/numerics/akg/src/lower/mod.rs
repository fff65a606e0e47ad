//! Turns a file's operators into a program, and refuses what does not fit together.

mod builder;
mod complex;
mod contraction;
mod elementwise;
mod indexed;
mod layout;
mod reduction;

use std::collections::HashMap;

use anyhow::{Result, anyhow, ensure};
use config::Source;

use crate::case::{Argument, Outcome};
use crate::file::{File, Operator, Port};
use crate::program::{Id, Op, Program};
use builder::{Builder, Lowered, Site};

/// What the names stand for so far.
#[derive(Default)]
struct Scope<'a> {
    /// Usually one each; a published Split gives two results one name.
    values: HashMap<&'a str, Vec<Id>>,
    producers: HashMap<&'a str, &'a Operator>,
    fakes: Vec<&'a str>,
    /// The inputs that are overwritten, in order.
    overwritten: Vec<usize>,
}

/// Also marks the `arguments` that are accumulated into.
pub fn lower(source: &Source, file: &File, arguments: &mut [Argument]) -> Result<(Program, Vec<Outcome>)> {
    let (mut builder, mut scope) = (Builder::default(), Scope::default());
    for (place, (port, argument)) in file.inputs.iter().zip(&*arguments).enumerate() {
        let node = builder.program.push(Op::Input(place), &[], argument.dtype, &argument.shape);
        ensure!(
            scope.values.insert(&port.tensor_name, vec![node]).is_none(),
            "{}: the input {} is declared twice",
            source.name,
            argument.name
        );
    }
    for (number, operator) in file.operators.iter().enumerate() {
        scope.apply(&mut builder, operator, arguments).map_err(|cause| {
            let made = operator.outputs.first().map_or("nothing", |port| &port.tensor_name);
            let [name, made] = [&*operator.name, made].map(|text| cli::excerpt(text, 60));
            source.error_at(
                operator.offset,
                format!("operator {} ({name}, making {made}): {cause}", number + 1),
            )
        })?;
    }
    let mut outcomes = Vec::new();
    for (place, port) in
        file.outputs.iter().enumerate().filter(|(_, port)| !scope.fakes.contains(&&*port.tensor_name))
    {
        let turn =
            file.outputs[..place].iter().filter(|earlier| earlier.tensor_name == port.tensor_name).count();
        let node = scope
            .resolve(&mut builder, port, turn)
            .map_err(|cause| anyhow!("{}: the output {cause}", source.name))?;
        outcomes.push(Outcome { argument: file.inputs.len() + place, node });
    }
    outcomes.extend(
        scope
            .overwritten
            .iter()
            .map(|&argument| Outcome { argument, node: scope.values[&*arguments[argument].name][0] }),
    );
    ensure!(!outcomes.is_empty(), "{}: the case has no result to check", source.name);
    Ok((builder.program, outcomes))
}

impl<'a> Scope<'a> {
    fn resolve(&self, builder: &mut Builder, port: &Port, turn: usize) -> Lowered {
        let name = cli::excerpt(&port.tensor_name, 60);
        if let Some(value) = &port.value {
            return builder.constant_of(port, value).map_err(|cause| format!("{name}: {cause}"));
        }
        let (dtype, shape) = port.layout()?;
        let all = self
            .values
            .get(&*port.tensor_name)
            .ok_or_else(|| format!("{name} is no input, and no earlier operator makes it"))?;
        let id = all[turn.min(all.len() - 1)];
        if builder.dtype(id) != dtype {
            return Err(format!("{name} is {}, but is used as {dtype}", builder.dtype(id)));
        }
        builder.as_declared(id, &shape).map_err(|cause| format!("{name}: {cause}"))
    }

    fn apply(
        &mut self,
        builder: &mut Builder,
        operator: &'a Operator,
        arguments: &mut [Argument],
    ) -> Result<(), String> {
        elementwise::refuse_surplus(operator)?;
        let inputs =
            operator.inputs.iter().map(|port| self.resolve(builder, port, 0)).collect::<Result<_, _>>()?;
        let (dtype, shape) = operator.outputs.first().ok_or("it has no output")?.layout()?;
        let site = Site { operator, inputs, dtype, shape };
        let results = match &*operator.name {
            "Assign" | "InplaceAssign" => vec![self.assign(builder, &site, arguments)?],
            "Split" => layout::split(builder, &site)?,
            _ => vec![complex::lower(builder, &site, real)?],
        };
        if results.len() != operator.outputs.len() {
            return Err(format!(
                "it has {} results, but {} are declared",
                results.len(),
                operator.outputs.len()
            ));
        }
        operator.outputs.iter().for_each(|port| drop(self.values.remove(&*port.tensor_name)));
        for (port, id) in operator.outputs.iter().zip(results) {
            let (dtype, shape) = port.layout()?;
            let converted = complex::cast(builder, id, dtype)?;
            // Nothing reads what is fake, and published files are careless about it.
            let id = builder.as_declared(converted, &shape).or_else(|cause| {
                if self.fakes.contains(&&*port.tensor_name) { Ok(converted) } else { Err(cause) }
            })?;
            if arguments.iter().any(|argument| argument.is_input && argument.name == port.tensor_name) {
                return Err("its output has the name of an input".into());
            }
            self.values.entry(&port.tensor_name).or_default().push(id);
            self.producers.insert(&port.tensor_name, operator);
        }
        Ok(())
    }

    fn assign(&mut self, builder: &mut Builder, site: &Site<'a>, arguments: &mut [Argument]) -> Lowered {
        let (operator, is_plain) = (site.operator, site.operator.name == "Assign");
        let (from, passed) = (site.input(1)?, site.input(if is_plain { 1 } else { 2 })?);
        let name = &*operator.inputs[0].tensor_name;
        let place = arguments.iter().position(|argument| argument.is_input && argument.name == name);
        let place =
            place.ok_or_else(|| format!("it overwrites {}, which is no input", cli::excerpt(name, 60)))?;
        let converted = complex::cast(builder, from, arguments[place].dtype)?;
        let shape = &arguments[place].shape;
        let value = builder.reshape(converted, shape).or_else(|_| builder.broadcast(converted, shape))?;
        self.values.insert(name, vec![value]);
        self.overwritten.extend((!self.overwritten.contains(&place)).then_some(place));
        arguments[place].is_accumulated |=
            self.producers.get(&*operator.inputs[1].tensor_name).is_some_and(|producer| {
                producer.name == "ElemAny" || producer.attribute("enable_atomic_add").is_some()
            });
        self.fakes
            .extend((is_plain || operator.flag("fake_output")).then_some(&*operator.outputs[0].tensor_name));
        Ok(passed)
    }
}

/// An operator with one result, on anything but complex numbers unless it only moves them.
fn real(builder: &mut Builder, site: &Site<'_>) -> Lowered {
    let families = [elementwise::lower, layout::lower, reduction::lower, contraction::lower, indexed::lower];
    families
        .iter()
        .find_map(|lower| lower(builder, site).transpose())
        .unwrap_or_else(|| Err("there is no such operator".into()))
}
