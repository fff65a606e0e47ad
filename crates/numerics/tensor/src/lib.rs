//! Dense row-major arrays of the types that kernels take.
//!
//! A [`Tensor`] is bytes with a [`DType`] and a shape. Code that works on any type moves a chunk at a time
//! through `f64` or `i64`, with [`DType::decode`] and [`DType::encode`], so it is compiled once and not per type.

mod array;
mod compare;
mod dtype;
pub mod npy;
mod strided;

pub use array::{CHUNK, RANK_LIMIT, SHARE, Tensor, mix, size_of, strides_of};
pub use compare::{Comparison, Tolerance};
pub use dtype::DType;
pub use strided::Walk;
