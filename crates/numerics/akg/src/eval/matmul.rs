//! Matrix products.

use std::borrow::Cow;

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2, LinalgScalar, s};
use rayon::prelude::*;
use tensor::{CHUNK, DType, Tensor};

use super::rounding::Rounding;
use super::value::Value;
use crate::program::{Node, Program};

/// Up to this many multiplications are done in float64 whatever the type, since that costs nothing.
const SMALL: usize = 1 << 26;

struct Sizes {
    rows: usize,
    columns: usize,
    depth: usize,
    is_transposed: [bool; 2],
}

pub fn run(
    program: &Program,
    node: &Node,
    is_transposed: [bool; 2],
    operands: &[&Value],
    rounding: &Rounding,
) -> Value {
    let rank = node.shape.len();
    let left = &program.nodes[node.operands[0]].shape;
    let rows = node.shape[rank - 2];
    let columns = node.shape[rank - 1];
    let depth = left[rank - 1 - usize::from(is_transposed[0])];
    let sizes = Sizes { rows, columns, depth, is_transposed };
    let is_wide =
        node.count().saturating_mul(depth) <= SMALL || node.dtype == DType::F64 || !node.dtype.is_float();
    let mut product = Tensor::zeros(if is_wide { DType::F64 } else { DType::F32 }, &node.shape);
    if node.count() == 0 || depth == 0 {
        return Value::produce(node, CHUNK, |_, _| {});
    }
    let widened = |tensor| widen(tensor, product.dtype());
    let (a, b) = (widened(&operands[0].numbers), widened(&operands[1].numbers));
    let [a_bound, b_bound] = [0, 1].map(|side| operands[side].error_bound.as_deref());
    let norms = |tensor: &Tensor, side: usize| {
        norms(tensor, [rows, columns][side], depth, is_transposed[side] == (side == 1))
    };
    let ((row_sizes, row_bounds), (column_sizes, column_bounds)) = rayon::join(
        || (norms(&a, 0), a_bound.map(|error_bound| norms(error_bound, 0))),
        || (norms(&b, 1), b_bound.map(|error_bound| norms(error_bound, 1))),
    );
    if is_wide {
        multiply::<f64>(&sizes, &a, &b, &mut product)
    } else {
        multiply::<f32>(&sizes, &a, &b, &mut product)
    }
    drop((a, b));
    let own = rounding.of_sum(depth);
    let root = (depth as f64).sqrt();
    Value::produce(node, CHUNK, |first, out| {
        product.read(first, &mut out.numbers);
        let mut row = first / columns;
        let mut within = first % columns;
        for (number, error_bound) in out.numbers.iter().zip(&mut out.error_bounds) {
            let column = row / rows * columns + within;
            let share = |error_bounds: &Option<Vec<f64>>, sizes: &[f64], at: usize| {
                error_bounds.as_ref().map_or(0.0, |error_bounds| error_bounds[at] / sizes[at].max(1e-300))
            };
            let inherited =
                share(&row_bounds, &row_sizes, row) + share(&column_bounds, &column_sizes, column);
            // The root of the sum of the terms' squares, if large factors meet no more often than by chance.
            let terms = row_sizes[row] * column_sizes[column] / root;
            *error_bound = own * (number.abs() + terms) + inherited * (number.abs() + 4.0 * terms);
            (row, within) = if within + 1 == columns { (row + 1, 0) } else { (row, within + 1) };
        }
        rounding.finish(0.0, &[], out);
    })
}

fn widen(tensor: &Tensor, dtype: DType) -> Cow<'_, Tensor> {
    (tensor.dtype() != dtype).then(|| tensor.cast(dtype)).flatten().map_or(Cow::Borrowed(tensor), Cow::Owned)
}

/// The length of each of the `lines` of `depth` numbers in each matrix. They are its rows, or else its columns.
fn norms(tensor: &Tensor, lines: usize, depth: usize, are_rows: bool) -> Vec<f64> {
    let mut squares = vec![0.0; tensor.count() / depth];
    let width = if are_rows { depth } else { lines };
    let mut row = vec![0.0; width];
    for row_index in 0..tensor.count() / width {
        tensor.read(row_index * width, &mut row);
        if are_rows {
            squares[row_index] = row.iter().map(|number| number * number).sum();
        } else {
            for (sum, number) in squares[row_index / depth * lines..].iter_mut().zip(&row) {
                *sum += number * number;
            }
        }
    }
    squares.into_iter().map(f64::sqrt).collect()
}

fn multiply<T: LinalgScalar + bytemuck::Pod + Send + Sync>(
    sizes: &Sizes,
    a: &Tensor,
    b: &Tensor,
    product: &mut Tensor,
) {
    let Sizes { rows, columns, depth, is_transposed } = *sizes;
    fn matrix<T: bytemuck::Pod>(
        tensor: &Tensor,
        batch: usize,
        shape: [usize; 2],
        is_transposed: bool,
    ) -> Option<ArrayView2<'_, T>> {
        let numbers = &bytemuck::cast_slice(tensor.bytes())[batch * shape[0] * shape[1]..];
        let view =
            ArrayView2::from_shape(if is_transposed { [shape[1], shape[0]] } else { shape }, numbers).ok()?;
        Some(if is_transposed { view.reversed_axes() } else { view })
    }
    let band = rows.div_ceil(rayon::current_num_threads()).max(16);
    let results = bytemuck::cast_slice_mut::<_, T>(product.bytes_mut()).par_chunks_mut(rows * columns);
    results.enumerate().for_each(|(batch, result)| {
        result.par_chunks_mut(band * columns).enumerate().for_each(|(part, result)| {
            let (a, b) = (
                matrix(a, batch, [rows, depth], is_transposed[0]),
                matrix(b, batch, [depth, columns], is_transposed[1]),
            );
            if let (Some(a), Some(b), Ok(mut result)) =
                (a, b, ArrayViewMut2::from_shape([result.len() / columns, columns], result))
            {
                general_mat_mul(
                    T::one(),
                    &a.slice(s![part * band..part * band + result.nrows(), ..]),
                    &b,
                    T::zero(),
                    &mut result,
                );
            }
        });
    });
}
