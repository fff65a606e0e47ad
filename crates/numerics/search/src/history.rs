//! What a search has handed out and been told.

use foldhash::HashSet;

use crate::space::Point;

#[derive(Default)]
pub(crate) struct History {
    /// The points that were asked, claimed or told. The set is never iterated, since its order varies from
    /// run to run.
    pub taken: HashSet<Point>,
    pub pending: Vec<Point>,
    /// Each point with its cost, of which lower is better, or `None` if it failed.
    pub results: Vec<(Point, Option<f64>)>,
}
