//! Runs one command at a time to the end of its last descendant.

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, Signal};
use signal_hook::consts::SIGCHLD;
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

use crate::end::End;
use crate::pipes::Pipes;
use crate::request::Limits;
use crate::trouble::{is_machine_trouble, machine_trouble};
use crate::usage::{Reaped, Usage, reap_one};
use crate::wiring::{Event, Wiring};
use crate::{grace, signals, tree};

/// How long descendants may outlive the command before they get TERM. A `tee` behind a process
/// substitution needs a moment to pass on the last output.
const LINGER: Duration = Duration::from_millis(200);
/// How often to look for descendants once the command is ending.
const RECHECK: Duration = Duration::from_millis(20);
/// After this long, say that something is surviving KILL, as a process stuck in a GPU driver does.
const UNKILLABLE_NOTICE: Duration = Duration::from_secs(10);

/// The owner of this process's children. There must be only one.
pub struct Supervisor {
    signals: SignalDelivery<UnixStream, SignalOnly>,
    stop_signal: Option<i32>,
    is_idle: Arc<AtomicBool>,
    /// Children that we had from the start, such as the reader behind `> >(tee log)`. They are not ours.
    inherited: Vec<Pid>,
    outlived: Vec<u32>,
    usage: Usage,
    buffer: Vec<u8>,
}

impl Supervisor {
    /// Takes over orphans and the stopping signals.
    pub fn new() -> io::Result<Self> {
        process::set_child_subreaper(Some(process::getpid()))?;
        let mut watched = signals::stopping();
        let is_idle = Arc::new(AtomicBool::new(false));
        for &signal in &watched {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_idle))?;
        }
        watched.push(SIGCHLD);
        let (reader, writer) = UnixStream::pair()?;
        let signals = SignalDelivery::with_pipe(reader, writer, SignalOnly, watched)?;
        let inherited = tree::existing_descendants();
        Ok(Self {
            signals,
            stop_signal: None,
            is_idle,
            inherited,
            outlived: Vec::new(),
            usage: Usage::default(),
            buffer: vec![0; 1 << 16],
        })
    }

    /// The first signal that asked this process to stop, if one has come.
    pub fn stop_signal(&mut self) -> Option<i32> {
        for signal in self.signals.pending().filter(|&signal| signal != SIGCHLD) {
            self.stop_signal.get_or_insert(signal);
        }
        self.stop_signal
    }

    /// The ids of the descendants that were still running after the last command had ended, and got TERM.
    pub fn outlived(&self) -> &[u32] {
        &self.outlived
    }

    /// What the last command took.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Runs `wait`, which may block, while a stopping signal ends the process at once. The error is a
    /// signal that had come before.
    pub fn idle<T>(&mut self, wait: impl FnOnce() -> T) -> Result<T, i32> {
        self.is_idle.store(true, Ordering::SeqCst);
        let result = match self.stop_signal() {
            Some(signal) => Err(signal),
            None => Ok(wait()),
        };
        self.is_idle.store(false, Ordering::SeqCst);
        result
    }

    /// Runs `command`, handing what it does to `sink`. It is stopped early when `cancel` becomes readable
    /// or `sink` fails; either way nothing of it is left on return. The error is that of `sink`, or trouble
    /// with the machine.
    pub fn run(
        &mut self,
        mut command: Command,
        wiring: Wiring<'_>,
        limits: Limits,
        mut cancel: Option<BorrowedFd<'_>>,
        mut sink: impl FnMut(Event<'_>) -> io::Result<()>,
    ) -> io::Result<End> {
        let mut pipes = Pipes::connect(&mut command, wiring)?;
        command.env(grace::VARIABLE, grace::passed_down(limits.grace));
        self.usage = Usage::default();
        let started = Instant::now();
        let id = match command.spawn() {
            Ok(child) => child.id(),
            Err(error) => {
                let reason = format!("cannot run {}: {error}", command.get_program().display());
                return if is_machine_trouble(&error) {
                    Err(machine_trouble(reason))
                } else {
                    Ok(End::Error(reason))
                };
            }
        };
        // `command` keeps its ends of the pipes open until we return, which saves a wake-up for each as it exits.
        let mut run = Run::new(id, limits);
        let mut delivered = Ok(());
        let mut is_over = false;
        loop {
            let moved = pipes.pump(&mut self.buffer, |event| {
                if delivered.is_ok() {
                    delivered = sink(event);
                }
            });
            if is_over && moved {
                continue;
            }
            if is_over {
                delivered?;
                self.outlived = std::mem::take(&mut run.outlived);
                return Ok(run.end(self.stop_signal()));
            }
            if delivered.is_err() || self.wait(&pipes, cancel, run.next_check()) {
                cancel = None;
                run.interrupt(End::Cancelled);
            }
            if let Some(signal) = self.stop_signal() {
                run.interrupt(End::Interrupted(signal));
            }
            let has_children = reap(|pid, end, usage| {
                if run.is_command(pid) {
                    self.usage = Usage { wall: started.elapsed(), ..usage };
                    run.reaped(end);
                }
            });
            is_over = !has_children || run.enforce(&self.inherited);
        }
    }

    /// Sleeps until something happens, and says whether that was `cancel`.
    fn wait(&self, pipes: &Pipes<'_>, cancel: Option<BorrowedFd<'_>>, limit: Option<Duration>) -> bool {
        let mut watched: Vec<PollFd<'_>> = cancel.iter().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
        watched.push(PollFd::new(self.signals.get_read(), PollFlags::IN));
        watched.extend(pipes.to_poll());
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        poll(&mut watched, limit.as_ref()).is_ok() && cancel.is_some() && !watched[0].revents().is_empty()
    }
}

