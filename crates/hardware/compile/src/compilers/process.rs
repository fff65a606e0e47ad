//! Runs a compiler process. Several threads do so at once, which a `child::Supervisor` does not allow.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use child::End;
use rustix::process::{Pid, Signal, kill_process_group};

const LOG_LIMIT: u64 = 16 << 20;

/// How it ended and what it printed. Its temporary files go to `scratch`, so a crash leaves none behind.
pub fn run(mut command: Command, scratch: &Path, timeout: Option<Duration>) -> Result<(End, String)> {
    let program = command.get_program().to_owned();
    let mut run = || -> io::Result<(End, String)> {
        let mut log: File = tempfile::tempfile_in(scratch)?;
        // We parse some of what it prints, and a log is replayed to users in any locale.
        command.env("TMPDIR", scratch).env("LC_ALL", "C");
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let end = wait(&mut command, timeout)?;
        let mut bytes = Vec::new();
        log.rewind()?;
        log.take(LOG_LIMIT).read_to_end(&mut bytes)?;
        Ok((end, String::from_utf8_lossy(&bytes).into_owned()))
    };
    run().with_context(|| format!("cannot run {}", program.display()))
}

fn wait(command: &mut Command, timeout: Option<Duration>) -> io::Result<End> {
    let end = |status: std::process::ExitStatus| {
        status.code().map_or_else(|| End::Signaled(status.signal().unwrap_or(0)), End::Exited)
    };
    // Without a limit it stays in our group, where Ctrl-C reaches it.
    let Some(limit) = timeout else { return command.status().map(end) };
    let (mut child, started) = (command.process_group(0).spawn()?, Instant::now());
    while started.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(end(status));
        }
        std::thread::sleep(
            (started.elapsed() / 50).clamp(Duration::from_micros(500), Duration::from_millis(20)),
        );
    }
    kill_process_group(Pid::from_child(&child), Signal::KILL)?;
    child.wait()?;
    Ok(End::TimedOut(limit))
}

/// What to say of a compiler that ended badly.
pub fn complaint(compiler: &str, end: &End) -> String {
    match end {
        End::Exited(_) => format!("{compiler} failed"),
        End::Signaled(_) => format!("{compiler} crashed, {end}"),
        _ => format!("{compiler} {end}"),
    }
}
