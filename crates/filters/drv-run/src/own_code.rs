//! Checks whether the files that a run used are those of its own build.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use records::{Record, field};

use crate::folder::{self, Folder};
use crate::relocate::PREFIX_VARIABLE;
use crate::used_files::UsedFiles;

/// A record names at most this many files.
const MOST_NAMED: usize = 4;

/// Which code a run has measured.
#[derive(PartialEq, Eq)]
pub enum Code {
    /// Its own build's, of which it used these files.
    Own(String),
    /// It is not shown to be its own build's, for this reason.
    Foreign(String),
}

impl Code {
    /// Sets `own_code` or `foreign_code`.
    pub fn describe(&self, record: &mut Record) {
        match self {
            Self::Own(files) => record.set_text(field::OWN_CODE, files),
            Self::Foreign(seen) => record.set_text(field::FOREIGN_CODE, seen),
        }
    }
}

/// Whether the run that `used` these files has measured the build in `own`.
pub fn judge(used: &UsedFiles, own: &Folder, all: &[&Folder]) -> Code {
    // A command that reads the variable may change its folder, so its relative paths could lie anywhere.
    let is_certain = |file: &&PathBuf| !used.reads_prefix || file.starts_with(&own.path);
    let files: Vec<&PathBuf> = used.named.iter().filter(is_certain).chain(&used.loaded).collect();
    let real: BTreeSet<PathBuf> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
    let run = format!("the run from {}", own.real.display());
    for file in &files {
        if let Some(passed_over) = own_version(file, own, all).filter(|version| !real.contains(version)) {
            let seen = format!(
                "{run} used {} in place of {}; a script finds its build in ${PREFIX_VARIABLE}",
                file.display(),
                passed_over.display()
            );
            return Code::Foreign(seen);
        }
    }
    let places: BTreeSet<PathBuf> = files.iter().filter_map(|file| place_if_own(file, own, all)).collect();
    if !places.is_empty() {
        Code::Own(list(&places))
    } else if used.reads_prefix {
        Code::Own(format!("chosen through {PREFIX_VARIABLE}"))
    } else {
        let seen = format!(
            "{run} used no program, script or library of that folder, only {}; name the program by its path in \
             the build, or start it from ${PREFIX_VARIABLE}",
            list(&used.named)
        );
        Code::Foreign(seen)
    }
}

/// The path of `file` within `own`, if it lies there and is not the very file that another build has too.
fn place_if_own(file: &Path, own: &Folder, all: &[&Folder]) -> Option<PathBuf> {
    let (_, place) = folder::locate(file, all).filter(|(holder, _)| holder.real == own.real)?;
    // Python follows no link to find its environment, so a linked interpreter still loads that one's packages.
    let is_environment = own.real.join("pyvenv.cfg").exists();
    let real = file.canonicalize().ok()?;
    let mut others = all.iter().filter(|other| other.real != own.real);
    let is_shared =
        others.any(|other| other.real.join(&place).canonicalize().is_ok_and(|theirs| theirs == real));
    (is_environment || !is_shared).then_some(place)
}

/// The real path of the build's own version of `file`, if `file` lies elsewhere and differs from it.
pub fn own_version(file: &Path, own: &Folder, all: &[&Folder]) -> Option<PathBuf> {
    let mut places: Vec<PathBuf> = Vec::new();
    match folder::locate(file, all) {
        Some((holder, _)) if holder.real == own.real => return None,
        Some((_, place)) => places.push(place),
        // The build may be a copy of a third folder, so any end of the path can be the place within it.
        None => places.extend(
            file.ancestors().filter_map(|start| file.strip_prefix(start).ok()).skip(1).map(Path::to_owned),
        ),
    }
    places
        .extend(["lib", "lib64"].map(|folder| Path::new(folder).join(file.file_name().unwrap_or_default())));
    let versions = places.iter().filter(|place| place.is_relative()).map(|place| own.real.join(place));
    let version =
        versions.into_iter().find(|version| run_folder::is_program(version))?.canonicalize().ok()?;
    (!have_same_content(file, &version)).then_some(version)
}

pub fn have_same_content(a: &Path, b: &Path) -> bool {
    let (Ok(a), Ok(b)) = (File::open(a), File::open(b)) else { return false };
    let length = |file: &File| file.metadata().map(|about| about.len()).ok();
    let bytes = |file: File| BufReader::new(file).bytes().map_while(Result::ok);
    length(&a) == length(&b) && bytes(a).eq(bytes(b))
}

pub fn list(files: &BTreeSet<PathBuf>) -> String {
    cli::first_few(files.iter().map(|file| file.display()), MOST_NAMED)
}
