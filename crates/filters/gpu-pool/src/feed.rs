//! Reads the input into the queue, and replays what the journal already has.

use std::sync::Arc;

use anyhow::Result;
use input::{COMMAND_LIMIT, Input};

use crate::history::{Entry, Past};
use crate::job::{Job, Line};
use crate::shared::Shared;
use crate::threads::start_thread;

/// Reads the input as it comes, on a thread that is never joined because the input may stay open. After an
/// unreadable line, the jobs before it still run.
pub fn start(shared: Arc<Shared>, past: Option<Past>) -> Result<()> {
    start_thread(move || {
        let mut feeder = Feeder { shared: &shared, past, later_rounds: Vec::new() };
        if let Err(error) = feeder.read_lines() {
            shared.note_trouble(error);
        }
        if let Err(error) = feeder.replay_later_rounds() {
            shared.note_trouble(error);
        }
        shared.end_input();
    })?;
    Ok(())
}

struct Feeder<'a> {
    shared: &'a Shared,
    past: Option<Past>,
    /// These jobs from the journal wait for the end of the input, as they did when they ran.
    later_rounds: Vec<(Job, Entry)>,
}

impl Feeder<'_> {
    fn read_lines(&mut self) -> Result<()> {
        let mut input = Input::stdin().with_limit(COMMAND_LIMIT);
        let mut read = input::Line::default();
        let mut index = 0;
        while input.read(&mut read)? {
            if !read.is_blank_or_comment() {
                self.add_line(index, read.number, read.content().to_vec())?;
                index += 1;
            }
        }
        Ok(())
    }

    fn add_line(&mut self, index: u64, number: u64, text: Vec<u8>) -> Result<()> {
        let (key, fingerprint, mut entries) = match &mut self.past {
            Some(past) => past.look_up(&text),
            None => Default::default(),
        };
        entries.retain(|&round, _| round < self.shared.args.repeat);
        let replayed = entries.keys().copied().collect();
        let line = Arc::new(Line { index, number, text, key, fingerprint, replayed, ..Line::default() });
        self.shared.queue.push(&line);
        for (round, entry) in entries {
            let job = Job::new(&line, round);
            if round == 0 {
                self.replay(job, entry)?;
            } else {
                self.later_rounds.push((job, entry));
            }
        }
        Ok(())
    }

    fn replay_later_rounds(&mut self) -> Result<()> {
        self.later_rounds.sort_by_key(|(job, _)| job.round);
        for (job, entry) in std::mem::take(&mut self.later_rounds) {
            self.replay(job, entry)?;
        }
        Ok(())
    }

    fn replay(&self, job: Job, entry: Entry) -> Result<()> {
        let Some(past) = &self.past else { return Ok(()) };
        let outcome = past.read(entry)?;
        if self.shared.queue.take_replayed() {
            self.shared.report(job, outcome);
        }
        Ok(())
    }
}