/// Collects the children that have ended, and says whether any others remain.
fn reap(mut ended: impl FnMut(Pid, End, Usage)) -> bool {
    loop {
        match reap_one() {
            Reaped::Child(pid, status, usage) => ended(pid, status.into(), usage),
            Reaped::StillRunning => return true,
            Reaped::NoChildren => return false,
        }
    }
}

/// Where one command is on its way from running through TERM to KILL.
struct Run {
    id: u32,
    limits: Limits,
    started: Instant,
    /// Whichever came first: the command's own end, or our reason to stop it.
    end: Option<End>,
    /// When TERM is due.
    term_at: Option<Instant>,
    /// When TERM was sent.
    terminated: Option<Instant>,
    /// When this process was itself told to stop.
    interrupted: Option<Instant>,
    /// The descendants that got TERM after the command had ended by itself.
    outlived: Vec<u32>,
    has_warned: bool,
}

impl Run {
    fn new(id: u32, limits: Limits) -> Self {
        Self {
            id,
            limits,
            started: Instant::now(),
            end: None,
            term_at: None,
            terminated: None,
            interrupted: None,
            outlived: Vec::new(),
            has_warned: false,
        }
    }

    fn stop(&mut self, reason: End) {
        self.end.get_or_insert(reason);
        self.term_at.get_or_insert_with(Instant::now);
    }

    /// Stops the command within the time that our own supervisor leaves us.
    fn interrupt(&mut self, reason: End) {
        self.stop(reason);
        self.interrupted.get_or_insert_with(Instant::now);
    }

    fn is_command(&self, pid: Pid) -> bool {
        u32::try_from(pid.as_raw_nonzero().get()) == Ok(self.id)
    }

    fn reaped(&mut self, end: End) {
        self.end.get_or_insert(end);
        self.term_at.get_or_insert_with(|| Instant::now() + LINGER);
    }

    fn next_check(&self) -> Option<Duration> {
        match self.end {
            Some(_) => Some(RECHECK),
            None => self.limits.timeout.map(|timeout| timeout.saturating_sub(self.started.elapsed())),
        }
    }

    /// Sends the signals that are due, and says whether nothing of the command is left.
    fn enforce(&mut self, inherited: &[Pid]) -> bool {
        if let Some(timeout) = self.limits.timeout.filter(|&timeout| self.started.elapsed() >= timeout) {
            self.stop(End::TimedOut(timeout));
        }
        let Some(term_at) = self.term_at else { return false };
        let left = tree::descendants(inherited);
        if let Some(terminated) = self.terminated {
            if self.is_kill_due(terminated) {
                tree::signal_all(&left, Signal::KILL);
                self.warn_of_survivor(&left, terminated);
            }
        } else if Instant::now() >= term_at {
            tree::signal_all(&left, Signal::TERM);
            // A stopped process would not see TERM.
            tree::signal_all(&left, Signal::CONT);
            self.terminated = Some(Instant::now());
            if self.end.as_ref().is_some_and(|end| end.exit_code().is_some()) {
                self.outlived = left.iter().map(|pid| pid.as_raw_nonzero().get().cast_unsigned()).collect();
            }
        }
        // Without inherited children the kernel's "no children" decides, which a fork cannot slip past.
        left.is_empty() && !inherited.is_empty()
    }

    fn is_kill_due(&self, terminated: Instant) -> bool {
        let grace = self.limits.grace;
        terminated.elapsed() >= grace
            || self.interrupted.is_some_and(|since| since.elapsed() >= grace::nested(grace))
    }

    fn warn_of_survivor(&mut self, left: &[Pid], terminated: Instant) {
        let is_overdue = terminated.elapsed() >= self.limits.grace.saturating_add(UNKILLABLE_NOTICE);
        if is_overdue
            && !self.has_warned
            && let Some(pid) = left.first()
        {
            cli::note!("waiting for process {}, which has not died of SIGKILL", pid.as_raw_nonzero());
            self.has_warned = true;
        }
    }

    fn end(self, stop_signal: Option<i32>) -> End {
        match self.end {
            Some(end) => end.given_our_signal(stop_signal),
            None => End::Error("the command's exit status was lost".into()),
        }
    }
}
