//! Runs a lane's jobs on one GPU of a Slurm cluster, through a worker that lives as long as there is work.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use child::End;
use child::keeper::Request;
use child::remote::Remote;
use cli::note;

use crate::Args;
use crate::job::Outcome;
use crate::lane::{Attempt, Lane, Runner};
use crate::pool::{Shared, WAIT_NOTICE};

/// A lane gives up after this many workers in a row that never began a job.
const START_LIMIT: u32 = 3;
/// The same once the options have proved right. The pauses double, and outlast five minutes of trouble.
const RESTART_LIMIT: u32 = 10;
const START_PAUSE: Duration = Duration::from_millis(300);

/// Without `--exact` only one step runs on a node, and without `--ntasks` one for each task of the allocation.
const STEP: [&str; 6] =
    ["--exact", "--nodes=1", "--ntasks=1", "--job-name=gpu-pool", "--export=ALL", "--quiet"];
/// A site's own way to ask for the GPU replaces ours, since Slurm refuses some of them together.
const GPU_OPTIONS: [&str; 4] = ["--gres=", "--gpus", "-G", "--tres-per-task"];
/// These describe this machine and would pass through to the node, or would garble the worker's output.
const NOT_PASSED: [&str; 3] = ["HIP_VISIBLE_DEVICES", crate::target::LEASES, "SLURM_LABELIO"];

/// What the lanes have in common.
#[derive(Default)]
struct Fleet {
    /// Lanes that may still run jobs.
    left: AtomicUsize,
    /// Workers that have answered.
    started: AtomicUsize,
    has_noted_wait: AtomicBool,
}

/// The pool goes on for as long as one of these does.
pub fn start_lanes(shared: &Arc<Shared>) -> Result<Vec<JoinHandle<()>>> {
    let count = shared.args.slurm.map_or(0, usize::from);
    let fleet = Arc::new(Fleet { left: count.into(), ..Fleet::default() });
    let start = |device| {
        let (shared, mut slurm) =
            (Arc::clone(shared), Slurm { fleet: Arc::clone(&fleet), ..Slurm::default() });
        Ok(thread::Builder::new().spawn(move || {
            Lane { shared: &shared, device, slot: 0 }
                .work(&mut slurm)
                .unwrap_or_else(|error| note!("{error:#}"));
            if slurm.fleet.left.fetch_sub(1, Ordering::SeqCst) == 1 && !shared.queue.is_stopped() {
                shared.give_up(anyhow!("no Slurm worker is left"));
            }
            // A GPU that is set aside stays ours, or Slurm would grant it to the next lane.
            shared.queue.pause(Duration::MAX);
        })?)
    };
    (0..count).map(start).collect()
}

#[derive(Default)]
struct Slurm {
    fleet: Arc<Fleet>,
    worker: Option<Remote>,
    name: String,
    false_starts: u32,
}

impl Slurm {
    fn start(&mut self, lane: &Lane<'_>) -> Result<()> {
        let (args, fleet, since) = (&lane.shared.args, &self.fleet, Instant::now());
        let mut worker = Remote::launch(srun(args)?)?;
        let is_wanted = || {
            if since.elapsed() > WAIT_NOTICE && !fleet.has_noted_wait.swap(true, Ordering::SeqCst) {
                let started = fleet.started.load(Ordering::SeqCst);
                note!("waiting for Slurm to grant a GPU; workers started so far: {started}");
            }
            !lane.shared.queue.is_stopped()
        };
        if let Some(name) = worker.greeting(args.worker_timeout, is_wanted)? {
            fleet.started.fetch_add(1, Ordering::SeqCst);
            lane.register(worker.canceller());
            (self.name, self.worker) = (name, Some(worker));
        }
        Ok(())
    }
}

impl Runner for Slurm {
    fn acquire(&mut self, lane: &Lane<'_>) -> Result<bool> {
        let queue = &lane.shared.queue;
        while self.worker.is_none() && !queue.is_stopped() {
            queue.forget(lane.device);
            let limit =
                if self.fleet.started.load(Ordering::SeqCst) > 0 { RESTART_LIMIT } else { START_LIMIT };
            if self.false_starts >= limit {
                bail!("srun gave no working worker in {limit} tries");
            }
            queue.pause(START_PAUSE * ((1 << self.false_starts) - 1));
            self.false_starts += 1;
            if !queue.is_stopped() {
                self.start(lane).unwrap_or_else(|error| note!("srun: {error:#}"));
            }
        }
        Ok(self.worker.is_some())
    }

    fn run(&mut self, lane: &Lane<'_>, request: Request) -> Attempt {
        let mut outcome = Outcome::open(&self.name);
        let Some(worker) = &mut self.worker else { return Attempt::Lost { outcome, had_begun: false } };
        let result = worker.run(&request, |event| outcome.take_in(event));
        let had_begun = worker.had_begun();
        if had_begun {
            self.false_starts = 0;
        }
        outcome.end = match result {
            // Unless we asked for it, the worker's input has ended because srun has gone.
            Ok(end) if end != End::Cancelled => end,
            _ if lane.shared.queue.is_stopped() => End::Cancelled,
            lost => {
                self.worker = None;
                let cause = lost.map_or_else(|error| error.to_string(), |_| "it was cut off".into());
                outcome.end = End::Error(format!("lost the worker ({cause})"));
                return Attempt::Lost { outcome, had_begun };
            }
        };
        Attempt::Ended(outcome)
    }

    fn idle(&mut self) {
        if self.worker.take().is_some() {
            self.false_starts = 0;
        }
    }
}

fn srun(args: &Args) -> Result<Command> {
    let site = &args.srun_args.0;
    let mut srun = Command::new("srun");
    srun.args(STEP);
    if !site.iter().any(|word| word == "--gres" || GPU_OPTIONS.iter().any(|start| word.starts_with(start))) {
        srun.arg("--gpus-per-task=1");
    }
    srun.args(site).arg(std::env::current_exe().context("cannot find this program's file")?).arg("--worker");
    NOT_PASSED.iter().for_each(|name| _ = srun.env_remove(name));
    Ok(srun)
}
