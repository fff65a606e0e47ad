//! What the pool's threads have in common, and how they reach the thread that prints.

use std::sync::atomic::AtomicUsize;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, PoisonError};

use anyhow::Error;

use crate::args::Args;
use crate::history::History;
use crate::job::Job;
use crate::outcome::Outcome;
use crate::queue::Queue;
use crate::scheduler::Scheduler;

/// A message for the thread that prints.
pub enum Message {
    Finished(Box<(Job, Outcome)>),
    /// The queue may have closed.
    Wake,
}

pub struct Shared {
    pub args: Args,
    pub queue: Queue,
    pub history: Option<History>,
    messages: SyncSender<Message>,
    troubles: Mutex<Vec<Error>>,
    /// The number of Slurm workers that have been asked for and have not yet answered.
    pub awaited_workers: AtomicUsize,
}

impl Shared {
    pub fn new(args: Args, devices: usize, history: Option<History>) -> (Self, Receiver<Message>) {
        let lanes = devices * usize::from(args.slots);
        let queue = Queue::new(Scheduler::new(args.repeat, devices, lanes));
        let (messages, receiver) = mpsc::sync_channel(lanes);
        (
            Self {
                args,
                queue,
                history,
                messages,
                troubles: Mutex::default(),
                awaited_workers: AtomicUsize::new(0),
            },
            receiver,
        )
    }

    /// Hands in a job that was taken from the queue.
    pub fn report(&self, job: Job, outcome: Outcome) {
        // The pool stops here and not where the report arrives, or the lane would start its next job first.
        if !outcome.is_whole() || (self.args.fail_fast && !outcome.ending.is_success()) {
            self.queue.stop();
        }
        // The receiver is gone only when the pool is already leaving with an error.
        let _ = self.messages.send(Message::Finished(Box::new((job, outcome))));
    }

    /// Lets the pool end once the jobs that it has read are done.
    pub fn end_input(&self) {
        self.queue.end_input();
        self.wake();
    }

    /// Stops the pool. This does not wait for the reader of the output.
    pub fn stop(&self) {
        self.queue.stop();
        self.wake();
    }

    /// Keeps `error` for the end of the run. Call this before the queue closes, or the pool may end without it.
    pub fn note_trouble(&self, error: Error) {
        let mut troubles = self.troubles.lock().unwrap_or_else(PoisonError::into_inner);
        // Many lanes can meet the same trouble.
        if troubles.iter().all(|known| known.to_string() != error.to_string()) {
            troubles.push(error);
        }
    }

    /// Stops the pool because of `error`.
    pub fn give_up(&self, error: Error) {
        self.note_trouble(error);
        self.stop();
    }

    pub fn take_troubles(&self) -> Vec<Error> {
        std::mem::take(&mut self.troubles.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn wake(&self) {
        // If the channel is full, its reader will look at the queue again anyway.
        let _ = self.messages.try_send(Message::Wake);
    }
}
