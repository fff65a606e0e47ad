//! Runs a compiler process, which never outlives its time limit or this process.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use child::End;

const LOG_LIMIT: u64 = 16 << 20;
/// How a compiler's message ends when the machine failed it, and not the source.
const MACHINE_FAULTS: [&str; 3] =
    ["No space left on device", "Disk quota exceeded", "Resource temporarily unavailable"];

/// Gives how the compiler ended and what it printed. Its temporary files go to `scratch`, so a crash leaves
/// none behind. The error is a compiler that could not be started, or trouble with the machine.
pub fn run(mut command: Command, scratch: &Path, timeout: Option<Duration>) -> Result<(End, String)> {
    run_with_log(&mut command, scratch, timeout)
        .with_context(|| format!("cannot run {}", command.get_program().display()))
}

fn run_with_log(
    command: &mut Command,
    scratch: &Path,
    timeout: Option<Duration>,
) -> io::Result<(End, String)> {
    let mut file: File = tempfile::tempfile_in(scratch)?;
    // We parse some of what it prints, and a log is replayed to users in any locale.
    command.env("TMPDIR", scratch).env("LC_ALL", "C");
    command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file.try_clone()?);
    let end = child::group::run(command, timeout)?;
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(LOG_LIMIT).read_to_end(&mut bytes)?;
    let log = String::from_utf8_lossy(&bytes).into_owned();
    if !end.is_success() {
        if let Some(line) = log.lines().find(|line| tells_of_machine_fault(line)) {
            return Err(child::machine_trouble(cli::excerpt(line, 300)));
        }
        // On a full disk the compiler's complaint may not have reached the log either.
        tempfile::tempfile_in(scratch)?.write_all(b"\n")?;
    }
    Ok((end, log))
}

fn tells_of_machine_fault(line: &str) -> bool {
    // The assembler puts the system's message in quotes.
    MACHINE_FAULTS.iter().any(|fault| line.trim_end_matches('\'').ends_with(fault))
}

/// The reason to give for a compiler that ended badly. Its log tells more than its exit status would.
pub fn complaint(compiler: &str, end: &End) -> String {
    match end {
        End::Exited(_) => format!("{compiler} failed"),
        End::Signaled(_) => format!("{compiler} crashed, {end}"),
        _ => format!("{compiler} {end}"),
    }
}
