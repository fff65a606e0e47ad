//! The folder of `--out`: samples as they arrive, and at the end a report in each format.

use std::fmt;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cli::Output;
use compare::{Comparison, Format, Side, Sides, Style};
use records::{Record, field};
use run_folder::{Run, Subject};

use crate::journals;

/// The folder for the logs of builds and runs that failed.
pub const LOGS: &str = "logs";
const REPORTS: [(&str, Format); 5] = [
    ("report.txt", Format::Table),
    ("report.md", Format::Markdown),
    ("report.xml", Format::Junit),
    ("report.html", Format::Html),
    ("verdicts.jsonl", Format::Jsonl),
];
const ALL_SAMPLES: &str = "samples.jsonl";
const SAMPLES: Sides<&str> = Sides { old: "old.jsonl", new: "new.jsonl" };
/// A refusal shows at most this many of a log's last lines, from this many of its last bytes.
const TAIL_LINES: usize = 20;
const TAIL_BYTES: u64 = 4096;

/// An error that a log explains. Its message ends with the log's last lines.
#[derive(Debug)]
pub struct WithLog {
    pub reason: String,
    pub log: PathBuf,
}

impl WithLog {
    fn tail(&self) -> std::io::Result<String> {
        let (mut file, mut end) = (File::open(&self.log)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        file.read_to_end(&mut end)?;
        let lines: Vec<String> = String::from_utf8_lossy(&end).lines().map(cli::printable).collect();
        Ok(lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n"))
    }
}

impl fmt::Display for WithLog {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tail().unwrap_or_default().as_str() {
            "" => write!(out, "{}. It printed nothing", self.reason),
            tail => {
                write!(out, "{}. All its output is in {}\n{tail}", self.reason, self.log.display())
            }
        }
    }
}

/// The folder of one gate, locked against other runs.
pub struct Folder {
    path: PathBuf,
    run: Run,
    resumes: bool,
    _lock: File,
}

impl Folder {
    /// Locks the folder at `path`, and moves the last run's verdict aside before anything can fail.
    pub fn open(path: &Path, resumes: bool) -> Result<Self> {
        let reports = REPORTS.map(|(name, _)| path.join(name));
        let measurements = [ALL_SAMPLES, SAMPLES.old, SAMPLES.new, LOGS].map(|name| path.join(name));
        let run = Run {
            lock: path.join("journals/lock"),
            journals: vec![path.join("journals/after-*"), path.join("journals/warm-up")],
            results: [&reports[..], &measurements].concat(),
            previous: None,
        };
        let lock = lock_out_of_git(path, &run.lock)?;
        // If resuming is refused, the samples must still be where they were.
        if resumes {
            run.move_aside(&reports)?
        } else {
            run.clear()?
        }
        Ok(Self { path: path.into(), run, resumes, _lock: lock })
    }

    /// Moves the verdict in the folder at `path` aside, if there is one, for a run that does not get to start.
    pub fn withdraw_verdict(path: &Path) {
        if REPORTS.iter().any(|(name, _)| path.join(name).exists())
            && let Err(error) = Self::open(path, true)
        {
            cli::note!("{error:#}");
        }
    }

    /// Starts the run of `subject`, or resumes it if `check_journal` and the fingerprint allow that.
    pub(crate) fn begin(
        &self,
        subject: &Subject,
        check_journal: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        if self.resumes { self.run.resume(subject, check_journal) } else { self.run.start(subject) }
    }

    /// The journal of the round that follows `taken` samples a side.
    pub(crate) fn journal(&self, taken: u32) -> PathBuf {
        self.path.join(format!("journals/after-{taken}"))
    }

    /// The journal of the run that warmed a command up.
    pub(crate) fn warm_up_journal(&self) -> PathBuf {
        self.path.join("journals/warm-up")
    }

    /// The folders of the builds that the run has measured, if it is resumed.
    pub fn measured_builds(&self) -> Result<Vec<PathBuf>> {
        if self.resumes { journals::measured_folders(&self.journal(0)) } else { Ok(Vec::new()) }
    }

    pub(crate) fn logs(&self) -> PathBuf {
        self.path.join(LOGS)
    }

    /// The files with the samples of each side.
    pub fn sample_files(&self) -> Sides<PathBuf> {
        Sides { old: self.path.join(SAMPLES.old), new: self.path.join(SAMPLES.new) }
    }

    /// Writes the reports of what `compare` gives, also if that is an error.
    pub fn report(
        &self,
        lists_all: bool,
        compare: impl FnOnce() -> Result<Comparison>,
    ) -> Result<Comparison> {
        let result = compare();
        let written = REPORTS.iter().try_for_each(|&(name, format)| {
            let mut out = Output::create(Some(&self.path.join(name)))?;
            match &result {
                Ok(comparison) => compare::write_report(
                    comparison,
                    format,
                    Style { lists_all, is_for_terminal: false },
                    &mut out,
                )?,
                Err(error) => {
                    let message = format!("{error:#}");
                    let (reason, detail) = message.split_once('\n').unwrap_or((&message, ""));
                    compare::write_refusal(reason, detail, format, &mut out)?
                }
            }
            out.finish()
        });
        let comparison = result?;
        written?;
        Ok(comparison)
    }
}

/// Takes the `lock` of the folder at `path`. A folder that is made for it stays out of `git status`.
pub fn lock_out_of_git(path: &Path, lock: &Path) -> Result<File> {
    let is_new = !path.exists();
    let lock = run_folder::open_lock(lock)?;
    if is_new {
        fs::write(path.join(".gitignore"), "*\n")
            .with_context(|| format!("cannot write in {}", path.display()))?;
    }
    Ok(lock)
}

/// The files of samples, open for writing.
pub struct Samples {
    folder: PathBuf,
    all: File,
    of_side: Sides<File>,
}

impl Samples {
    /// Starts the files anew.
    pub fn create(folder: &Folder) -> Result<Self> {
        let create = |name: &str| {
            let path = folder.path.join(name);
            fs::File::create(&path).with_context(|| format!("cannot write {}", path.display()))
        };
        let of_side = Sides { old: create(SAMPLES.old)?, new: create(SAMPLES.new)? };
        Ok(Self { folder: folder.path.clone(), all: create(ALL_SAMPLES)?, of_side })
    }

    pub fn add(&mut self, record: &Record) -> Result<()> {
        let mut line = Vec::new();
        records::write_json(&mut line, record.iter())?;
        let mut written = self.all.write_all(&line);
        if let Some(Ok(side)) = record.text(field::BUILD).map(str::parse::<Side>) {
            written = written.and_then(|()| self.of_side[side].write_all(&line));
        }
        written.with_context(|| format!("cannot write the samples in {}", self.folder.display()))
    }
}
