//! The groups that are tuned together: shapes, types, or anything else that gets a winner of its own.

use std::sync::Arc;

use crate::space::{Axis, Point, Space};

/// Groups whose spaces have the same axes, though their constraints may differ.
#[derive(Clone)]
pub struct Groups {
    pub(crate) values: Vec<Point>,
    /// The space whose points are `values`.
    pub(crate) value_space: Arc<Space>,
    pub(crate) spaces: Vec<Arc<Space>>,
    /// A space that holds the points of every group.
    pub(crate) union: Arc<Space>,
}

impl Groups {
    /// Each of `groups` is a distinct point on `axes`, such as a shape, with the space to search for it. There must
    /// be at least one.
    pub fn new(axes: Vec<Axis>, groups: Vec<(Point, Arc<Space>)>) -> Self {
        let (values, spaces): (Vec<Point>, Vec<Arc<Space>>) = groups.into_iter().unzip();
        let mut union = Arc::clone(&spaces[0]);
        if !spaces.iter().all(|space| Arc::ptr_eq(space, &union)) {
            union = Arc::new(union.unconstrained());
        }
        Self { value_space: Arc::new(Space::listed(axes, values.clone())), values, spaces, union }
    }

    /// A space that holds the points of every group.
    pub fn union(&self) -> &Arc<Space> {
        &self.union
    }
}
