//! The kinds of work in a timeline, and their sums over the whole run.

use std::hash::BuildHasher;
use std::ops::Index;

use foldhash::fast::{FixedState, RandomState};
use indexmap::{IndexMap, IndexSet};

use crate::activity::{Memory, Resources, What};
use crate::geometry::Geometry;
use crate::mangling::demangle;
use crate::part::kernel_part;

/// What the kinds of a family have in common. A kernel's name is an index into the names. Copies of very different
/// sizes serve different ends, so they are told apart by the logarithm of their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Work {
    Kernel { name: usize },
    Copy { from: Memory, to: Memory, size: Option<u32> },
    Memset { size: Option<u32> },
}

/// The track, the work, the geometry, and a hash of the resources.
type Key = (usize, Work, Option<Geometry>, u64);

/// The activities of one track that are alike in all but their times and exact sizes.
#[derive(Clone, Debug)]
pub struct Kind {
    pub track: usize,
    /// An index that the shapes and variants of one kernel share within the track.
    pub family: usize,
    work: Work,
    geometry: Option<Geometry>,
    pub resources: Resources<String>,
    pub launches: u64,
    pub nanoseconds: u64,
    pub shortest_ns: u64,
    pub bytes: Option<u64>,
}

impl Kind {
    pub fn is_kernel(&self) -> bool {
        matches!(self.work, Work::Kernel { .. })
    }

    /// Whether two kinds of a kernel differ in nothing but their grids.
    pub fn is_built_like(&self, other: &Self) -> bool {
        let block = |kind: &Self| kind.geometry.map(|geometry| geometry.block);
        block(self) == block(other) && self.resources == other.resources
    }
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
    families: IndexSet<(usize, Work), RandomState>,
    kinds: IndexMap<Key, Kind, RandomState>,
}

impl Kinds {
    /// Counts one activity, and gives the index of its kind.
    pub fn add(&mut self, track: usize, what: What<'_>, nanoseconds: u64) -> usize {
        let size = |bytes: Option<u64>| bytes.and_then(u64::checked_ilog2);
        let (work, geometry, resources, bytes) = match what {
            What::Kernel { name, geometry, resources } => {
                let known = self.names.get_index_of(name);
                let name = known.unwrap_or_else(|| self.names.insert_full(name.to_owned()).0);
                (Work::Kernel { name }, geometry, resources, None)
            }
            What::Copy { from, to, bytes } => {
                (Work::Copy { from, to, size: size(bytes) }, None, Resources::default(), bytes)
            }
            What::Memset { bytes } => (Work::Memset { size: size(bytes) }, None, Resources::default(), bytes),
        };
        let entry = self.kinds.entry((track, work, geometry, FixedState::default().hash_one(resources)));
        let index = entry.index();
        let Resources { registers, shared_bytes, stack_bytes, code } = resources;
        let kind = entry.or_insert_with(|| Kind {
            track,
            family: self.families.insert_full((track, work)).0,
            work,
            geometry,
            resources: Resources { registers, shared_bytes, stack_bytes, code: code.map(str::to_owned) },
            launches: 0,
            nanoseconds: 0,
            shortest_ns: nanoseconds,
            bytes: None,
        });
        kind.launches += 1;
        kind.nanoseconds = kind.nanoseconds.saturating_add(nanoseconds);
        kind.shortest_ns = kind.shortest_ns.min(nanoseconds);
        if let Some(bytes) = bytes {
            kind.bytes = Some(kind.bytes.unwrap_or(0).saturating_add(bytes));
        }
        index
    }

    pub fn has_kernel(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    pub fn family_count(&self) -> usize {
        self.families.len()
    }

    /// The kinds, in the order of their indices.
    pub fn iter(&self) -> impl Iterator<Item = &Kind> {
        self.kinds.values()
    }

    /// The label of each kind. Several kinds can have one part.
    pub fn labels(&self) -> Vec<Label> {
        let names = demangle(self.names.iter().map(String::as_str));
        let copy = |what: What<'_>| Label { part: what.copy_part().unwrap_or_default(), kernel: None };
        let label = |kind: &Kind| match kind.work {
            Work::Kernel { name } => Label {
                part: kernel_part(&names[name], kind.geometry.map(Geometry::spelt).as_ref()),
                kernel: Some((names[name].clone(), kind.geometry)),
            },
            Work::Copy { from, to, .. } => copy(What::Copy { from, to, bytes: None }),
            Work::Memset { .. } => copy(What::Memset { bytes: None }),
        };
        self.iter().map(label).collect()
    }
}

impl Index<usize> for Kinds {
    type Output = Kind;

    fn index(&self, index: usize) -> &Kind {
        &self.kinds[index]
    }
}
