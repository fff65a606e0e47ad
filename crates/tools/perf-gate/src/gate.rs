//! Measures in rounds until each case is decided.

use std::ffi::OsString;
use std::io::Write;
use std::iter::once;

use anyhow::{Context, Result};
use compare::{Comparison, Judge, Schedule, Side, Sides};
use run_folder::Subject;

use crate::folder::{Folder, Samples};
use crate::journals;
use crate::options::Options;
use crate::sampler::{Cases, Round, Sampler};
use crate::set_up::FirstSamples;
use crate::variant::Variant;

/// Compares two variants.
pub struct Gate<'a> {
    /// How to measure and judge.
    pub options: &'a Options,
    /// What takes the samples.
    pub sampler: &'a Sampler<'a>,
    /// How many samples a side an undecided case gets in each round.
    pub samples_per_round: u32,
}

impl Gate<'_> {
    /// Fails on a mistake in the options, which must show before hours are spent.
    pub fn check_options(&self, variants: &Sides<Variant>) -> Result<()> {
        Judge::new(&self.options.judging)?;
        self.sampler.check_options(variants)
    }

    /// Gives the comparison after the last round.
    ///
    /// A resumed run replays its finished rounds, and so finds the same cases undecided after each.
    pub fn run(&self, folder: &Folder, variants: &Sides<Variant>, cases: &Cases) -> Result<Comparison> {
        self.begin(folder, variants, cases)?;
        let judge = Judge::new(&self.options.judging)?;
        let files = folder.sample_files();
        let files = Sides { old: files.old.as_path(), new: files.new.as_path() };
        self.try_once(folder, variants, cases)?;
        judge.compare(files)?;

        let limit = self.options.max_samples.map(|limit| limit as usize);
        let schedule = Schedule { per_round: self.samples_per_round as usize, limit };
        let mut count = schedule.next_round(0).context("there is no sample to take")?;
        let (mut samples, mut cases) = (Samples::create(folder)?, cases.clone());
        let (mut taken, mut number) = (0, 0);
        loop {
            let journal = folder.journal(taken as u32);
            (taken, number) = (taken + count, number + 1);
            let title = format!("round {number}");
            let round = Round {
                variants,
                first: Side::Old,
                cases: &cases,
                samples: count as u32,
                journal: &journal,
                title: &title,
            };
            self.sampler.run(&round, |record| samples.add(record))?;

            let comparison = judge.compare(files)?;
            let (done, open) = comparison.progress();
            cli::note!(
                "after {taken} samples a side, {done} of {} cases are done, and {open} need more samples",
                done + open
            );
            let undecided = comparison.cases_to_repeat(schedule, taken);
            match schedule.next_round(taken) {
                Some(next) if !undecided.is_empty() => count = next,
                _ => return Ok(comparison),
            }
            cases = Cases::from_lines(&undecided);
        }
    }

    /// Takes the first sample of each case, and stops at a mistake in the set-up. The first round replays it.
    fn try_once(&self, folder: &Folder, variants: &Sides<Variant>, cases: &Cases) -> Result<()> {
        let journal = folder.journal(0);
        let round = Round {
            variants,
            first: Side::Old,
            cases,
            samples: 1,
            journal: &journal,
            title: "first samples",
        };
        let (mut samples, mut first) = (Samples::create(folder)?, FirstSamples::new(self.options.trace));
        self.sampler.run(&round, |record| {
            first.add(record);
            samples.add(record)
        })?;
        first.check()
    }

    /// Notes what the run measures, or under `--resume` checks that nothing of it has changed.
    fn begin(&self, folder: &Folder, variants: &Sides<Variant>, cases: &Cases) -> Result<()> {
        let mut list = tempfile::NamedTempFile::new().context("cannot write in the temporary folder")?;
        list.write_all(&cases.0).context("cannot write in the temporary folder")?;
        let words = self.sampler.driver_words(variants, Side::Old);
        let subject = Subject {
            builds: Side::BOTH.iter().filter_map(|&side| variants[side].folder.clone()).collect(),
            command_list: Some(list.path().into()),
            commands: words
                .iter()
                .map(|word| shell_words::quote(&word.to_string_lossy()).into_owned())
                .collect(),
            ..Subject::default()
        };
        let driver: Vec<OsString> = once("drv-run".into()).chain(words).collect();
        folder.begin(&subject, |journal| journals::check(journal, &driver))
    }
}
