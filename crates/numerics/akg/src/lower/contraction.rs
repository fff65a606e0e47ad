//! Matrix products and convolutions.

use tensor::{DType, Walk, strides_of};

use super::builder::{Builder, Call, Lowered, extents};
use super::{layout, reduction};
use crate::file::NO_INPUT;
use crate::program::{Fold, Function, Id, Op};

pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered<Option<Id>> {
    match &*call.operator.name {
        "MatMul" | "BatchMatMul" => matmul(builder, call).map(Some),
        "Conv2D" => convolution(builder, call).map(Some),
        _ => Ok(None),
    }
}

fn matmul(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    let operator = call.operator;
    let mut operands = [call.input(0)?, call.input(1)?];
    for ((operand, port), side) in
        operands.iter_mut().zip(&operator.inputs).zip(["left_format", "right_format"])
    {
        let format = Some(operator.text(side))
            .filter(|format| !format.is_empty())
            .unwrap_or(operator.text("pri_format"));
        if (port.is_fractal() || format == "FRACTAL_NZ") && builder.shape(*operand).len() >= 4 {
            *operand = layout::from_fractal(builder, *operand)?;
        }
    }
    let mut result = product(
        builder,
        operands,
        ["transpose_a", "transpose_b"].map(|name| operator.flag(name)),
        call.dtype,
    )?;
    let is_fractal = operator.outputs[0].is_fractal();
    if let Some(&bias) = call.inputs.get(2) {
        let mut tails = vec![0; builder.shape(bias).len()];
        if let Some((tail, length)) = tails.last_mut().zip(builder.shape(bias).last()).filter(|_| is_fractal)
        {
            *tail = builder.shape(result).last().map_or(0, |columns| columns.saturating_sub(*length));
        }
        let bias = layout::pad(builder, bias, &vec![0; tails.len()], &tails, 0.0)?;
        result = builder.map(Function::Add, &[result, bias], call.dtype)?;
    }
    if is_fractal { layout::to_fractal(builder, result) } else { Ok(result) }
}

fn product(builder: &mut Builder, mut operands: [Id; 2], is_transposed: [bool; 2], dtype: DType) -> Lowered {
    let shapes = operands.map(|id| builder.shape(id));
    let mismatch = || {
        format!(
            "{:?} and {:?} cannot be multiplied with transpose_a and transpose_b {is_transposed:?}",
            shapes[0], shapes[1]
        )
    };
    let ([left @ .., a0, a1], [right @ .., b0, b1]) = (&shapes[0][..], &shapes[1][..]) else {
        return Err(mismatch());
    };
    let (rows, depth) = if is_transposed[0] { (a1, a0) } else { (a0, a1) };
    let (other_depth, columns) = if is_transposed[1] { (b1, b0) } else { (b0, b1) };
    let at = |batch: &[usize], back: usize| batch.len().checked_sub(back).map_or(1, |axis| batch[axis]);
    let batch: Vec<usize> =
        (1..=left.len().max(right.len())).rev().map(|back| at(left, back).max(at(right, back))).collect();
    if depth != other_depth || Walk::broadcast(left, &batch).and(Walk::broadcast(right, &batch)).is_none() {
        return Err(mismatch());
    }
    for (operand, matrix) in operands.iter_mut().zip([[*a0, *a1], [*b0, *b1]]) {
        *operand = builder.broadcast(*operand, &[&batch[..], &matrix].concat())?;
    }
    builder.push(
        Op::MatMul { is_transposed },
        &operands,
        dtype.lane(),
        &[&batch[..], &[*rows, *columns]].concat(),
    )
}

/// Data in NHWC and a filter in OHWI, or the CPU's blocked NCHWc and OIHWio.
fn convolution(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    let operator = call.operator;
    let mut data = call.input(0)?;
    let mut filter = call.input(1)?;
    let mut block = None;
    if let (&[images, outer, height, width, inner], &[filters, groups, rows, columns, depth, lanes]) =
        (&builder.shape(data)[..], &builder.shape(filter)[..])
    {
        data = builder.transpose(data, &[0, 2, 3, 1, 4])?;
        filter = builder.transpose(filter, &[0, 5, 2, 3, 1, 4])?;
        data = builder.reshape(data, &[images, height, width, outer * inner])?;
        filter = builder.reshape(filter, &[filters * lanes, rows, columns, groups * depth])?;
        block = Some((filters, lanes));
    }
    let last = |name: &str, usual: &[usize]| {
        let given = operator
            .optional_integers(name, NO_INPUT)?
            .map_or_else(|| Ok(usual.to_vec()), |all| extents(name, &all))?;
        let start = given
            .len()
            .checked_sub(usual.len())
            .filter(|&start| given[start..].iter().zip(usual).all(|(own, least)| own >= least));
        start.map(|start| given[start..].to_vec()).ok_or_else(|| format!("{name} cannot be {given:?}"))
    };
    let steps = last("stride", &[1, 1])?;
    let gaps = last("dilation", &[1, 1])?;
    let pads = last("pad_list", &[0; 4])?;
    let mismatch =
        format!("the filter {:?} does not fit the data {:?}", builder.shape(filter), builder.shape(data));
    let (4, &[filters, rows, columns, depth]) = (builder.shape(data).len(), &builder.shape(filter)[..])
    else {
        return Err(mismatch);
    };
    // AKG reads the list as left, right, top, bottom.
    data = layout::pad(builder, data, &[0, pads[2], pads[0], 0], &[0, pads[3], pads[1], 0], 0.0)?;
    let (shape, strides) = (builder.shape(data), strides_of(&builder.shape(data)));
    let places = |axis: usize, size: usize| {
        Some(
            shape[axis + 1].checked_sub(size.checked_sub(1)?.checked_mul(gaps[axis])? + 1)? / steps[axis] + 1,
        )
    };
    let is_depthwise = operator.flag("is_depth_wise") && depth == 1 && filters == shape[3];
    let (height, width) = places(0, rows)
        .zip(places(1, columns))
        .filter(|_| is_depthwise || depth == shape[3])
        .ok_or(mismatch)?;
    let stride = |axis: usize, step: usize| strides[axis + 1] * step.min(shape[axis + 1]) as isize;
    let window_strides =
        [strides[0], stride(0, steps[0]), stride(1, steps[1]), stride(0, gaps[0]), stride(1, gaps[1]), 1];
    let windows =
        builder.view(data, &[shape[0], height, width, rows, columns, shape[3]], &window_strides, 0)?;
    let result = if is_depthwise {
        let weights = builder.transpose(filter, &[3, 1, 2, 0])?;
        let terms = builder.map(
            Function::Mul,
            &[windows, weights],
            if call.dtype.size() < 4 { DType::F32 } else { call.dtype },
        )?;
        reduction::reduce(builder, terms, Fold::Sum, &[3, 4], call.dtype)?
    } else {
        let window = rows * columns * depth;
        let operands = [
            builder.reshape(windows, &[shape[0] * height * width, window])?,
            builder.reshape(filter, &[filters, window])?,
        ];
        product(builder, operands, [false, true], call.dtype)?
    };
    let Some((outer, lanes)) = block else {
        return builder.reshape(result, &[shape[0], height, width, filters]);
    };
    let split = builder.reshape(result, &[shape[0], height, width, outer, lanes])?;
    builder.transpose(split, &[0, 3, 1, 2, 4])
}
