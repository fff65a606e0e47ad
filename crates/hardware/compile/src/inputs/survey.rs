//! After a compile, works out the manifest of its inputs, or why its result must not be stored.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use super::manifest::{Content, Lookups, Manifest, as_path, is_precompiled_folder};
use super::scan::{Name, Scan, scan};
use crate::digest::{self, SECOND, Stamp};
use crate::store::Store;

/// Sources and headers are read whole, to scan them.
const TEXT_LIMIT: u64 = 256 << 20;

/// What is known of the files that a compile read.
#[derive(Debug, Default)]
pub struct FilesRead {
    /// The sources, and then their headers.
    pub texts: Vec<PathBuf>,
    /// How many of the texts are sources.
    pub source_count: usize,
    /// Whether the compiler listed them all. If not, every include is followed.
    pub is_complete: bool,
    /// The compiler's own files, and libraries.
    pub binaries: Vec<PathBuf>,
    /// Other paths at which a file would matter.
    pub watched: Vec<PathBuf>,
    /// Every folder in which it may look for a header, whether or not it exists. Order does not matter,
    /// since a name is looked up in all of them.
    pub search: Vec<PathBuf>,
    /// The command line's defines and forced includes, as directives.
    pub preamble: Vec<u8>,
}

struct Survey<'a> {
    store: &'a Store,
    /// When the compiler started.
    started: i128,
    files: BTreeMap<OsString, Content>,
    /// Each text's path and what is in it.
    scans: Vec<(PathBuf, Scan)>,
    text_sizes: HashSet<u64>,
    /// By folder and directness, each name and whether it is a file.
    lookups: BTreeMap<(OsString, bool), BTreeMap<OsString, bool>>,
    /// Each folder met, with its stamp from before any look-up in it, if it exists.
    folders: HashMap<OsString, Option<Stamp>>,
}

/// The manifest of a compile that began at `started`. The error says why the result must not be stored.
pub fn survey(files_read: &FilesRead, started: i128, store: &Store) -> Result<Manifest, String> {
    let (files, text_sizes, lookups, folders) = Default::default();
    let scans = vec![(PathBuf::from("the command line"), scan(&files_read.preamble))];
    let mut survey = Survey { store, started, files, scans, text_sizes, lookups, folders };
    for path in &files_read.texts {
        survey.add_file(path, true)?;
    }
    // This comes before the binaries, since an option can name a header, which must be scanned.
    survey.follow_names(files_read)?;
    for path in &files_read.binaries {
        survey.add_file(path, false)?;
    }
    for path in &files_read.watched {
        if survey.look_up(path)?.is_some() {
            survey.add_file(path, false)?;
        }
    }

    Ok(survey.into_manifest())
}

