//! One run's output: in the record, or in a file.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use records::{Record, field};
use tempfile::NamedTempFile;

/// A longer log goes to a file even without `--log-dir`. Escaped, this much still fits in a line.
const INLINE_LIMIT: usize = 16 << 20;
/// How much of a log in a file stays at hand for messages.
const TAIL_LENGTH: usize = 8 << 10;

pub struct Log {
    /// The whole log while there is no file, and only its end once there is one.
    recent: Vec<u8>,
    file: Option<NamedTempFile>,
}

impl Log {
    pub fn new(folder: Option<&Path>) -> io::Result<Self> {
        Ok(Self { recent: Vec::new(), file: folder.map(create).transpose()? })
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.keep(bytes).map_err(|error| io::Error::new(error.kind(), format!("cannot keep a log: {error}")))
    }

    fn keep(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.recent.extend_from_slice(bytes);
        match &mut self.file {
            Some(file) => file.write_all(bytes)?,
            None if self.recent.len() > INLINE_LIMIT => {
                self.file.insert(create(&std::env::temp_dir())?).write_all(&self.recent)?
            }
            None => return Ok(()),
        }
        self.recent.drain(..self.recent.len().saturating_sub(TAIL_LENGTH));
        Ok(())
    }

    /// The end of the log.
    pub fn tail(&self) -> String {
        String::from_utf8_lossy(&self.recent[self.recent.len().saturating_sub(TAIL_LENGTH)..]).into_owned()
    }

    /// The last line that is not blank, shortened for a message.
    pub fn last_line(&self) -> Option<String> {
        self.tail().lines().map(str::trim).rfind(|line| !line.is_empty()).map(|line| cli::excerpt(line, 200))
    }

    /// Sets `log` or `log_file`.
    pub fn attach(self, record: &mut Record) -> io::Result<()> {
        if let Some(file) = self.file {
            let (_, path): (_, PathBuf) = file.keep()?;
            record.set_text(field::LOG_FILE, &cli::paths::to_text(path));
            return Ok(());
        }
        let text = String::from_utf8_lossy(&self.recent);
        if text.as_bytes() != self.recent {
            record.warn("the output was not valid UTF-8; the bad bytes are shown as U+FFFD");
        }
        record.set_text(field::LOG, &text);
        Ok(())
    }
}

/// A new file with a name that no run of any process has had.
fn create(folder: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("run-").rand_bytes(10).suffix(".log").permissions(Permissions::from_mode(0o666));
    builder.tempfile_in(std::path::absolute(folder)?)
}
