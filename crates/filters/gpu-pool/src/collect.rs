//! The pool's main thread: counts and prints the finished jobs, until none runs and none will start.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};

use cli::Progress;

use crate::emit::Emitter;
use crate::job::Job;
use crate::outcome::Outcome;
use crate::shared::{Message, Shared};
use crate::tally::Tally;
use crate::target::{self, Target, WAIT_NOTICE};

/// Returns only when every job that was started has ended, also if the output has failed.
pub fn run(shared: &Shared, targets: &[Arc<Target>], messages: Receiver<Message>, emitter: Emitter) -> Tally {
    let mut collector = Collector { shared, emitter, progress: Progress::start(), tally: Tally::default() };
    let mut has_noted_wait = false;
    loop {
        match messages.recv_timeout(WAIT_NOTICE) {
            Ok(Message::Finished(finished)) => collector.accept(*finished),
            Err(RecvTimeoutError::Timeout) if !has_noted_wait && collector.is_waiting_for_a_lease() => {
                target::note_waiting(targets.iter().map(Arc::as_ref));
                has_noted_wait = true;
            }
            _ => {}
        }
        // After a stop, no lane may be left to release the jobs that are held.
        if shared.queue.is_stopped() {
            for finished in shared.queue.review_held() {
                collector.accept(finished);
            }
        }
        let (counts, tally) = (shared.queue.counts(), &collector.tally);
        collector.progress.update(tally.received, counts.total, || tally.in_brief());
        if counts.is_closed && counts.taken == tally.received {
            return collector.finish();
        }
    }
}

struct Collector<'a> {
    shared: &'a Shared,
    emitter: Emitter,
    progress: Progress,
    tally: Tally,
}

impl Collector<'_> {
    fn accept(&mut self, (job, mut outcome): (Job, Outcome)) {
        self.tally.add(&job, &outcome);
        if let Err(error) = outcome.discard_incomplete_output() {
            self.shared.give_up(error.context(format!("line {}", job.line.number)));
        }
        let position = job.line.index * u64::from(self.shared.args.repeat) + u64::from(job.round);
        let emitted = self.progress.suspend(|| self.emitter.emit(position, outcome.stdout, outcome.stderr));
        if let Err(error) = emitted {
            self.shared.give_up(error.into());
        }
    }

    /// Whether jobs wait for a device of this machine while none runs.
    fn is_waiting_for_a_lease(&self) -> bool {
        let counts = self.shared.queue.counts();
        self.shared.args.slurm.is_none() && counts.taken == self.tally.received && counts.taken < counts.total
    }

    fn finish(self) -> Tally {
        drop(self.progress);
        if let Err(error) = self.emitter.finish() {
            self.shared.note_trouble(error.into());
        }
        self.tally
    }
}
