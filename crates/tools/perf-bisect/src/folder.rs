//! The folder of `--out`. docs/stored-formats.md gives its format.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cli::Output;
use compare::Sides;
use run_folder::{Run, Subject};

const ANSWER: &str = "culprits.jsonl";
const SAMPLES: &str = "samples.jsonl";
const UNBUILDABLE: &str = "unbuildable";
const ENDS: &str = "ends";

/// The folder of one search, locked against other runs.
pub struct Folder {
    path: PathBuf,
    run: Run,
    resumes: bool,
    /// The gate of the two ends.
    pub ends: perf_gate::Folder,
    _lock: File,
}

impl Folder {
    /// Locks the folder at `path`, and moves the last search's answer aside before anything can fail.
    pub fn open(path: &Path, resumes: bool) -> Result<Self> {
        let journals = [
            "journals/round-*",
            "journals/done-*",
            UNBUILDABLE,
            "ends/journals/after-*",
            "ends/journals/warm-up",
        ];
        let run = Run {
            lock: path.join("journals/lock"),
            journals: journals.map(|name| path.join(name)).into(),
            results: [ANSWER, perf_gate::LOGS].map(|name| path.join(name)).into(),
            previous: None,
        };
        let lock = perf_gate::lock_out_of_git(path, &run.lock)?;
        let ends = perf_gate::Folder::open(&path.join(ENDS), resumes)?;
        if resumes {
            run.move_aside(&run.results[..1])?;
        } else {
            run.clear()?;
            run.move_aside(&[path.join(SAMPLES)])?;
        }
        Ok(Self { path: path.into(), run, resumes, ends, _lock: lock })
    }

    /// Moves the answer in the folder at `path` aside, if there is one, for a search that does not get to start.
    pub fn withdraw_answer(path: &Path) {
        if path.join(ENDS).exists()
            && let Err(error) = Self::open(path, true)
        {
            cli::note!("{error:#}");
        }
    }

    /// Starts the search, or resumes it if its builds would still be made with the same `toolchain`.
    pub fn begin(&self, toolchain: &Subject) -> Result<()> {
        if self.resumes { self.run.resume(toolchain, |_| Ok(())) } else { self.run.start(toolchain) }
    }

    pub fn logs(&self) -> PathBuf {
        self.path.join(perf_gate::LOGS)
    }

    /// The journal of a round that is being measured.
    pub fn journal(&self, round: usize, commits: &Sides<String>) -> PathBuf {
        self.path.join(format!("journals/round-{round}-{}-{}", commits.old, commits.new))
    }

    /// The records of a finished round. Each round is a file of its own, so a kill cannot leave half of one.
    pub fn finished_round(&self, round: usize) -> PathBuf {
        self.path.join(format!("journals/done-{round}"))
    }

    /// Empties the file of all samples, which [`Folder::publish`] fills again from the finished rounds.
    pub fn start_samples(&self) -> Result<()> {
        let path = self.path.join(SAMPLES);
        fs::write(&path, "").with_context(|| format!("cannot write {}", path.display()))
    }

    /// Adds the records of a finished round to the file of all samples.
    pub fn publish(&self, round: usize) -> Result<()> {
        self.append(SAMPLES, &fs::read(self.finished_round(round))?)
    }

    /// The commits whose build has failed in this search.
    pub fn unbuildable(&self) -> Result<Vec<String>> {
        match fs::read_to_string(self.path.join(UNBUILDABLE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            text => Ok(text?.lines().map(str::to_owned).collect()),
        }
    }

    pub fn add_unbuildable(&self, hash: &str) -> Result<()> {
        self.append(UNBUILDABLE, format!("{hash}\n").as_bytes())
    }

    pub fn write_answer(&self, records: &[u8]) -> Result<()> {
        let mut out = Output::create(Some(&self.path.join(ANSWER)))?;
        out.write_all(records)?;
        Ok(out.finish()?)
    }

    fn append(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        let file = File::options().append(true).create(true).open(&path);
        file.and_then(|mut file| file.write_all(bytes))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
