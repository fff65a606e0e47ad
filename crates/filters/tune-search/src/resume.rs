//! Opens the journal, and reads the evaluations that are in it.

use std::path::Path;

use anyhow::Result;
use cli::note;
use input::{Input, Line};
use journal::Journal;
use records::Record;

use crate::args::Args;
use crate::evaluate::REPEAT;
use crate::group::{Run, Task};
use crate::objective::Objective;
use crate::space::Problem;

pub struct Resumed {
    pub journal: Journal,
    /// Each evaluation with its group, in the order in which they ended.
    pub runs: Vec<(usize, Run)>,
    /// Their records, as they were printed.
    pub lines: Vec<u8>,
}

pub fn open(path: &Path, args: &Args, problem: &Problem, objective: &Objective) -> Result<Resumed> {
    let command: Vec<_> = args.command.iter().map(|word| word.to_string_lossy()).collect();
    let goal = if args.maximize.is_some() { "maximize" } else { "minimize" };
    let is_of_first_release = header(path).contains(&problem.first_fingerprint);
    let space = if is_of_first_release { &problem.first_fingerprint } else { &problem.fingerprint };
    let identity = serde_json::json!({
        "filter": "tune-search", "space": space, "command": command, "objective": [goal, objective.field],
    });
    let (mut runs, mut lines, mut of_other_groups) = (Vec::new(), Vec::new(), 0);
    let journal = Journal::open(path, &identity, |line, _| {
        let mut record = Record::default();
        records::parse_json(line, &mut record)?;
        let task = Task { point: problem.point_of(&record)?, is_repeat: record.get(REPEAT).is_some() };
        match problem.group_of(&record) {
            Some(group) => {
                runs.push((group, Run { task, value: objective.of(&record), record }));
                lines.extend([line, b"\n"].concat());
            }
            None => of_other_groups += 1,
        }
        Ok(())
    })?;
    if !runs.is_empty() {
        note!("{} evaluations are in {} already", runs.len(), path.display());
    }
    if of_other_groups > 0 {
        note!(
            "{}: {of_other_groups} evaluations are of other groups; they stay there, unused",
            path.display()
        );
    }
    Ok(Resumed { journal, runs, lines })
}

/// The first line of a journal, or nothing. Whatever is wrong with the file is reported when it is opened.
fn header(path: &Path) -> String {
    let mut line = Line::default();
    if path.is_file()
        && let Ok(mut input) = Input::open(&Path::new(".").join(path))
    {
        let _ = input.read(&mut line);
    }
    String::from_utf8_lossy(line.content()).into_owned()
}
