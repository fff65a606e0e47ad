//! One slot of one device: takes a job, runs it, decides what becomes of it, and again.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use anyhow::Result;
use child::keeper::{Canceller, Request};

use crate::job::{Job, Outcome};
use crate::pool::Shared;
use crate::queue::Turn;

/// A job that has taken this many workers with it is the likely cause.
const LOSS_LIMIT: u32 = 3;

/// Where a lane's jobs run: on this machine, or through Slurm.
pub trait Runner {
    /// Waits for the device, which is then held until [`Runner::release`]. False if the pool has stopped.
    fn acquire(&mut self, lane: &Lane<'_>) -> Result<bool>;
    fn run(&mut self, lane: &Lane<'_>, request: Request) -> Attempt;
    fn release(&mut self) {}
    /// There has been no work for a while.
    fn idle(&mut self) {}
}

pub enum Attempt {
    Ended(Outcome),
    /// The worker went away, through no known fault of the job.
    Lost {
        outcome: Outcome,
        had_begun: bool,
    },
}

pub struct Lane<'a> {
    pub shared: &'a Shared,
    /// The device's place in the pool.
    pub device: usize,
    pub slot: u16,
}

impl Lane<'_> {
    /// Works until the queue is stopped or the device is set aside.
    pub fn work(&self, runner: &mut impl Runner) -> Result<()> {
        let queue = &self.shared.queue;
        loop {
            match queue.wait_for_work(self.device) {
                Turn::Work => {}
                Turn::Idle => {
                    runner.idle();
                    continue;
                }
                Turn::Leave => return Ok(()),
            }
            // The device comes first, so that no job is tied to one that another pool holds.
            let job = if runner.acquire(self)? { queue.take(self.device) } else { None };
            self.report_released();
            let attempt = job.map(|job| (runner.run(self, self.request(&job)), job));
            runner.release();
            match attempt {
                Some((Attempt::Ended(outcome), job)) => self.settle(job, outcome),
                Some((Attempt::Lost { outcome, had_begun }, job)) => self.recover(job, outcome, had_begun),
                None => {}
            }
            self.report_released();
        }
    }

    /// Makes a stop of the pool reach this lane's job.
    pub fn register(&self, canceller: Canceller) {
        self.shared.queue.register((self.device, self.slot), canceller);
    }

    fn settle(&self, mut job: Job, mut outcome: Outcome) {
        let Shared { args, queue, history, .. } = self.shared;
        let has_failed = !outcome.end.is_success();
        let testimony = outcome.testimony();
        let is_bad = has_failed || testimony.all_failed;
        if is_bad {
            let wants_proof = queue.note_failure(self.device, &outcome.device, &mut job);
            let attempts = job.failures.len() as u64;
            let allowed = u64::from(wants_proof) + if has_failed { u64::from(args.retries) } else { 0 };
            if attempts <= allowed {
                let reason = if has_failed { outcome.end.to_string() } else { "a failed record".into() };
                return self.try_again(job, outcome, &reason);
            }
        } else {
            queue.note_success(self.device, &job);
        }
        end_lines(&mut outcome);
        // What fails while the pool is being stopped may have failed of that.
        let is_finished =
            !(outcome.end.is_cut_short() || testimony.is_cut_short || is_bad && queue.is_stopped());
        if let Some(Err(error)) =
            history.as_ref().filter(|_| is_finished).map(|all| all.record(&job, &mut outcome))
        {
            self.shared.give_up(error);
        }
        let due = if is_bad && !args.fail_fast { queue.hold(job, outcome) } else { Some((job, outcome)) };
        due.into_iter().for_each(|(job, outcome)| self.shared.report(job, outcome));
    }

    fn report_released(&self) {
        self.shared
            .queue
            .review_held()
            .into_iter()
            .for_each(|(job, outcome)| self.shared.report(job, outcome));
    }

    fn recover(&self, mut job: Job, outcome: Outcome, had_begun: bool) {
        job.losses += u32::from(had_begun);
        if job.losses < LOSS_LIMIT {
            let reason = outcome.end.to_string();
            self.try_again(job, outcome, &reason);
        } else {
            self.report_unfinished(job, outcome);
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

    fn report_unfinished(&self, job: Job, mut outcome: Outcome) {
        end_lines(&mut outcome);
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
        Request { words, environment, input, limits: args.limits() }
    }
}

fn end_lines(outcome: &mut Outcome) {
    if !outcome.end.is_success() {
        outcome.stdout.end_line();
        outcome.stderr.end_line();
    }
}
