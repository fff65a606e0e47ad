//! Measures in rounds until each case is decided.

use std::ffi::OsString;
use std::io::Write;
use std::iter::once;

use anyhow::{Context, Result};
use compare::{Comparison, Judge, Schedule, Side, Sides};
use run_folder::Subject;

use crate::cases::{Cases, Origin};
use crate::command_line;
use crate::folder::{Folder, Samples};
use crate::journals;
use crate::options::Options;
use crate::sampler::{Reading, Round, Sampler};
use crate::set_up::FirstSamples;
use crate::variant::{Built, Variant};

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
        if matches!(cases.origin, Origin::Command | Origin::TwoCommands) && !self.options.trace {
            self.choose_reading(folder, variants, cases)?;
        }
        self.try_once(folder, variants, cases)?.check()?;
        judge.compare(files)?;

        let command = command_line::of_this_run(self.options, cases)?;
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
                _ => return Ok(Comparison { command: Some(command), ..comparison }),
            }
            cases = Cases::from_lines(&undecided);
        }
    }

    /// Runs a command once, and reads its wall time from then on unless it prints results. That run is then only a
    /// warm-up. A command that times itself warms itself up, so the run is its first sample.
    fn choose_reading(&self, folder: &Folder, variants: &Sides<Variant>, cases: &Cases) -> Result<()> {
        let (first, warm_up) = (folder.journal(0), folder.warm_up_journal());
        self.sampler.reading.set(Reading::WallTime);
        if warm_up.exists() {
            return Ok(());
        }
        self.try_once(folder, variants, cases)?.check()?;
        self.sampler.reading.set(Reading::ResultsIfAny);
        let printed = self.try_once(folder, variants, cases)?.has_result;
        let has_results = printed.old && (printed.new || cases.origin == Origin::Command);
        let has_patterns = !self.options.rule.is_empty() || !self.options.r#match.is_empty();
        let is_timed_whole = match self.options.format.as_deref() {
            Some(format) => format.eq_ignore_ascii_case("wall"),
            None => !has_results && !has_patterns && self.options.result_file.is_none(),
        };
        if is_timed_whole {
            if cases.origin == Origin::Command && self.options.format.is_none() {
                cli::note!("the old side printed no result, so the whole command is timed");
            }
            std::fs::rename(&first, &warm_up)
                .with_context(|| format!("cannot write {}", warm_up.display()))?;
        }
        self.sampler.reading.set(if is_timed_whole { Reading::WallTime } else { Reading::Results });
        Ok(())
    }

    /// Takes the first sample of each case, which shows a mistake in the set-up. The first round replays it.
    fn try_once(&self, folder: &Folder, variants: &Sides<Variant>, cases: &Cases) -> Result<FirstSamples> {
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
        Ok(first)
    }

    /// Notes what the run measures, or under `--resume` checks that nothing of it has changed.
    fn begin(&self, folder: &Folder, variants: &Sides<Variant>, cases: &Cases) -> Result<()> {
        let mut list = tempfile::NamedTempFile::new().context("cannot write in the temporary folder")?;
        list.write_all(&cases.text).context("cannot write in the temporary folder")?;
        let words = self.sampler.driver_words(variants, Side::Old);
        let mut subject = Subject {
            builds: Side::BOTH.iter().filter_map(|&side| variants[side].folder.clone()).collect(),
            command_list: Some(list.path().into()),
            commands: words
                .iter()
                .map(|word| shell_words::quote(&word.to_string_lossy()).into_owned())
                .collect(),
            ..Subject::default()
        };
        // A command such as `make bench` may add programs to its tree, so a build from git is known by its stamp.
        for Built { build, .. } in Side::BOTH.iter().filter_map(|&side| variants[side].built.as_ref()) {
            if build.is_of_version_1 {
                subject.builds.push(build.folder.clone());
            } else {
                subject.case_files.push(build.stamp.clone());
            }
        }
        let driver: Vec<OsString> = once("drv-run".into()).chain(words).collect();
        folder.begin(&subject, |journal| journals::check(journal, &driver))
    }
}
