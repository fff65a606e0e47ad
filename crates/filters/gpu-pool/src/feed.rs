//! Reads the input into the queue, and replays what the journal already has.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use input::{COMMAND_LIMIT, Input};

use crate::history::{Entry, Past};
use crate::job::{Job, Line};
use crate::pool::Shared;

/// Reads the input as it comes. After an unreadable line, the jobs before it still run.
pub fn run(shared: &Shared, mut past: Option<Past>) -> Result<()> {
    let mut later = Vec::new();
    let read = read_lines(shared, &mut past, &mut later);
    // In rounds, as they were run.
    later.sort_by_key(|(job, _)| job.round);
    if let Some(past) = &past {
        later.into_iter().try_for_each(|(job, entry)| replay(shared, past, job, entry))?;
    }
    read
}

fn read_lines(shared: &Shared, past: &mut Option<Past>, later: &mut Vec<(Job, Entry)>) -> Result<()> {
    let (mut input, mut read, mut index) =
        (Input::stdin().with_limit(COMMAND_LIMIT), input::Line::default(), 0);
    while input.read(&mut read)? {
        if read.is_blank_or_comment() {
            continue;
        }
        let text = read.content().to_vec();
        let (key, mut runs): (_, BTreeMap<u32, Entry>) =
            past.as_mut().map(|past| past.look_up(&text)).unwrap_or_default();
        runs.retain(|&round, _| round < shared.args.repeat);
        let replayed = runs.keys().copied().collect();
        let line = Arc::new(Line { index, number: read.number, text, key, replayed, ..Line::default() });
        index += 1;
        shared.queue.push(&line);
        if let Some((past, entry)) = past.as_ref().zip(runs.remove(&0)) {
            replay(shared, past, Job::new(&line, 0), entry)?;
        }
        later.extend(runs.into_iter().map(|(round, entry)| (Job::new(&line, round), entry)));
    }
    Ok(())
}

fn replay(shared: &Shared, past: &Past, job: Job, entry: Entry) -> Result<()> {
    let outcome = past.read(entry)?;
    if shared.queue.take_replayed() {
        shared.report(job, outcome);
    }
    Ok(())
}
