//! The program that loads a cache, and the syntax that it reads.

/// Where a format has its header lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Headers {
    OnceAtTop,
    BeforeEachEntry,
    /// The format has no header lines, and its columns are fixed.
    Implied,
}

#[derive(PartialEq, Eq)]
pub struct Consumer {
    /// The name of the program, which no other consumer has.
    pub name: &'static str,
    /// What people call its cache.
    pub cache_name: &'static str,
    pub headers: Headers,
    /// What the consumer writes before each header and entry.
    pub indent: &'static str,
    pub knows_quotes: bool,
    pub knows_comments: bool,
    pub ignores_extra_cells: bool,
    /// Of several stamps in one file, the consumer checks the last rather than the first.
    pub checks_last_stamp: bool,
}

impl Consumer {
    /// A consumer that reads one header and splits lines at every comma. A format says how its own differs.
    pub const fn plain(name: &'static str, cache_name: &'static str) -> Self {
        Self {
            name,
            cache_name,
            headers: Headers::OnceAtTop,
            indent: "",
            knows_quotes: false,
            knows_comments: false,
            ignores_extra_cells: false,
            checks_last_stamp: false,
        }
    }

    pub fn has_one_header(&self) -> bool {
        self.headers == Headers::OnceAtTop
    }

    pub fn repeats_header(&self) -> bool {
        self.headers == Headers::BeforeEachEntry
    }
}
