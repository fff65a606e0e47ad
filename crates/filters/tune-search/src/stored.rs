//! The winners that the file of `--best` holds when a search ends. Another search may have put them there meanwhile.

use std::path::Path;

use anyhow::Result;
use input::Input;
use records::{Reader, Record, Status};

use crate::space::Problem;
use crate::starts;

/// A winner of an earlier search.
pub struct Former {
    pub record: Record,
    /// Its group, if it was measured for one of ours under the same constants.
    pub group: Option<usize>,
}

/// The winners in the file. Unless it is also a start, it may hold anything, and only winners of this space count.
pub fn read(path: &Path, problem: &Problem, is_start: bool) -> Result<Vec<Former>> {
    let records = match records_in(path) {
        Err(_) if !is_start => Vec::new(),
        read => read?,
    };
    let is_of_this_space = |record: &Record| {
        problem.separate.iter().chain(problem.chosen()).all(|parameter| record.get(&parameter.name).is_some())
    };
    let mut winners = Vec::new();
    for record in records {
        let is_like_ours = starts::is_like_ours(&record, problem);
        // A search without groups has one winner, whatever constants the last one had.
        let has_its_place = is_like_ours || !problem.separate.is_empty();
        if record.status() == Status::Ok && (is_start || (is_of_this_space(&record) && has_its_place)) {
            winners.push(Former { group: problem.group_of(&record).filter(|_| is_like_ours), record });
        }
    }
    Ok(winners)
}

fn records_in(path: &Path) -> Result<Vec<Record>> {
    let (mut reader, mut record, mut records) =
        (Reader::new(Input::open(path)?)?, Record::default(), Vec::new());
    while reader.read(&mut record)? {
        records.push(record.clone());
    }
    Ok(records)
}
