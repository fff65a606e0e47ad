//! A lane is one slot of one device. It takes a job, runs it, decides what becomes of it, and takes the next.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use anyhow::{Error, Result};
use child::{Canceller, Request};

use crate::job::Job;
use crate::outcome::Outcome;
use crate::readings;
use crate::scheduler::Turn;
use crate::shared::Shared;

/// When this many workers have been lost while they ran one job, that job is the likely cause.
const LOST_WORKER_LIMIT: u32 = 3;

/// Where a lane's jobs run: on this machine, or through Slurm.
pub trait Runner {
    /// Waits for the device, which is then held until [`Runner::release`]. Returns false if it gave up.
    fn acquire(&mut self, lane: &Lane<'_>) -> Result<bool>;
    fn run(&mut self, lane: &Lane<'_>, request: Request) -> Attempt;
    /// Tells others which job the device is about to run.
    fn announce(&self, _lane: &Lane<'_>, _job: &Job) {}
    fn release(&mut self) {}
    /// Gives back what the runner keeps between jobs, because there has been no work for a while.
    fn idle(&mut self) {}
}

pub enum Attempt {
    Ended(Outcome),
    /// The worker went away, through no known fault of the job.
    WorkerLost {
        outcome: Outcome,
        had_begun: bool,
    },
    /// This machine could not run the job, as when it cannot fork.
    Trouble {
        outcome: Outcome,
        error: Error,
    },
}

pub struct Lane<'a> {
    pub shared: &'a Shared,
    /// The device's index in the pool. With `--gpus`, each job that can run at once counts as a device.
    pub device: usize,
    pub slot: u16,
}

impl Lane<'_> {
    /// Works until the queue is stopped or the device is set aside.
    pub fn work(&self, runner: &mut impl Runner) -> Result<()> {
        loop {
            match self.shared.queue.wait_for_turn(self.device) {
                Turn::Work => self.run_next_job(runner)?,
                Turn::Idle => runner.idle(),
                Turn::Leave => return Ok(()),
            }
        }
    }

    /// Makes a stop of the pool reach this lane's job.
    pub fn register(&self, canceller: Canceller) {
        self.shared.queue.register((self.device, self.slot), canceller);
    }

    fn run_next_job(&self, runner: &mut impl Runner) -> Result<()> {
        // The lane gets its device before its job, so that no job waits for a device that another pool holds.
        if !runner.acquire(self)? {
            return Ok(());
        }
        let Some(job) = self.shared.queue.take(self.device) else {
            runner.release();
            return Ok(());
        };
        // Taking the last job makes the held failures final, and they should not wait for that job.
        self.report_final_failures();
        runner.announce(self, &job);
        let attempt = runner.run(self, self.request(&job));
        runner.release();
        match attempt {
            Attempt::Ended(outcome) => self.handle_end(job, outcome),
            Attempt::WorkerLost { outcome, had_begun } => self.handle_lost_worker(job, outcome, had_begun),
            Attempt::Trouble { outcome, error } => {
                self.shared.give_up(error);
                self.report_unfinished(job, outcome);
            }
        }
        self.report_final_failures();
        Ok(())
    }

    fn handle_end(&self, mut job: Job, mut outcome: Outcome) {
        let Shared { args, queue, .. } = self.shared;
        if job.retakes() < args.retakes
            && outcome.ending.is_success()
            && let Some(reason) = readings::disturbance(&mut outcome.stdout)
        {
            job.keep_disturbed(&mut outcome.stdout);
            return self.try_again(job, outcome, &format!("disturbed ({reason})"));
        }
        let records = outcome.summarise_records();
        let has_failed = !outcome.ending.is_success() || records.all_failed;
        if has_failed {
            // Failed records count against the device, but `--retries` is only for jobs that fail themselves.
            let (retries, reason) = if outcome.ending.is_success() {
                (0, "a failed record".to_owned())
            } else {
                (args.retries, outcome.ending.to_string())
            };
            if queue.note_failure(self.device, &outcome.device, &mut job, retries) {
                return self.try_again(job, outcome, &reason);
            }
        } else {
            for name in queue.note_success(self.device, &job) {
                cli::note!("{name} is set aside: jobs keep failing on it that succeed on others");
            }
        }
        job.prepend_disturbed(&mut outcome.stdout);
        outcome.end_open_lines();

        // A job that fails while the pool is being stopped may have failed because of that.
        let is_cut_short =
            outcome.ending.is_cut_short() || records.any_stopped || (has_failed && queue.is_stopped());
        if !is_cut_short && outcome.is_whole() {
            self.write_to_journal(&job, &mut outcome);
        }
        if !has_failed || args.fail_fast || !outcome.is_whole() {
            self.shared.report(job, outcome);
        } else if let Some((job, outcome)) = queue.hold(job, outcome) {
            self.shared.report(job, outcome);
        }
    }

    fn handle_lost_worker(&self, mut job: Job, outcome: Outcome, had_begun: bool) {
        if had_begun {
            job.lost_workers += 1;
        }
        if job.lost_workers < LOST_WORKER_LIMIT {
            let reason = outcome.ending.to_string();
            self.try_again(job, outcome, &reason);
        } else {
            self.report_unfinished(job, outcome);
        }
    }

    fn write_to_journal(&self, job: &Job, outcome: &mut Outcome) {
        let Some(history) = &self.shared.history else { return };
        if let Err(error) = history.record(job, outcome) {
            self.shared.give_up(error);
        }
    }

    fn try_again(&self, job: Job, outcome: Outcome, reason: &str) {
        if !self.shared.queue.is_stopped() {
            cli::note!("line {}: {reason} on {}; trying again", job.line.number, outcome.device);
        }
        if let Err(job) = self.shared.queue.put_back(job) {
            self.report_unfinished(job, outcome);
        }
    }

    /// Reports the held jobs that will not run again.
    fn report_final_failures(&self) {
        for (job, outcome) in self.shared.queue.review_held() {
            self.shared.report(job, outcome);
        }
    }

    /// Reports a job without adding it to the journal.
    fn report_unfinished(&self, mut job: Job, mut outcome: Outcome) {
        job.prepend_disturbed(&mut outcome.stdout);
        outcome.end_open_lines();
        self.shared.report(job, outcome);
    }

    fn request(&self, job: &Job) -> Request {
        let args = &self.shared.args;
        let environment = vec![(devices::ROUND_VARIABLE.into(), Some(job.round.to_string()))];
        let line = &job.line.text;
        let (words, input) = match args.command.as_slice() {
            [] => (vec!["/bin/sh".into(), "-c".into(), OsString::from_vec(line.clone())], Vec::new()),
            command => (command.to_vec(), [line, &b"\n"[..]].concat()),
        };
        Request::new(words, environment, input, args.limits())
    }
}
