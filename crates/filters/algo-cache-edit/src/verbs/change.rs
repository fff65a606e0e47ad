//! `set` and `delete`.

use std::collections::HashSet;
use std::io::Write;

use anyhow::{Result, bail, ensure};
use cli::Exit;

use crate::args::{Files, Selection};
use crate::cache::{Cache, Role};
use crate::edit::Edit;
use crate::formats::te;
use crate::row::Row;
use crate::{parse, problems, select, storage};

pub fn set(files: &Files, assignments: &[(String, String)], selection: &Selection) -> Result<Exit> {
    let mut destination = files.destination(files.path())?;
    let cache = storage::read(files.path())?;
    for (target, _) in assignments {
        select::require_column(&cache, target.trim_end_matches(['+', '-']))?;
    }
    let mut edit = Edit::new(&cache);
    for row in select::rows(&cache, selection)? {
        let values = assigned(&row, assignments).map_err(|cause| row.error(cause))?;
        edit.replace(row.index, row.with_values(&values));
    }
    let mut bytes = Vec::new();
    edit.write(&mut bytes)?;
    refuse_new_problems(&cache, &parse::bytes(&cache.name, &bytes)?)?;
    destination.write_all(&bytes)?;
    destination.finish()?;
    Ok(Exit::Good)
}

fn assigned(row: &Row<'_>, assignments: &[(String, String)]) -> Result<Vec<String>, String> {
    row.require_shape()?;
    let mut values = row.values();
    values.resize(values.len().max(row.header.names.len()), String::new());
    for (target, given) in assignments {
        let name = target.trim_end_matches(['+', '-']);
        let column = row.header.require(name)?;
        let value = match (&target[name.len()..], values[column].parse::<i128>(), given.parse::<i64>()) {
            ("", ..) => given.clone(),
            ("+", Ok(old), Ok(step)) => old.saturating_add(step.into()).to_string(),
            ("-", Ok(old), Ok(step)) => old.saturating_sub(step.into()).to_string(),
            _ => {
                return Err(format!(
                    "{target}= takes whole numbers, not \"{}\" and \"{given}\"",
                    values[column]
                ));
            }
        };
        if let Some(complaint) = row.header.complaint_on_writing(column, &value) {
            return Err(complaint);
        }
        values[column] = value;
    }
    if !assignments.iter().any(|(target, _)| target.to_lowercase().starts_with(te::INDEX)) {
        te::keep_findable(row.header, &row.values(), &mut values);
    }
    Ok(values)
}

/// Values that are fine alone can still invert a range, or make one entry hide another.
fn refuse_new_problems(before: &Cache, after: &Cache) -> Result<()> {
    let known: HashSet<_> =
        problems::find(before, |_| None).into_iter().map(|problem| (problem.index, problem.effect)).collect();
    let mut problems = problems::find(after, |_| None).into_iter();
    if let Some(problem) = problems.find(|problem| !known.contains(&(problem.index, problem.effect))) {
        let consumer = before.consumer()?.name;
        bail!(after.error(
            problem.index,
            format!("after this edit {consumer} {}: {}", problem.effect.name(), problem.cause)
        ));
    }
    Ok(())
}

pub fn delete(files: &Files, selection: &Selection) -> Result<Exit> {
    ensure!(!selection.conditions.is_empty(), "delete needs --where; --where 'line=*' selects every entry");
    let mut destination = files.destination(files.path())?;
    let cache = storage::read(files.path())?;
    let mut edit = Edit::new(&cache);
    let role = |index: usize| cache.lines.get(index).map(|line| line.role);
    for row in select::rows(&cache, selection)? {
        edit.remove(row.index);
        let has_own_header = row.index > 0
            && role(row.index - 1) == Some(Role::Header)
            && role(row.index + 1) != Some(Role::Entry);
        if row.header.consumer.repeats_header() && has_own_header {
            edit.remove(row.index - 1);
        }
    }
    edit.write(&mut destination)?;
    destination.finish()?;
    Ok(Exit::Good)
}
