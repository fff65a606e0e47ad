//! Reads a description's file.

use std::path::{Path, PathBuf};

use anyhow::Result;
use config::Source;

use super::{arguments, schema};

/// A description, with its text for error messages.
pub struct Description {
    pub source: Source,
    pub file: schema::File,
    /// What its paths are relative to.
    pub folder: PathBuf,
}

impl Description {
    pub fn read(path: &Path) -> Result<Self> {
        let source = Source::read(path)?;
        let file: schema::File = source.parse()?;
        for argument in &file.arguments {
            arguments::validate(argument.get_ref()).map_err(|cause| source.error(argument, cause))?;
        }
        Ok(Self { source, file, folder: path.parent().unwrap_or(path).into() })
    }
}
