//! Operators that take indices.

use tensor::{DType, Tensor};

use super::builder::{Builder, Call, Lowered};
use crate::file::NO_INPUT;
use crate::program::{Function, Id, Lookup, Op};

/// More classes than any vocabulary has; the list of them is made before the memory is checked.
const DEPTH_LIMIT: usize = 1 << 24;

pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered<Option<Id>> {
    let name = &*call.operator.name;
    if name == "OneHot" {
        return one_hot(builder, call).map(Some);
    }
    if !["Gather", "GatherNd", "UnsortedSegmentSum", "TensorScatterAdd"].contains(&name) {
        return Ok(None);
    }
    let data = call.input(0)?;
    let indices = call.input(1)?;
    let (shape, mut places) = (builder.shape(data), builder.shape(indices));
    let mismatch = format!("the indices {} {places:?} do not fit the data {shape:?}", builder.dtype(indices));
    // How many axes of the data one index addresses.
    let depth = match name {
        "GatherNd" => places.pop().unwrap_or(1),
        "TensorScatterAdd" if places.len() > 1 => places.pop().unwrap_or(1),
        _ => 1,
    };
    if builder.dtype(indices).is_float()
        || !(1..=shape.len()).contains(&depth)
        || (name == "UnsortedSegmentSum" && !shape.starts_with(&places) && places != [1])
    {
        return Err(mismatch);
    }
    let count = places.iter().product();
    let size = |extents: &[usize]| extents.iter().product::<usize>();
    let indices = builder.reshape(indices, &[count, depth])?;
    let lookup = |bounds: &[usize]| Lookup {
        bounds: bounds.to_vec(),
        allows_out_of_range: matches!(name, "GatherNd" | "TensorScatterAdd"),
    };
    if name.starts_with("Gather") {
        let axis = if name == "Gather" { call.operator.axis(2, shape.len(), 0)? } else { 0 };
        let outer = &shape[..axis];
        let bounds = &shape[axis..axis + depth];
        let inner = &shape[axis + depth..];
        let gathered = builder.push(
            Op::Gather(lookup(bounds)),
            &[data, indices],
            builder.dtype(data),
            &[size(outer), count, size(inner)],
        )?;
        return builder.reshape(gathered, &[outer, &places, inner].concat()).map(Some);
    }
    let (base, updates) = if name == "TensorScatterAdd" {
        (data, call.input(2)?)
    } else {
        let segments = call
            .operator
            .optional_integers("num_segments", 2)?
            .and_then(|all| usize::try_from(*all.first()?).ok());
        let zero = builder.scalar(call.dtype, 0.0);
        let inner = if shape.starts_with(&places) { &shape[places.len()..] } else { &shape };
        (builder.broadcast(zero, &[&[segments.unwrap_or(call.shape[0])], inner].concat())?, data)
    };
    let shape = builder.shape(base);
    let updates = builder.reshape(updates, &[count, size(&shape[depth..])])?;
    builder
        .push(Op::Scatter(lookup(&shape[..depth])), &[base, indices, updates], call.dtype.lane(), &shape)
        .map(Some)
}

fn one_hot(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    // Version 2 has the depth as its second input.
    let indices = call.input(0)?;
    let skipped = usize::from(call.inputs.len() > 3);
    let on = call.input(1 + skipped)?;
    let off = call.input(2 + skipped)?;
    let mut shape = builder.shape(indices);
    let depth = call
        .operator
        .integers("depth", if skipped == 1 { 1 } else { NO_INPUT })?
        .first()
        .and_then(|&depth| usize::try_from(depth).ok());
    let depth = depth
        .filter(|&depth| depth <= DEPTH_LIMIT)
        .ok_or_else(|| format!("its depth is not from 0 to {DEPTH_LIMIT}"))?;
    let axis = call.operator.axis(NO_INPUT, shape.len() + 1, -1)?;
    let column =
        builder.reshape(indices, &[shape[..axis].iter().product(), 1, shape[axis..].iter().product()])?;
    let classes = builder.constant(Tensor::from_numbers(
        DType::I32,
        &[1, depth, 1],
        &(0..depth).map(|class| class as f64).collect::<Vec<_>>(),
    ));
    let is_hot = builder.map(Function::Equal, &[column, classes], DType::Bool)?;
    let result = builder.map(Function::Select, &[is_hot, on, off], call.dtype)?;
    shape.insert(axis, depth);
    builder.reshape(result, &shape)
}
