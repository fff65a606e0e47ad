//! What a search has handed out and been told.

use foldhash::HashSet;

use crate::Point;

#[derive(Default)]
pub(crate) struct History {
    /// Asked, claimed or told. Never iterated, since its order varies from run to run.
    pub taken: HashSet<Point>,
    pub pending: Vec<Point>,
    /// Lower is better; `None` failed.
    pub results: Vec<(Point, Option<f64>)>,
}
