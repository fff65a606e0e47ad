//! The private folder of a run, through which the program's processes and this one talk.
//!
//! `python` has the hook, `pins.json` the known winners, `launches` a folder for each saved launch, and `notes` what
//! else the hook has to tell.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use child::Scratch;
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

use crate::args::Args;
use crate::launch::{Interpreter, Launch};
use crate::pins::Pins;

macro_rules! python_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../python/", $name)))),*] };
}

const PYTHON_FILES: [(&str, &str); 14] = python_files!(
    "sitecustomize.py",
    "gpupipe_triton/__init__.py",
    "gpupipe_triton/bench.py",
    "gpupipe_triton/capture.py",
    "gpupipe_triton/compare.py",
    "gpupipe_triton/compiling.py",
    "gpupipe_triton/copies.py",
    "gpupipe_triton/freeze.py",
    "gpupipe_triton/hook.py",
    "gpupipe_triton/launching.py",
    "gpupipe_triton/notes.py",
    "gpupipe_triton/pins.py",
    "gpupipe_triton/storages.py",
    "gpupipe_triton/worker.py"
);

pub struct Folder(Scratch);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoteKind {
    /// A kernel that the hook could not save, and why.
    Unreached,
    /// The kernel and key of a pin that holds.
    Pinned,
    /// Why the hook cannot work in this program at all.
    Refused,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Note {
    kind: NoteKind,
    text: String,
    /// For a pin, the hash of its list of configurations.
    offered: String,
}

pub struct Notes(Vec<Note>);

impl Notes {
    pub fn of(&self, kind: NoteKind) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |note| note.kind == kind).map(|note| note.text.as_str())
    }

    /// The hashes of the lists whose pins hold.
    pub fn pinned_lists(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|note| note.kind == NoteKind::Pinned).map(|note| note.offered.as_str())
    }
}

/// Makes a private folder in `parent` with the hook and its `pins`.
fn with_hook(parent: &Path, pins: &Pins) -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("triton-tune-").permissions(fs::Permissions::from_mode(0o700));
    let folder = builder.tempdir_in(parent).context("cannot make a temporary folder")?;
    write_hook(folder.path(), pins).map(|()| folder)
}

fn write_hook(folder: &Path, pins: &Pins) -> Result<()> {
    fs::create_dir_all(folder.join("python/gpupipe_triton"))?;
    for (name, text) in PYTHON_FILES {
        write(&folder.join("python").join(name), text)?;
    }
    write(&folder.join("pins.json"), &pins.to_json()?)
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

/// A folder whose hook only applies `pins`. It stays, since the program may start Python at any later time, and runs
/// with the same pins share it.
pub fn for_using(pins: &Pins) -> Result<PathBuf> {
    let parent = cli::paths::cache_folder("triton").filter(|parent| fs::create_dir_all(parent).is_ok());
    if let Some(parent) = parent {
        let content = json!([PYTHON_FILES, pins]).to_string();
        let shared = parent.join(&blake3::hash(content.as_bytes()).to_hex()[..32]);
        if !shared.exists()
            && let Ok(fresh) = with_hook(&parent, pins)
        {
            // This fails if another run has made the folder meanwhile, and ours is then removed.
            let _ = fs::rename(fresh.path(), &shared);
        }
        if shared.join("pins.json").is_file() {
            return Ok(shared);
        }
    }
    Ok(with_hook(&env::temp_dir(), pins)?.keep())
}

/// The program's `PYTHONPATH`, with the hook in `folder` first.
pub fn python_path(folder: &Path) -> OsString {
    let mut path = folder.join("python").into_os_string();
    if let Some(own) = env::var_os("PYTHONPATH").filter(|own| !own.is_empty()) {
        path.extend([":".into(), own]);
    }
    path
}

impl Folder {
    /// A folder whose hook saves the launches that have no pin.
    pub fn for_tuning(pins: &Pins, args: &Args) -> Result<Self> {
        let folder = Scratch::new().context("cannot make a temporary folder")?;
        write_hook(folder.path(), pins)?;
        let options =
            json!({"timeout": args.timeout.as_secs_f64(), "budget": args.budget(), "skip": args.skip});
        write(&folder.path().join("options.json"), &options.to_string())?;
        for name in ["launches", "notes"] {
            fs::create_dir(folder.path().join(name))?;
        }
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The program's Python, once that has imported Triton for a GPU.
    pub fn interpreter(&self) -> Option<Interpreter> {
        serde_json::from_slice(&fs::read(self.path().join("python.json")).ok()?).ok()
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
        launches.sort_by(|a, b| (&a.identity, &a.offered).cmp(&(&b.identity, &b.offered)));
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
