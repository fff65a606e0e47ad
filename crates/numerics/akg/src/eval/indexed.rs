//! Reading and adding through indices.

use std::sync::Arc;

use rayon::prelude::*;
use tensor::{CHUNK, Tensor};

use super::fold::Accumulator;
use super::rounding::Rounding;
use super::value::{Value, error_bound_type};
use crate::program::{Fold, Lookup, Node};

/// The row that each index addresses, and whether kernels agree on that.
fn rows(lookup: &Lookup, indices: &Value) -> Vec<(Option<usize>, bool)> {
    let row = |index: usize| {
        let mut row = Some(0);
        let mut is_sure = true;
        for (axis, &bound) in lookup.bounds.iter().enumerate() {
            let (place, error_bound) = indices.at(index * lookup.bounds.len() + axis);
            row =
                row.filter(|_| (0.0..bound as f64).contains(&place)).map(|row| row * bound + place as usize);
            is_sure &= error_bound == 0.0;
        }
        (row, is_sure && (row.is_some() || lookup.allows_out_of_range))
    };
    (0..indices.numbers.count() / lookup.bounds.len()).into_par_iter().map(row).collect()
}

pub fn gather(node: &Node, lookup: &Lookup, operands: &[&Value]) -> Value {
    let rows = rows(lookup, operands[1]);
    let extent = lookup.bounds.iter().product::<usize>();
    let inner = node.shape[2];
    let mut value = operands[0].rearranged(|data| {
        let mut result = Tensor::zeros(data.dtype(), &node.shape);
        let size = inner * data.dtype().size();
        result.bytes_mut().par_chunks_mut(size.max(1)).enumerate().for_each(|(place, to)| {
            let from = rows[place % rows.len()].0.map(|row| (place / rows.len() * extent + row) * size);
            if let Some(from) = from {
                to.copy_from_slice(&data.bytes()[from..from + size]);
            }
        });
        result
    });
    if !node.is_exact {
        let error_bound =
            |place: usize| if rows[place / inner % rows.len()].1 { value.at(place).1 } else { f64::INFINITY };
        let fill = |first: usize, error_bounds: &mut [f64]| {
            for (place, own) in (first..).zip(error_bounds) {
                *own = error_bound(place);
            }
        };
        value.error_bound =
            Some(Arc::new(Tensor::from_chunks(error_bound_type(node.dtype), &node.shape, fill)));
    }
    value
}

pub fn scatter(node: &Node, lookup: &Lookup, operands: &[&Value], rounding: &Rounding) -> Value {
    let rows = rows(lookup, operands[1]);
    let inner = node.shape[lookup.bounds.len()..].iter().product::<usize>();
    let mut moves: Vec<(usize, usize)> =
        rows.iter().enumerate().filter_map(|(from, (to, _))| Some(((*to)?, from))).collect();
    moves.par_sort_unstable();
    // An uncertain index could have gone anywhere.
    let unknown = if rows.iter().all(|(to, is_sure)| *is_sure || to.is_none()) { 0.0 } else { f64::INFINITY };
    Value::produce(node, CHUNK, |first, out| {
        let mut own = &moves[..0];
        let mut row = usize::MAX;
        out.fill((first..node.count()).map(|place| {
            if place / inner != row {
                row = place / inner;
                own = &moves
                    [moves.partition_point(|(to, _)| *to < row)..moves.partition_point(|(to, _)| *to <= row)];
            }
            let mut sum = Accumulator::new(Fold::Sum, node, rounding);
            sum.add(
                [operands[0].at(place)]
                    .into_iter()
                    .chain(own.iter().map(|(_, from)| operands[2].at(from * inner + place % inner))),
            );
            let (number, error_bound) = sum.result();
            (number, error_bound + unknown)
        }));
        rounding.finish(0.0, &[], out);
    })
}
