//! Gives the older results of a renamed case or part its newest name.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use compare::load::{CaseId, SeriesByCase};
use compare::model::{Part, title};
use indexmap::IndexMap;

use crate::accept::{Row, Table};

/// What the results under a former title are called today, and the row that says so.
struct Successor<'a> {
    key: (CaseId, Part),
    case: Rc<str>,
    row: &'a Row,
}

/// A commit that has results under both names keeps them apart.
pub fn join(commits: &mut IndexMap<String, SeriesByCase>, table: &Table) {
    let mut successors: HashMap<String, Successor<'_>> = HashMap::new();
    // Going back in time follows a case through several renames.
    for commit in commits.values_mut().rev() {
        let present: HashSet<(CaseId, Part)> = commit.series.keys().cloned().collect();
        for (mut key, mut series) in std::mem::take(&mut commit.series) {
            let (case, part) = (series.spelling.clone(), key.1.text().as_deref().map(str::to_owned));
            let own_title = title(&case, part.as_deref());
            if let Some(successor) = successors.get(&own_title).filter(|one| !present.contains(&one.key)) {
                successor.row.has_matched.set(true);
                key = successor.key.clone();
                series.spelling.clone_from(&successor.case);
            }
            let by_case = table.former_names(&case).map(|(was, row)| (title(&was, part.as_deref()), row));
            let by_part = part.iter().flat_map(|part| table.former_names(part));
            let by_part = by_part.map(|(was, row)| (title(&case, Some(&was)), row));
            for (former_title, row) in by_case.chain(by_part).chain(table.former_names(&own_title)) {
                let successor = || Successor { key: key.clone(), case: series.spelling.clone(), row };
                successors.entry(former_title).or_insert_with(successor);
            }
            commit.series.insert(key, series);
        }
    }
}
