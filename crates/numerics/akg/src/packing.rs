//! The layout in which a CPU kernel takes the second matrix of a product with `pack_b`.

use tensor::{Tensor, Walk};

use crate::case::Case;

impl Case {
    /// The numbered input as a CPU kernel takes it, if that is not as it stands: in blocks of columns as wide as
    /// three vectors, the last one narrower, each stored by rows.
    pub fn packed(&self, input: usize, plain: &Tensor) -> Option<Tensor> {
        let is_second = |operator: &&crate::file::Operator| {
            operator.inputs.get(1).is_some_and(|port| port.tensor_name == self.arguments[input].name)
        };
        let operator = self
            .file
            .operators
            .iter()
            .filter(is_second)
            .find(|operator| operator.flag("pack_b") && operator.name.ends_with("MatMul"))?;
        let &[.., height, width] = plain.shape() else { return None };
        let block = match &*self.file.feature {
            "sse" | "neon" => 12,
            "avx512" => 48,
            _ => 24,
        };
        let (depth, columns, strides) = if operator.flag("transpose_b") {
            (width, height, [1, width as isize])
        } else {
            (height, width, [width as isize, 1])
        };
        let mut packed = Tensor::zeros(plain.dtype(), plain.shape());
        let size = plain.dtype().size();
        for (batch, matrix) in packed.bytes_mut().chunks_mut((depth * columns * size).max(1)).enumerate() {
            for (part, to) in matrix.chunks_mut(depth * block * size).enumerate() {
                let start = (batch * depth * columns) as isize + (part * block) as isize * strides[1];
                Walk::new(&[depth, to.len() / size / depth], &strides, start).copy(
                    size,
                    plain.bytes(),
                    0,
                    to,
                );
            }
        }
        Some(packed)
    }
}
