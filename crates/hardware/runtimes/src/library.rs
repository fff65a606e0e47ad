//! Finding shared libraries and the functions in them.

use std::error::Error as _;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};

use crate::error::{Error, Result};

/// A loaded library. It is never unloaded, so its functions stay valid, and so do threads that it started.
#[derive(Clone, Copy)]
pub struct Library(&'static unix::Library);

impl Library {
    pub fn open(path: &OsStr) -> std::result::Result<Self, String> {
        // SAFETY: loading runs the library's initialisers. Running this library is what the user asked for.
        let library = unsafe { unix::Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
        library.map(|library| Self(Box::leak(Box::new(library)))).map_err(|error| cause(&error))
    }

    /// A kernel's own file, which the loader must not search for.
    pub fn of_kernel(path: &Path) -> Result<Self> {
        Self::open(Path::new(".").join(path).as_os_str()).map_err(|cause| {
            // The loader says this of a sound file on a disk that is mounted `noexec`, or when memory runs out.
            if cause.contains("failed to map segment") { Error::Driver(cause) } else { Error::Image(cause) }
        })
    }

    /// The library that `variable` names, or else the first of `candidates` that loads.
    pub fn of_vendor(variable: &str, candidates: &[PathBuf]) -> Result<Self> {
        if let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) {
            return Self::open(&path).map_err(|cause| Error::Driver(format!("{variable}: {cause}")));
        }
        let found = candidates.iter().find_map(|path| Self::open(path.as_os_str()).ok());
        found.ok_or_else(|| {
            Error::Absent(format!("{} was not found; {variable} can name it", candidates[0].display()))
        })
    }

    /// # Safety
    /// `F` must be the type of a pointer to that function.
    pub unsafe fn function<F: Copy>(self, name: &str) -> std::result::Result<F, String> {
        // SAFETY: the caller vouches for the type, and the library stays loaded.
        unsafe { self.0.get::<F>(name).map(|symbol| *symbol).map_err(|error| cause(&error)) }
    }
}

fn cause(error: &libloading::Error) -> String {
    error.source().map_or_else(|| error.to_string(), ToString::to_string)
}

/// One of a library's functions.
#[derive(Clone, Copy)]
pub struct Entry<F> {
    pub name: &'static str,
    pub function: F,
}

/// Calls an [`Entry`] of a driver's table, in an `unsafe` block. The error is a line that names call and cause.
macro_rules! call {
    ($driver:expr, $field:ident($($argument:expr),*)) => {
        $driver.check($driver.$field.name, ($driver.$field.function)($($argument),*))
    };
}
pub(crate) use call;
