//! Chooses what is tried for each launch, and pins each winner as soon as it is known.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::time::Instant;

use anyhow::Result;
use cli::{Output, Progress};
use indexmap::{IndexMap, IndexSet};
use records::Status;
use records::number::significant;

use crate::args::Args;
use crate::ballot::{Ballot, Entry};
use crate::compilers::Compilers;
use crate::launch::Launch;
use crate::pins::{Pin, Pins};
use crate::report;
use crate::spaces::KernelSearch;
use crate::trials::{Attempt, Outcome, Trials};

/// How many of the fastest configurations are measured again.
const FINALISTS: usize = 3;
/// The fewest configurations among which one that is wrong can be outvoted.
const FEWEST_VOTERS: usize = 3;
/// The timed launches of one trial on a GPU, and in Triton's interpreter, whose times mean little.
const SAMPLES: usize = 7;
const INTERPRETED_SAMPLES: usize = 3;
/// A launch has hung once it has taken this many times as long as another of its key, and this many seconds.
const HUNG_FACTOR: f64 = 200.0;
const LEAST_LIMIT: f64 = 10.0;

/// What the trials of one launch have shown.
pub struct Verdict<'a> {
    pub launch: &'a Launch,
    pub entries: Vec<Entry>,
    /// The place of the winner in the launch's list, and its time.
    pub winner: Option<(usize, f64)>,
    /// The place of the configuration that the winner had to beat.
    pub to_beat: Option<usize>,
    /// How many configurations have the output of the winner.
    pub votes: usize,
    /// Why the trials could not be done.
    pub trouble: Option<String>,
    pub compile_seconds: f64,
}

impl Verdict<'_> {
    pub fn is_bad(&self) -> bool {
        self.winner.is_none() || self.entries.iter().any(|entry| entry.status == Status::Wrong)
    }
}

/// The configurations that an earlier run has not tried, after the pinned one, which they have to beat.
pub fn untried(launch: &Launch) -> Vec<usize> {
    let (tried, pinned): (HashSet<&str>, _) = (launch.tried_earlier().collect(), launch.pinned());
    let is_new = |&index: &usize| Some(index) != pinned && !tried.contains(&*launch.configurations[index].id);
    pinned.into_iter().chain((0..launch.configurations.len()).filter(is_new)).collect()
}

pub struct Tuning<'a, 'b> {
    args: &'a Args,
    /// The hashes of all lists of configurations that the program has offered.
    offered: HashSet<&'a str>,
    compilers: &'a mut Compilers<'b>,
    trials: &'a mut Trials<'b>,
    out: Output,
    progress: Progress,
    started: Instant,
    /// How many configurations have been tried, and how many will be.
    count: (usize, usize),
}

/// The trials of one launch while they go on.
struct Contest<'a> {
    launch: &'a Launch,
    ballot: Ballot,
    trouble: Option<String>,
    compile_seconds: f64,
}

impl<'a, 'b> Tuning<'a, 'b> {
    pub fn new(
        args: &'a Args,
        offered: HashSet<&'a str>,
        compilers: &'a mut Compilers<'b>,
        trials: &'a mut Trials<'b>,
    ) -> Result<Self> {
        let (out, progress) = (Output::stdout()?, Progress::start());
        Ok(Self { args, offered, compilers, trials, out, progress, started: Instant::now(), count: (0, 0) })
    }

