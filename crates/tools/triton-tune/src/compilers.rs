//! Compiles configurations into Triton's cache on every core, in processes that open no device.
//!
//! `compiling.py` does the work. What it fails to compile is left to the trial, which reports the cause.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use crate::folder::Folder;
use crate::launch::{Interpreter, Launch};
use crate::python::{PATIENCE, Python};
use crate::stop::Stop;

/// How often a wait looks for the compilers' results.
const POLL: Duration = Duration::from_millis(5);
/// A compiler is stopped after this long, well before the whole worker is given up.
const LIMIT: Duration = Duration::from_secs(PATIENCE.as_secs() / 2);

pub struct Compilers<'a> {
    jobs: usize,
    folder: &'a Folder,
    stop: &'a Stop,
    /// One for each Python that the program uses.
    workers: Vec<Python>,
    /// The place in `workers` of each configuration's worker, by the file for its result.
    submitted: HashMap<PathBuf, usize>,
    is_cancelled: bool,
}

fn result_file(launch: &Launch, index: usize) -> PathBuf {
    launch.folder.join(format!("compiled-{index}"))
}

impl<'a> Compilers<'a> {
    pub fn new(jobs: usize, folder: &'a Folder, stop: &'a Stop) -> Self {
        Self { jobs, folder, stop, workers: Vec::new(), submitted: HashMap::new(), is_cancelled: false }
    }

    /// Starts a worker for `interpreter` if there is none, and gives its place.
    pub fn get_ready(&mut self, interpreter: &Interpreter) -> Result<usize> {
        if let Some(place) = self.workers.iter().position(|worker| worker.is_like(interpreter)) {
            return Ok(place);
        }
        // The program's own compiling comes first, since everything waits for the program.
        let worker = Python::start(self.folder.path(), interpreter, &["nice".into()], self.stop)?;
        self.workers.push(worker.prepared()?);
        Ok(self.workers.len() - 1)
    }

    /// Has the configurations at `indexes` compiled, unless they have been submitted before.
    pub fn submit(&mut self, launch: &Launch, indexes: &[usize]) -> Result<()> {
        // The program compiles the one that it runs on.
        let ran = launch.ran().map(|ran| ran.index);
        let is_needed = |&index: &usize| {
            Some(index) != ran
                && launch.configurations[index].error.is_none()
                && !self.submitted.contains_key(&result_file(launch, index))
        };
        let indexes: Vec<usize> = indexes.iter().copied().filter(is_needed).collect();
        if indexes.is_empty() || self.is_cancelled || !launch.kind().is_gpu() {
            return Ok(());
        }
        let place = self.get_ready(&launch.python)?;
        self.submitted.extend(indexes.iter().map(|&index| (result_file(launch, index), place)));
        self.workers[place].tell(&json!({
            "do": "compile", "folder": launch.folder, "path": launch.python.path, "indexes": indexes,
            "jobs": self.jobs, "limit": LIMIT.as_secs(),
        }))
    }

    /// The seconds that compiling took, which are 0 if it was not done here, or `None` while it is to be waited for.
    fn seconds(&mut self, launch: &Launch, index: usize) -> Option<f64> {
        let path = result_file(launch, index);
        let Some(&place) = self.submitted.get(&path) else { return Some(0.0) };
        match File::open(path).ok().filter(|file| file.try_lock_shared().is_ok()) {
            Some(file) => {
                Some(io::read_to_string(file).ok().and_then(|text| text.parse().ok()).unwrap_or(0.0))
            }
            None => self.workers[place].has_ended().then_some(0.0),
        }
    }

    /// Waits for a configuration, and gives the seconds that compiling it took.
    pub fn wait(&mut self, launch: &Launch, index: usize) -> Result<f64> {
        self.poll(|compilers| compilers.seconds(launch, index))
    }

    /// Waits until all that was submitted of one of `launches` is compiled, and gives the place of that one.
    pub fn wait_for_any(&mut self, launches: &[&Launch]) -> Result<usize> {
        self.poll(|compilers| {
            launches.iter().position(|launch| {
                (0..launch.configurations.len()).all(|index| compilers.seconds(launch, index).is_some())
            })
        })
    }

    fn poll<T>(&mut self, look: impl Fn(&mut Self) -> Option<T>) -> Result<T> {
        let started = Instant::now();
        loop {
            self.stop.check()?;
            match look(self) {
                Some(found) => return Ok(found),
                None if started.elapsed() > PATIENCE => self.cancel(),
                None => std::thread::sleep(POLL),
            }
        }
    }

    /// Stops compiling for good.
    pub fn cancel(&mut self) {
        self.workers.clear();
        self.submitted.clear();
        self.is_cancelled = true;
    }
}