impl Survey<'_> {
    fn follow_names(&mut self, files_read: &FilesRead) -> Result<(), String> {
        let mut tried = HashSet::new();
        let mut next = 0;
        while let Some((path, scan)) = self.scans.get(next) {
            if let Some(why_uncacheable) = scan.why_uncacheable {
                return Err(format!("{} {why_uncacheable}", path.display()));
            }
            let mut included = scan.includes.clone();
            if scan.has_computed_include {
                if !files_read.is_complete {
                    return Err(format!(
                        "{} includes a header named by a macro, which was not listed",
                        path.display()
                    ));
                }
                included.extend(spellings(files_read, folder_of(path)));
            }
            for candidate in candidates(&included, &[folder_of(path)], files_read, &mut tried) {
                // A compiler can list a header under another path: an absolute one, or that of an identical file.
                let found = self.look_up(&candidate)?;
                if found
                    .is_some_and(|found| !files_read.is_complete || self.text_sizes.contains(&found.len()))
                {
                    self.add_file(&candidate, true)?;
                }
            }
            next += 1;
        }
        self.refuse_precompiled(files_read)?;
        // A test in a macro looks beside the file that uses the macro, which could be any.
        let is_computed = self.scans.iter().any(|(_, scan)| scan.has_computed_test);
        let testers: BTreeSet<&Path> = self.scans.iter().map(|(path, _)| folder_of(path)).collect();
        let testers: Vec<&Path> = testers.into_iter().collect();
        let mut tested = Vec::new();
        for (_, scan) in &self.scans {
            let values = scan.macro_values.iter().filter(|_| is_computed);
            tested.extend(scan.tests.iter().chain(values).cloned());
        }
        for path in candidates(&tested, &testers, files_read, &mut tried) {
            self.look_up(&path)?;
        }
        Ok(())
    }

    /// GCC takes `NAME.gch` for a header that a source includes, and then lists neither it nor what it was made of.
    /// For a header on the command line, clang takes other endings too.
    fn refuse_precompiled(&mut self, files_read: &FilesRead) -> Result<(), String> {
        let command_line = &self.scans[0].1;
        let mut paths = Vec::new();
        for header in candidates(&command_line.includes, &[Path::new(".")], files_read, &mut HashSet::new()) {
            paths.extend(["gch", "pch", "pth"].map(|ending| header.with_added_extension(ending)));
        }
        let sources = &files_read.texts[..files_read.source_count];
        for (source, scan) in self.scans.iter().filter(|(path, _)| sources.contains(path)) {
            let mut names = scan.includes.clone();
            if scan.has_computed_include {
                names.extend(spellings(files_read, folder_of(source)));
                names.extend([scan, command_line].iter().flat_map(|scan| scan.path_words.clone()));
            }
            let headers = candidates(&names, &[folder_of(source)], files_read, &mut HashSet::new());
            paths.extend(headers.iter().map(|header| header.with_added_extension("gch")));
        }
        for path in paths {
            if self.look_up(&path)?.is_some() || is_precompiled_folder(&path) {
                return Err(format!("{} is a precompiled header", path.display()));
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, is_text: bool) -> Result<(), String> {
        if self.files.contains_key(path.as_os_str()) {
            return Ok(());
        }
        let unreadable = |error| format!("cannot read {}: {error}", path.display());
        let metadata = fs::metadata(path).map_err(unreadable)?;
        if !metadata.is_file() || is_text && metadata.len() > TEXT_LIMIT {
            return Err(format!("{} is not a plain file of up to 256 MiB", path.display()));
        }
        let hash = if is_text {
            let text = fs::read(path).map_err(unreadable)?;
            self.scans.push((path.into(), scan(&text)));
            self.text_sizes.insert(metadata.len());
            digest::of(&text)
        } else {
            self.store.hash(path, &metadata).map_err(unreadable)?
        };
        // The stamp is checked after the file is read, so that the hash is of what the compiler saw.
        self.folder(folder_of(path))?;
        let stamp =
            Stamp::of(&self.unchanged(path)?.ok_or_else(|| changed(path))?).if_old_enough(self.started);
        self.files.insert(path.into(), Content { path: path.into(), hash, stamp });
        Ok(())
    }

    /// Notes whether `path` is a file, under the nearest folder above it that exists.
    fn look_up(&mut self, path: &Path) -> Result<Option<Metadata>, String> {
        let mut below = path;
        while self.folder(folder_of(below))?.is_none() && folder_of(below) != below {
            below = folder_of(below);
        }
        let folder = folder_of(below);
        let first_step = fs::symlink_metadata(below);
        let found = if first_step.is_ok() { self.unchanged(path)?.filter(Metadata::is_file) } else { None };
        // A link's target can come and go, and a locked folder can open, with no change to this folder.
        let is_direct = match first_step {
            Ok(step) => step.is_file(),
            Err(error) => error.kind() == std::io::ErrorKind::NotFound,
        };
        let name = path.strip_prefix(folder).unwrap_or(path);
        self.lookups.entry((folder.into(), is_direct)).or_default().insert(name.into(), found.is_some());
        Ok(found)
    }

    /// The stamp of `path` if it is a folder. It and those above it must not have been swapped meanwhile.
    fn folder(&mut self, path: &Path) -> Result<Option<Stamp>, String> {
        if let Some(known) = self.folders.get(path.as_os_str()) {
            return Ok(*known);
        }
        if folder_of(path) != path {
            self.folder(folder_of(path))?;
        }
        let stamp = self.unchanged(path)?.filter(Metadata::is_dir).map(|metadata| Stamp::of(&metadata));
        self.folders.insert(path.into(), stamp);
        Ok(stamp)
    }

    /// What is at `path`, if it was there when the compiler started. A file that went from A to B and back
    /// shows in its ctime.
    fn unchanged(&self, path: &Path) -> Result<Option<Metadata>, String> {
        let is_recent = |metadata: &Metadata| {
            let stamp = Stamp::of(metadata);
            // A file system that keeps only seconds rounds down, by up to two.
            let slack = if stamp.changed % SECOND == 0 { 2 * SECOND } else { 0 };
            // Files come and go in a folder all the time, which sets both times. A move sets only one.
            stamp.changed + slack >= self.started
                && !(metadata.is_dir() && stamp.modified + slack >= self.started)
        };
        let Ok(own) = fs::symlink_metadata(path) else { return Ok(None) };
        let target = if own.is_symlink() { fs::metadata(path).ok() } else { Some(own.clone()) };
        if is_recent(&own) || target.as_ref().is_some_and(is_recent) {
            Err(changed(path))
        } else {
            Ok(target)
        }
    }

    fn into_manifest(self) -> Manifest {
        let group = |((folder, is_direct), names): ((OsString, bool), BTreeMap<OsString, bool>)| {
            let list = |wanted: bool| {
                let names = names.iter().filter(|(_, is_file)| **is_file == wanted);
                names.flat_map(|(name, _)| [name.as_encoded_bytes(), b"\0"]).collect::<Vec<_>>().concat()
            };
            let stamp = self.folders.get(&folder).and_then(|stamp| (*stamp)?.if_old_enough(self.started));
            Lookups {
                stamp: stamp.filter(|_| is_direct),
                folder,
                is_direct,
                present: list(true),
                absent: list(false),
            }
        };
        let folders = self.lookups.into_iter().map(group).collect();
        Manifest { files: self.files.into_values().collect(), folders, working_folder: None }
    }
}

fn changed(path: &Path) -> String {
    format!("{} changed during the compile", path.display())
}

/// The folder that `path` is in. That of `.` and of `/` is itself.
fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        parent => parent.unwrap_or(path),
    }
}

