//! What the library needs from the C library and the dynamic loader.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::{io, ptr, slice};

const RTLD_LAZY: c_int = 1;
const RTLD_NOLOAD: c_int = 4;
const SIG_SETMASK: c_int = 2;

type SignalSet = [u64; 16];
type Visitor = unsafe extern "C" fn(*const Object, usize, *mut c_void) -> c_int;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlerror() -> *const c_char;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dladdr(address: *const c_void, info: *mut [*const c_char; 4]) -> c_int;
    fn dl_iterate_phdr(visitor: Visitor, data: *mut c_void) -> c_int;
    fn sigfillset(set: *mut SignalSet) -> c_int;
    fn pthread_sigmask(how: c_int, new: *const SignalSet, old: *mut SignalSet) -> c_int;
    pub safe fn atexit(handler: extern "C" fn()) -> c_int;
    pub safe fn pthread_atfork(
        before: Option<extern "C" fn()>,
        in_parent: Option<extern "C" fn()>,
        in_child: Option<extern "C" fn()>,
    ) -> c_int;
}

/// Locks `mutex`. A panic here would abort the traced program.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A shared library that stays loaded.
pub struct Library(*mut c_void);

impl Library {
    /// Loads the library at `path`. A bare name is searched for by the loader.
    pub fn open(path: &Path) -> Result<Self, String> {
        Self::with_flags(path, RTLD_LAZY)
    }

    /// The library of this name, if the program has loaded it.
    pub fn loaded(name: &str) -> Option<Self> {
        Self::with_flags(Path::new(name), RTLD_LAZY | RTLD_NOLOAD).ok()
    }

    fn with_flags(path: &Path, flags: c_int) -> Result<Self, String> {
        let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: the path is a C string, and the loader's message is one too or null.
        unsafe {
            let handle = dlopen(path.as_ptr(), flags);
            if handle.is_null() {
                return Err(text(dlerror()).to_string_lossy().into_owned());
            }
            Ok(Self(handle))
        }
    }

    /// # Safety
    /// `F` must be the type of a pointer to that function.
    pub unsafe fn function<F: Copy>(&self, name: &CStr) -> Result<F, String> {
        // SAFETY: the handle is never closed, and the caller vouches for the type.
        unsafe {
            let address = dlsym(self.0, name.as_ptr());
            if address.is_null() {
                return Err(format!("it has no {}", name.to_string_lossy()));
            }
            Ok(std::mem::transmute_copy(&address))
        }
    }
}

/// The C string at `start`, which is empty for a null pointer.
///
/// # Safety
/// `start` must be null or a C string that lives for `'a`.
pub unsafe fn text<'a>(start: *const c_char) -> &'a CStr {
    // SAFETY: the caller vouches for it.
    if start.is_null() { c"" } else { unsafe { CStr::from_ptr(start) } }
}

/// The folder that this library was loaded from.
pub fn own_folder() -> Option<PathBuf> {
    let mut info = [ptr::null(); 4];
    // SAFETY: `Dl_info` is four pointers, of which the first is the path of the file that holds the address.
    let path = unsafe {
        dladdr(own_folder as *const c_void, &mut info);
        text(info[0])
    };
    Some(Path::new(OsStr::from_bytes(path.to_bytes())).parent()?.to_owned())
}

/// `Elf64_Phdr`.
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    _flags: u32,
    _file_offset: usize,
    pub offset: usize,
    _physical_address: usize,
    _file_size: usize,
    pub size: usize,
    _alignment: usize,
}

/// The start of `dl_phdr_info`: the program, or a library that it has loaded.
#[repr(C)]
pub struct Object {
    pub base: usize,
    path: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

impl Object {
    /// Its file, which is empty for the program itself.
    pub fn path(&self) -> &Path {
        // SAFETY: the loader keeps the path for as long as the object.
        Path::new(OsStr::from_bytes(unsafe { text(self.path) }.to_bytes()))
    }

    pub fn segment(&self, kind: u32) -> Option<&Segment> {
        // SAFETY: the loader keeps the program headers for as long as the object.
        let segments = unsafe { slice::from_raw_parts(self.segments, self.segment_count.into()) };
        segments.iter().find(|segment| segment.kind == kind)
    }
}

/// Calls `visit` for each loaded object. The loader is locked meanwhile, so `visit` must not load anything.
pub fn for_each_object<F: FnMut(&Object)>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&Object)>(
        object: *const Object,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid object, and the closure that was given to it below.
        unsafe { (*visit.cast::<F>())(&*object) };
        0
    }
    // SAFETY: the closure outlives the call.
    unsafe { dl_iterate_phdr(call::<F>, (&raw mut visit).cast()) };
}

/// Starts a thread that takes no signals. They are the program's, which may have blocked them to wait for them.
pub fn spawn_without_signals(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    let (mut all, mut before) = ([0; 16], [0; 16]);
    // SAFETY: both sets have the size of `sigset_t`.
    unsafe {
        sigfillset(&mut all);
        pthread_sigmask(SIG_SETMASK, &all, &mut before);
        let thread = thread::Builder::new().name("kernel-trace".into()).spawn(work);
        pthread_sigmask(SIG_SETMASK, &before, ptr::null_mut());
        thread
    }
}
