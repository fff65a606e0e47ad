//! Ends a filter with a message and exit 2 when the machine refuses it memory or a thread.
//!
//! Left to itself, Rust aborts at the first and panics at the second, and neither can be caught where it happens.

// An allocator is unsafe to implement, and this one only passes calls on to the system's.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt;
use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use crate::message;

/// The standard library and rayon panic with these words when they get no thread.
const NO_THREAD: [&str; 3] =
    ["failed to spawn thread", "ThreadPoolBuildError", "failed to allocate an alternative stack"];

static STATUS: AtomicU8 = AtomicU8::new(2);

/// The allocator of every filter's binary. A library must not choose one, so each `main` names it.
pub struct Allocator;

// SAFETY: Every call goes to `System` unchanged, and `checked` neither unwinds nor allocates.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller keeps to the same contract.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller keeps to the same contract.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: The caller keeps to the same contract.
        checked(unsafe { System.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: The caller keeps to the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Makes a refusal end this process with `status`, for a worker whose parent must tell that from other ends.
pub fn on_refusal_exit_with(status: u8) {
    STATUS.store(status, Ordering::Relaxed);
}

/// Turns the panics that mean a lack of threads into a refusal. Any other panic is a fault of ours, and stays one.
pub(crate) fn catch_lack_of_threads() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let text = panic.payload_as_str().unwrap_or_default();
        if NO_THREAD.iter().any(|words| text.contains(words)) {
            refuse(format_args!(
                "cannot start a thread: the limit on processes (ulimit -u) or memory is reached"
            ));
        }
        usual(panic);
    }));
}

#[inline]
fn checked(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        refuse(format_args!("out of memory: the machine refused another {size} bytes"));
    }
    block
}

/// This allocates nothing and takes no lock, since the thread may be in the middle of either.
#[cold]
fn refuse(cause: fmt::Arguments<'_>) -> ! {
    static HAS_SAID: AtomicBool = AtomicBool::new(false);
    while HAS_SAID.swap(true, Ordering::SeqCst) {
        // Another thread has been refused too, and is about to end the process.
        std::thread::yield_now();
    }
    let mut line = Cursor::new([0; 256]);
    let _ = writeln!(line, "{}: {cause}", message::program());
    let _ = rustix::io::write(rustix::stdio::stderr(), &line.get_ref()[..line.position() as usize]);
    signal_hook::low_level::exit(STATUS.load(Ordering::Relaxed).into())
}
