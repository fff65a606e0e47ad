//! What a search has handed out and been told.

use foldhash::HashSet;

use crate::space::Point;

/// Points with their costs, of which lower is better, or `None` for a failure.
pub(crate) type Results = [(Point, Option<f64>)];

#[derive(Default)]
pub(crate) struct History {
    /// The points that were asked, claimed or told. The set is never iterated, since its order varies from
    /// run to run.
    pub taken: HashSet<Point>,
    pub pending: Vec<Point>,
    pub results: Vec<(Point, Option<f64>)>,
}
