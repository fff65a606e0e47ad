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

use crate::argument::{Argument, Outcome};
use crate::file::{File, Operator, Port, excerpt};
use crate::program::{Id, Op, Program};
use builder::{Builder, Call, Lowered};

/// What the names stand for so far.
#[derive(Default)]
struct Scope<'a> {
    /// The nodes of each name. There is usually one, but a published Split gives two results the same name.
    values: HashMap<&'a str, Vec<Id>>,
    producers: HashMap<&'a str, &'a Operator>,
    fake_outputs: Vec<&'a str>,
    /// The inputs that are overwritten, in order.
    overwritten: Vec<usize>,
}

/// The program of `file` and its results. This also marks the `arguments` that are accumulated into.
pub fn lower(source: &Source, file: &File, arguments: &mut [Argument]) -> Result<(Program, Vec<Outcome>)> {
    let mut builder = Builder::default();
    let mut scope = Scope::default();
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
            let [name, made] = [&*operator.name, made].map(excerpt);
            source.error_at(
                operator.offset,
                format!("operator {} ({name}, making {made}): {cause}", number + 1),
            )
        })?;
    }
    let mut outcomes = Vec::new();
    for (place, port) in
        file.outputs.iter().enumerate().filter(|(_, port)| !scope.fake_outputs.contains(&&*port.tensor_name))
    {
        let occurrence =
            file.outputs[..place].iter().filter(|earlier| earlier.tensor_name == port.tensor_name).count();
        let node = scope
            .resolve(&mut builder, port, occurrence)
            .map_err(|cause| anyhow!("{}: the output {cause}", source.name))?;
        outcomes.push(Outcome { argument: file.inputs.len() + place, node });
    }
    outcomes.extend(
        scope
            .overwritten
            .iter()
            .map(|&argument| Outcome { argument, node: scope.values[&*arguments[argument].name][0] }),
    );
    for outcome in &mut outcomes {
        outcome.node = builder.program.as_result(outcome.node);
    }
    ensure!(!outcomes.is_empty(), "{}: the case has no result to check", source.name);
    Ok((builder.program, outcomes))
}

impl<'a> Scope<'a> {
    fn resolve(&self, builder: &mut Builder, port: &Port, occurrence: usize) -> Lowered {
        let name = excerpt(&port.tensor_name);
        if let Some(value) = &port.value {
            return builder.constant_of(port, value).map_err(|cause| format!("{name}: {cause}"));
        }
        let (dtype, shape) = port.layout()?;
        let all = self
            .values
            .get(&*port.tensor_name)
            .ok_or_else(|| format!("{name} is no input, and no earlier operator makes it"))?;
        let id = all[occurrence.min(all.len() - 1)];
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
        elementwise::refuse_extra_inputs(operator)?;
        let inputs =
            operator.inputs.iter().map(|port| self.resolve(builder, port, 0)).collect::<Result<_, _>>()?;
        let (dtype, shape) = operator.outputs.first().ok_or("it has no output")?.layout()?;
        let call = Call { operator, inputs, dtype, shape };
        let results = match &*operator.name {
            "Assign" | "InplaceAssign" => vec![self.assign(builder, &call, arguments)?],
            "Split" => layout::split(builder, &call)?,
            _ => vec![complex::lower(builder, &call, real)?],
        };
        if results.len() != operator.outputs.len() {
            return Err(format!(
                "it has {} results, but {} are declared",
                results.len(),
                operator.outputs.len()
            ));
        }
        for port in &operator.outputs {
            self.values.remove(&*port.tensor_name);
        }
        for (port, id) in operator.outputs.iter().zip(results) {
            let (dtype, shape) = port.layout()?;
            let converted = complex::cast(builder, id, dtype)?;
            // A fake output may have any shape: nothing reads it, and published files declare wrong ones.
            let id = builder.as_declared(converted, &shape).or_else(|cause| {
                if self.fake_outputs.contains(&&*port.tensor_name) { Ok(converted) } else { Err(cause) }
            })?;
            if arguments.iter().any(|argument| argument.is_input && argument.name == port.tensor_name) {
                return Err("its output has the name of an input".into());
            }
            self.values.entry(&port.tensor_name).or_default().push(id);
            self.producers.insert(&port.tensor_name, operator);
        }
        Ok(())
    }

    fn assign(&mut self, builder: &mut Builder, call: &Call<'a>, arguments: &mut [Argument]) -> Lowered {
        let (operator, is_plain) = (call.operator, call.operator.name == "Assign");
        let from = call.input(1)?;
        let passed = call.input(if is_plain { 1 } else { 2 })?;
        let name = &*operator.inputs[0].tensor_name;
        let place = arguments.iter().position(|argument| argument.is_input && argument.name == name);
        let place = place.ok_or_else(|| format!("it overwrites {}, which is no input", excerpt(name)))?;
        let converted = complex::cast(builder, from, arguments[place].dtype)?;
        let shape = &arguments[place].shape;
        let value = builder.reshape(converted, shape).or_else(|_| builder.broadcast(converted, shape))?;
        self.values.insert(name, vec![value]);
        if !self.overwritten.contains(&place) {
            self.overwritten.push(place);
        }
        arguments[place].is_accumulated |=
            self.producers.get(&*operator.inputs[1].tensor_name).is_some_and(|producer| {
                producer.name == "ElemAny" || producer.attribute("enable_atomic_add").is_some()
            });
        if is_plain || operator.flag("fake_output") {
            self.fake_outputs.push(&operator.outputs[0].tensor_name);
        }
        Ok(passed)
    }
}

/// An operator with one result, on anything but complex numbers unless it only moves them.
fn real(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    for family in [elementwise::lower, layout::lower, reduction::lower, contraction::lower, indexed::lower] {
        if let Some(id) = family(builder, call)? {
            return Ok(id);
        }
    }
    Err("there is no such operator".into())
}
