//! Builds and measures the pairs of commits that a search asks for.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use builds::{Builder, Cause, Failure, Outcome};
use child::EndKind;
use cli::{Output, note};
use compare::{Side, Sides};
use git::Repository;
use perf_gate::{Cases, Round, Sampler, Variant};

use crate::culprits::{NextRound, Search};
use crate::folder::Folder;

pub struct Rounds<'a> {
    pub repository: &'a Repository,
    pub builder: &'a Builder,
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
            let commit = self.repository.commit(&commits[side])?;
            match self.builder.build(&commit, &measured)? {
                Outcome::Built(build) => variants[side].set_build(&commit.hash, &commit, build),
                Outcome::Failed(failure) => return Ok(Attempt::Unbuildable(commit.hash, failure)),
            }
        }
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
