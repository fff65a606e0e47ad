//! The trace of one process, from the driver's call until the process ends.
//!
//! A thread of ours collects the records and rewrites the report several times a second, so that a killed
//! process loses little. The report says that it is finished only after the last flush.

use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{process, slice};

use crate::calls::Call;
use crate::collector::{BUFFER_BYTES, Collector, OTHER_PROFILER};
use crate::cupti::{Cupti, DRIVER_API, DriverCall, ModuleLoad, Refusal};
use crate::mappings::Change;
use crate::recording::Note;
use crate::report::Report;
use crate::{exits, locate, machine, range, report_file, system, termination};

/// The time between two flushes.
const PERIOD: Duration = Duration::from_millis(100);
/// A report of very many kernels is rewritten less often, so that it takes one part in this many of the time.
const WRITING_SHARE: u32 = 50;
/// How long an ending process waits for kernels that are still running.
const KERNEL_WAIT: Duration = Duration::from_secs(2);
/// How long it waits for our thread. A signal handler that exits may hold a lock which that thread needs.
const THREAD_WAIT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_micros(200);

/// The collector, and what each function of the driver does, at the place of its callback id.
static TRACING: OnceLock<(Collector, Vec<Option<Call>>)> = OnceLock::new();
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
    let (cupti, calls) = subscribe()?;
    let (collector, _) = TRACING.get_or_init(|| (Collector::new(cupti, path), calls));
    cupti.record(lend_buffer, take_buffer)?;
    let thread = system::spawn_without_signals(|| collect(collector))
        .map_err(|error| format!("cannot start a thread: {error}"))?;
    THREAD.get_or_init(|| (process::id(), thread.thread().clone()));
    system::pthread_atfork(None, None, Some(note_fork));
    system::atexit(finish);
    exits::before_immediate_exit(finish);
    termination::before_termination(finish);
    Ok(())
}

/// Subscribes to the launches through the first libcupti that fits.
fn subscribe() -> Result<(Cupti, Vec<Option<Call>>), Refusal> {
    let mut reasons = String::new();
    for path in locate::candidates() {
        match watch_calls(&path) {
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

fn watch_calls(library: &Path) -> Result<(Cupti, Vec<Option<Call>>), Refusal> {
    let cupti = Cupti::load(library)?;
    let calls: Vec<Option<Call>> = cupti.function_names().map(Call::named).collect();
    let ids = (0..).zip(&calls).filter(|(_, call)| call.is_some()).map(|(id, _)| id);
    cupti.watch_calls(ids, on_callback)?;
    Ok((cupti, calls))
}

/// The work of our thread.
fn collect(collector: &Collector) {
    let (mut next_save, mut saved_bytes) = (Instant::now(), 0);
    loop {
        thread::park_timeout(PERIOD);
        if IS_ENDING.load(SeqCst) {
            break;
        }
        collector.cupti.flush_ended();
        let (stored_bytes, now) = (collector.store_events(), Instant::now());
        if now >= next_save && stored_bytes > saved_bytes {
            report_file::save(&collector.path, collector.report());
            (next_save, saved_bytes) = (now + now.elapsed() * WRITING_SHARE, stored_bytes);
        }
    }
    collect_last_records(collector);
}

fn collect_last_records(collector: &Collector) {
    let (cupti, deadline) = (collector.cupti, Instant::now() + KERNEL_WAIT);
    cupti.flush_ended();
    while collector.expects_records() && Instant::now() < deadline {
        thread::sleep(POLL);
        cupti.flush_ended();
    }
    if collector.is_last_unconfirmed() {
        // If the record of a call of our own arrives, CUPTI still serves us, and that launch had nothing to run.
        cupti.record_driver_calls();
        machine::device_count();
    }
    let flushed = cupti.flush_all();
    let mut report = collector.last_report();
    if let Err(reason) = flushed {
        report.gaps.insert(format!("could not collect its last records: {reason}"));
    }
    report_file::save(&collector.path, report);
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

unsafe extern "C" fn on_callback(_: *mut c_void, domain: u32, id: u32, data: *const c_void) {
    let Some((collector, calls)) = TRACING.get() else { return };
    // SAFETY: CUPTI passes the data that belongs to the callback, and only one is enabled outside the driver's API.
    unsafe {
        if domain != DRIVER_API {
            on_module_load(collector, &*data.cast());
        } else if let Some(&Some(call)) = calls.get(id as usize) {
            on_call(collector, call, &*data.cast());
        }
    }
}

unsafe fn on_module_load(collector: &Collector, load: &ModuleLoad) {
    // SAFETY: the module and its cubin are valid during the callback.
    unsafe {
        if let Some(module) = load.module.as_ref().filter(|module| !module.cubin.is_null())
            && !IS_FORKED.load(SeqCst)
        {
            collector.add_module(slice::from_raw_parts(module.cubin, module.size));
        }
    }
}

unsafe fn on_call(collector: &Collector, call: Call, data: &DriverCall) {
    // SAFETY: a call has a result once it has ended.
    let result = if data.site == 0 { None } else { unsafe { data.result.as_ref().copied() } };
    let has_launched = result == Some(0) && call.is_launch();
    if IS_FORKED.load(SeqCst) {
        if has_launched {
            report_stray("launched kernels, but was forked after its parent had started CUDA");
        }
        return;
    }
    let correlation = data.correlation;
    match result {
        None => {
            // SAFETY: these are the call's own parameters.
            let (call, is_in_range) = (unsafe { call.given(data.parameters) }, range::is_inside());
            collector.note(Note::Began { call, correlation, is_in_range });
            if is_in_range && matches!(call, Call::Wait | Call::ReadBack) {
                collector.note(Note::Waited { at_ns: collector.cupti.now() });
            }
        }
        Some(0) if has_launched && IS_ENDING.load(SeqCst) => {
            report_stray("was still launching kernels as it exited")
        }
        Some(0) => {
            // SAFETY: these are the call's own parameters, and it has succeeded.
            if let Some(change) = unsafe { Change::by(call, data.parameters) } {
                collector.note(Note::ChangedMemory { at_ns: collector.cupti.now(), change });
            }
        }
        Some(_) => collector.note(Note::Refused { call, correlation }),
    }
}

/// Reports, once, a launch whose record our thread will not collect.
fn report_stray(gap: &str) {
    if range::is_inside() && !HAS_REPORTED_STRAY.swap(true, SeqCst) {
        report_file::create(Report { is_finished: true, gaps: [gap.to_owned()].into(), ..Report::default() });
    }
}

unsafe extern "C" fn lend_buffer(start: *mut *mut u8, size: *mut usize, most_records: *mut usize) {
    let Some((collector, _)) = TRACING.get() else { return };
    // SAFETY: CUPTI passes three places to write to. A limit of 0 records means as many as fit.
    unsafe { (*start, *size, *most_records) = (collector.lend(), BUFFER_BYTES, 0) };
}

unsafe extern "C" fn take_buffer(_context: *mut c_void, _stream: u32, start: *mut u8, _: usize, used: usize) {
    // A forked copy may have inherited a lock that another thread held.
    if let Some((collector, _)) = TRACING.get().filter(|_| !IS_FORKED.load(SeqCst)) {
        // SAFETY: these are CUPTI's own arguments.
        unsafe { collector.take(start, used) };
    }
}
