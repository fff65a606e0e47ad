//! Serves the requests on stdin in parallel, and answers in their order as soon as it can.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::Result;
use cli::{Exit, Output, Progress};
use compile::{Cache, Request};
use input::{COMMAND_LIMIT, Input};
use records::{Reader, Record};

use crate::Args;
use crate::job::Job;

/// How far reading runs ahead. Requests that wait together share one look at their headers.
const QUEUE: usize = 1024;
const MOST_JOBS: usize = 1024;

/// A job, whether its record made sense, and its file and line.
type Queued = (Job, Result<()>, String);

struct Answers {
    out: Output,
    next: u64,
    /// Those that are done before their turn.
    early: BTreeMap<u64, Job>,
    has_failure: bool,
    progress: Progress,
    /// How many requests have been read.
    total: Arc<AtomicU64>,
}

pub fn run(args: &Args, cache: Cache) -> Result<Exit> {
    let (sender, receiver) = mpsc::sync_channel(QUEUE);
    let defaults = args.request();
    let total = Arc::new(AtomicU64::new(0));
    let counted = Arc::clone(&total);
    // Not scoped: when our reader leaves, this thread may be waiting for input that never comes.
    let reader = thread::spawn(move || read(&defaults, &sender, &counted));
    let queue = Mutex::new((0, receiver));
    let answers = Mutex::new(Answers {
        out: Output::stdout()?,
        next: 0,
        early: BTreeMap::new(),
        has_failure: false,
        progress: Progress::start(),
        total,
    });
    let is_stopped = AtomicBool::new(false);
    let work = || {
        while let Some((number, (mut job, read, place))) = take(&queue, &is_stopped) {
            if let Err(error) = read.and_then(|()| job.run(&cache, args.dump.as_deref())) {
                job.fail(&format!("{place}{error:#}"));
            }
            locked(&answers).add(number, job).inspect_err(|_| is_stopped.store(true, Ordering::Relaxed))?;
        }
        anyhow::Ok(())
    };
    let jobs =
        args.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from).min(MOST_JOBS);
    let written = thread::scope(|scope| {
        let others: Vec<_> =
            (1..jobs).map_while(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let own = work();
        others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .fold(own, Result::and)
    });
    if written.is_ok() {
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    }
    cli::ignore_closed_pipe(written)?;
    Ok(Exit::bad_if(locked(&answers).has_failure))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn read(defaults: &Request, queue: &SyncSender<Queued>, total: &AtomicU64) -> Result<()> {
    let mut reader = Reader::new(Input::stdin().with_limit(COMMAND_LIMIT))?;
    let mut record = Record::default();
    while reader.read(&mut record)? {
        let (job, read) = Job::from_record(std::mem::take(&mut record), defaults);
        total.fetch_add(1, Ordering::Relaxed);
        if queue.send((job, read, reader.error("").to_string())).is_err() {
            break;
        }
    }
    Ok(())
}

fn take(queue: &Mutex<(u64, Receiver<Queued>)>, is_stopped: &AtomicBool) -> Option<(u64, Queued)> {
    let (taken, receiver) = &mut *locked(queue);
    while !is_stopped.load(Ordering::Relaxed) {
        match receiver.recv_timeout(std::time::Duration::from_millis(200)) {
            Ok(queued) => return Some((std::mem::replace(taken, *taken + 1), queued)),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
    }
    None
}

impl Answers {
    fn add(&mut self, number: u64, job: Job) -> Result<()> {
        self.has_failure |= job.has_failed();
        self.early.insert(number, job);
        while let Some(job) = self.early.remove(&self.next) {
            // A note hides the bar by itself, and hiding it twice would deadlock.
            self.progress.suspend(|| job.print_log());
            job.report(&mut self.out)?;
            self.next += 1;
        }
        self.progress.update(
            self.next + self.early.len() as u64,
            self.total.load(Ordering::Relaxed),
            String::new,
        );
        Ok(self.out.flush()?)
    }
}
