//! Gives the older results of a renamed case its newest name.

use std::collections::{HashMap, HashSet};

use compare::load::{CaseId, SeriesByCase};
use indexmap::IndexMap;

use crate::accept::{Row, Table};

/// A commit that has results under both names keeps them apart.
pub fn join(commits: &mut IndexMap<String, SeriesByCase>, table: &Table) {
    let mut successors: HashMap<String, (CaseId, String, &Row)> = HashMap::new();
    // Going back in time follows a case through several renames.
    for commit in commits.values_mut().rev() {
        let present: HashSet<CaseId> = commit.series.keys().map(|(id, _)| *id).collect();
        for ((mut id, part), mut series) in std::mem::take(&mut commit.series) {
            let own_name = series.spelling.clone();
            if let Some((new_id, new_name, row)) = successors.get(&own_name)
                && !present.contains(new_id)
            {
                row.has_matched.set(true);
                id = *new_id;
                series.spelling.clone_from(new_name);
            }
            for (name, row) in table.former_names(&own_name) {
                successors.entry(name).or_insert_with(|| (id, series.spelling.clone(), row));
            }
            commit.series.insert((id, part), series);
        }
    }
}
