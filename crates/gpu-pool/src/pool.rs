//! The pool proper: feeds the queue, starts the lanes, emits what they finish and sums up.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use child::End;
use cli::{Exit, Progress, note};
use input::{COMMAND_LIMIT, Input, Line};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::iterator::Signals;

use crate::Args;
use crate::emit::Emitter;
use crate::lane::{Finished, Lane};
use crate::queue::Queue;
use crate::target::{self, Target};

/// How long to wait for a device before saying so.
pub const WAIT_NOTICE: Duration = Duration::from_secs(10);

enum Message {
    Finished(Box<Finished>),
    /// Something that will end the pool with exit 2.
    Trouble(anyhow::Error),
    /// The queue's state has changed.
    Wake,
}

pub fn run(args: Args, targets: Vec<Target>) -> Result<Exit> {
    let lanes = targets.len() * usize::from(args.slots);
    allow_open_files(lanes);
    let args = Arc::new(args);
    let targets: Vec<Arc<Target>> = targets.into_iter().map(Arc::new).collect();
    let queue = Arc::new(Queue::new(args.repeat, lanes));
    let (sender, receiver) = mpsc::sync_channel(lanes);
    let signal = watch_signals(&queue, sender.clone(), args.limits().grace)?;
    // These threads are never joined: each can be blocked for good, on the input or on another's lock.
    for (device, target) in targets.iter().enumerate() {
        for slot in 0..args.slots {
            let lane = Lane {
                args: Arc::clone(&args),
                queue: Arc::clone(&queue),
                target: Arc::clone(target),
                device,
                slot,
            };
            start_lane(lane, sender.clone())?;
        }
    }
    start_feeding(Arc::clone(&queue), sender)?;

    let mut tally = Tally::default();
    let result = collect(&args, &queue, &targets, &receiver, &mut tally);
    let is_reader_gone = result.as_ref().is_err_and(cli::is_closed_pipe);
    if !is_reader_gone {
        tally.summarise(queue.counts().total);
        result?;
    }
    Ok(signal.get().map_or(Exit::bad_if(!tally.failures.is_empty()), |&signal| Exit::Signal(signal)))
}

/// Emits finished jobs until none runs and none will start.
fn collect(
    args: &Args,
    queue: &Queue,
    targets: &[Arc<Target>],
    messages: &Receiver<Message>,
    tally: &mut Tally,
) -> Result<()> {
    let progress = Progress::start();
    let mut emitter = Emitter::new(args.keep_order)?;
    let (mut emitted, mut trouble) = (Ok(()), Ok(()));
    let mut has_noted_wait = false;
    loop {
        match messages.recv_timeout(WAIT_NOTICE) {
            Ok(Message::Finished(finished)) => {
                tally.add(&finished);
                let Finished { job, stdout, stderr, .. } = *finished;
                let position = job.line.index * u64::from(args.repeat) + u64::from(job.round);
                emitted = emitted.and_then(|()| emitter.emit(position, stdout, stderr, &progress));
                if emitted.is_err() {
                    queue.stop();
                }
            }
            Ok(Message::Trouble(error)) => {
                trouble = trouble.and(Err(error));
                queue.end_input();
            }
            Ok(Message::Wake) | Err(RecvTimeoutError::Disconnected) => {}
            Err(RecvTimeoutError::Timeout) => {
                let counts = queue.counts();
                if !has_noted_wait && counts.taken == tally.received && counts.taken < counts.total {
                    target::note_waiting(targets.iter().map(Arc::as_ref));
                    has_noted_wait = true;
                }
            }
        }
        let counts = queue.counts();
        progress.update(tally.received, counts.total, || tally.in_brief());
        if counts.is_closed && counts.taken == tally.received {
            drop(progress);
            emitted.and_then(|()| emitter.finish())?;
            return trouble;
        }
    }
}

fn start_lane(lane: Lane, sender: SyncSender<Message>) -> Result<()> {
    thread::Builder::new().spawn(move || {
        if let Err(error) = lane.work(|finished| drop(sender.send(Message::Finished(Box::new(finished))))) {
            let _ = sender.send(Message::Trouble(error));
            lane.queue.stop();
            let _ = sender.send(Message::Wake);
        }
    })?;
    Ok(())
}

/// Reads the input as it comes. After an unreadable line, the jobs before it still run.
fn start_feeding(queue: Arc<Queue>, sender: SyncSender<Message>) -> Result<()> {
    let feed = move || -> Result<()> {
        let (mut input, mut line) = (Input::stdin().with_limit(COMMAND_LIMIT), Line::default());
        while input.read(&mut line)? {
            if !line.is_blank_or_comment() {
                queue.push(line.number, line.content().to_vec());
            }
        }
        queue.end_input();
        Ok(())
    };
    thread::Builder::new()
        .spawn(move || sender.send(feed().map_or_else(Message::Trouble, |()| Message::Wake)).is_ok())?;
    Ok(())
}

/// Stops the queue at the first signal. A later one ends the pool even if its reader has stalled.
fn watch_signals(
    queue: &Arc<Queue>,
    sender: SyncSender<Message>,
    grace: Duration,
) -> Result<Arc<OnceLock<i32>>> {
    let mut signals = Signals::new(child::signals::stopping())?;
    let first = Arc::new(OnceLock::new());
    let (queue, seen) = (Arc::clone(queue), Arc::clone(&first));
    thread::Builder::new().spawn(move || {
        let mut since = None;
        for signal in signals.forever() {
            seen.get_or_init(|| signal);
            queue.stop();
            let _ = sender.try_send(Message::Wake);
            if since.get_or_insert_with(Instant::now).elapsed() > grace {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    })?;
    Ok(first)
}

/// Each lane needs a few files, and the usual soft limit is 1,024.
fn allow_open_files(lanes: usize) {
    let needed = 64 + 8 * lanes as u64;
    let limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < needed) {
        let current = Some(limit.maximum.map_or(needed, |maximum| maximum.min(needed)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
}

/// What became of the jobs so far.
#[derive(Default)]
struct Tally {
    received: u64,
    cancelled: u64,
    /// Line number and description.
    failures: Vec<(u64, String)>,
}

impl Tally {
    fn add(&mut self, finished: &Finished) {
        let Finished { job, device, end, .. } = finished;
        self.received += 1;
        match end {
            End::Exited(0) => {}
            End::Cancelled => self.cancelled += 1,
            _ => {
                let text = cli::excerpt(&String::from_utf8_lossy(&job.line.text), 1000);
                self.failures.push((job.line.number, format!("{end} on {device}: {text}")));
            }
        }
    }

    fn in_brief(&self) -> String {
        if self.failures.is_empty() { String::new() } else { format!("({} failed)", self.failures.len()) }
    }

    fn summarise(&mut self, total: u64) {
        self.failures.sort_by_key(|(number, _)| *number);
        for (number, description) in &self.failures {
            note!("line {number}: {description}");
        }
        match (self.failures.len(), self.cancelled, total - self.received) {
            (0, 0, 0) => {}
            (failed, 0, 0) => note!("{failed} of {total} jobs failed"),
            (failed, cancelled, left) => {
                note!("{failed} of {total} jobs failed, {cancelled} were stopped and {left} never started")
            }
        }
    }
}
