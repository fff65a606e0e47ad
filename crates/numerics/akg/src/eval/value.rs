//! A node's result in memory.

use std::sync::Arc;

use rayon::prelude::*;
use tensor::{DType, Tensor, Walk};

use super::lanes::Lanes;
use crate::program::Node;

/// Its tensors' own shapes mean nothing: the node has the shape.
#[derive(Clone)]
pub struct Value {
    pub dtype: DType,
    pub numbers: Arc<Tensor>,
    /// Absent if the node is exact.
    pub doubt: Option<Arc<Tensor>>,
}

/// A type with the range for doubts about `dtype`, and with as many lanes.
pub fn doubt_type(dtype: DType) -> DType {
    if dtype.is_float() && dtype.size() > 4 { dtype } else { DType::F32 }
}

/// A node's result while it is being written.
pub struct Draft(Tensor, Option<Tensor>);

/// A stretch of a [`Draft`].
pub struct Stretch<'a> {
    dtype: DType,
    numbers: &'a mut [u8],
    doubts: Option<&'a mut [u8]>,
}

impl Draft {
    pub fn new(node: &Node) -> Self {
        Self(
            Tensor::zeros(node.dtype, &node.shape),
            (!node.is_exact).then(|| Tensor::zeros(doubt_type(node.dtype), &node.shape)),
        )
    }

    pub fn stretches(&mut self, length: usize) -> impl Iterator<Item = Stretch<'_>> {
        let dtype = self.0.dtype();
        let mut doubts =
            self.1.as_mut().map(|doubts| doubts.bytes_mut().chunks_mut(length * doubt_type(dtype).size()));
        let stretch =
            move |numbers| Stretch { dtype, numbers, doubts: doubts.as_mut().and_then(Iterator::next) };
        self.0.bytes_mut().chunks_mut(length * dtype.size()).map(stretch)
    }

    pub fn finish(self) -> Value {
        Value { dtype: self.0.dtype(), numbers: self.0.into(), doubt: self.1.map(Arc::new) }
    }
}

impl Stretch<'_> {
    pub fn len(&self) -> usize {
        self.numbers.len() / self.dtype.size()
    }

    pub fn store(&mut self, start: usize, lanes: &Lanes) {
        self.dtype.encode(&lanes.numbers, &mut self.numbers[start * self.dtype.size()..]);
        if let Some(doubts) = &mut self.doubts {
            let dtype = doubt_type(self.dtype);
            dtype.encode(&lanes.doubts, &mut doubts[start * dtype.size()..]);
        }
    }
}

impl Value {
    pub fn exact(numbers: Arc<Tensor>) -> Self {
        Self { dtype: numbers.dtype(), numbers, doubt: None }
    }

    /// The node's value, made by `fill` in parallel, `grain` elements at a time, given the place of the first.
    pub fn produce(node: &Node, grain: usize, fill: impl Fn(usize, &mut Lanes) + Sync) -> Self {
        let mut draft = Draft::new(node);
        let stretches: Vec<Stretch<'_>> = draft.stretches(grain).collect();
        stretches.into_par_iter().enumerate().for_each_init(Lanes::default, |lanes, (turn, mut stretch)| {
            lanes.resize(stretch.len());
            fill(turn * grain, lanes);
            stretch.store(0, lanes);
        });
        draft.finish()
    }

    /// Fills `lanes` with what `walk` visits from its step `start` on. Without doubt, theirs stays as it is.
    pub fn load(&self, walk: &Walk, start: usize, lanes: &mut Lanes) {
        self.numbers.read_along(walk, start, &mut lanes.numbers);
        self.doubt.iter().for_each(|doubt| doubt.read_along(walk, start, &mut lanes.doubts));
    }

    pub fn at(&self, place: usize) -> (f64, f64) {
        (self.numbers.number(place), self.doubt.as_ref().map_or(0.0, |doubt| doubt.number(place)))
    }

    /// With numbers and doubts rearranged alike.
    pub fn moved(&self, arrange: impl Fn(&Tensor) -> Tensor) -> Self {
        Self {
            dtype: self.dtype,
            numbers: arrange(&self.numbers).into(),
            doubt: self.doubt.as_deref().map(arrange).map(Arc::new),
        }
    }

    pub fn recast(&self, node: &Node) -> Self {
        // A doubt has the type of its complex number, or of that number's halves.
        let retyped = |tensor: &Tensor| tensor.clone().recast(node.dtype, &node.shape);
        if self.dtype == node.dtype {
            self.clone()
        } else {
            Self { dtype: node.dtype, ..self.moved(retyped) }
        }
    }

    pub fn concat(node: &Node, axis: usize, parts: &[&Self]) -> Self {
        let (mut draft, rows) = (Draft::new(node), node.shape[..axis].iter().product::<usize>().max(1));
        let join = |whole: &mut Tensor, of: fn(&Self) -> Option<&Tensor>| {
            let (size, row_size, mut start) = (whole.dtype().size(), whole.bytes().len() / rows, 0);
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
        join(&mut draft.0, |part| Some(&part.numbers));
        draft.1.iter_mut().for_each(|whole| join(whole, |part| part.doubt.as_deref()));
        draft.finish()
    }
}
