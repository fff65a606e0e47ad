//! A run's two folders: the one that keeps its journals, and the one that goes when the run ends.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, thread};

use anyhow::{Context, Result};
use cli::paths::{from_text, to_text};
use devices::Kind;
use run_folder::Run;
use sha2::{Digest, Sha256};
use signal_hook::iterator::Signals;

use crate::args::Args;
use crate::kernels::Kernels;
use crate::pools::UNREAD;
use crate::variable;

const LOCK: &str = "contents";

/// The folder of the journals, locked against other runs.
pub struct Folder {
    pub path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Goes on with the last run if `--resume` was given, and otherwise starts afresh.
    pub fn begin(args: &Args, kernels: &Kernels, cases: &[String], scratch: &Scratch) -> Result<Self> {
        let mut path = place(args, kernels, &cases[0])?;
        let lock = open_lock(&path).or_else(|error| {
            let problem =
                format!("cannot keep a journal in {} (XDG_STATE_HOME names another folder)", path.display());
            if args.resume {
                return Err(error.context(problem));
            }
            cli::note!("{problem}, so this run cannot be resumed");
            path = scratch.path().into();
            open_lock(&path)
        })?;
        let names = Kind::ALL.iter().map(|kind| kind.name()).chain([UNREAD]);
        let journals = names.map(|name| path.join(format!("{name}*"))).collect();
        let mut run = Run { lock: path.join(LOCK), journals, ..Run::default() };
        run_folder::lock(&lock, &run.lock)?;
        let subject = kernels.subject(cases);
        if let Some(records) = args.records.as_deref().map(from_text) {
            cli::refuse_to_overwrite(Some(&records), &subject.case_files)?;
            // This is tried first, so that a wrong name moves no journal aside.
            let opened = File::options().append(true).create(true).open(&records);
            opened.with_context(|| format!("cannot write {}", records.display()))?;
            // A link or a device, such as /dev/stdout, is written through and never moved.
            if records.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
                run.results.push(records);
            }
        }
        if args.resume {
            // The folder's name already stands for the command.
            run.resume(&subject, |_| Ok(()))?;
        } else {
            run.start(&subject)?;
        }
        Ok(Self { path, _lock: lock })
    }
}

fn open_lock(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder)?;
    Ok(File::options().append(true).create(true).open(folder.join(LOCK))?)
}

/// There is no results folder, so the journals are kept by what was asked, and where.
fn place(args: &Args, kernels: &Kernels, first_case: &str) -> Result<PathBuf> {
    let real = env::current_dir().context("cannot find the working folder")?;
    // A shell names the working folder by the links that led to it.
    let named =
        variable("PWD").filter(|named| from_text(named).canonicalize().is_ok_and(|path| path == real));
    let working_folder = named.unwrap_or(to_text(real));
    let case_folder = first_case.rsplit_once('/').map_or(first_case, |(folder, _)| folder);
    let places =
        [&working_folder, &kernels.meta_folder, case_folder, args.file.as_deref().unwrap_or_default()];
    let mut hash = Sha256::new();
    for word in places.into_iter().chain(kernels.options.iter().map(String::as_str)) {
        hash.update(from_text(word).as_os_str().as_bytes());
        hash.update([0]);
    }
    let state = variable("XDG_STATE_HOME").unwrap_or(variable("HOME").unwrap_or_default() + "/.local/state");
    Ok(from_text(&format!("{state}/gpupipe/akg-cases/{:.32x}", hash.finalize())))
}

/// A temporary folder. It can hold gigabytes of references, so a stopping signal removes it too.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        let mut signals = Signals::new(child::signals::stopping())?;
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let path = folder.path().to_owned();
        thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                let _ = fs::remove_dir_all(path);
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })?;
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// A failure must not count as a result if a full disk caused it.
    pub fn check_room(&self) -> Result<()> {
        fs::write(self.path().join("room"), vec![0; 1 << 20])
            .with_context(|| format!("cannot write in {}", self.path().display()))
    }
}
