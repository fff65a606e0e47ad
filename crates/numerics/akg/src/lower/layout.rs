//! Operators that only move elements.

use tensor::strides_of;

use super::builder::{Builder, Call, Lowered, extents};
use crate::file::{NO_INPUT, axis_within};
use crate::program::Id;

/// The side of a FRACTAL_NZ tile.
const TILE: usize = 16;

pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered<Option<Id>> {
    let operator = call.operator;
    let id = call.input(0)?;
    let shape = builder.shape(id);
    let per_axis = |name: &str| {
        let counts = extents(name, &operator.integers(name, NO_INPUT)?)?;
        if counts.len() == shape.len() {
            Ok(counts)
        } else {
            Err(format!("{name} has {} numbers for {} axes", counts.len(), shape.len()))
        }
    };
    Ok(Some(match &*operator.name {
        "Reshape" | "ExpandDims" | "EquivFormat" => builder.reshape(id, &call.shape)?,
        "BroadcastTo" => builder.broadcast(id, &call.shape)?,
        "Transpose" => {
            let given = operator.optional_integers("perm", 1)?.filter(|perm| !perm.is_empty());
            let given = given.unwrap_or_else(|| (0..shape.len() as i64).rev().collect());
            let order: Vec<usize> =
                given.iter().map(|&axis| axis_within(axis, shape.len())).collect::<Lowered<_>>()?;
            if order.len() != shape.len() || !(0..shape.len()).all(|axis| order.contains(&axis)) {
                return Err(format!("perm {given:?} does not name each axis of {shape:?} once"));
            }
            builder.transpose(id, &order)?
        }
        "Tile" => tile(builder, id, extents("multiples", &operator.integers("multiples", 1)?)?)?,
        "Concat" => {
            let last = call.inputs.len() - 1;
            let ends_with_axis =
                last > 0 && operator.attribute("axis").is_none() && operator.inputs[last].value.is_some();
            let count = call.inputs.len() - usize::from(ends_with_axis);
            builder.concat(&call.inputs[..count], operator.axis(count, shape.len(), 0)?)?
        }
        "PadAkg" => {
            let filler = operator.attribute("pad_val").and_then(serde_json::Value::as_f64).unwrap_or(0.0);
            pad(builder, id, &per_axis("head")?, &per_axis("tail")?, filler)?
        }
        "UnPadAkg" => {
            let kept: Vec<usize> = shape
                .iter()
                .zip(per_axis("tail")?)
                .map(|(extent, tail)| extent.saturating_sub(tail))
                .collect();
            crop(builder, id, &kept)?
        }
        "Slice" => {
            let begins = operator.integers("begin", 1)?;
            let sizes = operator.integers("size", 2)?;
            let cut = |(&begin, &size): (&i64, &i64)| AxisSlice {
                begin: Some(begin),
                end: (size >= 0).then(|| begin.saturating_add(size)),
                step: 1,
            };
            slice(builder, id, &begins.iter().zip(&sizes).map(cut).collect::<Vec<_>>())?
        }
        "StridedSlice" => slice(builder, id, &strided_cuts(call, shape.len())?)?,
        "TransData" => match (operator.text("src_format"), operator.text("dst_format")) {
            ("DefaultFormat" | "NCHW" | "ND", "FRACTAL_NZ") => to_fractal(builder, id)?,
            ("FRACTAL_NZ", "DefaultFormat" | "NCHW" | "ND") => {
                let plain = from_fractal(builder, id)?;
                let wanted = &call.shape;
                let mut kept = builder.shape(plain);
                for (extent, &own) in kept.iter_mut().rev().zip(wanted.iter().rev()) {
                    *extent = own.min(*extent);
                }
                crop(builder, plain, &kept)?
            }
            (from, to) => return Err(format!("it cannot convert from \"{from:.40}\" to \"{to:.40}\"")),
        },
        _ => return Ok(None),
    }))
}

pub fn split(builder: &mut Builder, call: &Call<'_>) -> Lowered<Vec<Id>> {
    let id = call.input(0)?;
    let count = call.operator.outputs.len();
    let mut shape = builder.shape(id);
    let axis = call.operator.axis(1, shape.len(), 0)?;
    let strides = strides_of(&shape);
    if let Some(given) =
        call.operator.optional_integers("output_num", 2)?.filter(|given| *given != [count as i64])
    {
        return Err(format!("output_num is {:.60}, but {count} outputs are declared", format!("{given:?}")));
    }
    if !shape[axis].is_multiple_of(count) {
        return Err(format!("{shape:?} has no {count} equal parts along axis {axis}"));
    }
    shape[axis] /= count;
    (0..count)
        .map(|part| builder.view(id, &shape, &strides, (part * shape[axis]) as isize * strides[axis]))
        .collect()
}

fn tile(builder: &mut Builder, id: Id, multiples: Vec<usize>) -> Lowered {
    let rank = multiples.len().max(builder.shape(id).len());
    let [shape, multiples] =
        [builder.shape(id), multiples].map(|extents| [vec![1; rank - extents.len()], extents].concat());
    let split: Vec<usize> =
        multiples.iter().zip(&shape).flat_map(|(&copies, &extent)| [copies, extent]).collect();
    let tiled = builder.view(
        id,
        &split,
        &strides_of(&shape).into_iter().flat_map(|stride| [0, stride]).collect::<Vec<_>>(),
        0,
    )?;
    builder.reshape(tiled, &split.chunks(2).map(|pair| pair[0] * pair[1]).collect::<Vec<_>>())
}

