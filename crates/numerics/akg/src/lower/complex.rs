//! Complex numbers, as operations on their real and imaginary parts.

use tensor::{DType, strides_of};

use super::builder::{Builder, Call, Lowered};
use crate::program::{Function, Id, Op};

/// Lowers `call`, with `real` doing all that has no rule of its own here.
pub fn lower(
    builder: &mut Builder,
    call: &Call<'_>,
    real: fn(&mut Builder, &Call<'_>) -> Lowered,
) -> Lowered {
    use Function::{Add, Div, Mul, Sqrt, Sub};
    let name = &*call.operator.name;
    let lane = call.dtype.lane();
    let is_complex = call.inputs.iter().any(|&id| builder.dtype(id).lanes() > 1);
    // a · b ± c · d
    let products = |builder: &mut Builder, sign: Function, [a, b, c, d]: [Id; 4]| {
        let terms = [builder.map(Mul, &[a, b], lane)?, builder.map(Mul, &[c, d], lane)?];
        builder.map(sign, &terms, lane)
    };
    let result = match name {
        "Complex" => [call.input(0)?, call.input(1)?],
        "CReal" | "CImag" => return Ok(parts(builder, call.input(0)?)?[usize::from(name == "CImag")]),
        "Cast" => return cast(builder, call.input(0)?, call.dtype),
        _ if !is_complex => return real(builder, call),
        "Abs" => {
            let [a, b] = parts(builder, call.input(0)?)?;
            let square = products(builder, Add, [a, a, b, b])?;
            return builder.map(Sqrt, &[square], lane);
        }
        "Mul" => {
            let [a, b] = parts(builder, call.input(0)?)?;
            let [c, d] = parts(builder, call.input(1)?)?;
            [products(builder, Sub, [a, c, b, d])?, products(builder, Add, [a, d, b, c])?]
        }
        "RealDiv" | "Div" => {
            let [a, b] = parts(builder, call.input(0)?)?;
            let [c, d] = parts(builder, call.input(1)?)?;
            let [square, x, y] = [(Add, [c, c, d, d]), (Add, [a, c, b, d]), (Sub, [b, c, a, d])]
                .map(|(sign, factors)| products(builder, sign, factors));
            [builder.map(Div, &[x?, square.clone()?], lane)?, builder.map(Div, &[y?, square?], lane)?]
        }
        // These treat both parts alike.
        "Add" | "TensorAdd" | "AddN" | "Sub" | "Neg" | "Select" | "ReduceSum" | "CumSum"
        | "UnsortedSegmentSum" | "Gather" | "GatherNd" => {
            let mut calls = [(); 2].map(|()| Call { dtype: lane, ..call.clone() });
            for (place, &id) in call.inputs.iter().enumerate() {
                if builder.dtype(id).is_float() {
                    [calls[0].inputs[place], calls[1].inputs[place]] = parts(builder, id)?;
                }
            }
            [real(builder, &calls[0])?, real(builder, &calls[1])?]
        }
        _ => {
            return super::layout::lower(builder, call)?
                .ok_or_else(|| "it is not defined for complex numbers".into());
        }
    };
    join(builder, result, call.dtype, &call.shape)
}

pub fn cast(builder: &mut Builder, id: Id, dtype: DType) -> Lowered {
    if builder.dtype(id) == dtype || builder.dtype(id).lanes() + dtype.lanes() == 2 {
        return builder.cast(id, dtype);
    }
    let parts = parts(builder, id)?;
    let shape = builder.shape(id);
    if dtype.lanes() == 1 { builder.cast(parts[0], dtype) } else { join(builder, parts, dtype, &shape) }
}

fn parts(builder: &mut Builder, id: Id) -> Lowered<[Id; 2]> {
    let dtype = builder.dtype(id);
    let shape = builder.shape(id);
    if dtype.lanes() == 1 {
        let zero = builder.scalar(dtype, 0.0);
        return Ok([id, builder.broadcast(zero, &shape)?]);
    }
    let paired = [&shape[..], &[2]].concat();
    let pairs = builder.push(Op::Recast, &[id], dtype.lane(), &paired)?;
    let strides = strides_of(&paired);
    Ok([builder.view(pairs, &shape, &strides, 0)?, builder.view(pairs, &shape, &strides, 1)?])
}

fn join(builder: &mut Builder, mut parts: [Id; 2], dtype: DType, shape: &[usize]) -> Lowered {
    if dtype.lanes() == 1 {
        return Err(format!("its result is complex, but {dtype} is declared"));
    }
    for part in &mut parts {
        let converted = builder.cast(*part, dtype.lane())?;
        let whole = builder.as_declared(converted, shape).or_else(|_| builder.broadcast(converted, shape))?;
        *part = builder.reshape(whole, &[shape.iter().product(), 1])?;
    }
    let pairs = builder.concat(&parts, 1)?;
    builder.push(Op::Recast, &[pairs], dtype, shape)
}
