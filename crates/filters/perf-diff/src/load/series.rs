//! The samples of one side, by case and part.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::cases::{CaseId, Cases};
use super::places::PlaceId;

/// What one side has for one case and part.
#[derive(Clone, Default)]
pub struct Series {
    /// The case as this side first spells it.
    pub spelling: String,
    /// The ok samples.
    pub values: Vec<f64>,
    /// Where each of `values` was measured.
    pub places: Vec<PlaceId>,
    /// The first of `values` as the file spells it.
    pub digits: String,
    pub solvers: Vec<String>,
    /// The reason of the first sample that is neither ok nor skipped.
    pub failure: Option<String>,
    pub is_skipped: bool,
    /// Whether some ok sample has a time, but not the metric.
    pub lacks_metric: bool,
}

/// OLD, NEW, or one commit of a history.
#[derive(Clone, Default)]
pub struct Side {
    pub name: String,
    pub series: IndexMap<(CaseId, Option<String>), Series, RandomState>,
    /// The index of the series that got the last sample.
    latest: usize,
}

impl Side {
    pub fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    /// The series of this case and part, which is created if it is new.
    pub fn series_of(&mut self, case: &str, part: Option<&str>, cases: &mut Cases) -> &mut Series {
        // Results come in rounds or sorted, so trying the next and the same series mostly saves two cache misses.
        if self.is_at(self.latest + 1, case, part) {
            self.latest += 1;
        } else if !self.is_at(self.latest, case, part) {
            let entry = self.series.entry((cases.id(case), part.map(str::to_owned)));
            self.latest = entry.index();
            entry.or_insert_with(|| Series { spelling: case.into(), ..Series::default() });
        }
        &mut self.series[self.latest]
    }

    fn is_at(&self, index: usize, case: &str, part: Option<&str>) -> bool {
        let Some(((_, own_part), series)) = self.series.get_index(index) else { return false };
        own_part.as_deref() == part && series.spelling == case
    }
}
