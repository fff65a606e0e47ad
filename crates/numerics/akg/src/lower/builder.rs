//! Adds nodes to a program, and checks their shapes.

use std::sync::Arc;

use serde_json::Value;
use tensor::{DType, Tensor, Walk, strides_of};

use crate::file::{Operator, Port, excerpt};
use crate::program::{Function, Id, Op, Program};

/// The node that an operator became, or why it could not. The caller adds the operator's name to the error.
pub type Lowered<T = Id> = Result<T, String>;

/// An operator, with its inputs' nodes and its declared result.
#[derive(Clone)]
pub struct Call<'a> {
    pub operator: &'a Operator,
    pub inputs: Vec<Id>,
    pub dtype: DType,
    pub shape: Vec<usize>,
}

impl Call<'_> {
    pub fn input(&self, place: usize) -> Lowered {
        self.inputs
            .get(place)
            .copied()
            .ok_or_else(|| format!("it has {} inputs, and no such operator takes so few", self.inputs.len()))
    }
}

#[derive(Default)]
pub struct Builder {
    pub program: Program,
}

impl Builder {
    pub fn dtype(&self, id: Id) -> DType {
        self.program.nodes[id].dtype
    }

    pub fn shape(&self, id: Id) -> Vec<usize> {
        self.program.nodes[id].shape.clone()
    }

    pub fn push(&mut self, op: Op, operands: &[Id], dtype: DType, shape: &[usize]) -> Lowered {
        check_size(dtype, shape)?;
        Ok(self.program.push(op, operands, dtype, shape))
    }

    pub fn constant(&mut self, tensor: Tensor) -> Id {
        let dtype = tensor.dtype();
        let shape = tensor.shape().to_vec();
        self.program.push(Op::Constant(Arc::new(tensor)), &[], dtype, &shape)
    }

    /// A constant of `dtype` that holds one real number.
    pub fn scalar(&mut self, dtype: DType, number: f64) -> Id {
        self.constant(Tensor::from_numbers(dtype, &[1], &[number, 0.0]))
    }

