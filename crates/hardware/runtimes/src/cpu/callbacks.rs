//! What classic AKG's kernels expect of the process that calls them.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};

use half::f16;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

type Task = unsafe extern "C" fn(id: c_int, count: c_int, closure: usize) -> c_int;

/// The alignment of a kernel's allocations, which is enough for the widest vector loads.
const ALIGNMENT: usize = 64;
/// A helper's stack is as large as a main thread's, since kernels keep their tiles on the stack.
const STACK: usize = 8 << 20;

unsafe extern "C" {
    safe fn aligned_alloc(alignment: usize, size: usize) -> *mut c_void;
    fn free(address: *mut c_void);
}

#[repr(C)]
struct Table {
    launch: extern "C" fn(Task, usize, c_int) -> c_int,
    allocate: extern "C" fn(usize) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
    extension: usize,
}

static TABLE: Table = Table { launch, allocate, free, extension: 0 };
/// The threads that work beside the caller, if there is more than one core.
static HELPERS: OnceLock<ThreadPool> = OnceLock::new();

/// The address that a kernel takes as its first argument.
pub fn table() -> Result<u64> {
    // The variable that AKG-MLIR's kernels obey, so that one setting serves both compilers.
    let wanted = std::env::var("OMP_NUM_THREADS").ok().and_then(|count| count.trim().parse().ok());
    let threads = wanted.or(std::thread::available_parallelism().ok()).map_or(1, usize::from).min(1024);
    if threads > 1 && HELPERS.get().is_none() {
        let pool = ThreadPoolBuilder::new().num_threads(threads - 1).stack_size(STACK).build();
        let _ = HELPERS.set(pool.map_err(|error| Error::Driver(format!("cannot start threads: {error}")))?);
    }
    Ok((&raw const TABLE).expose_provenance() as u64)
}

/// Runs a share of `task` on each thread. `useful` is how many shares the kernel has work for, or 0.
extern "C" fn launch(task: Task, closure: usize, useful: c_int) -> c_int {
    let helpers = HELPERS.get().filter(|_| useful != 1);
    let threads = helpers.map_or(1, |pool| pool.current_num_threads() as c_int + 1);
    let (count, failure) = (if useful > 0 { useful.min(threads) } else { threads }, AtomicI32::new(0));
    // SAFETY: the kernel passed the two together, and waits for all shares.
    let share = &|id| failure.fetch_or(unsafe { task(id, count, closure) }, Ordering::Relaxed);
    match helpers {
        None => share(0),
        Some(pool) => pool.in_place_scope(|scope| {
            for id in 1..count {
                scope.spawn(move |_| {
                    share(id);
                });
            }
            share(0)
        }),
    };
    failure.into_inner()
}

extern "C" fn allocate(size: usize) -> *mut c_void {
    aligned_alloc(ALIGNMENT, size.checked_next_multiple_of(ALIGNMENT).unwrap_or(size))
}

// LLVM calls these two where the processor has no float16. No system library has them, so the workspace's
// build script has kernel-run export them.

#[unsafe(no_mangle)]
extern "C" fn __gnu_h2f_ieee(bits: u16) -> f32 {
    f16::from_bits(bits).to_f32()
}

#[unsafe(no_mangle)]
extern "C" fn __gnu_f2h_ieee(number: f32) -> u16 {
    f16::from_f32(number).to_bits()
}
