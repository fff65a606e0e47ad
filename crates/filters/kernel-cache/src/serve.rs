//! Serves the requests on stdin in parallel, and answers in their order as soon as it can.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use cli::{Exit, Output, Progress};
use compile::{Cache, Request};
use input::{COMMAND_LIMIT, Input};
use records::{Reader, Record};

use crate::args::Args;
use crate::job::Job;

/// How far reading runs ahead. Requests that wait together share one look at their headers.
const QUEUE: usize = 1024;
const MOST_JOBS: usize = 1024;
/// How often a thread that waits for a request looks whether the run has been stopped.
const STOP_CHECK: Duration = Duration::from_millis(200);

/// A request that waits for a thread.
struct Queued {
    /// Its place among the requests, from 0.
    number: u64,
    job: Job,
    /// Whether its record was a valid request.
    validity: Result<()>,
    /// Its file and line, as the start of a message.
    place: String,
}

/// What the compiling threads share.
struct Server<'a> {
    args: &'a Args,
    cache: Cache,
    queue: Mutex<Receiver<Queued>>,
    answers: Mutex<Answers>,
    is_stopped: AtomicBool,
}

/// Prints finished jobs in the order of their requests.
struct Answers {
    out: Output,
    next: u64,
    /// The jobs that finished before their turn.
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
    // This thread is not scoped, because when our reader leaves it may be waiting for input that never comes.
    let reader = thread::Builder::new()
        .spawn(move || read(&defaults, &sender, &counted))
        .context("cannot start a thread")?;
    let answers = Answers {
        out: Output::stdout()?,
        next: 0,
        early: BTreeMap::new(),
        has_failure: false,
        progress: Progress::start(),
        total,
    };
    let server = Server {
        args,
        cache,
        queue: Mutex::new(receiver),
        answers: Mutex::new(answers),
        is_stopped: AtomicBool::new(false),
    };
    let mut result = server.work_in_parallel();
    if result.is_ok() {
        result = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
    let has_failure = locked(&server.answers).has_failure;
    cli::verdict_if_reader_left(result.map(|()| Exit::bad_if(has_failure)), has_failure)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn read(defaults: &Request, queue: &SyncSender<Queued>, total: &AtomicU64) -> Result<()> {
    let mut reader = Reader::new(Input::stdin().with_limit(COMMAND_LIMIT))?;
    let mut record = Record::default();
    while reader.read(&mut record)? {
        let (job, validity) = Job::from_record(std::mem::take(&mut record), defaults);
        let number = total.fetch_add(1, Ordering::Relaxed);
        if queue.send(Queued { number, job, validity, place: reader.error("").to_string() }).is_err() {
            break;
        }
    }
    Ok(())
}

impl Server<'_> {
    fn work_in_parallel(&self) -> Result<()> {
        let jobs = self.args.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
        thread::scope(|scope| {
            let mut others = Vec::new();
            for _ in 1..jobs.min(MOST_JOBS) {
                // Fewer threads than were asked for still do the work.
                let Ok(other) = thread::Builder::new().spawn_scoped(scope, || self.work()) else { break };
                others.push(other);
            }
            let mut result = self.work();
            for other in others {
                result = result.and(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            result
        })
    }

    /// Answers requests until there are no more. An error stops the other threads too.
    fn work(&self) -> Result<()> {
        while let Some(queued) = self.take() {
            if let Err(error) = self.answer(queued) {
                self.is_stopped.store(true, Ordering::Relaxed);
                return Err(error);
            }
        }
        Ok(())
    }

    fn take(&self) -> Option<Queued> {
        let queue = locked(&self.queue);
        while !self.is_stopped.load(Ordering::Relaxed) {
            match queue.recv_timeout(STOP_CHECK) {
                Ok(queued) => return Some(queued),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        None
    }

    /// A request that cannot be served gets a failed record, unless the machine is at fault.
    fn answer(&self, Queued { number, mut job, validity, place }: Queued) -> Result<()> {
        if let Err(error) = validity {
            job.fail(&format!("{place}{error:#}"));
        } else if let Err(error) = job.run(&self.cache, self.args.dump.as_deref()) {
            if is_machine_trouble(&error) {
                anyhow::bail!("{place}{error:#}");
            }
            job.fail(&format!("{place}{error:#}"));
        }
        locked(&self.answers).add(number, job)
    }
}

fn is_machine_trouble(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    // A missing temporary folder gives the same system error as a missing source, so it is tried directly.
    causes.any(child::is_machine_trouble) || tempfile::tempdir().is_err()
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
