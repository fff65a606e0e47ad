//! Runs a lane's jobs on one GPU of a Slurm cluster, through a worker that lives as long as there is work.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use child::End;
use child::Request;
use child::remote::Remote;
use cli::note;

use crate::args::Args;
use crate::lane::{Attempt, Lane, Runner};
use crate::leasing::target::LEASES;
use crate::outcome::{Ending, Outcome};
use crate::shared::Shared;
use crate::threads::start_thread;

/// After this long without a worker, the pool says that it is waiting.
const WAIT_NOTICE: Duration = Duration::from_secs(10);

/// A lane gives up after this many workers in a row that never began a job.
const START_LIMIT: u32 = 3;
/// This limit replaces [`START_LIMIT`] once some worker has started, which shows that srun's options are right.
/// The pauses between that many tries outlast five minutes of trouble in the cluster.
const RESTART_LIMIT: u32 = 10;
/// A lane waits this long before its second try, and about twice as long before each further one.
const START_PAUSE: Duration = Duration::from_millis(300);

/// Without `--exact` only one step runs on a node, and without `--ntasks` one for each task of the allocation.
const STEP: [&str; 6] =
    ["--exact", "--nodes=1", "--ntasks=1", "--job-name=gpu-pool", "--export=ALL", "--quiet"];
/// A site's own way to ask for the GPU replaces ours, since Slurm refuses some of them together.
const GPU_OPTIONS: [&str; 4] = ["--gres=", "--gpus", "-G", "--tres-per-task"];
/// A worker must not inherit these variables. Our leases are of this machine, labels would garble its output,
/// and srun would take the allocation's counts of GPUs for what the worker asks for.
const NOT_PASSED: [&str; 7] = [
    LEASES,
    "SLURM_LABELIO",
    "SLURM_TRES_PER_TASK",
    "SLURM_GPUS",
    "SLURM_GPUS_PER_NODE",
    "SLURM_GPUS_PER_SOCKET",
    "SLURM_NTASKS_PER_GPU",
];

/// What the lanes have in common.
#[derive(Default)]
struct Fleet {
    /// The number of lanes that may still run jobs.
    lanes_left: AtomicUsize,
    /// The number of workers that have answered.
    started: AtomicUsize,
    has_noted_wait: AtomicBool,
}

/// Starts a lane for each worker that `--slurm` asks for. The pool goes on for as long as one of them does.
pub fn start_lanes(shared: &Arc<Shared>) -> Result<Vec<JoinHandle<()>>> {
    let count = shared.args.workers();
    let fleet = Arc::new(Fleet { lanes_left: count.into(), ..Fleet::default() });
    let mut threads = Vec::new();
    for device in 0..count {
        let (shared, fleet) = (Arc::clone(shared), Arc::clone(&fleet));
        threads.push(start_thread(move || run_lane(&shared, device, fleet))?);
    }
    Ok(threads)
}

fn run_lane(shared: &Shared, device: usize, fleet: Arc<Fleet>) {
    let mut slurm = Slurm { fleet, ..Slurm::default() };
    let lane = Lane { shared, device, slot: 0 };
    if let Err(error) = lane.work(&mut slurm) {
        note!("{error:#}");
    }
    let was_last = slurm.fleet.lanes_left.fetch_sub(1, Ordering::SeqCst) == 1;
    if was_last && !shared.queue.is_stopped() {
        shared.give_up(anyhow!("no Slurm worker is left"));
    }
    // A GPU that is set aside stays ours, or Slurm would grant it to the next lane.
    shared.queue.pause(Duration::MAX);
}

#[derive(Default)]
struct Slurm {
    fleet: Arc<Fleet>,
    worker: Option<Remote>,
    /// The worker's node and device, for messages.
    name: String,
    /// The number of workers in a row that never began a job.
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
        lane.shared.awaited_workers.fetch_add(1, Ordering::SeqCst);
        let greeting = worker.greeting(args.worker_timeout, is_wanted);
        lane.shared.awaited_workers.fetch_sub(1, Ordering::SeqCst);
        if let Some(name) = greeting? {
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
            // The next worker may be on any GPU.
            queue.reset_health(lane.device);
            let limit =
                if self.fleet.started.load(Ordering::SeqCst) > 0 { RESTART_LIMIT } else { START_LIMIT };
            if self.false_starts >= limit {
                bail!("srun gave no working worker in {limit} tries");
            }
            queue.pause(START_PAUSE * ((1 << self.false_starts) - 1));
            self.false_starts += 1;
            if queue.is_stopped() {
                break;
            }
            if let Err(error) = self.start(lane) {
                note!("srun: {error:#}");
            }
        }
        Ok(self.worker.is_some())
    }

    fn run(&mut self, lane: &Lane<'_>, request: Request) -> Attempt {
        let mut outcome = Outcome::new(&self.name);
        let Some(worker) = &mut self.worker else { return Attempt::WorkerLost { outcome, had_begun: false } };
        let result = worker.run(&request, |event| outcome.append(event));
        // A node that cannot start the job is like a worker that never came up: the job is not to blame.
        let had_begun = worker.had_begun() && !result.as_ref().is_err_and(child::is_machine_trouble);
        if had_begun {
            self.false_starts = 0;
        }
        let cause = match result {
            Ok(end) if end != End::Cancelled => {
                outcome.ending = Ending::Reported(end);
                return Attempt::Ended(outcome);
            }
            _ if lane.shared.queue.is_stopped() => return Attempt::Ended(outcome),
            // We did not cancel the job, so the worker's input has ended because srun has gone.
            Ok(_) => "it was cut off".to_owned(),
            Err(error) => error.to_string(),
        };
        self.worker = None;
        outcome.ending = Ending::Lost(format!("lost the worker ({cause})"));
        Attempt::WorkerLost { outcome, had_begun }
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
        srun.arg(format!("--gpus-per-task={}", args.gpus));
    }
    if !site.iter().any(|word| word.starts_with("-c") || word.starts_with("--cpus-per-")) {
        srun.args(cpus_per_worker(args.workers()).map(|cpus| format!("--cpus-per-task={cpus}")));
    }
    srun.args(site).arg(std::env::current_exe().context("cannot find this program's file")?).arg("--worker");
    if args.gpus > 1 {
        srun.arg(format!("--gpus={}", args.gpus));
    }
    for name in NOT_PASSED.iter().chain(devices::MASKS_THAT_SLURM_LEAVES) {
        srun.env_remove(name);
    }
    Ok(srun)
}

/// A worker's share of an allocation with `--cpus-per-task`, which srun 22.05 does not inherit. It is less than a
/// task's if there are more workers than tasks, since the first workers would otherwise keep the others waiting.
fn cpus_per_worker(workers: usize) -> Option<usize> {
    let count = |name| std::env::var(name).ok()?.parse::<usize>().ok();
    let per_task = count("SRUN_CPUS_PER_TASK").or(count("SLURM_CPUS_PER_TASK"))?;
    let tasks = count("SLURM_NTASKS").or(count("SLURM_JOB_NUM_NODES")).unwrap_or(1);
    Some((per_task * tasks / workers).min(per_task).max(1))
}
