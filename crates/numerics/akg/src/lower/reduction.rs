//! Reductions and running sums.

use tensor::{DType, Walk, strides_of};

use super::builder::{Builder, Call, Lowered};
use crate::file::axis_within;
use crate::program::{Fold, Id, Op};

pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered<Option<Id>> {
    let name = &*call.operator.name;
    let mut id = call.input(0)?;
    let fold = match name {
        "ReduceSum" | "CumSum" => Fold::Sum,
        "ReduceProd" | "CumProd" => Fold::Product,
        "ReduceMax" | "ReduceAny" | "ElemAny" => Fold::Maximum,
        "ReduceMin" | "ReduceAll" => Fold::Minimum,
        _ => return Ok(None),
    };
    if name.starts_with("Cum") {
        return scan(builder, call, fold).map(Some);
    }
    let rank = builder.shape(id).len();
    let given =
        call.operator.optional_integers("axis", 1)?.filter(|axes| !axes.is_empty() && name != "ElemAny");
    let axes = given.map_or_else(
        || Ok((0..rank).collect()),
        |axes| axes.iter().map(|&axis| axis_within(axis, rank)).collect::<Lowered<Vec<_>>>(),
    )?;
    let is_logical = name.ends_with("Any") || name.ends_with("All");
    if is_logical {
        id = builder.cast(id, DType::Bool)?;
    }
    let dtype = if matches!(fold, Fold::Sum | Fold::Product) { call.dtype } else { builder.dtype(id) };
    let reduced = reduce(builder, id, fold, &axes, dtype)?;
    builder
        .as_declared(reduced, &call.shape)
        .map_err(|_| {
            format!(
                "over the axes {axes:?} the result is {:?}, but {:?} is declared",
                builder.shape(reduced),
                call.shape
            )
        })
        .map(Some)
}

pub fn reduce(builder: &mut Builder, id: Id, fold: Fold, axes: &[usize], dtype: DType) -> Lowered {
    let (shape, strides) = (builder.shape(id), strides_of(&builder.shape(id)));
    let (folded, kept): (Vec<usize>, Vec<usize>) = (0..shape.len()).partition(|axis| axes.contains(axis));
    let (order, steps): (Vec<usize>, Vec<isize>) =
        kept.iter().chain(&folded).map(|&axis| (shape[axis], strides[axis])).unzip();
    let op =
        Op::Reduce { fold, walk: Walk::new(&order, &steps, 0), length: order[kept.len()..].iter().product() };
    builder.push(op, &[id], dtype.lane(), &order[..kept.len()])
}

fn scan(builder: &mut Builder, call: &Call<'_>, fold: Fold) -> Lowered {
    let operator = call.operator;
    let id = call.input(0)?;
    let shape = builder.shape(id);
    let axis = operator.axis(1, shape.len(), 0)?;
    let outer = shape[..axis].iter().product();
    let length = shape[axis];
    let inner = shape[axis + 1..].iter().product();
    let (sign, start) = if operator.flag("reverse") { (-1, length as isize - 1) } else { (1, 0) };
    let plane = (length * inner) as isize;
    let across = inner as isize;
    let rows = builder.view(id, &[outer, inner, length], &[plane, 1, sign * across], start * across)?;
    let op = Op::Scan { fold, is_exclusive: operator.flag("exclusive") };
    let scanned = builder.push(op, &[rows], call.dtype.lane(), &[outer, inner, length])?;
    let back = builder.view(scanned, &[outer, length, inner], &[plane, sign, length as isize], start)?;
    builder.reshape(back, &shape)
}
