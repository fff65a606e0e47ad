//! A node's result in memory.

use std::sync::Arc;

use rayon::prelude::*;
use tensor::{DType, Tensor, Walk};

use super::lanes::Lanes;
use crate::program::Node;

/// A node's numbers and their error bounds. The shape is the node's, whatever shapes these tensors have.
#[derive(Clone)]
pub struct Value {
    pub dtype: DType,
    pub numbers: Arc<Tensor>,
    /// An exact node has no error bounds.
    pub error_bound: Option<Arc<Tensor>>,
}

/// A type with the range for the error bounds of `dtype`, and with as many lanes.
pub fn error_bound_type(dtype: DType) -> DType {
    if dtype.is_float() && dtype.size() > 4 { dtype } else { DType::F32 }
}

/// A node's result while it is being written.
pub struct ValueBuffer {
    numbers: Tensor,
    error_bounds: Option<Tensor>,
}

/// A segment of a [`ValueBuffer`].
pub struct Segment<'a> {
    dtype: DType,
    numbers: &'a mut [u8],
    error_bounds: Option<&'a mut [u8]>,
}

impl ValueBuffer {
    pub fn new(node: &Node) -> Self {
        Self {
            numbers: Tensor::zeros(node.dtype, &node.shape),
            error_bounds: (!node.is_exact).then(|| Tensor::zeros(error_bound_type(node.dtype), &node.shape)),
        }
    }

    pub fn segments(&mut self, length: usize) -> impl Iterator<Item = Segment<'_>> {
        let dtype = self.numbers.dtype();
        let mut error_bounds = self
            .error_bounds
            .as_mut()
            .map(|error_bounds| error_bounds.bytes_mut().chunks_mut(length * error_bound_type(dtype).size()));
        let segment = move |numbers| Segment {
            dtype,
            numbers,
            error_bounds: error_bounds.as_mut().and_then(Iterator::next),
        };
        self.numbers.bytes_mut().chunks_mut(length * dtype.size()).map(segment)
    }

    pub fn finish(self) -> Value {
        Value {
            dtype: self.numbers.dtype(),
            numbers: self.numbers.into(),
            error_bound: self.error_bounds.map(Arc::new),
        }
    }
}

impl Segment<'_> {
    pub fn len(&self) -> usize {
        self.numbers.len() / self.dtype.size()
    }

    pub fn store(&mut self, start: usize, lanes: &Lanes) {
        self.dtype.encode(&lanes.numbers, &mut self.numbers[start * self.dtype.size()..]);
        if let Some(error_bounds) = &mut self.error_bounds {
            let dtype = error_bound_type(self.dtype);
            dtype.encode(&lanes.error_bounds, &mut error_bounds[start * dtype.size()..]);
        }
    }
}

impl Value {
    pub fn exact(numbers: Arc<Tensor>) -> Self {
        Self { dtype: numbers.dtype(), numbers, error_bound: None }
    }

    /// The node's value, made by `fill` in parallel, `grain` elements at a time, given the place of the first.
    pub fn produce(node: &Node, grain: usize, fill: impl Fn(usize, &mut Lanes) + Sync) -> Self {
        let mut buffer = ValueBuffer::new(node);
        let segments: Vec<Segment<'_>> = buffer.segments(grain).collect();
        segments.into_par_iter().enumerate().for_each_init(Lanes::default, |lanes, (index, mut segment)| {
            lanes.resize(segment.len());
            fill(index * grain, lanes);
            segment.store(0, lanes);
        });
        buffer.finish()
    }

    /// Fills `lanes` with what `walk` visits from its step `start` on. An exact value leaves their bounds as
    /// they are.
    pub fn load(&self, walk: &Walk, start: usize, lanes: &mut Lanes) {
        self.numbers.read_along(walk, start, &mut lanes.numbers);
        if let Some(error_bound) = &self.error_bound {
            error_bound.read_along(walk, start, &mut lanes.error_bounds);
        }
    }

    pub fn at(&self, place: usize) -> (f64, f64) {
        (
            self.numbers.number(place),
            self.error_bound.as_ref().map_or(0.0, |error_bound| error_bound.number(place)),
        )
    }

    /// The value with its numbers and error bounds rearranged alike.
    pub fn rearranged(&self, arrange: impl Fn(&Tensor) -> Tensor) -> Self {
        Self {
            dtype: self.dtype,
            numbers: arrange(&self.numbers).into(),
            error_bound: self.error_bound.as_deref().map(arrange).map(Arc::new),
        }
    }

    pub fn recast(&self, node: &Node) -> Self {
        // An error bound has the type of its complex number, or of that number's halves.
        let retyped = |tensor: &Tensor| tensor.clone().recast(node.dtype, &node.shape);
        if self.dtype == node.dtype {
            self.clone()
        } else {
            Self { dtype: node.dtype, ..self.rearranged(retyped) }
        }
    }

    pub fn concat(node: &Node, axis: usize, parts: &[&Self]) -> Self {
        let mut buffer = ValueBuffer::new(node);
        let rows = node.shape[..axis].iter().product::<usize>().max(1);
        let join = |whole: &mut Tensor, of: fn(&Self) -> Option<&Tensor>| {
            let size = whole.dtype().size();
            let row_size = whole.bytes().len() / rows;
            let mut start = 0;
            for part in parts.iter().filter(|part| part.numbers.count() > 0) {
                let length = part.numbers.count() / rows * size;
                if let Some(tensor) = of(part) {
                    let pairs =
                        whole.bytes_mut().par_chunks_mut(row_size).zip(tensor.bytes().par_chunks(length));
                    pairs.for_each(|(row, piece)| row[start..start + length].copy_from_slice(piece));
                }
                start += length;
            }
        };
        join(&mut buffer.numbers, |part| Some(&part.numbers));
        if let Some(whole) = &mut buffer.error_bounds {
            join(whole, |part| part.error_bound.as_deref());
        }
        buffer.finish()
    }
}
