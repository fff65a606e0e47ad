//! The process that runs one case, or under `--serve` one after another.
//!
//! It reads its request on standard input, and writes the record so far whenever it enters a stage. Its last
//! line is thus either the result, or tells what it was doing when it died.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, FromRawFd, RawFd};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use cli::Exit;
use records::{Record, Status, field};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit};

use crate::args::Args;
use crate::fault::Fault;

/// The field that marks a record as unfinished.
pub const STAGE: &str = "kernel_run_stage";
/// The field that marks the result of a worker that could not do its job.
pub const IS_TROUBLE: &str = "kernel_run_trouble";
/// The field that marks a result after which the worker takes no more requests.
pub const IS_LAST: &str = "kernel_run_last";
/// The field of a request that says why its line could not be read.
pub const BAD_LINE: &str = "kernel_run_bad_line";
/// Holds the descriptor from which a worker of `--serve` reads its requests.
pub const REQUESTS_VARIABLE: &str = "KERNEL_RUN_REQUESTS";
/// Names the folder for this case's files, or is empty.
pub const DUMP_VARIABLE: &str = "KERNEL_RUN_DUMP";
/// The exit status after a worker could not do its job.
pub const TROUBLE: u8 = 2;
/// Kernels are never unloaded, so a worker gives way to a new one after this many.
const MOST_REQUESTS: usize = 500;

/// A worker exits so when the machine refuses it memory or a thread. It is `EX_OSERR` of `sysexits.h`.
pub const REFUSED: u8 = 71;

/// One case on its way to a record.
pub struct Job<'a> {
    pub args: &'a Args,
    pub request: Record,
    pub record: Record,
    pub dump: Option<PathBuf>,
    watch: Arc<Mutex<Watch>>,
}

/// What the watchdog needs to end a hung case.
struct Watch {
    reports: File,
    reported: Record,
    deadline: Option<Instant>,
}

pub fn run(args: &Args, mut run_case: impl FnMut(&mut Job<'_>) -> Result<()>) -> Result<Exit> {
    cli::on_refusal_exit_with(REFUSED);
    let mut requests = open_requests(args)?;
    // What a kernel prints must not pass for a record.
    let reports = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdout(io::stderr())?;
    // Crashes are routine in a search, and a core holds all the tensors.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let watch = Arc::new(Mutex::new(Watch { reports, reported: Record::default(), deadline: None }));
    let (watched, timeout) = (Arc::clone(&watch), args.timeout);
    std::thread::spawn(move || watchdog(&watched, timeout));

    let dump = std::env::var_os(DUMP_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    for count in 1.. {
        let Some(request) = next_request(&mut requests)? else { break };
        let mut job =
            Job { args, request, record: Record::default(), dump: dump.clone(), watch: Arc::clone(&watch) };
        job.record.set_text(field::CASE, job.request.text(field::CASE).unwrap_or_default());
        job.enter("reading the case")?;
        if args.no_check {
            job.record.set_flag("checked", false);
        }
        let outcome = match job.request.text(BAD_LINE) {
            Some(cause) => Err(anyhow!("{cause}")),
            None => run_case(&mut job),
        };
        let mut is_last = !args.serve || count == MOST_REQUESTS;
        match outcome {
            Ok(()) => job.record.set_text(field::STATUS, Status::Ok.name()),
            Err(error) => {
                let status = Fault::status_of(&error).unwrap_or_else(|| status_of_trouble(&error));
                job.record.fail(status, &format!("{error:#}"));
                if Fault::status_of(&error).is_none() {
                    job.record.set_flag(IS_TROUBLE, true);
                }
                // A wrong kernel may have written anywhere, and after a fault a GPU's context fails every call.
                is_last |= status == Status::Wrong || error.is::<runtimes::Error>();
            }
        }
        if is_last {
            job.record.set_flag(IS_LAST, true);
        }
        lock(&watch).report(job.record)?;
        if is_last {
            break;
        }
    }
    Ok(Exit::Good)
}

fn open_requests(args: &Args) -> Result<File> {
    if !args.serve {
        return Ok(io::stdin().as_fd().try_clone_to_owned()?.into());
    }
    let number: RawFd = std::env::var(REQUESTS_VARIABLE).context("--worker is not for users")?.parse()?;
    ensure!(number > 2, "--worker is not for users");
    #[allow(unsafe_code)]
    // SAFETY: the supervising process left this descriptor open for us, and nothing else here uses it.
    let requests = unsafe { File::from_raw_fd(number) };
    fcntl_setfd(&requests, FdFlags::CLOEXEC)?;
    Ok(requests)
}

/// Reads one line and not a byte more, since the lines after it may be another worker's.
fn next_request(requests: &mut File) -> Result<Option<Record>> {
    let (mut line, mut byte) = (Vec::new(), [0]);
    while byte != *b"\n" {
        match requests.read_exact(&mut byte) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
            read => read?,
        }
        line.extend(byte);
    }
    let mut request = Record::default();
    records::parse_json(&line, &mut request).map_err(|cause| anyhow!(cause))?;
    Ok(Some(request))
}

/// The status in the last report of a worker that could not do its job. A case that cannot be read has
/// failed, but trouble with the machine says nothing about the case.
fn status_of_trouble(error: &anyhow::Error) -> Status {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    if causes.any(child::is_machine_trouble) { Status::Incomplete } else { Status::Failed }
}

impl Job<'_> {
    /// The case's path.
    pub fn case(&self) -> PathBuf {
        cli::paths::from_text(self.request.text(field::CASE).unwrap_or_default())
    }

    /// Whether the request is an earlier result, such as a tuner's winner, whose fields must not pass for ours.
    pub fn is_rerun(&self) -> bool {
        [field::STATUS, field::TIME_MS].iter().any(|name| self.request.get(name).is_some())
    }

    /// Says what comes next, as in "killed while `stage`".
    pub fn enter(&self, stage: &str) -> io::Result<()> {
        let mut record = self.record.clone();
        record.set_text(STAGE, stage);
        lock(&self.watch).report(record)
    }

    /// Runs `launch`, and ends the process if that takes too long.
    pub fn watched<T>(&self, launch: impl FnOnce() -> T) -> T {
        lock(&self.watch).deadline = Some(Instant::now() + self.args.timeout);
        let result = launch();
        lock(&self.watch).deadline = None;
        result
    }
}

impl Watch {
    fn report(&mut self, record: Record) -> io::Result<()> {
        let mut line = Vec::new();
        records::write_json(&mut line, record.iter())?;
        self.reported = record;
        self.reports.write_all(&line)
    }
}

fn lock(watch: &Mutex<Watch>) -> MutexGuard<'_, Watch> {
    watch.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watchdog(watch: &Mutex<Watch>, timeout: Duration) {
    loop {
        let mut watch = lock(watch);
        let left =
            watch.deadline.map_or(timeout, |deadline| deadline.saturating_duration_since(Instant::now()));
        if left.is_zero() {
            let mut record = watch.reported.clone();
            let stage = record.text(STAGE).unwrap_or_default();
            let reason =
                format!("no end after {} s while {stage}; --timeout sets the limit", timeout.as_secs_f64());
            record.remove(STAGE);
            record.fail(Status::Timeout, &reason);
            record.set_flag(IS_LAST, true);
            let _ = watch.report(record);
            // `exit` would not do, since its handlers would wait for the kernel.
            let _ = kill_process(getpid(), Signal::KILL);
        }
        drop(watch);
        std::thread::sleep(left);
    }
}
