//! Whether a side that ran in its own tree used that tree's code, and not the checkout's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::folder::Folder;
use crate::opened_files::{OpenedFiles, folders_in};
use crate::own_code::{self, Code};
use crate::used_files::UsedFiles;

/// The watch over one run.
pub struct TreeCheck<'a> {
    checkout: &'a Path,
    /// The trees of all sides.
    trees: Vec<&'a Path>,
    own: &'a Path,
    in_checkout: OpenedFiles,
    in_own: OpenedFiles,
}

impl<'a> TreeCheck<'a> {
    pub fn start(checkout: &'a Path, trees: Vec<&'a Path>, own: &'a Path) -> Result<Self> {
        let folders = folders_in(&trees);
        let (in_checkout, in_own) =
            (OpenedFiles::watch(checkout, &folders)?, OpenedFiles::watch(own, &folders)?);
        Ok(Self { checkout, trees, own, in_checkout, in_own })
    }

    /// Judges the run, whose build is `folder` among `all`. `used` gives its programs and libraries, and may
    /// itself open files.
    pub fn finish(self, used: impl FnOnce() -> UsedFiles, folder: &Folder, all: &[&Folder]) -> Code {
        let (in_checkout, in_own) = (self.in_checkout.finish(), self.in_own.finish());
        let used = used();
        let differs = |path: &&PathBuf| {
            let copies: Vec<PathBuf> = self.trees.iter().map(|tree| tree.join(path)).collect();
            let is_in_any = copies.iter().any(|copy| copy.is_file());
            is_in_any && !copies.windows(2).all(|pair| own_code::have_same_content(&pair[0], &pair[1]))
        };
        if let Some(path) = in_checkout.iter().find(differs) {
            return Code::Foreign(format!(
                "the run read {}, which differs between the sides, from your checkout; name it by a relative path",
                self.checkout.join(path).display()
            ));
        }
        let home = self.own.parent().unwrap_or(self.own);
        let (own_loads, other_loads): (BTreeSet<&PathBuf>, BTreeSet<&PathBuf>) =
            used.loaded.iter().partition(|file| file.starts_with(home));
        for file in other_loads {
            // A tree links to what the sides are meant to share, such as a virtual environment.
            let is_shared = |path: &Path| self.own.join(path).canonicalize().ok() == file.canonicalize().ok();
            let is_in_a_build = self.trees.iter().any(|tree| file.starts_with(tree));
            if !is_in_a_build
                && file.strip_prefix(self.checkout).is_ok_and(|path| {
                    !is_shared(path) && !own_code::have_same_content(file, &self.own.join(path))
                })
            {
                let seen = format!("the run used {}, which was built in your checkout", file.display());
                return Code::Foreign(seen + "; give --build, and name it by a relative path");
            }
            if let Some(passed_over) = own_code::own_version(file, folder, all) {
                return Code::Foreign(format!(
                    "the run used {} in place of {}",
                    file.display(),
                    passed_over.display()
                ));
            }
        }
        let lent = builds::lent_to(self.own);
        let is_lent = |path: &PathBuf| lent.iter().any(|lent| path.starts_with(lent));
        let mut own: BTreeSet<PathBuf> = in_own.into_iter().filter(|path| !is_lent(path)).collect();
        if folder.real != self.own {
            let installed = own_loads
                .into_iter()
                .chain(&used.named)
                .filter_map(|file| file.strip_prefix(&folder.real).ok());
            own.extend(installed.map(Path::to_owned));
        }
        if own.is_empty() {
            return Code::Foreign(format!("the run from {} read no file of that commit", self.own.display()));
        }
        Code::Own(own_code::list(&own))
    }
}
