//! The shape of a launch, and how a `part` spells it.

use records::{Record, field};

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
        Some(Geometry { grid, block }) => format!("{kernel} {}", brackets(&spell(grid), &spell(block))),
        None => kernel.to_owned(),
    }
}

fn brackets(grid: &str, block: &str) -> String {
    format!("<<<{grid}, {block}>>>")
}

/// The kernel's name, if `record` is that of one kernel in a trace.
pub fn kernel_of(record: &Record) -> Option<&str> {
    record
        .text(field::KERNEL)
        .filter(|_| record.get(field::LAUNCHES).is_some() && record.get(field::TOTAL_MS).is_some())
}

/// The geometry in a kernel's record as its `part` spells it, or nothing.
pub fn geometry_of(record: &Record) -> String {
    match [field::GRID, field::BLOCK].map(|name| record.text(name)) {
        [None, None] => String::new(),
        [grid, block] => brackets(grid.unwrap_or("?"), block.unwrap_or("?")),
    }
}

/// The kernel of a `part`, and the rest: its geometry with the space before it, or nothing.
pub fn split_part(part: &str) -> (&str, &str) {
    match part.rfind(" <<<") {
        Some(at) if part.ends_with(">>>") => part.split_at(at),
        _ => (part, ""),
    }
}
