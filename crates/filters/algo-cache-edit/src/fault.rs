//! What can go wrong when a consumer loads a line.

use crate::cache::{Cache, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Effect {
    /// Nothing of the file is loaded.
    DropsFile,
    /// The consumer raises an error.
    Throws,
    SkipsRow,
    /// An earlier entry of the same key is used instead.
    Shadowed,
    /// The row is loaded with values that were never tuned.
    Torn,
    /// The row is loaded although it was tuned for another version.
    Stale,
}

impl Effect {
    pub fn name(self) -> &'static str {
        match self {
            Self::DropsFile => "drops the file",
            Self::Throws => "throws",
            Self::SkipsRow => "skips the row",
            Self::Shadowed => "shadows the entry",
            Self::Torn => "loads a torn row",
            Self::Stale => "loads a stale row",
        }
    }
}

/// An effect and its cause.
pub type Fault = (Effect, String);

/// What UTF-8's byte-order mark does to a reader.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Fatal,
    Harmless,
}

/// Why the first line would not be recognised by a reader that compares bytes.
pub fn first_line_fault(cache: &Cache, index: usize, wanted: Role, what: &str, mark: Mark) -> Option<Fault> {
    if index > 0 {
        return None;
    }
    let cause = if cache.has_mark && (mark == Mark::Fatal || !cache.was_utf8) {
        "the file starts with a byte-order mark".into()
    } else if cache.lines[0].role != wanted {
        format!("line 1 is not the {what}")
    } else if cache.line_end(0).contains(&b'\r') {
        format!("the {what} ends in CR (CRLF line ends)")
    } else {
        return None;
    };
    Some((Effect::DropsFile, cause))
}
