//! The files that a command which is run many times depends on, for a journal that holds its results.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use journal::Time;

use crate::fingerprint::Fingerprint;
use crate::indirect;
use crate::named::Names;

/// The name of each file, by the state of its content. A folder may thus be moved without voiding any result.
pub type FileStates = BTreeMap<String, String>;

/// The programs and sources that a command names or leads to, as they were when this was made.
pub struct UsedFiles(Fingerprint);

impl UsedFiles {
    /// Looks at the files that the `words` of a command stand for.
    pub fn of(words: &[String]) -> Self {
        let mut files = BTreeSet::new();
        for name in Names::of(&shell::join(words)).with_folders() {
            files.extend(name.files(&[]).iter().filter_map(|file| file.canonicalize().ok()));
            files.extend(indirect::files(&name, &[]));
        }
        Self(Fingerprint::of_files(&files.into_iter().collect::<Vec<PathBuf>>()))
    }

    /// The files that nothing has written since. Those that the command itself builds are thereby left out.
    pub fn untouched(&self) -> FileStates {
        let name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
        let untouched = self.0.stamps().filter(|(_, stamp)| stamp.is_untouched());
        untouched.map(|(path, stamp)| (stamp.state(), name(path))).collect()
    }

    /// The name of a file among `earlier` that the command no longer uses in that state.
    pub fn first_changed<'a>(&self, earlier: &'a FileStates) -> Option<&'a str> {
        let now: BTreeSet<String> = self.0.stamps().map(|(_, stamp)| stamp.state()).collect();
        earlier.iter().find(|(state, _)| !now.contains(*state)).map(|(_, name)| name.as_str())
    }

    /// The path of a file that was written after `time`.
    pub fn first_younger_than(&self, time: Time) -> Option<&str> {
        self.0.stamps().find(|(_, stamp)| stamp.mtime > time).map(|(path, _)| path.as_str())
    }
}
