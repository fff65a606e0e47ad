//! Compiles configurations into Triton's cache on every core, in processes that open no device.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use anyhow::Result;
use records::Status;
use serde::Deserialize;
use serde_json::json;

use crate::folder::Folder;
use crate::launch::{Interpreter, Launch};
use crate::python::{PATIENCE, Python};
use crate::stop::{Stop, TICK};

/// What became of compiling one configuration. An error in its source is found by its trial.
pub enum Compiled {
    /// It took this many seconds.
    Done(f64),
    /// The compiler crashed or hung, as it would in the trial.
    Fatal(Status, String),
}

struct Job {
    launch: PathBuf,
    index: usize,
    interpreter: Interpreter,
    result: Sender<Compiled>,
}

/// The jobs that wait, or `None` once no more will come.
struct Queue(Mutex<Option<VecDeque<Job>>>, Condvar);

pub struct Compilers<'a> {
    most_threads: usize,
    folder: &'a Folder,
    stop: &'a Stop,
    queue: Arc<Queue>,
    threads: Vec<JoinHandle<()>>,
    submitted: HashMap<(PathBuf, usize), Receiver<Compiled>>,
}

#[derive(Deserialize)]
struct Answer {
    /// A worker that is in trouble gives none, and ends.
    seconds: Option<f64>,
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, Option<VecDeque<Job>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next(&self) -> Option<Job> {
        let is_empty = |jobs: &mut Option<VecDeque<Job>>| jobs.as_ref().is_some_and(VecDeque::is_empty);
        self.1.wait_while(self.lock(), is_empty).ok()?.as_mut()?.pop_front()
    }
}

impl<'a> Compilers<'a> {
    pub fn new(most_threads: usize, folder: &'a Folder, stop: &'a Stop) -> Self {
        let queue = Arc::new(Queue(Mutex::new(Some(VecDeque::new())), Condvar::new()));
        Self { most_threads, folder, stop, queue, threads: Vec::new(), submitted: HashMap::new() }
    }

    /// Has the configurations at `indexes` compiled, unless they have been submitted before.
    pub fn submit(&mut self, launch: &Launch, indexes: &[usize]) {
        for &index in indexes {
            let key = (launch.folder.clone(), index);
            let is_needed = launch.kind().is_gpu() && launch.configurations[index].error.is_none();
            if !is_needed || self.submitted.contains_key(&key) {
                continue;
            }
            let (result, ticket) = mpsc::channel();
            self.submitted.insert(key, ticket);
            let job =
                Job { launch: launch.folder.clone(), index, interpreter: launch.python.clone(), result };
            self.queue.lock().get_or_insert_default().push_back(job);
            self.queue.1.notify_one();
            if self.threads.len() < self.most_threads {
                let (queue, folder, stop) =
                    (Arc::clone(&self.queue), self.folder.path().into(), self.stop.clone());
                self.threads.push(std::thread::spawn(move || work(&queue, folder, &stop)));
            }
        }
    }

    /// Waits for a configuration. One that was not compiled here is left to its trial.
    pub fn wait(&mut self, launch: &Launch, index: usize) -> Result<Compiled> {
        let Some(ticket) = self.submitted.get(&(launch.folder.clone(), index)) else {
            return Ok(Compiled::Done(0.0));
        };
        loop {
            self.stop.check()?;
            match ticket.recv_timeout(TICK) {
                Ok(compiled) => return Ok(compiled),
                Err(RecvTimeoutError::Disconnected) => return Ok(Compiled::Done(0.0)),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    /// Drops the jobs that have not begun.
    pub fn cancel_waiting(&mut self) {
        self.queue.lock().get_or_insert_default().clear();
    }
}

impl Drop for Compilers<'_> {
    fn drop(&mut self) {
        *self.queue.lock() = None;
        self.queue.1.notify_all();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

fn work(queue: &Queue, folder: PathBuf, stop: &Stop) {
    let mut worker: Option<Python> = None;
    while let Some(job) = queue.next() {
        let mut compile = || -> Result<Compiled> {
            let mut python = match worker.take().filter(|python| python.interpreter == job.interpreter) {
                Some(python) => python,
                // The program's own compiling comes first, since everything waits for the program.
                None => Python::start(&folder, &job.interpreter, &["nice".into()], stop)?.prepared()?,
            };
            let request = json!({"do": "compile", "folder": job.launch, "index": job.index});
            Ok(match python.ask::<Answer>(&request, Some(PATIENCE))? {
                Ok(Answer { seconds }) => {
                    worker = seconds.map(|_| python);
                    Compiled::Done(seconds.unwrap_or_default())
                }
                // One that was killed from outside, as for lack of memory, says nothing of the configuration.
                Err(death) if death.end.is_cut_short() => Compiled::Done(0.0),
                Err(death) => {
                    Compiled::Fatal(death.end.status(), format!("the compiler ended: {}", death.reason))
                }
            })
        };
        if let Ok(compiled) = compile() {
            let _ = job.result.send(compiled);
        }
    }
}
