//! `--result-file`: a file that the command writes, and that joins its log.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::log::Log;

/// The file during one run. Other runs that write into its folder wait until this is dropped.
pub struct ResultFile<'a> {
    path: &'a Path,
    _locked_folder: File,
}

impl<'a> ResultFile<'a> {
    /// Waits for its turn, and dates what an earlier run left to 1970, so that it is not taken for this run's.
    pub fn before_run(path: &'a Path) -> Result<Self> {
        let prepare = || -> io::Result<File> {
            // The command may make the file's folder itself.
            let absolute = std::path::absolute(path)?;
            let folder = std::env::current_dir().ok().filter(|current| absolute.starts_with(current));
            let folder = File::open(folder.as_deref().or(absolute.parent()).unwrap_or(&absolute))?;
            folder.lock()?;
            match File::open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                earlier => earlier?.set_modified(SystemTime::UNIX_EPOCH)?,
            }
            Ok(folder)
        };
        let folder = prepare().with_context(|| format!("cannot use the result file {}", path.display()))?;
        Ok(Self { path, _locked_folder: folder })
    }

    /// Adds the file to `log`. The inner error says why the run has no result.
    pub fn add_to(self, log: &mut Log) -> io::Result<Result<(), String>> {
        let name = self.path.display();
        let is_new = |file: &File| {
            file.metadata().and_then(|about| about.modified()).ok() != Some(SystemTime::UNIX_EPOCH)
        };
        let Some(file) = File::open(self.path).ok().filter(is_new) else {
            return Ok(Err(format!("the command did not write {name}")));
        };
        log.append(b"\n")?;
        let (mut text, mut buffer) = (input::decode(input::unpack(file)), vec![0; 1 << 16]);
        loop {
            match text.read(&mut buffer) {
                Ok(0) => return Ok(Ok(())),
                Ok(count) => log.append(&buffer[..count])?,
                Err(error) => return Ok(Err(format!("cannot read {name}: {error}"))),
            }
        }
    }
}
