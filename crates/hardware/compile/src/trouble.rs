//! Tells trouble with the machine from a kernel that does not compile.
//!
//! A compiler that runs out of disk fails just like one that meets a syntax error. Reporting that as the
//! kernel's failure would make a tuner drop a good configuration, so it is an error instead, for
//! which [`child::is_machine_trouble`] holds.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use child::machine_trouble;
use rustix::process::{Resource, getrlimit};

use crate::artifact::Failure;

/// The C library's words for a write that found no room. Compilers run in the C locale.
const NO_ROOM: [&str; 4] =
    ["No space left on device", "Disk quota exceeded", "File too large", "File size limit exceeded"];
/// The C library's words for other errors that no source can be blamed for.
const OTHER_CAUSES: [&str; 4] =
    ["Read-only file system", "Input/output error", "Cannot allocate memory", "Too many open files"];
/// The size of the trial write after a compile. It spans several blocks of any usual file system.
const TRIAL_BYTES: u64 = 64 << 10;
/// With less room than this, a compiler may have filled the disk with temporary files that it then removed.
const AMPLE_BYTES: u64 = 256 << 20;

/// Marks `error`, from making a temporary folder or file, as trouble with the machine.
pub fn in_temporary_folder(error: io::Error) -> io::Error {
    machine_trouble(format!(
        "cannot write to the temporary folder {}: {error}",
        std::env::temp_dir().display()
    ))
}

/// Fails if the machine may have spoilt a compile that succeeded in `scratch` and printed `log`. A script that
/// ignores a failed write leaves half a kernel, or half a list of its inputs, and that must not be cached.
pub fn check_success(log: &str, scratch: &Path) -> Result<()> {
    check_log(log, &NO_ROOM)?;
    try_writing(scratch)
}

/// Fails if the machine, and not the source, may be why a compile in `scratch` failed.
pub fn check_failure(failure: &Failure, scratch: &Path) -> Result<()> {
    check_log(&failure.log, &[NO_ROOM, OTHER_CAUSES].concat())?;
    try_writing(scratch)?;
    // A compiler that fills the disk may be unable to write its own error message.
    if failure.log.trim().is_empty() && room_in(scratch) < AMPLE_BYTES {
        let message = format!(
            "{} without a message, and the temporary folder {} is nearly full",
            failure.reason,
            std::env::temp_dir().display()
        );
        return Err(machine_trouble(message).into());
    }
    Ok(())
}

fn check_log(log: &str, causes: &[&str]) -> Result<()> {
    for line in log.lines() {
        // Compilers indent the source lines that they quote, and repeat the text of `#error` and assertions.
        let quotes_source =
            line.starts_with([' ', '\t']) || line.contains("#error") || line.contains("assert");
        if !quotes_source && causes.iter().any(|cause| line.contains(cause)) {
            let message = format!("the compiler could not work: {}", cli::excerpt(line, 400));
            return Err(machine_trouble(message).into());
        }
    }
    Ok(())
}

fn try_writing(scratch: &Path) -> Result<()> {
    // A write past the limit on a file's size would kill this process.
    let zeros = vec![0; TRIAL_BYTES.min(file_size_limit()) as usize];
    let mut file = tempfile::tempfile_in(scratch).map_err(in_temporary_folder)?;
    Ok(file.write_all(&zeros).map_err(in_temporary_folder)?)
}

/// The size of the largest file that this process could write in `folder`, as far as the system tells.
fn room_in(folder: &Path) -> u64 {
    let free =
        rustix::fs::statvfs(folder).map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    free.min(file_size_limit())
}

fn file_size_limit() -> u64 {
    getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX)
}