/// The paths not yet `tried` at which `names` could be found by files in the folders `beside`.
fn candidates(
    names: &[Name],
    beside: &[&Path],
    files_read: &FilesRead,
    tried: &mut HashSet<OsString>,
) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for name in names {
        let own = beside.iter().copied().filter(|_| name.is_quoted);
        for folder in own.chain(files_read.search.iter().map(PathBuf::as_path)) {
            let name = as_path(&name.text);
            let path = if folder == Path::new(".") { name.into() } else { folder.join(name) };
            if tried.insert(path.clone().into()) {
                paths.push(path);
            }
        }
    }
    paths
}

/// Every way in which a macro could have named one of the files read: each tail of its path, and the path
/// from a folder searched, which may start with `..`.
fn spellings(files_read: &FilesRead, beside: &Path) -> Vec<Name> {
    let mut names = BTreeSet::new();
    for path in &files_read.texts {
        let folders = files_read.search.iter().map(PathBuf::as_path).chain([beside, Path::new("")]);
        names.extend(
            folders
                .chain(path.ancestors().skip(1).take(3))
                .filter_map(|folder| path.strip_prefix(folder).ok()),
        );
    }
    names
        .into_iter()
        .map(|name| Name { text: name.as_os_str().as_encoded_bytes().into(), is_quoted: true })
        .collect()
}
