//! The tensors that a kernel is called with, and which of them hold its results.

use tensor::DType;

use crate::program::Id;

/// A tensor that the kernel is called with.
pub struct Argument {
    /// The tensor's name.
    pub name: String,
    /// The tensor's type.
    pub dtype: DType,
    /// The tensor's shape in this run.
    pub shape: Vec<usize>,
    /// Whether it is among the inputs, which come first.
    pub is_input: bool,
    /// Whether the kernel adds to it, so that it must start as zeros.
    pub is_accumulated: bool,
}

/// A result that the kernel must leave in one of its arguments.
pub struct Outcome {
    /// The place of the argument that holds it.
    pub argument: usize,
    pub(crate) node: Id,
}
