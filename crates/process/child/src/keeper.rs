//! A supervising process for one lane of jobs.
//!
//! The program starts itself again with `--keeper` and must then call [`serve`]. The two talk
//! over a socket. When the socket closes, for whatever reason, the keeper
//! stops its job and leaves; so even a parent that is killed outright leaves nothing running.

use std::fs::File;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};
use rustix::process::{self, Pid, Signal, WaitOptions};

use crate::end::End;
pub use crate::link::Canceller;
use crate::link::{self, Incoming, Job, Link};
pub use crate::request::Request;
use crate::request::{Limits, MergedRequest};
use crate::supervisor::Supervisor;
use crate::tree;
use crate::wiring::{Event, Wiring};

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
    pub fn start(held: Option<&File>) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let link = Link::new(ours);
        let mut known = known_children();
        // The link names this very build, even after an upgrade has replaced the file.
        let process = Command::new("/proc/self/exe")
            .arg0(std::env::args_os().next().unwrap_or_default())
            .arg("--keeper")
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(held.map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from))
            .spawn()?;
        known.push(Pid::from_child(&process));
        Ok(Self { process, link })
    }

    /// A handle that can stop this keeper's job.
    pub fn canceller(&self) -> Canceller {
        self.link.canceller()
    }

    /// Runs one job. After an error the keeper is lost, and must be replaced; the job is gone all the same.
    /// [`is_machine_trouble`](crate::is_machine_trouble) tells a keeper that could not start the job from one that
    /// was killed.
    pub fn run(&mut self, request: &Request, sink: impl FnMut(Event<'_>)) -> io::Result<End> {
        let result = self.link.converse(request, sink);
        self.clean_up_if_lost(result)
    }

    /// Like [`Keeper::run`], for the program, arguments and variables of `command` under [`Wiring::Merged`].
    pub fn run_merged(
        &mut self,
        command: &Command,
        limits: Limits,
        sink: impl FnMut(Event<'_>),
    ) -> io::Result<End> {
        let result = self.link.converse_merged(&MergedRequest::new(command, limits), sink);
        self.clean_up_if_lost(result)
    }

    fn clean_up_if_lost(&mut self, result: io::Result<End>) -> io::Result<End> {
        if result.is_err() {
            self.dismiss();
            kill_orphans();
        }
        result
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

/// The keeper's side: runs jobs until the parent leaves.
pub fn serve() -> io::Result<()> {
    let socket = Arc::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let _held = inheritable(io::stdout())?;
    let mut supervisor = Supervisor::new()?;
    let mut requests = Incoming::buffered(&socket);
    while let Ok(Ok(job)) = supervisor.idle(|| link::read_job(&mut requests)) {
        let (command, wiring, limits) = match &job {
            Job::Separate(request) => {
                (request.command(), Wiring::Separate { input: &request.input }, request.limits)
            }
            Job::Merged(request) => (request.command(), Wiring::Merged, request.limits),
        };
        let sink = |event: Event<'_>| link::write_event(&*socket, event);
        match supervisor.run(command, wiring, limits, Some(socket.as_fd()), sink) {
            Ok(end) => link::write_end(&*socket, &end)?,
            Err(error) => return link::write_trouble(&*socket, &error),
        }
    }
    Ok(())
}
