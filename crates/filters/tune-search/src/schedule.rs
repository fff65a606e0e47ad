//! Shares the workers among the groups, and keeps each result as it arrives.

use std::collections::{HashSet, VecDeque};
use std::io::{self, IsTerminal, Write};
use std::iter;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use child::{End, EndKind};
use cli::{Output, Progress, note};
use records::field;
use signal_hook::iterator::Signals;

use crate::args::Args;
use crate::evaluate::{Outcome, REPEAT};
use crate::group::{Group, Run, Task};
use crate::lane::Lane;
use crate::objective::Objective;
use crate::resume::{self, Resumed, SearchJournal};
use crate::shared::Shared;
use crate::space::Problem;
use crate::tuning::Tuning;
use crate::turns::{self, Folder, Turns};

/// Further warnings are only in the records.
const MOST_WARNINGS: usize = 5;

enum Message {
    Finished(usize, io::Result<Outcome>),
    Declared(Turns),
    Signal(i32),
}

struct Worker {
    lane: Lane,
    /// The group and task that it is busy with.
    work: Option<(usize, Task)>,
    /// Whether another evaluation has run beside this one.
    has_overlapped: bool,
}

struct Schedule<'a, 'b> {
    args: &'a Args,
    problem: &'a Problem,
    objective: &'a Objective,
    tuning: &'a mut Tuning<'b>,
    workers: Vec<Worker>,
    shared: Arc<Shared>,
    turns: Turns,
    /// The sum of the groups' budgets.
    budget: usize,
    usual_jobs: usize,
    /// The evaluations that ran out of time, perhaps while they waited for another. Each is tried again alone.
    retries: VecDeque<(usize, Task)>,
    is_retrying: bool,
    /// The warnings in the records that have been shown.
    warnings: HashSet<String>,
    messages: Sender<Message>,
    journal: Option<SearchJournal>,
    out: Output,
    progress: Progress,
    /// How many configurations there are, as far as the progress bar needs to know.
    size: u64,
    /// Whether the run is ending early, and only waits for the evaluations under way.
    is_stopping: bool,
}

/// Runs until the groups are done, or gives the signal that stopped it.
pub fn run(
    args: &Args,
    problem: &Problem,
    objective: &Objective,
    tuning: &mut Tuning<'_>,
) -> Result<Option<i32>> {
    let (messages, inbox) = mpsc::channel();
    let (out, progress) = (Output::stdout()?, Progress::start());
    let size = if io::stderr().is_terminal() { problem.size().unwrap_or(u64::MAX) } else { u64::MAX };
    let budget = tuning.groups.iter().map(|group| group.budget).fold(0, usize::saturating_add);
    let declarations = messages.clone();
    let folder = Folder::new(move |turns| drop(declarations.send(Message::Declared(turns))))?;
    let mut schedule = Schedule {
        args,
        problem,
        objective,
        tuning,
        workers: Vec::new(),
        shared: Arc::new(Shared::new(args, problem, folder)),
        turns: Turns::Undeclared,
        budget,
        usual_jobs: turns::usual_jobs(budget),
        retries: VecDeque::new(),
        is_retrying: false,
        warnings: HashSet::new(),
        messages: messages.clone(),
        journal: None,
        out,
        progress,
        size,
        is_stopping: false,
    };
    schedule.resume()?;
    let mut signals = Signals::new(child::signals::stopping())?;
    let forward_signals = move || {
        for signal in signals.forever() {
            let _ = messages.send(Message::Signal(signal));
        }
    };
    std::thread::Builder::new().spawn(forward_signals).context("cannot start a thread")?;
    let result = schedule.work(&inbox);
    schedule.is_stopping = true;
    for worker in &mut schedule.workers {
        worker.lane.cancel();
    }
    // Nothing of the commands is left on return, and one that finished meanwhile is not lost.
    while schedule.is_busy() {
        if let Ok(Message::Finished(worker, outcome)) = inbox.recv() {
            let _ = schedule.finish(worker, outcome);
        }
    }
    schedule.workers.clear();
    if schedule.shared.is_in_doubt.load(Ordering::SeqCst) {
        for group in &mut schedule.tuning.groups {
            group.runs.clear();
        }
        bail!(
            "a worker printed more measurements than it was asked for, so results may belong to other \
             configurations; make it print one line for each, and search again without this run's journal"
        );
    }
    result
}

