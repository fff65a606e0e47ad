//! Runs a lane's jobs on one GPU of a Slurm cluster, through a worker that lives as long as there is work.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use child::End;
use child::keeper::Request;
use child::remote::Remote;

use crate::Args;
use crate::job::Outcome;
use crate::lane::{Attempt, Lane, Runner};

/// A lane gives up after this many workers in a row that never began a job.
const START_LIMIT: u32 = 3;
const START_PAUSE: Duration = Duration::from_millis(300);

/// Without `--exact` only one step runs on a node, and without `--ntasks` one for each task of the allocation.
const STEP: [&str; 6] =
    ["--exact", "--nodes=1", "--ntasks=1", "--job-name=gpu-pool", "--export=ALL", "--quiet"];
/// A site's own way to ask for the GPU replaces ours, since Slurm refuses some of them together.
const GPU_OPTIONS: [&str; 4] = ["--gres=", "--gpus", "-G", "--tres-per-task"];
/// These describe this machine and would pass through to the node, or would garble the worker's output.
const NOT_PASSED: [&str; 3] = ["HIP_VISIBLE_DEVICES", crate::target::LEASES, "SLURM_LABELIO"];

#[derive(Default)]
pub struct Slurm {
    worker: Option<Remote>,
    name: String,
    false_starts: u32,
}

impl Slurm {
    fn start(&mut self, lane: &Lane<'_>) -> Result<()> {
        let args = &lane.shared.args;
        let mut worker = Remote::launch(srun(args)?)?;
        if let Some(name) = worker.greeting(args.worker_timeout, || !lane.shared.queue.is_stopped())? {
            lane.register(worker.canceller());
            (self.name, self.worker) = (name, Some(worker));
        }
        Ok(())
    }
}

impl Runner for Slurm {
    fn acquire(&mut self, lane: &Lane<'_>) -> Result<bool> {
        while self.worker.is_none() && !lane.shared.queue.is_stopped() {
            lane.shared.queue.forget(lane.device);
            if self.false_starts == START_LIMIT {
                bail!("srun gave no working worker in {START_LIMIT} tries");
            }
            std::thread::sleep(START_PAUSE * self.false_starts);
            self.false_starts += 1;
            self.start(lane).unwrap_or_else(|error| cli::note!("srun: {error:#}"));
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
