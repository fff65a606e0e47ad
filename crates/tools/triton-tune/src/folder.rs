//! The private folder of a run, through which the program's processes and this one talk.
//!
//! `python` has the hook, `pins.json` the known winners, `launches` a folder for each saved launch, and `notes` what
//! else the hook has to tell.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use serde::Deserialize;
use tempfile::TempDir;

use crate::launch::Launch;
use crate::pins::Pins;

macro_rules! python_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../python/", $name)))),*] };
}

const PYTHON_FILES: [(&str, &str); 11] = python_files!(
    "sitecustomize.py",
    "gpupipe_triton/__init__.py",
    "gpupipe_triton/bench.py",
    "gpupipe_triton/capture.py",
    "gpupipe_triton/compare.py",
    "gpupipe_triton/freeze.py",
    "gpupipe_triton/hook.py",
    "gpupipe_triton/launching.py",
    "gpupipe_triton/notes.py",
    "gpupipe_triton/pins.py",
    "gpupipe_triton/worker.py"
);

pub struct Folder(TempDir);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoteKind {
    /// A kernel that the hook could not save, and why.
    Unreached,
    /// A kernel and key whose pin holds.
    Pinned,
    /// Why the hook cannot work in this program at all.
    Refused,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Note {
    kind: NoteKind,
    text: String,
}

pub struct Notes(Vec<Note>);

impl Notes {
    pub fn of(&self, kind: NoteKind) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |note| note.kind == kind).map(|note| note.text.as_str())
    }
}

impl Folder {
    /// A folder whose hook only applies `pins`.
    pub fn new(pins: &Pins) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("triton-tune-").permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = Self(builder.tempdir().context("cannot make a temporary folder")?);
        fs::create_dir_all(folder.python().join("gpupipe_triton"))?;
        for (name, text) in PYTHON_FILES {
            folder.write(&format!("python/{name}"), text)?;
        }
        folder.write("pins.json", &pins.to_json()?)?;
        Ok(folder)
    }

    /// A folder whose hook also saves the launches that have no pin, and gives each `timeout` to end.
    pub fn for_tuning(pins: &Pins, timeout: Duration) -> Result<Self> {
        let folder = Self::new(pins)?;
        folder.write("timeout", &timeout.as_secs_f64().to_string())?;
        for name in ["launches", "notes"] {
            fs::create_dir(folder.path().join(name))?;
        }
        Ok(folder)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.path().join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    fn python(&self) -> PathBuf {
        self.path().join("python")
    }

    /// The program's `PYTHONPATH`, with the hook first.
    pub fn python_path(&self) -> OsString {
        let mut path = self.python().into_os_string();
        if let Some(own) = env::var_os("PYTHONPATH").filter(|own| !own.is_empty()) {
            path.extend([":".into(), own]);
        }
        path
    }

    /// The launches that have been saved whole and are not among the `known`.
    pub fn new_launches(&self, known: &[Launch]) -> Result<Vec<Launch>> {
        let mut launches = Vec::new();
        for entry in fs::read_dir(self.path().join("launches"))? {
            let folder = entry?.path();
            if known.iter().all(|launch| launch.folder != folder) {
                launches.extend(Launch::read(folder)?);
            }
        }
        launches.sort_by(|a, b| a.identity.cmp(&b.identity));
        Ok(launches)
    }

    pub fn notes(&self) -> Result<Notes> {
        let mut notes = Vec::new();
        for entry in fs::read_dir(self.path().join("notes"))? {
            // A process that was killed can have left half a note.
            notes.extend(serde_json::from_slice::<Note>(&fs::read(entry?.path())?).ok());
        }
        notes.sort();
        Ok(Notes(notes))
    }
}
