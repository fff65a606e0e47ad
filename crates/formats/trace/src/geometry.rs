//! The shape of a launch, and how a `part` spells it.

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Geometry {
    /// The number of blocks in x, y and z.
    pub grid: [u32; 3],
    /// The number of threads of a block in x, y and z.
    pub block: [u32; 3],
}

/// Three sizes as a field holds them, as in `6144x1x1`.
pub fn spell([x, y, z]: [u32; 3]) -> String {
    format!("{x}x{y}x{z}")
}

/// The `part` of a kernel's record.
pub fn part(kernel: &str, geometry: Option<Geometry>) -> String {
    match geometry {
        Some(Geometry { grid, block }) => format!("{kernel} <<<{}, {}>>>", spell(grid), spell(block)),
        None => kernel.to_owned(),
    }
}

/// The kernel of a `part`, and the rest: its geometry with the space before it, or nothing.
pub fn split_part(part: &str) -> (&str, &str) {
    match part.rfind(" <<<") {
        Some(at) if part.ends_with(">>>") => part.split_at(at),
        _ => (part, ""),
    }
}