impl Schedule<'_, '_> {
    fn resume(&mut self) -> Result<()> {
        let Self { args, problem, objective, .. } = *self;
        let Some(path) = &args.journal else { return Ok(()) };
        let Resumed { journal, runs, lines } = resume::open(path, args, problem, objective)?;
        self.journal = Some(journal);
        self.tuning.replay(runs);
        Ok(self.out.write_all(&lines).and_then(|()| self.out.flush())?)
    }

    fn work(&mut self, inbox: &Receiver<Message>) -> Result<Option<i32>> {
        let (started, replayed) = (Instant::now(), self.done());
        loop {
            let (done, patience) = (self.done(), self.args.patience as usize);
            let has_only_failed = self.tuning.groups.iter().all(|group| group.best.is_none());
            let is_hopeless = has_only_failed && done >= patience;
            if !self.retries.is_empty() || self.is_retrying {
                self.retry_alone()?;
            }
            if !is_hopeless && self.retries.is_empty() && !self.is_retrying {
                let are_all_failing = has_only_failed && done >= patience.div_ceil(2);
                while self.start_one(are_all_failing)? {}
            }
            if !self.is_busy() {
                if self.tuning.plan_pick() {
                    continue;
                }
                if is_hopeless {
                    note!(
                        "the first {done} evaluations all failed, so no more are tried; --patience sets how many may"
                    );
                }
                if self.turns == Turns::Undeclared && self.args.jobs > Some(1) && done > replayed + 1 {
                    note!(
                        "the evaluations ran one at a time, since their timings could have overlapped; for --jobs, \
                         measure under `gpu-pool --lease` or `flock \"$TUNE_LOCK\"`"
                    );
                }
                if has_only_failed && done == replayed {
                    note!("the journal holds only failures; remove it to try them again");
                }
                return Ok(None);
            }
            if self.turns == Turns::ByLease {
                // An idle worker would keep its lease from a busy one that still waits for a device.
                for worker in self.workers.iter().filter(|worker| worker.work.is_none()) {
                    worker.lane.dismiss();
                }
            }
            self.show_progress(done, done - replayed, started.elapsed());
            // The next choices should know of every result that is there.
            for message in iter::once(inbox.recv()?).chain(inbox.try_iter()) {
                match message {
                    Message::Signal(signal) => return Ok(Some(signal)),
                    Message::Declared(turns) => self.turns = self.turns.max(turns),
                    Message::Finished(worker, outcome) => self.finish(worker, outcome)?,
                }
            }
            if self.args.max_time.is_some_and(|limit| started.elapsed() >= limit) {
                for group in self.tuning.groups.iter_mut() {
                    group.stop_exploring();
                }
            }
        }
    }

    fn done(&self) -> usize {
        self.tuning.groups.iter().map(Group::attempts).sum()
    }

    fn is_busy(&self) -> bool {
        self.workers.iter().any(|worker| worker.work.is_some())
    }

    /// Gives an idle worker a task. It says whether there was both such a worker and a task.
    fn start_one(&mut self, are_all_failing: bool) -> Result<bool> {
        let index =
            self.workers.iter().position(|worker| worker.work.is_none()).unwrap_or(self.workers.len());
        if index >= self.turns.jobs(self.args, self.usual_jobs) {
            return Ok(false);
        }
        let Some((group, task)) = self.tuning.next(are_all_failing) else { return Ok(false) };
        self.assign(index, group, task).map(|()| true)
    }

    fn retry_alone(&mut self) -> Result<()> {
        if self.is_busy() {
            return Ok(());
        }
        let retry = self.retries.pop_front();
        self.is_retrying = retry.is_some();
        retry.map_or(Ok(()), |(group, task)| self.assign(0, group, task))
    }

    fn assign(&mut self, index: usize, group: usize, task: Task) -> Result<()> {
        if index == self.workers.len() {
            self.workers.push(self.start_worker(index)?);
        }
        let configuration = self.problem.record(group, &task.point);
        let is_by_time = self.objective.field == field::TIME_MS && self.args.maximize.is_none();
        let best_ms = self.tuning.groups[group].best.filter(|_| is_by_time && !task.is_repeat);
        self.workers[index].lane.evaluate(self.args, configuration, best_ms)?;
        let has_company = self.is_busy();
        for worker in &mut self.workers {
            worker.has_overlapped = has_company;
        }
        self.workers[index].work = Some((group, task));
        Ok(())
    }

