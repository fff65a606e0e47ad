//! The kinds of work in a timeline, and their sums over the whole run.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use crate::activity::{Memory, Resources, What};
use crate::geometry::Geometry;
use crate::mangling::demangle;
use crate::part::kernel_part;

/// What the activities of a kind have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    /// The name is an index into the kernels' names.
    Kernel {
        name: usize,
        geometry: Option<Geometry>,
    },
    Copy {
        from: Memory,
        to: Memory,
    },
    Memset,
}

/// Copies of very different sizes serve different ends, so the number of binary digits of the size is part of a kind.
type Key = (Work, Option<u32>);

#[derive(Clone, Debug, Default)]
pub struct Kind {
    pub launches: u64,
    pub nanoseconds: u64,
    pub bytes: Option<u64>,
    /// Those of the first launch.
    pub resources: Resources<String>,
}

/// How the records call a kind.
pub struct Label {
    pub part: String,
    /// The demangled name and the geometry of a kernel.
    pub kernel: Option<(String, Option<Geometry>)>,
}

#[derive(Debug, Default)]
pub struct Kinds {
    /// The names are as they came, so that each is demangled once and not at every launch.
    names: IndexSet<String, RandomState>,
    kinds: IndexMap<Key, Kind, RandomState>,
}

impl Kinds {
    /// Counts one activity, and gives the index of its kind.
    pub fn add(&mut self, what: What<'_>, nanoseconds: u64) -> usize {
        let (work, bytes, resources) = match what {
            What::Kernel { name, geometry, resources } => {
                let known = self.names.get_index_of(name);
                let name = known.unwrap_or_else(|| self.names.insert_full(name.to_owned()).0);
                (Work::Kernel { name, geometry }, None, resources)
            }
            What::Copy { from, to, bytes } => (Work::Copy { from, to }, bytes, Resources::default()),
            What::Memset { bytes } => (Work::Memset, bytes, Resources::default()),
        };
        let entry = self.kinds.entry((work, bytes.and_then(u64::checked_ilog2)));
        let index = entry.index();
        let kind = entry.or_insert_with(|| {
            let Resources { registers, shared_bytes, stack_bytes, code } = resources;
            let resources = Resources { registers, shared_bytes, stack_bytes, code: code.map(str::to_owned) };
            Kind { resources, ..Kind::default() }
        });
        kind.launches += 1;
        kind.nanoseconds = kind.nanoseconds.saturating_add(nanoseconds);
        if let Some(bytes) = bytes {
            kind.bytes = Some(kind.bytes.unwrap_or(0).saturating_add(bytes));
        }
        index
    }

    pub fn has_kernel(&self) -> bool {
        !self.names.is_empty()
    }

    /// The kinds, in the order of their indices.
    pub fn iter(&self) -> impl Iterator<Item = (Work, &Kind)> {
        self.kinds.iter().map(|(&(work, _), kind)| (work, kind))
    }

    /// The label of each kind. Several kinds can have one part.
    pub fn labels(&self) -> Vec<Label> {
        let names = demangle(self.names.iter().map(String::as_str));
        let label = |(work, _)| match work {
            Work::Kernel { name, geometry } => Label {
                part: kernel_part(&names[name], geometry.map(Geometry::spelt).as_ref()),
                kernel: Some((names[name].clone(), geometry)),
            },
            Work::Copy { from, to } => Label { part: format!("copy from {from} to {to}"), kernel: None },
            Work::Memset => Label { part: "memset".into(), kernel: None },
        };
        self.iter().map(label).collect()
    }
}
