//! The trace of one process, from the driver's call until the process ends.
//!
//! A thread of ours collects the records and rewrites the report several times a second, so that a killed
//! process loses little. The report says that it is finished only after the last flush.

use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{LazyLock, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::collector::{BUFFER_BYTES, Collector, OTHER_PROFILER};
use crate::cupti::{Cupti, DriverCall, Refusal};
use crate::launches::CALLS;
use crate::report::Report;
use crate::system::{self, lock};
use crate::{exits, locate, range, report_file};

/// The time between two flushes.
const PERIOD: Duration = Duration::from_millis(100);
/// A report of very many kernels is rewritten less often, so that it takes one part in this many of the time.
const WRITING_SHARE: u32 = 50;
/// How long an ending process waits for kernels that are still running.
const KERNEL_WAIT: Duration = Duration::from_secs(2);
/// How long it waits for our thread. A signal handler that exits may hold a lock which that thread needs.
const THREAD_WAIT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_micros(200);

static CUPTI: OnceLock<Cupti> = OnceLock::new();
static COLLECTOR: LazyLock<Collector> = LazyLock::new(Collector::default);
/// Our thread, and the process that it runs in. A forked copy of that process has no such thread.
static THREAD: OnceLock<(u32, Thread)> = OnceLock::new();
static IS_STARTED: AtomicBool = AtomicBool::new(false);
static IS_ENDING: AtomicBool = AtomicBool::new(false);
static IS_FINISHED: AtomicBool = AtomicBool::new(false);
static IS_FORKED: AtomicBool = AtomicBool::new(false);
static HAS_REPORTED_STRAY: AtomicBool = AtomicBool::new(false);

/// The driver calls this as it is initialised. The program runs on whether or not it can be traced.
#[unsafe(no_mangle)]
extern "C" fn InitializeInjection() -> c_int {
    if IS_STARTED.swap(true, SeqCst) {
        return 1;
    }
    let Some(path) = report_file::create(Report::default()) else { return 1 };
    let mut report = Report { is_finished: true, ..Report::default() };
    match start(path.clone()) {
        Ok(()) => return 1,
        Err(Refusal::Taken) => _ = report.gaps.insert(format!("was already traced by {OTHER_PROFILER}")),
        Err(Refusal::Unfit(reason)) => report.setup_error = Some(reason),
    }
    report_file::save(&path, report);
    1
}

fn start(path: PathBuf) -> Result<(), Refusal> {
    let cupti = subscribe()?;
    CUPTI.get_or_init(|| cupti);
    cupti.record_kernels(lend_buffer, take_buffer)?;
    let thread = system::spawn_without_signals(move || collect(cupti, &path))
        .map_err(|error| format!("cannot start a thread: {error}"))?;
    THREAD.get_or_init(|| (process::id(), thread.thread().clone()));
    system::pthread_atfork(None, None, Some(note_fork));
    system::atexit(finish);
    exits::before_immediate_exit(finish);
    Ok(())
}

/// Subscribes to the launches through the first libcupti that fits.
fn subscribe() -> Result<Cupti, Refusal> {
    let mut reasons = String::new();
    for path in locate::candidates() {
        let ids = CALLS.iter().flat_map(|(_, ids)| ids.iter().copied());
        let loaded = Cupti::load(&path).map_err(Refusal::from);
        match loaded.and_then(|cupti| cupti.watch_calls(ids, on_call).map(|()| cupti)) {
            Err(Refusal::Unfit(reason)) => {
                let was_a_guess = path.parent() == Some(Path::new("")) && reason.contains("cannot open");
                if !was_a_guess {
                    reasons += &format!(" ({}: {reason})", path.display());
                }
            }
            settled => return settled,
        }
    }
    Err(Refusal::Unfit(format!(
        "no libcupti that fits the driver was found{reasons}; install the CUDA toolkit or the \
         nvidia-cuda-cupti wheel, or name the library in {}",
        locate::VARIABLE
    )))
}

/// The work of our thread.
fn collect(cupti: Cupti, path: &Path) {
    let mut next_save = Instant::now();
    loop {
        thread::park_timeout(PERIOD);
        if IS_ENDING.load(SeqCst) {
            break;
        }
        cupti.flush_ended();
        let now = Instant::now();
        if now >= next_save && COLLECTOR.take_change() {
            report_file::save(path, COLLECTOR.report(cupti));
            next_save = now + now.elapsed() * WRITING_SHARE;
        }
    }
    let deadline = Instant::now() + KERNEL_WAIT;
    cupti.flush_ended();
    while COLLECTOR.expects_records() && Instant::now() < deadline {
        thread::sleep(POLL);
        cupti.flush_ended();
    }
    let flushed = cupti.flush_all();
    let mut report = COLLECTOR.last_report(cupti);
    if let Err(reason) = flushed {
        report.gaps.insert(format!("could not collect its last records: {reason}"));
    }
    report_file::save(path, report);
    IS_FINISHED.store(true, SeqCst);
}

/// Has our thread write the last report. It may run in a signal handler, so it takes no lock and no memory.
extern "C" fn finish() {
    let Some((_, thread)) = THREAD.get().filter(|(pid, _)| *pid == process::id()) else { return };
    IS_ENDING.store(true, SeqCst);
    thread.unpark();
    let deadline = Instant::now() + THREAD_WAIT;
    while !IS_FINISHED.load(SeqCst) && Instant::now() < deadline {
        thread::sleep(POLL);
    }
}

extern "C" fn note_fork() {
    IS_FORKED.store(true, SeqCst);
    HAS_REPORTED_STRAY.store(false, SeqCst);
}

unsafe extern "C" fn on_call(_: *mut c_void, _domain: u32, id: u32, data: *const DriverCall) {
    let Some(&(call, _)) = CALLS.iter().find(|(_, ids)| ids.contains(&id)) else { return };
    // SAFETY: CUPTI passes the call's data, which has a result once the call has ended.
    let (correlation, result) = unsafe {
        let data = &*data;
        (data.correlation, if data.site == 0 { None } else { data.result.as_ref().copied() })
    };
    if IS_FORKED.load(SeqCst) {
        if result == Some(0) {
            report_stray("launched kernels, but was forked after its parent had started CUDA");
        }
        return;
    }
    match result {
        None => lock(&COLLECTOR.launches).begin(call, correlation, range::is_inside()),
        Some(0) if IS_ENDING.load(SeqCst) => report_stray("was still launching kernels as it exited"),
        Some(0) => {}
        Some(_) => lock(&COLLECTOR.launches).refuse(call, correlation),
    }
}

/// Reports, once, a launch whose record our thread will not collect.
fn report_stray(gap: &str) {
    if range::is_inside() && !HAS_REPORTED_STRAY.swap(true, SeqCst) {
        report_file::create(Report { is_finished: true, gaps: [gap.to_owned()].into(), ..Report::default() });
    }
}

unsafe extern "C" fn lend_buffer(start: *mut *mut u8, size: *mut usize, most_records: *mut usize) {
    // SAFETY: CUPTI passes three places to write to. A limit of 0 records means as many as fit.
    unsafe { (*start, *size, *most_records) = (COLLECTOR.lend(), BUFFER_BYTES, 0) };
}

unsafe extern "C" fn take_buffer(_context: *mut c_void, _stream: u32, start: *mut u8, _: usize, used: usize) {
    // A forked copy may have inherited a lock that another thread held.
    if let Some(&cupti) = CUPTI.get().filter(|_| !IS_FORKED.load(SeqCst)) {
        // SAFETY: these are CUPTI's own arguments.
        unsafe { COLLECTOR.take(cupti, start, used) };
    }
}
