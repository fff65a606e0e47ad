//! The pool proper: feeds the queue, starts the lanes, emits what they finish and sums up.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use cli::{Exit, Progress};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::emit::Emitter;
use crate::history::{self, History, Past};
use crate::job::{Job, Outcome};
use crate::lane::Lane;
use crate::local::Local;
use crate::queue::Queue;
use crate::tally::Tally;
use crate::target::{self, Target};
use crate::{Args, feed, slurm, stopping};

/// How long to wait for a device before saying so.
pub const WAIT_NOTICE: Duration = Duration::from_secs(10);

enum Message {
    Finished(Box<(Job, Outcome)>),
    /// Something that will end the pool with exit 2.
    Trouble(anyhow::Error),
    /// The queue's state has changed.
    Wake,
}

/// What the pool's threads have in common.
pub struct Shared {
    pub args: Args,
    pub queue: Queue,
    pub history: Option<History>,
    messages: SyncSender<Message>,
}

impl Shared {
    /// Hands in a job that was taken from the queue.
    pub fn report(&self, job: Job, outcome: Outcome) {
        // Here, and not where the report arrives, or the lane would start its next job first.
        if self.args.fail_fast && !outcome.end.is_success() {
            self.queue.stop();
        }
        let _ = self.messages.send(Message::Finished(Box::new((job, outcome))));
    }

    /// Stops the pool, without waiting for its reader.
    pub fn interrupt(&self) {
        self.queue.stop();
        let _ = self.messages.try_send(Message::Wake);
    }

    /// Stops the pool, which then ends with exit 2.
    pub fn give_up(&self, error: anyhow::Error) {
        let _ = self.messages.send(Message::Trouble(error));
        self.queue.stop();
        let _ = self.messages.send(Message::Wake);
    }
}

/// Runs the jobs on `targets`, or through Slurm.
pub fn run(args: Args, targets: Vec<Target>) -> Result<Exit> {
    let devices = args.slurm.map_or(targets.len(), usize::from);
    let lanes = devices * usize::from(args.slots);
    allow_open_files(lanes);
    let targets: Vec<Arc<Target>> = targets.into_iter().map(Arc::new).collect();
    let (history, past) =
        args.journal.as_ref().map(|path| history::open(path, &args.command)).transpose()?.unzip();
    let (messages, receiver) = mpsc::sync_channel(lanes);
    let shared = Arc::new(Shared { queue: Queue::new(args.repeat, devices, lanes), args, history, messages });
    let signal = stopping::watch(Arc::clone(&shared))?;
    start_local_lanes(&shared, &targets)?;
    let slurm_lanes = slurm::start_lanes(&shared)?;
    start_feeding(Arc::clone(&shared), past)?;

    let mut tally = Tally::default();
    let result = collect(&shared, &targets, receiver, &mut tally);
    if !slurm_lanes.is_empty() {
        // Their GPUs and their places in Slurm's queue are given back before we leave.
        shared.queue.stop();
        slurm_lanes.into_iter().for_each(|lane| drop(lane.join()));
    }
    let is_reader_gone = result.as_ref().is_err_and(cli::is_closed_pipe);
    if !is_reader_gone {
        tally.summarise(shared.queue.counts().total);
        result?;
    }
    Ok(signal.get().map_or(Exit::bad_if(tally.has_failures()), |&signal| Exit::Signal(signal)))
}

/// Emits finished jobs until none runs and none will start.
fn collect(
    Shared { args, queue, .. }: &Shared,
    targets: &[Arc<Target>],
    messages: Receiver<Message>,
    tally: &mut Tally,
) -> Result<()> {
    let progress = Progress::start();
    let mut emitter = Emitter::new(args.keep_order)?;
    let (mut emitted, mut trouble) = (Ok(()), Ok(()));
    let mut has_noted_wait = false;
    loop {
        let mut finished = None;
        match messages.recv_timeout(WAIT_NOTICE) {
            Ok(Message::Finished(one)) => finished = Some(*one),
            Ok(Message::Trouble(error)) => trouble = trouble.and(Err(error)),
            Ok(Message::Wake) | Err(RecvTimeoutError::Disconnected) => {}
            Err(RecvTimeoutError::Timeout) => {
                let counts = queue.counts();
                let is_waiting = counts.taken == tally.received && counts.taken < counts.total;
                if !has_noted_wait && is_waiting && args.slurm.is_none() {
                    target::note_waiting(targets.iter().map(Arc::as_ref));
                    has_noted_wait = true;
                }
            }
        }
        let mut emit = |(job, outcome): (Job, Outcome)| {
            tally.add(&job, &outcome);
            let Outcome { stdout, stderr, .. } = outcome;
            let position = job.line.index * u64::from(args.repeat) + u64::from(job.round);
            if emitted.is_ok() {
                emitted = emitter.emit(position, stdout, stderr, &progress);
            }
            if emitted.is_err() {
                queue.stop();
            }
        };
        finished.into_iter().for_each(&mut emit);
        // After a stop no lane may be left to release what is held.
        if queue.is_stopped() {
            queue.review_held().into_iter().for_each(emit);
        }
        let counts = queue.counts();
        progress.update(tally.received, counts.total, || tally.in_brief());
        if counts.is_closed && counts.taken == tally.received {
            drop(progress);
            // Trouble is sent before the queue closes, so none is missed here.
            for message in messages.try_iter() {
                if let Message::Trouble(error) = message {
                    trouble = trouble.and(Err(error));
                }
            }
            emitted.and_then(|()| emitter.finish())?;
            return trouble;
        }
    }
}

/// These threads are never joined: each can be blocked for good on another pool's lock.
fn start_local_lanes(shared: &Arc<Shared>, targets: &[Arc<Target>]) -> Result<()> {
    for (device, target) in targets.iter().enumerate() {
        for slot in 0..shared.args.slots {
            let (shared, mut runner) = (Arc::clone(shared), Local::new(target, slot));
            thread::Builder::new().spawn(move || {
                Lane { shared: &shared, device, slot }
                    .work(&mut runner)
                    .unwrap_or_else(|error| shared.give_up(error));
            })?;
        }
    }
    Ok(())
}

/// Never joined, since the input may stay open.
fn start_feeding(shared: Arc<Shared>, past: Option<Past>) -> Result<()> {
    thread::Builder::new().spawn(move || {
        if let Err(error) = feed::run(&shared, past) {
            let _ = shared.messages.send(Message::Trouble(error));
        }
        shared.queue.end_input();
        let _ = shared.messages.send(Message::Wake);
    })?;
    Ok(())
}

/// Each lane needs a few files, and the usual soft limit is 1,024.
fn allow_open_files(lanes: usize) {
    let needed = 64 + 10 * lanes as u64;
    let limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < needed) {
        let current = Some(limit.maximum.map_or(needed, |maximum| maximum.min(needed)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
}