    pub fn run<'c>(mut self, launches: &'c [Launch]) -> Result<Vec<Verdict<'c>>> {
        let budget = self.args.budget();
        self.count.1 = launches.iter().map(|launch| untried(launch).len().min(budget)).sum();
        let mut lists_of_key = BTreeMap::new();
        let mut kernels: IndexMap<_, Vec<&Launch>> = IndexMap::new();
        for launch in launches {
            let identity = &launch.identity;
            let kernel = (&identity.kernel, &identity.source, &identity.device, &identity.triton);
            // A key that is tuned with several lists is in one search with each.
            let namesakes = lists_of_key.entry(identity).or_insert(0);
            kernels.entry((kernel, *namesakes)).or_default().push(launch);
            *namesakes += 1;
        }
        let mut verdicts = Vec::new();
        let mut waiting: Vec<Vec<&Launch>> = kernels.into_values().collect();
        while !waiting.is_empty() {
            let first_keys: Vec<&Launch> = waiting.iter().map(|keys| keys[0]).collect();
            let keys = waiting.remove(self.next_kernel(&first_keys)?);
            let mut search = KernelSearch::new(&keys, budget);
            for (place, launch) in keys.iter().enumerate() {
                let ballot = Ballot::new(launch.pinned().zip(launch.earlier.as_ref().map(|pin| pin.votes)));
                let mut contest = Contest { launch, ballot, trouble: None, compile_seconds: 0.0 };
                self.explore(&mut contest, &mut search, place)?;
                self.confirm(&mut contest)?;
                verdicts.push(self.conclude(contest)?);
                launch.discard_tensors();
            }
        }
        verdicts
            .sort_by_key(|verdict| launches.iter().position(|launch| launch.folder == verdict.launch.folder));
        Ok(verdicts)
    }

    /// The place among `first_keys` of a kernel that is compiled. One that takes long then holds up no other.
    fn next_kernel(&mut self, first_keys: &[&Launch]) -> Result<usize> {
        // Under a limit no time can be spent on waiting for whole lists.
        if first_keys.len() == 1 || self.args.max_time.is_some() {
            return Ok(0);
        }
        self.compilers.wait_for_any(first_keys)
    }

    /// Tries a short list whole and searches a long one.
    fn explore(&mut self, contest: &mut Contest<'_>, search: &mut KernelSearch, place: usize) -> Result<()> {
        let (launch, budget) = (contest.launch, self.args.budget());
        let mut batch = untried(launch);
        let candidates: HashSet<usize> = batch.iter().copied().collect();
        // Whatever the limits, a winner is compared with the first, and the user learns whether the program's was right.
        let ran = launch.ran().map(|ran| ran.index);
        let first = batch.first().copied();
        let is_required = |index: &usize| [first, ran].contains(&Some(*index));
        batch.sort_by_key(|index| !is_required(index));
        if batch.len() > budget {
            batch.retain(is_required);
        }
        for index in (0..launch.configurations.len())
            .filter(|index| batch.contains(index) || !candidates.contains(index))
        {
            search.claim(place, index);
        }
        // The search chooses worse while it lacks many of its results.
        let batch_size = self.args.jobs().min(search::most_under_way(budget));
        loop {
            while batch.len() < batch_size.min(budget - contest.ballot.tried())
                && let Some(index) = search.ask(place)
            {
                batch.push(index);
            }
            if batch.is_empty() {
                return Ok(());
            }
            self.compilers.submit(launch, &batch)?;
            for index in std::mem::take(&mut batch) {
                if self.args.max_time.is_some_and(|limit| self.started.elapsed() > limit) {
                    self.compilers.cancel();
                    if contest.ballot.tried() >= FEWEST_VOTERS {
                        return Ok(());
                    }
                }
                search.tell(place, index, self.try_new(contest, index)?);
                if contest.trouble.is_some() {
                    return Ok(());
                }
            }
        }
    }

    /// Tries a configuration for the first time, and gives its time if it computes what most do.
    fn try_new(&mut self, contest: &mut Contest<'_>, index: usize) -> Result<Option<f64>> {
        let launch = contest.launch;
        self.progress.update(self.count.0 as u64, self.count.1 as u64, || launch.name());
        self.count.0 += 1;
        if let Some(error) = &launch.configurations[index].error {
            contest.ballot.fail(index, Status::Failed, error.clone());
            return Ok(None);
        }
        contest.compile_seconds += self.compilers.wait(launch, index)?;
        let time_ms = self.measure(contest, index)?;
        Ok(time_ms.filter(|_| contest.ballot.is_in_leading_camp(index)))
    }

    /// Measures the leaders again, which also gives a race more chances to show.
    fn confirm(&mut self, contest: &mut Contest<'_>) -> Result<()> {
        loop {
            let plan = contest.ballot.standings().plan(FINALISTS);
            let mut is_last = plan.is_empty();
            for index in plan {
                let time_ms = self.measure(contest, index)?;
                // A finalist that gives no time, and has not failed, would be planned again without end.
                is_last |= time_ms.is_none() && contest.ballot.rivals_of(index).is_some();
            }
            if is_last {
                return Ok(());
            }
        }
    }

    /// Gives the time of one trial, unless that failed, was disturbed or could not be done.
    fn measure(&mut self, contest: &mut Contest<'_>, index: usize) -> Result<Option<f64>> {
        let Some(rivals) = contest.ballot.rivals_of(index).filter(|_| contest.trouble.is_none()) else {
            return Ok(None);
        };
        let (launch, best_ms) = (contest.launch, contest.ballot.best_ms());
        let known_seconds = best_ms.map(|best| best / 1e3).or_else(|| launch.ran()?.seconds);
        let limit = known_seconds.map_or(f64::INFINITY, |seconds| (HUNG_FACTOR * seconds).max(LEAST_LIMIT));
        let samples = if launch.kind().is_gpu() { SAMPLES } else { INTERPRETED_SAMPLES };
        let attempt =
            Attempt { index, rivals, samples, best_ms, limit: limit.min(self.args.timeout.as_secs_f64()) };
        match self.trials.attempt(launch, &attempt)? {
            Outcome::Ran(measured) => {
                let time_ms = Some(measured.time_ms).filter(|_| measured.disturbed.is_none());
                contest.ballot.add(index, measured);
                return Ok(time_ms);
            }
            Outcome::Failed(status, error) => contest.ballot.fail(index, status, error),
            Outcome::Trouble(trouble) => contest.trouble = Some(trouble),
        }
        Ok(None)
    }

    /// Stores the winner, and then prints the records.
    fn conclude<'c>(&mut self, contest: Contest<'c>) -> Result<Verdict<'c>> {
        let Contest { launch, ballot, mut trouble, compile_seconds } = contest;
        let (entries, votes) = (ballot.entries(), ballot.votes_of_majority());
        let is_settled = |entry: &&Entry| entry.status != Status::Incomplete;
        let is_undisturbed = entries.iter().all(|entry| is_settled(&entry));
        let winner = ballot.winner().filter(|_| trouble.is_none());
        if winner.is_none() && !is_undisturbed {
            trouble.get_or_insert_with(|| "something else was using the device".into());
        }
        let mut tried: IndexSet<&str> = launch.tried_earlier().collect();
        tried.extend(entries.iter().filter(is_settled).map(|entry| &*launch.configurations[entry.index].id));
        tried.sort();
        let pin = winner.map(|(index, time_ms)| Pin {
            identity: launch.identity.clone(),
            configuration: launch.configurations[index].settings.clone(),
            time_ms: significant(time_ms),
            tried: Vec::from_iter(tried).join(" "),
            votes,
            offered: launch.offered.clone(),
        });
        // An earlier pin goes only if these trials have found it bad.
        if pin.is_some() || (launch.earlier.is_some() && trouble.is_none()) {
            let is_of_other_list =
                |offered: &str| offered != launch.offered && self.offered.contains(offered);
            Pins::update(&self.args.pins, &launch.identity, pin, is_of_other_list)?;
        }
        let verdict =
            Verdict { launch, entries, winner, to_beat: ballot.to_beat(), votes, trouble, compile_seconds };
        let printed =
            self.progress.suspend(|| report::print(&verdict, &mut self.out).and_then(|()| self.out.flush()));
        cli::ignore_closed_pipe(printed)?;
        Ok(verdict)
    }
}
