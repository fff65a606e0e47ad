//! The pool's main thread: counts and prints the finished jobs, until none runs and none will start.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;

use cli::Progress;

use crate::emit::Emitter;
use crate::job::Job;
use crate::leasing::target::Target;
use crate::outcome::Outcome;
use crate::shared::{Message, Shared};
use crate::tally::Tally;
use crate::waiting::{CHECK_PERIOD, Waiting};

/// Returns only when every job that was started has ended, also if the output has failed.
pub fn run(shared: &Shared, targets: &[Arc<Target>], messages: Receiver<Message>, emitter: Emitter) -> Tally {
    let mut collector = Collector { shared, emitter, progress: Progress::start(), tally: Tally::default() };
    let mut waiting = Waiting::new(&shared.args, targets);
    loop {
        if let Ok(Message::Finished(finished)) = messages.recv_timeout(CHECK_PERIOD) {
            collector.accept(*finished);
            waiting.reset();
        } else if !collector.is_waiting_for_a_device() {
            waiting.reset();
        } else if let Err(error) = waiting.check() {
            shared.give_up(error);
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

    /// Whether jobs wait for a device while none runs.
    fn is_waiting_for_a_device(&self) -> bool {
        let Shared { args, queue, awaited_workers, .. } = self.shared;
        let is_asking = args.slurm.is_none() || awaited_workers.load(Ordering::SeqCst) > 0;
        is_asking && queue.counts().taken == self.tally.received && queue.has_waiting_jobs()
    }

    fn finish(self) -> Tally {
        drop(self.progress);
        if let Err(error) = self.emitter.finish() {
            self.shared.note_trouble(error.into());
        }
        self.tally
    }
}
