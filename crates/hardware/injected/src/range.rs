//! Whether the wanted range is open.
//!
//! A range that one thread has open holds for the whole process, because a framework launches from threads of
//! its own: PyTorch's backward pass does.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex};

use crate::report::RANGE_FILE;
use crate::system::{self, lock};

/// How many ranges of the wanted name are open.
static OPEN: AtomicUsize = AtomicUsize::new(0);
static WAS_SEEN: AtomicBool = AtomicBool::new(false);
/// The ids of those among them that were started rather than pushed.
static STARTED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

thread_local! {
    static STACKS: RefCell<Vec<Stack>> = const { RefCell::new(Vec::new()) };
}

/// The ranges that one thread has pushed in one domain.
struct Stack {
    domain: usize,
    depth: i32,
    /// The level of the outermost range of the wanted name.
    wanted_level: Option<i32>,
}

impl Drop for Stack {
    /// A pushed range ends with its thread.
    fn drop(&mut self) {
        if self.wanted_level.is_some() {
            OPEN.fetch_sub(1, SeqCst);
        }
    }
}

/// The name of the wanted range, if the trace is limited to one.
pub fn wanted() -> Option<&'static str> {
    static NAME: LazyLock<Option<String>> =
        LazyLock::new(|| fs::read_to_string(system::own_folder()?.join(RANGE_FILE)).ok());
    NAME.as_deref()
}

/// Whether a launch that is made now belongs in the trace.
pub fn is_inside() -> bool {
    wanted().is_none() || OPEN.load(SeqCst) > 0
}

/// Whether the wanted range has ever been open.
pub fn was_seen() -> bool {
    WAS_SEEN.load(SeqCst)
}

/// Pushes a range, and returns its level.
pub fn push(domain: usize, is_wanted: bool) -> i32 {
    with_stack(domain, |stack| {
        let level = stack.depth;
        stack.depth = level.saturating_add(1);
        if is_wanted && stack.wanted_level.is_none() {
            stack.wanted_level = Some(level);
            open();
        }
        level
    })
}

/// Pops a range, and returns its level or -1 if there is none.
pub fn pop(domain: usize) -> i32 {
    with_stack(domain, |stack| {
        if stack.depth == 0 {
            return -1;
        }
        stack.depth -= 1;
        if stack.wanted_level == Some(stack.depth) {
            stack.wanted_level = None;
            OPEN.fetch_sub(1, SeqCst);
        }
        stack.depth
    })
}

/// Starts a range that any thread may end, and returns its id.
pub fn start(is_wanted: bool) -> u64 {
    let id = new_handle(is_wanted);
    if is_wanted {
        lock(&STARTED).insert(id);
        open();
    }
    id
}

/// Ends a started range.
pub fn end(id: u64) {
    if is_wanted_handle(id) && lock(&STARTED).remove(&id) {
        OPEN.fetch_sub(1, SeqCst);
    }
}

/// A new number for a range or a registered name. Its lowest bit is `is_wanted`, so nothing need be stored.
pub fn new_handle(is_wanted: bool) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(2);
    NEXT.fetch_add(2, SeqCst) | u64::from(is_wanted)
}

/// Whether a handle stands for the wanted name.
pub fn is_wanted_handle(handle: u64) -> bool {
    handle & 1 == 1
}

fn open() {
    WAS_SEEN.store(true, SeqCst);
    OPEN.fetch_add(1, SeqCst);
}

/// Applies `change` to this thread's stack. That gives -1 in a thread whose storage is already destroyed.
fn with_stack(domain: usize, change: impl FnOnce(&mut Stack) -> i32) -> i32 {
    let changed = STACKS.try_with(|stacks| {
        let mut stacks = stacks.borrow_mut();
        let index = stacks.iter().position(|stack| stack.domain == domain).unwrap_or(stacks.len());
        if index == stacks.len() {
            stacks.push(Stack { domain, depth: 0, wanted_level: None });
        }
        change(&mut stacks[index])
    });
    changed.unwrap_or(-1)
}
