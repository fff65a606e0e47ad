//! The reference and the choice of inputs, on cases written in a shorthand.

mod inputs;
mod operators;

use std::path::Path;
use std::sync::Arc;

use gpupipe_akg::{Case, Expected};
use serde_json::{Value, json};
use tensor::Tensor;

/// A case from lines such as `x float32 [2,3]`, an input, and `y float32 [3,2] = Transpose x perm=[1,0]`.
/// An operand that is JSON is a constant of the first operand's type. `/NZ` after a type means FRACTAL_NZ.
/// The last line's tensor is the output.
fn text(lines: &str) -> String {
    let mut ports = Vec::<Value>::new();
    let mut inputs = Vec::new();
    let mut operators = Vec::new();
    for line in lines.split(['\n', ';']).filter(|line| !line.trim().is_empty()) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let (dtype, format) =
            words[1].strip_suffix("/NZ").map_or((words[1], "DefaultFormat"), |dtype| (dtype, "FRACTAL_NZ"));
        let port = json!({ "tensor_name": words[0], "data_type": dtype, "format": format, "shape": words[2].parse::<Value>().unwrap() });
        let mut operands = Vec::<Value>::new();
        let mut attributes = Vec::new();
        for word in words.iter().skip(5) {
            if let Some((name, value)) = word.split_once('=') {
                attributes
                    .push(json!({ "name": name, "value": value.parse().unwrap_or_else(|_| json!(value)) }));
            } else if let Ok(value) = word.parse::<Value>() {
                let dtype = if value.is_f64() {
                    operands
                        .last()
                        .filter(|port| port["data_type"] != "bool" && port["data_type"] != "int32")
                        .map_or(json!(dtype), |port| port["data_type"].clone())
                } else {
                    json!("int64")
                };
                operands.push(json!({ "tensor_name": "constant", "data_type": dtype, "shape": [value.as_array().map_or(1, Vec::len)], "value": value }));
            } else {
                operands.push(
                    ports
                        .iter()
                        .find(|port| port["tensor_name"] == *word)
                        .cloned()
                        .unwrap_or(json!({ "tensor_name": word, "data_type": dtype, "shape": [1] })),
                );
            }
        }
        match words.get(4) {
            Some(name) => operators.push(
                json!({ "name": name, "input_desc": [operands], "output_desc": [port], "attr": attributes }),
            ),
            None => inputs.push(json!([port])),
        }
        ports.push(port);
    }
    json!({ "op": "K", "process": "cpu", "input_desc": inputs, "output_desc": [ports.last()], "op_desc": operators }).to_string()
}

fn case(lines: &str) -> Case {
    Case::from_text(Path::new("k.info"), &text(lines)).unwrap_or_else(|error| panic!("{lines}: {error:#}"))
}

/// The results for these inputs; those not given count from 0.
fn evaluate(lines: &str, given: &[&[f64]]) -> Vec<Expected> {
    let case = case(lines);
    let input = |(place, input): (usize, &gpupipe_akg::Argument)| {
        let counting: Vec<f64> =
            (0..input.shape.iter().product::<usize>() * 2).map(|number| number as f64).collect();
        Arc::new(Tensor::from_numbers(
            input.dtype,
            &input.shape,
            given.get(place).copied().filter(|own| !own.is_empty()).unwrap_or(&counting),
        ))
    };
    case.evaluate(&case.inputs().iter().enumerate().map(input).collect::<Vec<_>>(), 1.0)
}