pub fn pad(builder: &mut Builder, mut id: Id, heads: &[usize], tails: &[usize], filler: f64) -> Lowered {
    let filler = builder.scalar(builder.dtype(id), filler);
    for (axis, (&head, &tail)) in
        heads.iter().zip(tails).enumerate().filter(|(_, (head, tail))| **head + **tail > 0)
    {
        let mut margin = |extent: usize| {
            let mut shape = builder.shape(id);
            shape[axis] = extent;
            builder.broadcast(filler, &shape)
        };
        let parts = [margin(head)?, id, margin(tail)?];
        id = builder.concat(&parts, axis)?;
    }
    Ok(id)
}

/// The first elements along each axis.
fn crop(builder: &mut Builder, id: Id, shape: &[usize]) -> Lowered {
    builder.view(id, shape, &strides_of(&builder.shape(id)), 0)
}

/// A slice of one axis, as Python takes it.
#[derive(Clone, Copy)]
struct AxisSlice {
    begin: Option<i64>,
    end: Option<i64>,
    step: i64,
}

const WHOLE: AxisSlice = AxisSlice { begin: None, end: None, step: 1 };

/// New and shrunk axes have extent 1, so the declared shape adds and drops them.
fn strided_cuts(call: &Call<'_>, rank: usize) -> Lowered<Vec<AxisSlice>> {
    let operator = call.operator;
    let begins = operator.integers("begin", 1)?;
    let ends = operator.integers("end", 2)?;
    let steps = operator.integers("strides", 3)?;
    if begins.len() != ends.len() || begins.len() != steps.len() || begins.len() > tensor::RANK_LIMIT {
        return Err("begin, end and strides differ in length".into());
    }
    let has = |mask: &str, place: usize| {
        operator
            .attribute(mask)
            .and_then(serde_json::Value::as_u64)
            .is_some_and(|bits| bits >> place & 1 == 1)
    };
    let places = (0..begins.len()).filter(|&place| !has("new_axis_mask", place)).collect::<Vec<_>>();
    let mut cuts = Vec::new();
    for &place in &places {
        let begin = begins[place];
        if has("ellipsis_mask", place) {
            cuts.extend(vec![WHOLE; (rank + 1).saturating_sub(places.len())]);
        } else if has("shrink_axis_mask", place) {
            cuts.push(AxisSlice {
                begin: Some(begin),
                end: (begin != -1).then(|| begin.saturating_add(1)),
                step: 1,
            });
        } else {
            let bound = |mask: &str, bound: i64| (!has(mask, place)).then_some(bound);
            cuts.push(AxisSlice {
                begin: bound("begin_mask", begin),
                end: bound("end_mask", ends[place]),
                step: steps[place],
            });
        }
    }
    Ok(cuts)
}

fn slice(builder: &mut Builder, id: Id, cuts: &[AxisSlice]) -> Lowered {
    let mut shape = builder.shape(id);
    let mut strides = strides_of(&shape);
    let mut offset = 0;
    if cuts.len() > shape.len() || cuts.iter().any(|cut| cut.step == 0) {
        return Err(format!("it has a stride of 0, or cuts more axes than {shape:?} has"));
    }
    for ((extent, stride), cut) in shape.iter_mut().zip(&mut strides).zip(cuts) {
        let length = *extent as i64;
        let step = cut.step.clamp(-(*extent as i64) - 1, *extent as i64 + 1);
        let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let within =
            |bound: i64| if bound < 0 { bound.saturating_add(length) } else { bound }.clamp(low, high);
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        let begin = cut.begin.map_or(first, within);
        let end = cut.end.map_or(last, within);
        *extent = ((end - begin + step - step.signum()) / step).max(0) as usize;
        offset += begin as isize * *stride;
        *stride *= step as isize;
    }
    builder.view(id, &shape, &strides, offset)
}

/// `[..., M, N]` as `[..., N/16, M/16, 16, 16]`, padded with zeros.
pub fn to_fractal(builder: &mut Builder, id: Id) -> Lowered {
    let shape = builder.shape(id);
    let [batch @ .., rows, columns] = &shape[..] else { return Err(format!("{shape:?} is no matrix")) };
    let tails =
        [vec![0; batch.len()], [rows, columns].map(|extent| extent.next_multiple_of(TILE) - extent).to_vec()]
            .concat();
    let padded = pad(builder, id, &vec![0; shape.len()], &tails, 0.0)?;
    let tiled = builder
        .reshape(padded, &[batch, &[rows.div_ceil(TILE), TILE, columns.div_ceil(TILE), TILE]].concat())?;
    builder.transpose(
        tiled,
        &(0..batch.len()).chain([2, 0, 1, 3].map(|axis| axis + batch.len())).collect::<Vec<_>>(),
    )
}

pub fn from_fractal(builder: &mut Builder, id: Id) -> Lowered {
    let shape = builder.shape(id);
    let [batch @ .., across, down, height, width] = &shape[..] else {
        return Err(format!("{shape:?} is not in FRACTAL_NZ"));
    };
    let rows = builder.transpose(
        id,
        &(0..batch.len()).chain([1, 2, 0, 3].map(|axis| axis + batch.len())).collect::<Vec<_>>(),
    )?;
    builder.reshape(rows, &[batch, &[down * height, across * width]].concat())
}
