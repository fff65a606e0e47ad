//! Users' TOML files, read so that every error names file, line and cause.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use input::{Input, Line};
use serde::de::DeserializeOwned;
pub use toml::Spanned;

/// The size of the largest file, in bytes.
const SIZE_LIMIT: usize = 16 << 20;

/// The text of a small file, with LF line ends whatever it was saved with.
pub struct Source {
    /// What messages call the file.
    pub name: String,
    /// The content of the file.
    pub text: String,
}

impl Source {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_input(Input::open(path)?)
    }

    /// Reads all of `input`.
    pub fn from_input(input: Input<'_>) -> Result<Self> {
        let (mut input, mut line) = (input.with_limit(SIZE_LIMIT), Line::default());
        let (name, mut text) = (input.name().to_owned(), String::new());
        while input.read(&mut line)? {
            text += str::from_utf8(line.content())
                .map_err(|_| input.error(line.number, "the line is not UTF-8"))?;
            text.push('\n');
            ensure!(text.len() <= SIZE_LIMIT, "{name}: larger than the limit of {} MiB", SIZE_LIMIT >> 20);
        }
        Ok(Self { name, text })
    }

    /// The text as TOML.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text)
            .map_err(|error| self.error_at(error.span().map_or(0, |span| span.start), error.message().trim()))
    }

    /// An error in a value that was parsed from this text.
    pub fn error<T>(&self, value: &Spanned<T>, cause: impl Display) -> anyhow::Error {
        self.error_at(value.span().start, cause)
    }

    /// An error at a byte offset.
    pub fn error_at(&self, offset: usize, cause: impl Display) -> anyhow::Error {
        anyhow!("{}: {cause}", self.place(offset))
    }

    /// The `file:line` of a byte offset.
    pub fn place(&self, offset: usize) -> String {
        let line = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        format!("{}:{line}", self.name)
    }
}
