//! Catches the SIGTERM that would end the process. Python's `multiprocessing.Pool` ends its idle workers with it.

use std::ffi::c_int;
use std::ptr;
use std::sync::OnceLock;

const SIGTERM: c_int = 15;
const DEFAULT_ACTION: usize = 0;

/// Room for a `struct sigaction`, which starts with the handler.
type Action = [usize; 32];

static HANDLER: OnceLock<extern "C" fn()> = OnceLock::new();

unsafe extern "C" {
    fn sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int;
    fn signal(signal: c_int, handler: usize) -> usize;
    safe fn raise(signal: c_int) -> c_int;
}

/// Has `handler` run before SIGTERM ends the process, unless the program handles or ignores that signal.
pub fn before_termination(handler: extern "C" fn()) {
    if current_action() == DEFAULT_ACTION {
        HANDLER.get_or_init(|| handler);
        // SAFETY: the function has the type of a signal handler.
        unsafe { signal(SIGTERM, own_action()) };
    }
}

extern "C" fn terminate_after_handler(_signal: c_int) {
    // A handler that the program has since installed may call the one before it, and does not expect that to kill.
    if let Some(handler) = HANDLER.get().filter(|_| current_action() == own_action()) {
        handler();
        // SAFETY: the default action is always valid.
        unsafe { signal(SIGTERM, DEFAULT_ACTION) };
        raise(SIGTERM);
    }
}

fn own_action() -> usize {
    (terminate_after_handler as *const ()).addr()
}

fn current_action() -> usize {
    let mut action = [0; 32];
    // SAFETY: the structure is smaller than its room, and a null pointer changes nothing.
    unsafe { sigaction(SIGTERM, ptr::null(), &mut action) };
    action[0]
}
