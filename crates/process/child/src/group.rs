//! Runs a command in a process group of its own, which is killed when the command or this process ends.
//!
//! This is for libraries, and for threads that run commands at the same time: it needs no signal handler and no
//! subreaper. The group gets KILL without a grace period, and a descendant that leaves the group is not followed.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::end::End;
use crate::signals;
use crate::trouble::machine_trouble;

/// The script of the group's leader. Its input ends when this process does, even of KILL. It is told the
/// command's process id, because a command such as `timeout` makes itself the leader of another group.
const WATCHDOG: &str = r#"trap '' HUP INT QUIT TERM
if read -r command; then read -r _; kill -s KILL -- "-$command"; fi
kill -s KILL 0"#;

/// The ids of the groups that may hold a running command.
fn live_groups() -> MutexGuard<'static, Vec<Pid>> {
    static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `command` for at most `timeout`. The error says why it could not be started.
pub fn run(command: &mut Command, timeout: Option<Duration>) -> io::Result<End> {
    let mut group = Group::start(command)?;
    let Some(limit) = timeout else { return Ok(group.command.wait()?.into()) };
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = group.command.try_wait()? {
            return Ok(status.into());
        }
        // Polling adds at most a fiftieth to the command's time.
        thread::sleep((started.elapsed() / 50).clamp(Duration::from_micros(500), Duration::from_millis(20)));
    }
    Ok(End::TimedOut(limit))
}

/// Makes this process wait, before it dies of a stopping signal, until its groups are gone. Without this they
/// are killed a moment after it.
pub fn end_before_this_process() -> io::Result<()> {
    let mut signals = Signals::new(signals::stopping())?;
    thread::Builder::new().spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // The lock is kept, so that no other thread starts a command or reports the death of one.
        let groups = live_groups();
        let _ = process::set_child_subreaper(Some(process::getpid()));
        for &group in groups.iter() {
            let _ = process::kill_process_group(group, Signal::KILL);
        }
        for &group in groups.iter() {
            while process::waitpgid(group, WaitOptions::empty()).is_ok() {}
        }
        let _ = emulate_default_handler(signal);
    })?;
    Ok(())
}

struct Group {
    watchdog: Child,
    command: Child,
}

impl Group {
    fn start(command: &mut Command) -> io::Result<Self> {
        let mut groups = live_groups();
        let mut watchdog = start_watchdog()?;
        let leader = Pid::from_child(&watchdog);
        let command = match command.process_group(leader.as_raw_nonzero().get()).spawn() {
            Ok(command) => command,
            Err(error) => {
                // Waiting closes its input, at which it leaves.
                let _ = watchdog.wait();
                return Err(error);
            }
        };
        if let Some(input) = &mut watchdog.stdin {
            let _ = input.write_all(format!("{}\n", command.id()).as_bytes());
        }
        let group = Self { watchdog, command };
        groups.extend(group.ids());
        Ok(group)
    }

    /// The group that the command started in, and the one that it may have made for itself.
    fn ids(&self) -> [Pid; 2] {
        [Pid::from_child(&self.watchdog), Pid::from_child(&self.command)]
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let ids = self.ids();
        for id in ids {
            let _ = process::kill_process_group(id, Signal::KILL);
        }
        let _ = self.command.wait();
        let _ = self.watchdog.wait();
        live_groups().retain(|id| !ids.contains(id));
    }
}

fn start_watchdog() -> io::Result<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", WATCHDOG]).env_clear().process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.spawn().map_err(|error| machine_trouble(format!("cannot start /bin/sh: {error}")))
}
