//! Operators that work element by element.

use tensor::DType;

use super::builder::{Builder, Call, Lowered};
use crate::file::{Operator, excerpt};
use crate::program::{Function, Id, Op};

fn function_named(name: &str) -> Option<Function> {
    use Function::*;
    Some(match name {
        "Neg" => Neg,
        "Abs" => Abs,
        "Sign" => Sign,
        "Floor" => Floor,
        "Sqrt" => Sqrt,
        "Rsqrt" => Rsqrt,
        "Exp" => Exp,
        "Expm1" => Expm1,
        "Log" => Log,
        "Tanh" => Tanh,
        "Erf" => Erf,
        "Sin" => Sin,
        "Cos" => Cos,
        "Asin" | "ASin" => Asin,
        "ACos" | "Acos" => Acos,
        "Asinh" => Asinh,
        "Acosh" => Acosh,
        "IsInf" => IsInf,
        "IsNan" => IsNan,
        "IsFinite" => IsFinite,
        "Add" | "TensorAdd" => Add,
        "Sub" => Sub,
        "Mul" => Mul,
        "RealDiv" | "Div" => Div,
        "FloorDiv" => FloorDiv,
        "Mod" => Mod,
        "FloorMod" => FloorMod,
        "Pow" => Pow,
        "Atan2" => Atan2,
        "Maximum" => Maximum,
        "Minimum" => Minimum,
        "Equal" => Equal,
        "NotEqual" => NotEqual,
        "Less" | "Greater" => Less,
        "LessEqual" | "GreaterEqual" => LessEqual,
        "Select" => Select,
        _ => return None,
    })
}

/// Refuses too many inputs to the operators that [`function_named`] does not know. A further constant is
/// allowed, since Cast has one that names its type.
pub fn refuse_extra_inputs(operator: &Operator) -> Lowered<()> {
    let arity = match &*operator.name {
        "Cast" | "Reciprocal" | "LogicalNot" | "ZerosLike" | "CReal" | "CImag" => 1,
        "LogicalAnd" | "LogicalOr" | "Complex" => 2,
        "SelectGT" | "SelectLT" => 4,
        _ => return Ok(()),
    };
    match operator.inputs.iter().skip(arity).find(|port| port.value.is_none()) {
        Some(port) => Err(format!("the input {} is one too many", excerpt(&port.tensor_name))),
        None => Ok(()),
    }
}

pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered<Option<Id>> {
    let name = &*call.operator.name;
    let dtype = call.dtype;
    let id = match name {
        "Cast" => builder.cast(call.input(0)?, dtype)?,
        "StandardNormal" => builder.push(Op::Noise, &[], dtype.lane(), &call.shape)?,
        "ZerosLike" => {
            let zero = builder.scalar(dtype, 0.0);
            return builder.broadcast(zero, &call.shape).map(Some);
        }
        "Reciprocal" => {
            let one = builder.scalar(dtype, 1.0);
            builder.map(Function::Div, &[one, call.input(0)?], dtype)?
        }
        "LogicalNot" => {
            let operand = builder.cast(call.input(0)?, DType::Bool)?;
            let no = builder.scalar(DType::Bool, 0.0);
            builder.map(Function::Equal, &[operand, no], DType::Bool)?
        }
        "LogicalAnd" | "LogicalOr" => {
            let operands =
                [builder.cast(call.input(0)?, DType::Bool)?, builder.cast(call.input(1)?, DType::Bool)?];
            builder.map(
                if name == "LogicalOr" { Function::Maximum } else { Function::Minimum },
                &operands,
                DType::Bool,
            )?
        }
        "AddN" => {
            let mut sum = call.input(0)?;
            for &next in &call.inputs[1..] {
                sum = builder.map(Function::Add, &[sum, next], dtype)?;
            }
            sum
        }
        "SelectGT" | "SelectLT" => {
            let (a, b) = (call.input(0)?, call.input(1)?);
            let condition = builder.map(
                Function::Less,
                &if name == "SelectLT" { [a, b] } else { [b, a] },
                DType::Bool,
            )?;
            builder.map(Function::Select, &[condition, call.input(2)?, call.input(3)?], dtype)?
        }
        _ => {
            let Some(function) = function_named(name) else { return Ok(None) };
            if call.inputs.len() != function.arity() {
                return Err(format!("it takes {} inputs, not {}", function.arity(), call.inputs.len()));
            }
            let mut operands = in_one_format(builder, call)?;
            if name.starts_with("Greater") {
                operands.reverse();
            } else if function == Function::Select {
                operands[0] = builder.cast(operands[0], DType::Bool)?;
            }
            builder.map(function, &operands, if function.is_test() { DType::Bool } else { dtype })?
        }
    };
    builder
        .as_declared(id, &call.shape)
        .or_else(|cause| builder.broadcast(id, &call.shape).map_err(|_| cause))
        .map(Some)
}

/// The inputs, with a plain row or column laid out like the FRACTAL_NZ matrix that it meets.
fn in_one_format(builder: &mut Builder, call: &Call<'_>) -> Lowered<Vec<Id>> {
    let ports = &call.operator.inputs;
    let mut operands = call.inputs.clone();
    let fractal = ports.iter().position(|port| port.is_fractal()).map(|place| builder.shape(operands[place]));
    let Some([batch @ .., _, _, height, width]) = fractal.as_deref() else { return Ok(operands) };
    for (operand, _) in operands.iter_mut().zip(ports).filter(|(_, port)| !port.is_fractal()) {
        let shape = builder.shape(*operand);
        let (outer, matrix) = shape.split_at(shape.len().saturating_sub(2));
        let tiles = match *matrix {
            _ if outer.len() > batch.len() || shape.iter().all(|&extent| extent == 1) => continue,
            [1, columns] | [columns] => [columns / width.max(&1), 1, 1, *width],
            [rows, 1] => [1, rows / height.max(&1), *height, 1],
            _ => {
                return Err(format!(
                    "the plain {shape:?} is neither a row nor a column, so it cannot meet FRACTAL_NZ"
                ));
            }
        };
        *operand = builder.reshape(*operand, &[outer, &tiles].concat())?;
    }
    Ok(operands)
}
