//! Keeps a process's report and events in the library's folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process;

use crate::events::EVENTS_EXTENSION;
use crate::report::{REPORT_EXTENSION, Report};
use crate::system;

/// Saves `report` under a name of its own. A pid alone is not one: `exec` keeps it, and containers repeat it.
pub fn create(report: Report) -> Option<PathBuf> {
    let folder = system::own_folder()?;
    for number in 0.. {
        let path = folder.join(format!("{}-{number}.{REPORT_EXTENSION}", process::id()));
        match File::create_new(&path) {
            Ok(_) => {
                save(&path, report);
                return Some(path);
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => {
                complain(&path, &error);
                break;
            }
        }
    }
    None
}

/// Replaces the report in one step. If that fails, the one before it stays, and is not finished.
pub fn save(path: &Path, mut report: Report) {
    report.pid = process::id();
    let draft = path.with_extension("draft");
    let saved = fs::write(&draft, report.to_string()).and_then(|()| fs::rename(&draft, path));
    if let Err(error) = saved
        && report.is_finished
    {
        complain(path, &error);
    }
}

/// Appends to the events beside the report at `path`. The file is not kept open, since a program may close
/// descriptors that it does not know, and then use their numbers for its own files.
pub fn append_events(path: &Path, bytes: &[u8]) -> io::Result<()> {
    File::options().append(true).create(true).open(path.with_extension(EVENTS_EXTENSION))?.write_all(bytes)
}

fn complain(path: &Path, error: &io::Error) {
    let _ = writeln!(io::stderr(), "kernel-trace: cannot write {}: {error}", path.display());
}
