//! AKG's own inputs and tolerances, which pass many wrong kernels, for comparison with its results.

use std::collections::{HashMap, HashSet};

use tensor::{DType, Tolerance};

use crate::argument::Argument;
use crate::case::Case;
use crate::file::Port;

/// Operators whose float16 results AKG takes to be exact.
const EXACT: [&str; 18] = [
    "Minimum",
    "Maximum",
    "Reshape",
    "ZerosLike",
    "Tile",
    "Select",
    "SelectGT",
    "SelectLT",
    "Greater",
    "Less",
    "LessEqual",
    "EquivFormat",
    "ExpandDims",
    "Transpose",
    "TransData",
    "BroadcastTo",
    "Assign",
    "InplaceAssign",
];

impl Case {
    /// The mean of all inputs: the first whole number that stays clear of the operators' poles.
    pub(crate) fn akg_mean(&self) -> f64 {
        (1..=20).chain((-20..=0).rev()).map(f64::from).find(|&mean| self.is_safe(mean)).unwrap_or(1.0)
    }

    fn is_safe(&self, mean: f64) -> bool {
        let mut values: HashMap<&str, f64> =
            self.file.inputs.iter().map(|port| (&*port.tensor_name, mean)).collect();
        for operator in &self.file.operators {
            let known = |port: &Port| {
                port.value
                    .as_ref()
                    .map_or_else(|| values.get(&*port.tensor_name).copied(), serde_json::Value::as_f64)
            };
            let Some(operands) = operator.inputs.iter().map(known).collect::<Option<Vec<f64>>>() else {
                continue;
            };
            let (result, is_safe) = match (&*operator.name, &operands[..]) {
                ("Cast", _) => return false,
                ("Neg", &[x]) => (-x, true),
                ("Abs", &[x]) => (x.abs(), true),
                ("Log", &[x]) => (x.ln(), true),
                ("Exp", &[x]) => (x.exp(), true),
                ("Sin", &[x]) => (x.sin(), true),
                ("Cos", &[x]) => (x.cos(), true),
                ("Sqrt", &[x]) => (x.sqrt(), x > 0.01),
                ("Rsqrt", &[x]) => (1.0 / x.sqrt(), x > 0.01),
                ("Reciprocal", &[x]) => (1.0 / x, x.abs() > 0.01),
                ("ASin", &[x]) => (x.asin(), x.abs() < 1.0),
                ("ACos", &[x]) => (x.acos(), x.abs() < 1.0),
                ("Add", &[x, y]) => (x + y, true),
                ("Sub", &[x, y]) => (x - y, true),
                ("Mul", &[x, y]) => (x * y, true),
                ("RealDiv", &[x, y]) => (x / y, y.abs() > 0.01),
                ("Minimum", &[x, y]) => (x.min(y), true),
                ("Maximum", &[x, y]) => (x.max(y), true),
                ("Pow", &[x, y]) => (x.powf(y), x.abs() < 1e4 && y.abs() < 10.0),
                _ => continue,
            };
            if !is_safe || result == 0.0 {
                return false;
            }
            values.insert(&operator.outputs[0].tensor_name, result);
        }
        true
    }

    /// AKG's tolerance for each of [`Case::outcomes`].
    pub fn akg_tolerances(&self) -> Vec<Tolerance> {
        let mut after_half: HashSet<&str> = HashSet::new();
        for operator in &self.file.operators {
            let inherits = operator.inputs.iter().any(|port| after_half.contains(&*port.tensor_name));
            let rounds =
                |port: &&Port| inherits || (port.data_type == "float16" && !EXACT.contains(&&*operator.name));
            after_half.extend(operator.outputs.iter().filter(rounds).map(|port| &*port.tensor_name));
        }
        let tolerance = |argument: &Argument| {
            let is_tight = argument.dtype == DType::F16
                || (argument.dtype == DType::F32 && after_half.contains(&*argument.name));
            let bound = if is_tight { 1e-3 } else { 1e-2 };
            Tolerance { relative: bound, absolute: bound, ..Tolerance::default() }
        };
        self.outcomes.iter().map(|outcome| tolerance(&self.arguments[outcome.argument])).collect()
    }
}
