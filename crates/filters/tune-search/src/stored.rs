//! The winners that the file of `--best` holds when a search ends. Another search may have put them there meanwhile.

use std::path::Path;

use anyhow::Result;
use input::{Input, Line};
use records::{Reader, Record, Status};

use crate::space::Problem;
use crate::starts;

/// A winner of an earlier search.
pub struct Former {
    pub record: Record,
    /// Its group, if it was measured for one of ours under the same constants.
    pub group: Option<usize>,
}

/// The winners in the file. A file that does not begin as one of winners has none, and is just replaced.
pub fn read(path: &Path, problem: &Problem, is_start: bool) -> Result<Vec<Former>> {
    if !is_start && !begins_as_winners(path) {
        return Ok(Vec::new());
    }
    let (mut reader, mut record, mut winners) =
        (Reader::new(Input::open(path)?)?, Record::default(), Vec::new());
    while reader.read(&mut record)? {
        let is_of_this_space = problem.chosen().iter().all(|parameter| record.get(&parameter.name).is_some());
        // Unless the file is a start, a winner of our group is replaced whatever constants it had.
        let is_ours = if is_start {
            starts::is_like_ours(&record, problem)
        } else {
            !(is_of_this_space && starts::has_other_groups(&record, problem))
        };
        // The winner of another space is kept where it may be another group's.
        if record.status() == Status::Ok && (is_start || is_of_this_space || !problem.separate.is_empty()) {
            winners.push(Former {
                group: problem.group_of(&record).filter(|_| is_ours),
                record: record.clone(),
            });
        }
    }
    Ok(winners)
}

/// Whether the first line with content is a record, or the mark of a merge conflict among records.
fn begins_as_winners(path: &Path) -> bool {
    let Ok(mut input) = Input::open(path) else { return false };
    let mut line = Line::default();
    while let Ok(true) = input.read(&mut line) {
        if !line.is_blank_or_comment() {
            let content = line.content().trim_ascii_start();
            return content.starts_with(b"{") || content.starts_with(b"<<<<<<<");
        }
    }
    false
}
