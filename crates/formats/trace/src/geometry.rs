//! The shape of a launch.

use std::fmt;

/// The shape of a launch. A tracer gives three numbers for each size, and a record their text, such as `6x1x1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Geometry<Size = [u32; 3]> {
    /// The number of blocks in x, y and z.
    pub grid: Size,
    /// The number of threads of a block in x, y and z.
    pub block: Size,
}

impl Geometry {
    /// The sizes as the fields of a record hold them.
    pub fn spelt(self) -> Geometry<String> {
        let [grid, block] = [self.grid, self.block].map(|[x, y, z]| format!("{x}x{y}x{z}"));
        Geometry { grid, block }
    }
}

impl<Size: fmt::Display> fmt::Display for Geometry<Size> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, {}", self.grid, self.block)
    }
}
