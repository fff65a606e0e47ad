//! What a compile gives: an artefact or a failure.

use std::fs::File;
use std::path::PathBuf;

use child::Scratch;
use records::Record;

use crate::resources;

/// What a compiler built, or why it rejected the source. Trouble in running the compiler is an error instead.
pub type Outcome<T> = Result<T, Failure>;

/// A compiled kernel.
#[derive(Debug)]
pub struct Artifact {
    /// A plain loadable file, or the folder of [`crate::Cache::folder`]. It lasts as long as this value.
    pub path: PathBuf,
    /// Names the request and all of its inputs.
    pub key: String,
    /// Whether it came from the store.
    pub hit: bool,
    /// What the compiler printed, on a hit too.
    pub log: String,
    /// Each name expression with its lowered name.
    pub symbols: Vec<(String, String)>,
    /// The architecture that it is for, if one was given or found.
    pub arch: Option<String>,
    /// Why the same request will be compiled again.
    pub uncached: Option<String>,
    pub(crate) hold: Hold,
}

/// What keeps an artefact's path valid.
#[derive(Debug)]
pub(crate) enum Hold {
    /// A shared lock, which eviction respects.
    Stored {
        _lock: File,
    },
    Temporary(Scratch),
}

impl Artifact {
    /// The symbol for the name expression `name`, or else `name` itself.
    pub fn symbol<'a>(&'a self, name: &'a str) -> &'a str {
        self.symbols.iter().find(|(expression, _)| expression == name).map_or(name, |(_, lowered)| lowered)
    }

    /// Sets `registers`, `spill_bytes` and the like: those of `kernel`, or else the highest of any kernel.
    pub fn describe(&self, kernel: Option<&str>, record: &mut Record) {
        resources::describe(&self.log, kernel.map(|name| self.symbol(name)), record);
    }

    /// The log without the resource report that we asked for.
    pub fn warnings(&self) -> String {
        resources::without_report(&self.log)
    }

    /// Leaves a file that is not in the store behind, for whoever is told its path.
    pub fn outlive(&mut self) {
        if let Hold::Temporary(folder) = &mut self.hold {
            folder.keep();
        }
    }
}

/// A compile that gave nothing to load.
#[derive(Clone, Debug)]
pub struct Failure {
    /// One line, with the first error.
    pub reason: String,
    /// All that the compiler printed.
    pub log: String,
}

impl Failure {
    /// A failure whose reason is `what` and the first error in `log`.
    pub fn new(what: impl std::fmt::Display, log: String) -> Self {
        let lines = || log.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_error = |line: &&str| {
            let line = line.to_ascii_lowercase();
            ["error:", "error #", "error  ", "fatal  ", "undefined reference"]
                .iter()
                .any(|mark| line.contains(mark))
        };
        // Python tells of the error only after the traceback.
        let is_heading = |line: &&str| line.ends_with("Traceback (most recent call last):");
        let reason =
            match lines().filter(|line| !is_heading(line)).find(is_error).or_else(|| lines().next_back()) {
                Some(line) => format!("{what}: {}", cli::excerpt(line, 400)),
                None => what.to_string(),
            };
        Self { reason, log }
    }
}
