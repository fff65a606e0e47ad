//! How the tables for people name their rows, so that a benchmark's name is not buried behind its command.

use indexmap::{IndexMap, IndexSet};

use super::heading::Fact;
use crate::model::{Row, title_on};

/// A part is hard to find behind a case of more characters than this.
const LONGEST_BEFORE_PART: usize = 30;
/// A shortened case keeps this many characters at each end.
const KEPT_AT_EACH_END: usize = 20;
const ELLIPSIS: &str = "...";
/// More long cases than this are a list of problems, which only their whole commands describe.
const MOST_IN_HEADING: usize = 5;

/// The naming of one table's rows.
pub struct Titles<'a> {
    /// Whether the rows read `[part] case`. All of a table's rows have the same order.
    part_leads: bool,
    /// The short form of each long case that would be repeated. The heading has it whole.
    shortened: IndexMap<&'a str, String>,
}

impl<'a> Titles<'a> {
    pub fn of(rows: impl Iterator<Item = &'a Row>) -> Self {
        let mut counts: IndexMap<&str, usize> = IndexMap::new();
        for row in rows.filter(|row| row.part.text().is_some()) {
            *counts.entry(&row.case).or_default() += 1;
        }
        let repeated = counts.iter().filter(|(_, count)| **count > 1);
        let mut shortened: IndexMap<&str, String> =
            repeated.filter_map(|(case, _)| Some((*case, shorten(case)?))).collect();
        let distinct = shortened.values().collect::<IndexSet<_>>().len();
        let long = counts.keys().filter(|case| shorten(case).is_some()).count();
        if distinct < shortened.len() || long > MOST_IN_HEADING {
            shortened.clear();
        }
        Self { part_leads: counts.keys().any(|case| case.chars().count() > LONGEST_BEFORE_PART), shortened }
    }

    pub fn title(&self, row: &Row) -> String {
        let Some(part) = row.part_name().filter(|_| self.part_leads) else { return row.title() };
        let case = self.shortened.get(&*row.case).map_or(&*row.case, String::as_str);
        title_on(&format!("[{part}] {case}"), None, row.device_model.as_deref())
    }

    /// The lines of the heading that spell out the shortened cases.
    pub fn whole_cases(&self) -> impl Iterator<Item = Fact> {
        self.shortened.keys().map(|case| Fact::case(case))
    }
}

/// `case` without its middle, if that is shorter.
fn shorten(case: &str) -> Option<String> {
    let (head_end, _) = case.char_indices().nth(KEPT_AT_EACH_END)?;
    let (tail_start, _) = case.char_indices().nth_back(KEPT_AT_EACH_END - 1)?;
    (tail_start > head_end + ELLIPSIS.len())
        .then(|| [&case[..head_end], ELLIPSIS, &case[tail_start..]].concat())
}