    fn start_worker(&self, index: usize) -> Result<Worker> {
        // The keeper holds the journal's lock, so that a run after a kill never shares a worker's folder with this one.
        let (held, messages) = (self.journal.as_ref().map(SearchJournal::file), self.messages.clone());
        let report = move |outcome| drop(messages.send(Message::Finished(index, outcome)));
        let lane = Lane::start(self.args, index, held, &self.shared, report)?;
        Ok(Worker { lane, work: None, has_overlapped: false })
    }

    /// Prints an evaluation that has ended, and keeps it if it is a result.
    fn finish(&mut self, worker: usize, outcome: io::Result<Outcome>) -> Result<()> {
        let Some((group, task)) = self.workers[worker].work.take() else { return Ok(()) };
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(error) if child::is_machine_trouble(&error) => return Err(error.into()),
            Err(_) => bail!("the process that supervised an evaluation was killed"),
        };
        // After either of these the worker's keeper takes no more evaluations.
        if let End::Cancelled | End::Interrupted(_) = outcome.end {
            bail!("an evaluation was {}", outcome.end);
        }
        if let Some(reason) = outcome.reason_to_abort() {
            bail!("an evaluation aborted the search: {}", cli::printable(&reason));
        }
        if outcome.end.kind() == EndKind::TimedOut
            && self.workers[worker].has_overlapped
            && !outcome.tells_waits
        {
            self.retries.push_back((group, task));
            return Ok(());
        }
        let mut record = outcome.record(&self.problem.record(group, &task.point), self.objective);
        if task.is_repeat {
            record.set_flag(REPEAT, true);
        }
        let is_disturbed = outcome.is_disturbed();
        let value = self.objective.of(&record).filter(|_| !is_disturbed);
        // What fails while the search is being stopped may have failed of that.
        let is_result = value.is_some() || !(outcome.is_cut_short() || self.is_stopping);
        if !is_result {
            let cause = if is_disturbed { "disturbed each time" } else { "cut short" };
            record.warn(&format!("the evaluation was {cause}, so it is no result and no journal keeps it"));
        }
        let mut line = Vec::new();
        records::write_json(&mut line, record.iter())?;
        let run = Run { task, record, value };
        let warning =
            run.record.text(field::WARNING).filter(|_| is_result && self.warnings.len() < MOST_WARNINGS);
        if let Some(warning) = warning.filter(|&warning| self.warnings.insert(warning.into())) {
            note!("the command warns: {}", cli::printable(warning));
        }
        self.note_run(worker, group, &run, &outcome);
        let mut kept = Ok(());
        if is_result {
            self.tuning.finish(group, run);
            if let Some(journal) = &mut self.journal {
                kept = journal.append(&line, value.is_some());
            }
        } else {
            self.tuning.groups[group].abandon();
        }
        let printed = self.progress.suspend(|| self.out.write_all(&line).and_then(|()| self.out.flush()));
        kept?;
        Ok(printed?)
    }

    /// Tells on stderr why an evaluation failed, and under `--verbose` what any other measured.
    fn note_run(&self, worker: usize, group: usize, run: &Run, outcome: &Outcome) {
        let name = format!("{} {}", self.problem.group_name(group), self.problem.point_name(&run.task.point));
        if let Some(value) = run.value {
            if self.args.verbose {
                note!("[{worker}] {}: {} {value}", name.trim(), self.objective.field);
            }
            return;
        }
        let reason = run.record.text(field::ERROR).or(run.record.text(field::DISTURBED));
        let reason = reason.unwrap_or(run.record.status().name());
        let mut message = format!("{}: {}", name.trim(), cli::printable(reason));
        for line in outcome.tail() {
            if !reason.ends_with(&line) {
                message += &format!("\n    {line}");
            }
        }
        note!("{message}");
    }

    /// Updates the progress bar. Of the `done` evaluations, `fresh` were made by this run, in the time `spent`.
    fn show_progress(&self, done: usize, fresh: usize, spent: Duration) {
        let under_way: usize = self.tuning.groups.iter().map(|group| group.pending).sum();
        let in_time = self.args.max_time.map_or(u64::MAX, |limit| {
            (fresh as f64 * limit.saturating_sub(spent).div_duration_f64(spent)) as u64
        });
        let total =
            (self.budget as u64).min(self.size).min(in_time.saturating_add((done + under_way) as u64));
        self.progress.update(done as u64, total.max((done + under_way) as u64), || {
            let bests: Vec<String> = self
                .tuning
                .groups
                .iter()
                .map(|group| group.best.map_or_else(|| "-".into(), crate::report::rounded))
                .collect();
            format!("best {}: {}", self.objective.field, bests.join(" "))
        });
    }
}
