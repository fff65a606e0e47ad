//! The state of every file that a run's results depend on.
//! docs/stored-formats.md gives the format.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cli::Output;
use journal::Time;
use serde::{Deserialize, Serialize};

use crate::subject::Subject;
use crate::{named, programs};

/// The newest version that this release reads, and the one that it writes.
const VERSION: u32 = 2;
/// A ROCm installation holds many gigabytes, so only this many bytes are hashed, from the smallest file up.
const HASH_BUDGET: u64 = 256 << 20;

/// The state of one file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stamp {
    #[serde(skip)]
    path: PathBuf,
    size: u64,
    pub mtime: Time,
    /// Every write sets this time, and no tool can set it back.
    ctime: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    blake3: Option<String>,
}

impl Stamp {
    /// The hash of the file, or else all else that is known of it.
    pub fn state(&self) -> String {
        self.blake3.clone().unwrap_or_else(|| format!("{} {:?} {:?}", self.size, self.mtime, self.ctime))
    }

    /// Whether nothing has written the file since the stamp was taken.
    pub fn is_untouched(&self) -> bool {
        self.path.metadata().is_ok_and(|now| (now.ctime(), now.ctime_nsec()) == self.ctime)
    }

    fn is_same_as(&self, other: &Self) -> bool {
        match (&self.blake3, &other.blake3) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => (self.size, self.mtime, self.ctime) == (other.size, other.mtime, other.ctime),
        }
    }
}

/// Stamps by the paths of their files.
pub type Stamps = BTreeMap<String, Stamp>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Fingerprint {
    version: u32,
    pub builds: Stamps,
    sources: Stamps,
    cases: Stamps,
    /// The files by the hash of their name, since any word of a command is a name and may be secret. This also
    /// holds the names that stand for no file, so that a program which turns up later is seen.
    pub named: BTreeMap<String, Stamps>,
    /// The hash of each setting. A run that noted none has no such field.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    settings: BTreeMap<String, String>,
}

/// A hash that stays the same for as long as all of `subject` does.
pub fn digest(subject: &Subject) -> String {
    let fingerprint = Fingerprint::take(subject, &[]);
    let mut hasher = blake3::Hasher::new();
    for (path, stamp) in fingerprint.stamps() {
        let content = stamp.blake3.clone().unwrap_or_else(|| format!("{} {:?}", stamp.size, stamp.mtime));
        hasher.update(format!("{path}\0{content}\0").as_bytes());
    }
    for (name, hash) in &fingerprint.settings {
        hasher.update(format!("{name}\0{hash}\0").as_bytes());
    }
    hasher.finalize().to_string()
}

impl Fingerprint {
    /// Looks at the files of `subject`, other than those whose real paths are in `ignored`.
    pub fn take(subject: &Subject, ignored: &[PathBuf]) -> Self {
        let builds: Vec<PathBuf> = subject.builds.iter().map(|build| named::with_home(build)).collect();
        let mut built = Vec::new();
        for build in &builds {
            built.extend(programs::below(build, None, programs::is_program));
        }
        let mut sources = Vec::new();
        for checkout in &subject.sources {
            sources.extend(programs::below(checkout, Some(&checkout.join("build")), programs::is_source));
        }
        let mut fingerprint = Self {
            version: VERSION,
            builds: stamps(&built, ignored),
            sources: stamps(&sources, ignored),
            cases: stamps(&subject.case_files, ignored),
            named: BTreeMap::new(),
            settings: subject
                .settings
                .iter()
                .map(|(name, value)| (name.clone(), short_hash(value)))
                .collect(),
        };
        for (name, files) in named::files_by_name(subject, &builds) {
            fingerprint.named.insert(short_hash(&name), stamps(&files, ignored));
        }
        fingerprint.add_hashes(HASH_BUDGET);
        fingerprint
    }

    /// Looks at just these `files`.
    pub fn of_files(files: &[PathBuf]) -> Self {
        let mut fingerprint = Self { builds: stamps(files, &[]), ..Self::default() };
        fingerprint.add_hashes(HASH_BUDGET);
        fingerprint
    }

    /// Every file with its state.
    pub fn stamps(&self) -> impl Iterator<Item = (&String, &Stamp)> {
        [&self.builds, &self.sources, &self.cases].into_iter().chain(self.named.values()).flatten()
    }

