//! A worker on another machine, reached through the stdin and stdout of a launcher such as `srun`.
//!
//! The launcher's exit status says nothing reliable, so everything travels in the conversation. The worker
//! greets in one line, and gives a sign of life every second while a job runs. It stops at the end of its input.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal};

use crate::end::End;
use crate::keeper::Keeper;
use crate::link::{self, Canceller, Link};
use crate::request::Request;
use crate::signals;
use crate::wiring::Event;

const GREETING: &str = "gpupipe worker ";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long a launcher gets to leave: once its input has ended, and again after TERM.
const LAUNCHER_WAIT: Duration = Duration::from_secs(2);

/// The parent's end of a worker.
pub struct Remote {
    launcher: Child,
    link: Link,
    has_greeted: bool,
    /// What a launcher says about being sent away is not worth showing.
    is_muted: Arc<AtomicBool>,
    messages: JoinHandle<()>,
}

impl Remote {
    /// Starts `launcher`, which must lead to [`serve`]. It gets TERM when the calling thread is gone.
    pub fn launch(mut launcher: Command) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let (link, theirs) = (Link { acknowledges: true, ..Link::new(ours) }, OwnedFd::from(theirs));
        let (said, stderr) = io::pipe()?;
        launcher.process_group(0).stdin(theirs.try_clone()?).stdout(Stdio::from(theirs)).stderr(stderr);
        // A launcher that still waits in a queue does not read its input, and would outlive a killed parent.
        signals::send_when_orphaned(&mut launcher, Signal::TERM);
        let is_muted = Arc::new(AtomicBool::new(false));
        let muted = Arc::clone(&is_muted);
        let messages = thread::Builder::new().spawn(move || {
            for line in BufReader::new(said).split(b'\n').map_while(Result::ok) {
                if !muted.load(Ordering::SeqCst) {
                    cli::note!("{}", cli::excerpt(&String::from_utf8_lossy(&line), 1000));
                }
            }
        })?;
        Ok(Self { launcher: launcher.spawn()?, link, has_greeted: false, is_muted, messages })
    }

    /// Waits for the worker for as long as it `is_wanted`, and returns what it says of itself. From then on
    /// it counts as lost when it is silent for `silence_limit` during a job.
    pub fn greeting(
        &mut self,
        silence_limit: Duration,
        is_wanted: impl Fn() -> bool,
    ) -> io::Result<Option<String>> {
        self.link.replies.get_mut().silence_limit = Some(Duration::from_millis(50));
        let mut line = Vec::new();
        while is_wanted() {
            match (&mut self.link.replies).take(1 << 16).read_until(b'\n', &mut line) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => continue,
                Ok(1..) => {}
                Ok(0) | Err(_) => {
                    wait_until(|| self.messages.is_finished());
                    return Err(io::Error::other("it ended before the worker answered"));
                }
            }
            // Anything before the greeting is from a site's prolog.
            if let Some((_, rest)) = String::from_utf8_lossy(&line).split_once(GREETING) {
                let (version, about) = rest.trim_end().split_once(' ').unwrap_or_default();
                if version != VERSION {
                    return Err(io::Error::other(format!("the worker has version {version}, not {VERSION}")));
                }
                self.link.replies.get_mut().silence_limit = Some(silence_limit);
                self.link.socket.set_write_timeout(Some(silence_limit))?;
                self.has_greeted = true;
                return Ok(Some(about.to_owned()));
            }
            line.clear();
        }
        Ok(None)
    }

    /// A handle that can stop this worker's job.
    pub fn canceller(&self) -> Canceller {
        self.link.canceller()
    }

    /// Runs one job. After an error the worker is lost, and the job may or may not still be running.
    pub fn run(&mut self, request: &Request, sink: impl FnMut(Event<'_>)) -> io::Result<End> {
        match self.link.converse(request, sink) {
            Ok(end @ End::Interrupted(_)) => Err(io::Error::other(format!("it was {end}"))),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Err(io::Error::other("it fell silent")),
            Err(error) if error.kind() != ErrorKind::InvalidData => Err(io::Error::other("it went away")),
            other => other,
        }
    }

    /// Whether the worker was still there when it was given its last job.
    pub fn had_begun(&self) -> bool {
        self.link.has_answered
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.link.canceller().cancel();
        let pid = Pid::from_child(&self.launcher);
        let mut has_left = || wait_until(|| !matches!(self.launcher.try_wait(), Ok(None)));
        if self.has_greeted && has_left() {
            return;
        }
        self.is_muted.store(true, Ordering::SeqCst);
        let _ = process::kill_process(pid, Signal::TERM);
        if !has_left() {
            let _ = self.launcher.kill();
            let _ = self.launcher.wait();
        }
    }
}

fn wait_until(mut holds: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !holds() {
        if started.elapsed() > LAUNCHER_WAIT {
            return false;
        }
        thread::sleep(Duration::from_millis(5));
    }
    true
}

/// The worker's side: greets with `about`, and runs jobs with these further variables until its input ends.
/// They run under a keeper, so that a killed worker leaves none behind.
/// `run` gives each job to the keeper and sends its output on.
pub fn serve(
    about: &str,
    environment: &[(String, Option<String>)],
    mut run: impl FnMut(&mut Keeper, &Request, &mut dyn FnMut(Event<'_>)) -> io::Result<End>,
) -> io::Result<()> {
    let mut keeper = Keeper::start(None)?;
    let (canceller, (sender, requests)) = (keeper.canceller(), mpsc::channel());
    thread::Builder::new().spawn(move || {
        while let Ok(request) = link::read_request(&mut io::stdin()) {
            if sender.send(request).is_err() {
                break;
            }
        }
        canceller.cancel();
    })?;
    let is_busy = Arc::new(AtomicBool::new(false));
    let busy = Arc::clone(&is_busy);
    thread::Builder::new().spawn(move || {
        while !busy.load(Ordering::SeqCst) || link::write_alive(io::stdout()).is_ok() {
            thread::sleep(HEARTBEAT);
        }
    })?;
    writeln!(io::stdout(), "{GREETING}{VERSION} {about}")?;
    for mut request in requests {
        request.environment.extend_from_slice(environment);
        is_busy.store(true, Ordering::SeqCst);
        let mut sent = link::write_alive(io::stdout());
        let end = run(&mut keeper, &request, &mut |event| {
            if sent.is_ok() {
                sent = link::write_event(io::stdout(), event);
            }
        })?;
        if end.is_cut_short() && end != End::Cancelled {
            thread::sleep(signals::SPREAD);
        }
        is_busy.store(false, Ordering::SeqCst);
        sent.and_then(|()| link::write_end(io::stdout(), &end, keeper.usage()))?;
    }
    Ok(())
}
