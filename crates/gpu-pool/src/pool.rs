//! The pool proper: feeds the queue, starts the lanes, emits what they finish and sums up.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use cli::{Exit, Progress, note};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::iterator::Signals;

use crate::emit::Emitter;
use crate::history::{self, History, Past};
use crate::job::{Job, Outcome};
use crate::lane::Lane;
use crate::local::Local;
use crate::queue::Queue;
use crate::slurm::Slurm;
use crate::tally::Tally;
use crate::target::{self, Target};
use crate::{Args, feed};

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
    let signal = watch_signals(Arc::clone(&shared))?;
    start_local_lanes(&shared, &targets)?;
    let slurm_lanes = start_slurm_lanes(&shared)?;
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
        match messages.recv_timeout(WAIT_NOTICE) {
            Ok(Message::Finished(finished)) => {
                let (job, outcome) = *finished;
                tally.add(&job, &outcome);
                let Outcome { stdout, stderr, .. } = outcome;
                let position = job.line.index * u64::from(args.repeat) + u64::from(job.round);
                emitted = emitted.and_then(|()| emitter.emit(position, stdout, stderr, &progress));
                if emitted.is_err() {
                    queue.stop();
                }
            }
            Ok(Message::Trouble(error)) => trouble = trouble.and(Err(error)),
            Ok(Message::Wake) | Err(RecvTimeoutError::Disconnected) => {}
            Err(RecvTimeoutError::Timeout) => {
                let counts = queue.counts();
                if !has_noted_wait && counts.taken == tally.received && counts.taken < counts.total {
                    match args.slurm {
                        Some(_) => note!("waiting for Slurm to grant a GPU"),
                        None => target::note_waiting(targets.iter().map(Arc::as_ref)),
                    }
                    has_noted_wait = true;
                }
            }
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

/// The pool goes on for as long as one of these does.
fn start_slurm_lanes(shared: &Arc<Shared>) -> Result<Vec<JoinHandle<()>>> {
    let count = shared.args.slurm.map_or(0, usize::from);
    let left = Arc::new(AtomicUsize::new(count));
    let start = |device| {
        let (shared, left) = (Arc::clone(shared), Arc::clone(&left));
        Ok(thread::Builder::new().spawn(move || {
            Lane { shared: &shared, device, slot: 0 }
                .work(&mut Slurm::default())
                .unwrap_or_else(|error| note!("{error:#}"));
            if left.fetch_sub(1, Ordering::SeqCst) == 1 && !shared.queue.is_stopped() {
                shared.give_up(anyhow!("no Slurm worker is left"));
            }
        })?)
    };
    (0..count).map(start).collect()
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

/// Stops the queue at the first signal. A later one ends the pool even if its reader has stalled.
fn watch_signals(shared: Arc<Shared>) -> Result<Arc<OnceLock<i32>>> {
    let mut signals = Signals::new(child::signals::stopping())?;
    let first = Arc::new(OnceLock::new());
    let (grace, seen) = (shared.args.limits().grace, Arc::clone(&first));
    thread::Builder::new().spawn(move || {
        let mut since = None;
        for signal in signals.forever() {
            seen.get_or_init(|| signal);
            shared.queue.stop();
            let _ = shared.messages.try_send(Message::Wake);
            if since.get_or_insert_with(Instant::now).elapsed() > grace {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    })?;
    Ok(first)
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