    fn add_hashes(&mut self, mut budget: u64) {
        let groups = [&mut self.builds, &mut self.sources, &mut self.cases];
        let mut all: Vec<&mut Stamp> =
            groups.into_iter().chain(self.named.values_mut()).flat_map(BTreeMap::values_mut).collect();
        all.sort_by_key(|stamp| stamp.size);
        for stamp in all {
            if stamp.size > budget {
                break;
            }
            budget -= stamp.size;
            // A program may be executable and yet unreadable. It is then known by its times.
            let mut hasher = blake3::Hasher::new();
            if File::open(&stamp.path).and_then(|file| hasher.update_reader(file).map(drop)).is_ok() {
                stamp.blake3 = Some(hasher.finalize().to_string());
            }
        }
    }

    /// Describes the first change since `earlier`. A name that only one of the two has is no change.
    pub fn change_since(&self, earlier: &Self) -> Option<String> {
        let mut groups = vec![
            ("builds", &earlier.builds, &self.builds),
            ("sources", &earlier.sources, &self.sources),
            ("cases", &earlier.cases, &self.cases),
        ];
        for (name, after) in &self.named {
            if let Some(before) = earlier.named.get(name) {
                groups.push(("programs", before, after));
            }
        }
        for (what, before, after) in groups {
            if let Some(difference) = first_difference(before, after) {
                return Some(format!("the {what} have changed ({})", cli::printable(&difference)));
            }
        }
        if earlier.settings.is_empty() {
            return None;
        }
        let mut names = self.settings.keys().chain(earlier.settings.keys());
        let changed = names.find(|&name| self.settings.get(name) != earlier.settings.get(name))?;
        Some(format!("{} has changed", cli::printable(changed)))
    }

    /// Keeps the names of commands that have left the list, since their results stay in the journal.
    pub fn keep_names_of(&mut self, earlier: Self) {
        for (name, stamps) in earlier.named {
            self.named.entry(name).or_insert(stamps);
        }
    }

    /// Reads the fingerprint at `path`, if there is one.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let name = path.display();
        let text = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.with_context(|| format!("cannot read {name}"))?,
        };
        let damaged = || format!("{name} is damaged, so the last run cannot be resumed");
        let Versioned { version } = serde_json::from_slice(&text).with_context(damaged)?;
        ensure!(version <= VERSION, "{name} has version {version}; this release reads up to {VERSION}");
        let mut fingerprint: Self = serde_json::from_slice(&text).with_context(damaged)?;
        if version == 1 {
            let named = fingerprint.named.into_iter().map(|(name, stamps)| (short_hash(&name), stamps));
            fingerprint.named = named.collect();
        }
        Ok(Some(fingerprint))
    }

    /// Replaces the file at `path`, whole or not at all.
    pub fn write(&self, path: &Path) -> Result<()> {
        let mut out = Output::create(Some(path))?;
        serde_json::to_writer(&mut out, self)?;
        writeln!(out)?;
        Ok(out.finish()?)
    }
}

fn short_hash(value: &str) -> String {
    blake3::hash(value.as_bytes()).to_hex()[..16].to_owned()
}

fn stamps(files: &[PathBuf], ignored: &[PathBuf]) -> Stamps {
    let mut stamps = Stamps::new();
    for path in files {
        let (Ok(metadata), Ok(real)) = (path.metadata(), path.canonicalize()) else { continue };
        if !metadata.is_file() || ignored.contains(&real) {
            continue;
        }
        let stamp = Stamp {
            path: path.clone(),
            size: metadata.len(),
            mtime: (metadata.mtime(), metadata.mtime_nsec()),
            ctime: (metadata.ctime(), metadata.ctime_nsec()),
            blake3: None,
        };
        stamps.insert(path.display().to_string(), stamp);
    }
    stamps
}

fn first_difference(before: &Stamps, after: &Stamps) -> Option<String> {
    for (path, stamp) in after {
        match before.get(path) {
            None => return Some(format!("{path} is new")),
            Some(earlier) if !earlier.is_same_as(stamp) => return Some(format!("{path} is different")),
            Some(_) => {}
        }
    }
    let gone =
        before.keys().find(|path| !after.contains_key(*path) && !programs::is_gpupipes(Path::new(path)))?;
    Some(format!("{gone} is gone"))
}
