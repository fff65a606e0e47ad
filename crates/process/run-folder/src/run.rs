//! Starts or resumes a run, under its lock.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::fingerprint::Fingerprint;
use crate::subject::Subject;
use crate::{checksum, previous};

/// Locks `file`, which was opened at `path`, until every copy of its descriptor is closed.
pub fn lock(file: &File, path: &Path) -> Result<()> {
    ensure!(journal::lock::acquire(file), "another run is using {}", path.display());
    Ok(())
}

/// Makes the file `path` and its folder if need be, and locks it. No child process inherits the lock.
pub fn open_lock(path: &Path) -> Result<File> {
    let folder = path.parent().unwrap_or(path);
    let file = fs::create_dir_all(folder).and_then(|()| File::options().append(true).create(true).open(path));
    let file = file.with_context(|| format!("cannot write in {}", folder.display()))?;
    lock(&file, path)?;
    Ok(file)
}

/// The files of a run. In `journals` and `results`, a `*` in a file's name stands for any text.
#[derive(Debug, Default)]
pub struct Run {
    /// The file that the caller has locked. The fingerprint lies beside it.
    pub lock: PathBuf,
    /// The finished work, which a resumed run keeps.
    pub journals: Vec<PathBuf>,
    /// The files that every run writes anew, also a resumed one.
    pub results: Vec<PathBuf>,
    /// The folder for an earlier run's files. By default it is `.previous` beside each of them.
    pub previous: Option<PathBuf>,
}

impl Run {
    /// Starts afresh, after moving the earlier run's files aside.
    pub fn start(&self, subject: &Subject) -> Result<()> {
        let fingerprint = Fingerprint::take(subject, &self.own_files()?);
        self.clear()?;
        self.begin(&fingerprint)
    }

    /// Moves the earlier run's files aside. A run that has slow work to do before [`Run::start`] calls this first,
    /// so that if it is stopped, resuming it does not go on with the earlier one.
    pub fn clear(&self) -> Result<()> {
        previous::move_journals(&self.existing(&self.journals)?, self.previous.as_deref())?;
        self.move_aside(&self.results)
    }

    /// Goes on with the last run, or starts afresh if there is none. A refusal changes no file.
    ///
    /// `check_journal` gets the first journal, and fails if that was written for another command.
    pub fn resume(&self, subject: &Subject, check_journal: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let journals = self.existing(&self.journals)?;
        let Some(first) = journals.first() else {
            cli::note!("there is nothing to resume, so the run starts afresh");
            return self.start(subject);
        };
        check_journal(first)?;
        let mut fingerprint = Fingerprint::take(subject, &self.own_files()?);
        let change = if let Some(stored) = checksum::Stored::read(&self.lock)? {
            stored.change(subject, &fingerprint)
        } else if let Some(earlier) = Fingerprint::read(&self.fingerprint_path())? {
            let change = fingerprint.change_since(&earlier);
            fingerprint.keep_names_of(earlier);
            change
        } else {
            cli::note!("the last run has no fingerprint, so only its journals can show a rebuild");
            return self.begin(&fingerprint);
        };
        if let Some(change) = change {
            bail!("{change}, so the last run cannot be resumed; without --resume it starts afresh");
        }
        for path in &journals {
            journal::vouch_for(path)?;
        }
        self.begin(&fingerprint)
    }

    /// Moves `results` to the folder for earlier files. A run may do so before it knows what it measures.
    pub fn move_aside(&self, results: &[PathBuf]) -> Result<()> {
        previous::move_results(&self.existing(results)?, self.previous.as_deref())
    }

    fn begin(&self, fingerprint: &Fingerprint) -> Result<()> {
        // An earlier result must not pass for this run's if this one dies.
        self.move_aside(&self.results)?;
        fingerprint.write(&self.fingerprint_path())?;
        // A checksum in the lock would be checked in place of the fingerprint.
        fs::write(&self.lock, "").with_context(|| format!("cannot write {}", self.lock.display()))
    }

    fn fingerprint_path(&self) -> PathBuf {
        self.lock.with_extension("fingerprint")
    }

    /// The files that `patterns` name, other than the lock and the fingerprint.
    fn existing(&self, patterns: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for pattern in patterns {
            files.extend(previous::matching(pattern)?);
        }
        files.retain(|file| *file != self.lock && *file != self.fingerprint_path());
        Ok(files)
    }

    /// The real paths of what the run itself writes. They may lie in a build, but are no part of it.
    fn own_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = vec![self.lock.clone(), self.fingerprint_path()];
        files.extend(self.existing(&self.journals)?);
        files.extend(self.existing(&self.results)?);
        Ok(files.iter().filter_map(|file| file.canonicalize().ok()).collect())
    }
}
