//! Builds and measures the pairs of commits that a search asks for.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use builds::{Cause, Failure, Outcome};
use child::EndKind;
use cli::{Output, note};
use compare::{Side, Sides};
use input::Input;
use perf_gate::{Cases, Checkout, Round, Sampler, Variant};
use records::{Reader, Record, Status, field, number};

use crate::culprits::{NextRound, Search};
use crate::folder::Folder;

/// A commit counts as hanging once a run takes this many times as long as the ends' longest.
const HANG_FACTOR: f64 = 5.0;
/// A short run gets at least this long, since a first start may compile or fill caches.
const LEAST_TIME_LIMIT: Duration = Duration::from_secs(10);

/// The time after which a run of the search is stopped, from the samples of the two `ends`.
pub fn time_limit(ends: &Sides<&Path>) -> Result<Duration> {
    let mut longest: f64 = 0.0;
    for side in Side::BOTH {
        for record in records_in(ends[side])?.iter().filter(|record| !record.status().is_failure()) {
            longest = longest.max(record.text(field::SECONDS).and_then(number::to_f64).unwrap_or(0.0));
        }
    }
    Ok(Duration::try_from_secs_f64((HANG_FACTOR * longest).ceil())?.max(LEAST_TIME_LIMIT))
}

fn records_in(path: &Path) -> Result<Vec<Record>> {
    let (mut reader, mut record, mut records) =
        (Reader::new(Input::open(path)?)?, Record::default(), Vec::new());
    while reader.read(&mut record)? {
        records.push(record.clone());
    }
    Ok(records)
}

pub struct Rounds<'a> {
    pub checkout: &'a Checkout,
    pub sampler: &'a Sampler<'a>,
    pub folder: &'a Folder,
}

/// What came of a round.
enum Attempt {
    Measured,
    /// The commit with this hash does not build.
    Unbuildable(String, Failure),
}

impl Rounds<'_> {
    /// Gives `search` the rounds of the run that is resumed, and then measures until it asks for no more.
    pub fn run(&self, search: &mut Search) -> Result<()> {
        let mut skipped: HashSet<String> = self.folder.unbuildable()?.into_iter().collect();
        for hash in &skipped {
            search.mark_unbuildable(hash);
        }
        self.folder.start_samples()?;
        let mut number = 1;
        loop {
            if self.folder.finished_round(number).exists() {
                search.add_round(&self.folder.finished_round(number))?;
                // A failure may be a flake and gets a second try, but a hang costs too much for that.
                for record in records_in(&self.folder.finished_round(number))? {
                    if let (Status::Timeout, Some(hash)) = (record.status(), record.text(field::COMMIT)) {
                        search.mark_unbuildable(hash);
                    }
                }
                self.folder.publish(number)?;
                number += 1;
                continue;
            }
            let Some(next) = search.next() else { return Ok(()) };
            if let Attempt::Unbuildable(hash, Failure { cause, log }) = self.measure(number, &next)? {
                note!("{hash:.10} does not build ({cause}); see {}", log.display());
                ensure!(skipped.insert(hash.clone()), "it built earlier in this search");
                search.mark_unbuildable(&hash);
                // A resumed search tries the others again, since the time limit or the server may be better then.
                if matches!(cause, Cause::Command(end) if end.kind() != EndKind::TimedOut) {
                    self.folder.add_unbuildable(&hash)?;
                }
            }
        }
    }

    /// Runs each case of `next` once from either commit, and stores the records as the finished round `number`.
    fn measure(&self, number: usize, next: &NextRound) -> Result<Attempt> {
        let NextRound { commits, cases_done, cases_in_all, suspects, .. } = next;
        let title = format!("round {number}: {:.10} against {:.10}", commits.old, commits.new);
        note!("{title}; cases done: {cases_done} of {cases_in_all}; commits under suspicion: {suspects}");
        let journal = self.folder.journal(number, commits);
        let measured = perf_gate::measured_folders(&journal)?;
        let mut variants = Sides { old: Variant::default(), new: Variant::default() };
        for side in Side::BOTH {
            let commit = self.checkout.repository.commit(&commits[side])?;
            match self.checkout.builder.build(&commit, &measured)? {
                Outcome::Built(build) => {
                    self.checkout.set_build(&mut variants[side], &commit.hash, &commit, build)?
                }
                Outcome::Failed(failure) => return Ok(Attempt::Unbuildable(commit.hash, failure)),
            }
        }
        let _loan = self.checkout.lend(&variants, &[])?;
        // The sides take turns at going first, so that neither always finds the device warm.
        let first = if number % 2 == 1 { Side::Old } else { Side::New };
        let cases = Cases::from_lines(&next.cases);
        let round =
            Round { variants: &variants, first, cases: &cases, samples: 1, journal: &journal, title: &title };
        let (mut out, mut count) = (Output::create(Some(&self.folder.finished_round(number)))?, 0);
        self.sampler.run(&round, |record| {
            record.set_number("round", number);
            record.set_text("old_commit", &commits.old);
            record.set_text("new_commit", &commits.new);
            count += 1;
            Ok(records::write_json(&mut out, record.iter())?)
        })?;
        ensure!(count > 0, "round {number} gave no record");
        out.finish()?;
        Ok(Attempt::Measured)
    }
}
