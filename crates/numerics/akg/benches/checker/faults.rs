//! Faulty kernels, made by changing a case's file or its results. They know nothing of how inputs are chosen.

use std::sync::Arc;

use gpupipe_akg::Case;
use serde_json::{Value, json};
use tensor::{DType, Tensor};

pub struct Fault {
    pub kind: &'static str,
    /// The tensor that it changes.
    pub place: String,
    how: How,
}

enum How {
    /// The numbered result is multiplied.
    Scaled(usize, f64),
    /// The kernel computes this case.
    Computes(Box<Case>),
}

impl Fault {
    pub fn results(&self, case: &Case, inputs: &[Arc<Tensor>]) -> Vec<Tensor> {
        let case = if let How::Computes(other) = &self.how { other } else { case };
        let mut results: Vec<Tensor> =
            case.evaluate(inputs, 1.0).into_iter().map(|result| result.tensor).collect();
        if let How::Scaled(place, factor) = self.how {
            let right = &results[place];
            results[place] = Tensor::from_chunks(right.dtype(), right.shape(), |start, numbers| {
                right.read(start, numbers);
                for number in numbers {
                    *number *= factor;
                }
            });
        }
        results
    }
}

pub fn of(case: &Case) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (number, outcome) in case.outcomes.iter().enumerate() {
        let argument = &case.arguments()[outcome.argument];
        let scaled =
            |kind, factor| Fault { kind, place: argument.name.clone(), how: How::Scaled(number, factor) };
        faults.push(scaled("zeros", 0.0));
        if argument.dtype == DType::F32 {
            faults.push(scaled("float32 0.9 % off", 1.009));
        }
    }
    let file: Value = serde_json::from_str(&case.text).unwrap_or_default();
    let is_input = |port: &Value| case.inputs().iter().any(|input| port["tensor_name"] == *input.name);
    for (number, operator) in file["op_desc"].as_array().into_iter().flatten().enumerate() {
        for (kind, replacement) in variants(operator, is_input) {
            let mut changed = file.clone();
            if let Some(operators) = changed["op_desc"].as_array_mut() {
                operators.splice(number..=number, replacement);
            }
            let other = Case::from_text(&case.path, &changed.to_string())
                .unwrap_or_else(|error| panic!("{kind}: {error:#}"));
            let place = format!("{} making {}", operator["name"], operator["output_desc"][0]["tensor_name"]);
            faults.push(Fault { kind, place, how: How::Computes(other.into()) });
        }
    }
    faults
}

/// Each faulty version of `operator`, as the operators that take its place.
fn variants(operator: &Value, is_input: impl Fn(&Value) -> bool) -> Vec<(&'static str, Vec<Value>)> {
    let ports: Vec<Value> = operator["input_desc"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_array)
        .flatten()
        .cloned()
        .collect();
    let reading = |changes: &[(usize, &Value)]| {
        let mut changed = operator.clone();
        let mut ports = ports.clone();
        for &(place, port) in changes {
            ports[place] = port.clone();
        }
        changed["input_desc"] = json!([ports]);
        changed
    };
    let name = operator["name"].as_str().unwrap_or_default();
    let mut variants = Vec::new();
    let sides: &[(usize, usize)] = match name {
        "Select" => &[(1, 2), (2, 1)],
        "Maximum" | "Minimum" => &[(0, 1), (1, 0)],
        _ => &[],
    };
    variants
        .extend(sides.iter().map(|&(kept, other)| ("a fixed side", vec![reading(&[(other, &ports[kept])])])));
    for (place, port) in ports
        .iter()
        .enumerate()
        .filter(|(place, port)| is_input(port) && !(name.ends_with("Assign") && *place == 0))
    {
        let mut order: Vec<usize> = (0..shape_of(port).len()).collect();
        if let [.., a, b] =
            order.iter().copied().filter(|&axis| shape_of(port)[axis] > 1).collect::<Vec<_>>()[..]
        {
            order.swap(a, b);
            let turned = derived(port, "turned", order.iter().map(|&axis| shape_of(port)[axis]).collect());
            let back = derived(port, "back", shape_of(port));
            let steps = vec![
                step("Transpose", port, &turned, &[("perm", &order)]),
                step("Reshape", &turned, &back, &[]),
                reading(&[(place, &back)]),
            ];
            variants.push(("a transposed operand", steps));
        }
    }
    let attribute = |wanted: &str| {
        operator["attr"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|own| own["name"] == wanted)
            .map(|own| own["value"].clone())
    };
    // The operands that lose an element of an axis.
    let cuts: Vec<(usize, usize)> = if name.starts_with("Reduce") || name == "ElemAny" {
        let shape = shape_of(&ports[0]);
        let axes = attribute("axis").or_else(|| Some(ports.get(1)?["value"].clone())).unwrap_or_default();
        let axes: Vec<i64> = axes
            .as_array()
            .map_or(&[axes.clone()][..], Vec::as_slice)
            .iter()
            .filter_map(Value::as_i64)
            .collect();
        let is_reduced = |axis: usize| {
            axes.is_empty() || axes.iter().any(|own| own.rem_euclid(shape.len() as i64) as usize == axis)
        };
        (0..shape.len())
            .rfind(|&axis| is_reduced(axis) && shape[axis] > 1)
            .map(|axis| (0, axis))
            .into_iter()
            .collect()
    } else if name == "MatMul" {
        let is_set = |name| usize::from(attribute(name) == Some(json!(true)));
        vec![(0, 1 - is_set("transpose_a")), (1, is_set("transpose_b"))]
    } else {
        Vec::new()
    };
    if cuts.is_empty() {
        return variants;
    }
    for kind in ["a dropped last term", "a dropped first term"] {
        let mut steps = Vec::new();
        let mut shorter = Vec::new();
        for &(place, axis) in &cuts {
            let mut size = shape_of(&ports[place]);
            let mut begin = vec![0; shape_of(&ports[place]).len()];
            size[axis] -= 1;
            begin[axis] = usize::from(kind.contains("first"));
            shorter.push(derived(&ports[place], &format!("cut{place}"), size.clone()));
            steps.push(step("Slice", &ports[place], &shorter[place], &[("begin", &begin), ("size", &size)]));
        }
        steps.push(reading(&shorter.iter().enumerate().collect::<Vec<_>>()));
        variants.push((kind, steps));
    }
    variants
}

fn shape_of(port: &Value) -> Vec<usize> {
    serde_json::from_value(port["shape"].clone()).unwrap_or_default()
}

fn derived(port: &Value, name: &str, shape: Vec<usize>) -> Value {
    json!({ "tensor_name": name, "shape": shape, "data_type": port["data_type"], "format": port["format"] })
}

fn step(name: &str, from: &Value, to: &Value, attributes: &[(&str, &[usize])]) -> Value {
    let attributes: Vec<Value> =
        attributes.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect();
    json!({ "name": name, "input_desc": [[from]], "output_desc": [to], "attr": attributes })
}
