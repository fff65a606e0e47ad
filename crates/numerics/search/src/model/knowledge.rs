//! Everything that a choice rests on.

use std::rc::Rc;

use foldhash::HashSet;

use super::earlier::{self, Earlier};
use crate::constants::earlier::LEADERS;
use crate::history::{History, Results};
use crate::space::{Point, Space};

/// What is known of one group.
pub(crate) struct Member<'a> {
    pub space: &'a Space,
    pub history: &'a History,
    pub earlier: &'a [Rc<Earlier>],
}

/// What is known of all the groups of one model.
pub(crate) struct Knowledge<'a> {
    /// A space that holds the points of all members. It is the one that the model was made for.
    pub space: &'a Space,
    pub members: &'a [Member<'a>],
    /// The points that any member has taken, if there are several members.
    pub built: Option<&'a HashSet<Point>>,
}

impl Member<'_> {
    /// The points that are still open among the `count` best of each earlier search.
    pub(super) fn leaders(&self, count: usize) -> impl Iterator<Item = &Point> {
        let leaders = self.earlier.iter().flat_map(move |search| search.leaders.iter().take(count));
        leaders.filter(|point| self.space.contains(point) && !self.history.taken.contains(*point))
    }

    /// The open leader that did best over all the earlier searches.
    pub(super) fn best_leader(&self) -> Option<Point> {
        let mean = |point: &Point| earlier::hints(self.earlier, point, self.earlier.len() + 1)[0];
        self.leaders(LEADERS).min_by(|a, b| mean(a).total_cmp(&mean(b))).cloned()
    }
}

impl<'a> Knowledge<'a> {
    pub(super) fn results(&self) -> Vec<&'a Results> {
        self.members.iter().map(|member| &member.history.results[..]).collect()
    }

    /// What the earlier searches say of any member's point.
    pub(super) fn hints(&self) -> impl Fn(usize, &[u32]) -> Vec<f64> {
        let searches = self.members.iter().map(|member| member.earlier.len()).max().unwrap_or(0);
        let count = if searches == 0 { 0 } else { searches + 1 };
        move |group, point| earlier::hints(self.members[group].earlier, point, count)
    }
}