    pub fn constant_of(&mut self, port: &Port, value: &Value) -> Lowered {
        fn flatten<'a>(value: &'a Value, items: &mut Vec<&'a Value>) {
            match value {
                Value::Array(inner) => {
                    for item in inner {
                        flatten(item, items);
                    }
                }
                _ => items.push(value),
            }
        }
        let (dtype, shape) = port.layout()?;
        let mut items = Vec::new();
        flatten(value, &mut items);
        let number = |item: &&Value| {
            item.as_f64().or(item.as_bool().map(f64::from)).or_else(|| item.as_str()?.parse().ok())
        };
        let numbers: Option<Vec<f64>> = items.iter().map(number).collect();
        let numbers = numbers.ok_or_else(|| format!("{} is no number", excerpt(&value.to_string())))?;
        let lanes: Vec<f64> =
            numbers.iter().flat_map(|&number| [number, 0.0].into_iter().take(dtype.lanes())).collect();
        let mut tensor = Tensor::from_numbers(dtype, &[items.len()], &lanes);
        if let Some(integers) =
            items.iter().map(|item| item.as_i64()).collect::<Option<Vec<i64>>>().filter(|_| !dtype.is_float())
        {
            dtype.encode_integers(&integers, tensor.bytes_mut());
        }
        let id = self.constant(tensor);
        match items.len() {
            _ if shape == [0] => Ok(id),
            1 => self.broadcast(id, &shape),
            _ => self.reshape(id, &shape),
        }
    }

    pub fn reshape(&mut self, id: Id, shape: &[usize]) -> Lowered {
        check_size(self.dtype(id), shape)?;
        match &self.program.nodes[id] {
            node if node.shape == shape => Ok(id),
            node if node.count() == shape.iter().product::<usize>() => {
                self.push(Op::Recast, &[id], node.dtype, shape)
            }
            node => Err(format!("{:?} cannot be reshaped to {shape:?}", node.shape)),
        }
    }

    /// The node `id` with the declared shape, which may differ by axes of extent 1.
    pub fn as_declared(&mut self, id: Id, shape: &[usize]) -> Lowered {
        let own = self.shape(id);
        if !own.iter().filter(|&&extent| extent != 1).eq(shape.iter().filter(|&&extent| extent != 1)) {
            return Err(format!("the shape is {own:?}, but {shape:?} is declared"));
        }
        self.reshape(id, shape)
    }

    pub fn broadcast(&mut self, id: Id, shape: &[usize]) -> Lowered {
        let dtype = self.dtype(id);
        let own = self.shape(id);
        check_size(dtype, shape)?;
        let walk = Walk::broadcast(&own, shape)
            .ok_or_else(|| format!("{own:?} cannot be broadcast to {shape:?}"))?;
        if own == shape {
            return Ok(id);
        }
        // A cast broadcasts too, and unlike a view it is never stored if all its users work element by element.
        let op =
            if dtype.is_float() && dtype.lanes() == 1 { Op::Map(Function::Cast) } else { Op::View(walk) };
        self.push(op, &[id], dtype, shape)
    }

    pub fn map(&mut self, function: Function, operands: &[Id], dtype: DType) -> Lowered {
        let mut shape: Vec<usize> = Vec::new();
        for own in operands.iter().map(|&id| self.shape(id)) {
            let at =
                |shape: &[usize], back: usize| shape.len().checked_sub(back).map_or(1, |axis| shape[axis]);
            let joined =
                (1..=shape.len().max(own.len())).rev().map(|back| match (at(&shape, back), at(&own, back)) {
                    (1, extent) | (extent, 1) => Some(extent),
                    (a, b) => (a == b).then_some(a),
                });
            shape = joined
                .collect::<Option<_>>()
                .ok_or_else(|| format!("the shapes {shape:?} and {own:?} do not broadcast"))?;
        }
        if operands.iter().map(|&id| self.dtype(id)).chain([dtype]).any(|dtype| dtype.lanes() > 1) {
            return Err("it is not defined for complex numbers".into());
        }
        self.push(Op::Map(function), operands, dtype, &shape)
    }

    pub fn cast(&mut self, id: Id, dtype: DType) -> Lowered {
        match self.dtype(id) {
            own if own == dtype => Ok(id),
            own if dtype == DType::Bool => {
                let zero = self.scalar(own, 0.0);
                self.map(Function::NotEqual, &[id, zero], dtype)
            }
            _ => self.map(Function::Cast, &[id], dtype),
        }
    }

    /// The elements at `offset + index · strides`, which the caller keeps within the operand.
    pub fn view(&mut self, id: Id, shape: &[usize], strides: &[isize], offset: isize) -> Lowered {
        check_size(self.dtype(id), shape)?;
        self.push(Op::View(Walk::new(shape, strides, offset)), &[id], self.dtype(id), shape)
    }

    /// The node `id` with its axes in this `order`, which names each of them once.
    pub fn transpose(&mut self, id: Id, order: &[usize]) -> Lowered {
        let own = self.shape(id);
        let strides = strides_of(&self.shape(id));
        let (shape, strides): (Vec<usize>, Vec<isize>) =
            order.iter().map(|&axis| (own[axis], strides[axis])).unzip();
        self.view(id, &shape, &strides, 0)
    }

    pub fn concat(&mut self, parts: &[Id], axis: usize) -> Lowered {
        let dtype = self.dtype(parts[0]);
        let mut shape = self.shape(parts[0]);
        for &part in &parts[1..] {
            let own = self.shape(part);
            if self.dtype(part) != dtype
                || own.len() != shape.len()
                || (0..own.len()).any(|at| at != axis && own[at] != shape[at])
            {
                return Err(format!(
                    "{} {own:?} cannot be joined to {dtype} {shape:?} along axis {axis}",
                    self.dtype(part)
                ));
            }
            shape[axis] = shape[axis].saturating_add(own[axis]);
        }
        self.push(Op::Concat { axis }, parts, dtype, &shape)
    }
}

pub fn check_size(dtype: DType, shape: &[usize]) -> Lowered<()> {
    tensor::size_of(dtype, shape).map(drop).ok_or_else(|| format!("the shape {shape:?} is beyond the limits"))
}

/// Attributes' numbers as extents.
pub fn extents(name: &str, integers: &[i64]) -> Lowered<Vec<usize>> {
    let extents: Option<Vec<usize>> =
        integers.iter().map(|&integer| u32::try_from(integer).ok().map(|extent| extent as usize)).collect();
    extents
        .filter(|all| all.len() <= tensor::RANK_LIMIT / 2)
        .ok_or_else(|| format!("{name} cannot be {:.200}", format!("{integers:?}")))
}
