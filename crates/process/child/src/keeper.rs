//! A supervising process for one lane of jobs.
//!
//! The program starts itself again with `--keeper` and must then call [`serve_if_asked`]. The two talk over a socket.
//! When the socket closes, for whatever reason, the keeper stops its job and leaves. So even a parent that is
//! killed outright leaves nothing running.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};
use rustix::process::{self, Pid, Signal, WaitOptions};

use crate::end::End;
use crate::link::{self, Canceller, Incoming, Link};
use crate::request::Request;
use crate::supervisor::Supervisor;
use crate::tree;
use crate::usage::Usage;
use crate::wiring::Event;

const FLAG: &str = "--keeper";

/// The children that are meant to be there: keepers, and those that we had before the first keeper.
/// Any other is an orphan of a keeper that was killed.
fn known_children() -> MutexGuard<'static, Vec<Pid>> {
    static CHILDREN: LazyLock<Mutex<Vec<Pid>>> = LazyLock::new(|| {
        let _ = process::set_child_subreaper(Some(process::getpid()));
        Mutex::new(tree::existing_descendants())
    });
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The parent's end of a keeper.
pub struct Keeper {
    process: Child,
    link: Link,
}

impl Keeper {
    /// Starts a keeper. It and its jobs keep `held` open, so a lock on that file outlives this process
    /// for as long as any of them does.
    pub fn start<'a>(held: impl IntoIterator<Item = &'a File>) -> io::Result<Self> {
        Self::spawn(held, Stdio::null())
    }

    /// Starts a keeper that keeps `locked` open until its job is gone, but does not hand it to the job.
    pub fn start_guarding(locked: &File) -> io::Result<Self> {
        // A keeper prints nothing, and gives each job an output of its own.
        Self::spawn([], locked.try_clone()?.into())
    }

    fn spawn<'a>(held: impl IntoIterator<Item = &'a File>, stdout: Stdio) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let link = Link::new(ours);
        let mut known = known_children();
        // Keepers start one at a time, so no other inherits these copies.
        let _copies = held.into_iter().map(inheritable).collect::<io::Result<Vec<_>>>()?;
        // The link names this very build, even after an upgrade has replaced the file.
        let process = Command::new("/proc/self/exe")
            .arg0(std::env::args_os().next().unwrap_or_default())
            .arg(FLAG)
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(stdout)
            .spawn()?;
        known.push(Pid::from_child(&process));
        Ok(Self { process, link })
    }

    /// The id of the keeper's process, of which every process of its job is a descendant.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// A handle that can stop this keeper's job.
    pub fn canceller(&self) -> Canceller {
        self.link.canceller()
    }

    /// Runs one job. After an error the keeper is lost, and must be replaced; the job is gone all the same.
    /// [`is_machine_trouble`](crate::is_machine_trouble) tells a keeper that could not start the job from one that
    /// was killed.
    pub fn run(&mut self, request: &Request, sink: impl FnMut(Event<'_>)) -> io::Result<End> {
        let error = match self.link.converse(request, sink) {
            Ok(end) => return Ok(end),
            Err(error) => error,
        };
        self.dismiss();
        kill_orphans();
        // A filter takes a broken pipe to mean that the reader of its output has left.
        Err(if error.kind() == ErrorKind::BrokenPipe { ErrorKind::UnexpectedEof.into() } else { error })
    }

    /// What the last job took.
    pub fn usage(&self) -> Usage {
        self.link.usage
    }

    fn dismiss(&mut self) {
        let _ = self.link.socket.shutdown(Shutdown::Both);
        let _ = self.process.wait();
        known_children().retain(|&pid| pid != Pid::from_child(&self.process));
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.dismiss();
    }
}

fn kill_orphans() {
    loop {
        let orphans = tree::descendants(&known_children());
        if orphans.is_empty() {
            return;
        }
        for pid in orphans {
            let _ = process::kill_process(pid, Signal::KILL);
            let _ = process::waitpid(Some(pid), WaitOptions::NOHANG);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A copy of `file` that commands started from now on inherit.
pub fn inheritable(file: impl AsFd) -> io::Result<OwnedFd> {
    // Above the descriptors that shell scripts redirect.
    let copy = fcntl_dupfd_cloexec(file, 32)?;
    fcntl_setfd(&copy, FdFlags::empty())?;
    Ok(copy)
}

/// If this process was started as a keeper, acts as one and gives its exit status.
pub fn serve_if_asked() -> Option<ExitCode> {
    let is_asked = std::env::args_os().nth(1).is_some_and(|first| first == FLAG);
    is_asked.then(|| if serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The keeper's side: runs jobs until the parent leaves.
fn serve() -> io::Result<()> {
    let socket = Arc::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let mut supervisor = Supervisor::new()?;
    let mut requests = Incoming::buffered(&socket);
    while let Ok(Ok(request)) = supervisor.idle(|| link::read_request(&mut requests)) {
        let sink = |event: Event<'_>| link::write_event(&*socket, event);
        match supervisor.run(request.command(), request.wiring(), request.limits, Some(socket.as_fd()), sink)
        {
            Ok(end) => link::write_end(&*socket, &end, supervisor.usage())?,
            Err(error) => return link::write_trouble(&*socket, &error),
        }
    }
    Ok(())
}
