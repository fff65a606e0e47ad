//! The part of a case that a record measures.

use std::borrow::Cow;
use std::ops::Deref;

use records::{Record, field};

use crate::geometry::Geometry;

/// The `part` of the record that sums all kernels of a run.
pub const GPU_PART: &str = "gpu";
/// The `part` of the record that holds a run's steady time.
pub const JOB_PART: &str = "job";
/// The `part` of the record that holds the steady time in which the GPU was at work.
pub const BUSY_PART: &str = "busy";

/// What a record measures of its case. A `Part<&str>` borrows from the record, so that reading allocates nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Part<Text = Box<str>> {
    /// The case as a whole.
    #[default]
    Whole,
    /// A part that the program names, such as a direction or one of its benchmarks.
    Named(Text),
    /// The steady time of a trace: the GPU at work, and the idle gaps that recur.
    Job,
    /// The steady time in which any kernel, copy or memset of a trace ran.
    Busy,
    /// One kind of copy or memset of a trace, such as `copy from pageable to device`.
    Copy(Text),
    /// The sum of all kernels of a trace.
    Gpu,
    /// One kernel of a trace, with one launch geometry.
    Kernel {
        /// The kernel's name in full.
        name: Text,
        /// The geometry, if the record has it.
        geometry: Option<Geometry<Text>>,
    },
}

impl<'a> Part<&'a str> {
    /// The part that `record` measures.
    pub fn of(record: &'a Record) -> Self {
        if let Some(name) = record.text(field::KERNEL)
            && record.get(field::LAUNCHES).is_some()
            && record.get(field::TOTAL_MS).is_some()
        {
            let geometry = match [field::GRID, field::BLOCK].map(|name| record.text(name)) {
                [None, None] => None,
                [grid, block] => Some(Geometry { grid: grid.unwrap_or("?"), block: block.unwrap_or("?") }),
            };
            return Self::Kernel { name, geometry };
        }
        // A program may call a part of its own `job`, but only a trace counts launches.
        let has_launches = record.get(field::LAUNCHES).is_some();
        if has_launches && let Some(copy) = record.text(field::COPY) {
            return Self::Copy(copy);
        }
        match record.text(field::PART).map(str::trim) {
            None | Some("") => Self::Whole,
            Some(GPU_PART) => Self::Gpu,
            Some(JOB_PART) if has_launches => Self::Job,
            Some(BUSY_PART) if has_launches => Self::Busy,
            Some(name) => Self::Named(name),
        }
    }
}

impl<Text: Deref<Target = str>> Part<Text> {
    /// The same part with its texts held in another type, which may borrow them or own them.
    pub fn convert<'a, Other: From<&'a str>>(&'a self) -> Part<Other> {
        let text = |text: &'a Text| Other::from(text);
        match self {
            Self::Whole => Part::Whole,
            Self::Named(name) => Part::Named(text(name)),
            Self::Job => Part::Job,
            Self::Busy => Part::Busy,
            Self::Copy(name) => Part::Copy(text(name)),
            Self::Gpu => Part::Gpu,
            Self::Kernel { name, geometry } => Part::Kernel {
                name: text(name),
                geometry: geometry
                    .as_ref()
                    .map(|own| Geometry { grid: text(&own.grid), block: text(&own.block) }),
            },
        }
    }

    /// The kernel's name, if the part is one.
    pub fn kernel(&self) -> Option<&str> {
        if let Self::Kernel { name, .. } = self { Some(name) } else { None }
    }

    /// The part as the field `part` spells it. A whole case has no such field.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match self.convert::<&str>() {
            Part::Whole => None,
            Part::Named(name) | Part::Copy(name) => Some(name.into()),
            Part::Job => Some(JOB_PART.into()),
            Part::Busy => Some(BUSY_PART.into()),
            Part::Gpu => Some(GPU_PART.into()),
            Part::Kernel { name, geometry } => Some(kernel_part(name, geometry.as_ref()).into()),
        }
    }
}

/// The `part` of a kernel's record, such as `add <<<6x1x1, 128x1x1>>>`.
pub fn kernel_part(name: &str, geometry: Option<&Geometry<impl std::fmt::Display>>) -> String {
    geometry.map_or_else(|| name.to_owned(), |geometry| format!("{name} <<<{geometry}>>>"))
}
