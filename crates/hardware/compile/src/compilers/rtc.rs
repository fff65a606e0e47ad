//! The child process that loads NVRTC or hiprtc and compiles one program. The two have the same calls.
#![allow(unsafe_code, reason = "the compilers are C libraries, loaded at run time")]

use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::ptr::{null, null_mut};

use anyhow::{Result, ensure};
use libloading::Library;

use super::locate::listed;

pub const FLAG: &str = "--internal-compile";
/// Files in the folder that follows the flag.
pub const JOB: &str = "job";
pub const ANSWER: &str = "answer";
pub const HEADERS: &str = "headers";

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Job {
    pub is_nvrtc: bool,
    pub library: OsString,
    pub name: OsString,
    pub text: Vec<u8>,
    pub options: Vec<OsString>,
    pub names: Vec<String>,
    pub output: OsString,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub enum Answer {
    Compiled { log: String, symbols: Vec<(String, String)>, libraries: Vec<String> },
    Failed { error: String, log: String },
    Unusable(String),
}

/// Call this first in `main`: it returns the exit status if this process was started to compile.
pub fn serve_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != FLAG {
        return None;
    }
    let serve = |folder: &Path| -> Result<()> {
        let job = postcard::from_bytes(&fs::read(folder.join(JOB))?)?;
        let answer = compile(&job, folder).unwrap_or_else(|error| Answer::Unusable(format!("{error:#}")));
        Ok(fs::write(folder.join(ANSWER), postcard::to_stdvec(&answer)?)?)
    };
    match serve(arguments.next()?.as_ref()) {
        Ok(()) => Some(ExitCode::SUCCESS),
        Err(error) => {
            cli::note!("{error:#}");
            Some(ExitCode::from(2))
        }
    }
}

type Program = *mut c_void;
type Text = *const c_char;

/// A library that is never unloaded, and the start of its functions' names.
struct Api(&'static Library, &'static str);

/// Calls a function of the library, given each argument's type as in `nvrtc.h` and `hiprtc.h`.
macro_rules! call {
    ($api:expr, $name:expr, $($argument:expr => $type:ty),* ; $result:ty) => {
        // SAFETY: each use spells out the documented signature, and passes pointers that outlive the call.
        unsafe { $api.0.get::<unsafe extern "C" fn($($type),*) -> $result>(format!("{}{}", $api.1, $name).as_str())?($($argument),*) }
    };
}

fn load(path: &Path) -> Result<&'static Library> {
    // SAFETY: this runs the initialisers of the user's own compiler, in a process that does nothing else.
    Ok(Box::leak(Box::new(unsafe { Library::new(path) }?)))
}

fn copied(text: Text) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the library returns NUL-terminated strings that live as long as the program object.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

impl Api {
    /// The result of a pair of calls such as `GetCodeSize` and `GetCode`.
    fn fetch(&self, program: Program, what: &str) -> Result<Vec<u8>> {
        let mut size = 0;
        let status =
            call!(self, format!("Get{what}Size"), program => Program, &mut size => *mut usize; c_int);
        if status != 0 || size == 0 {
            return Ok(Vec::new());
        }
        // Some versions write a NUL that they did not count.
        let mut bytes = vec![0u8; size + 1];
        let status =
            call!(self, format!("Get{what}"), program => Program, bytes.as_mut_ptr() => *mut u8; c_int);
        ensure!(status == 0, "Get{what} failed with {status}");
        bytes.truncate(size);
        Ok(bytes)
    }

    /// The options that make it list the headers that it reads.
    fn listing_options(&self, job: &Job, folder: &Path) -> Result<Vec<OsString>> {
        let list = folder.join(HEADERS);
        if !job.is_nvrtc {
            return Ok(vec!["-MD".into(), "-MF".into(), list.into()]);
        }
        let (mut major, mut minor) = (0, 0);
        call!(self, "Version", &mut major => *mut c_int, &mut minor => *mut c_int; c_int);
        let mut options = Vec::new();
        // Its own cache drops the report of registers.
        if (major, minor) >= (12, 9) {
            options.push("--no-cache".into());
        }
        if major >= 13 {
            options.push(["--fdevice-time-trace=".as_ref(), list.as_os_str()].into_iter().collect());
        }
        Ok(options)
    }
}

fn compile(job: &Job, folder: &Path) -> Result<Answer> {
    let library = Path::new(&job.library);
    if job.is_nvrtc {
        // NVRTC opens this by its bare name, which fails in a wheel unless it is already loaded.
        let real = library.canonicalize()?;
        let builtins = listed(real.parent().unwrap_or(&real), "libnvrtc-builtins.so.");
        for path in builtins {
            let _ = load(&path);
        }
    }
    let api = Api(load(library)?, if job.is_nvrtc { "nvrtc" } else { "hiprtc" });
    let c_string = |word: &OsString| CString::new(word.as_encoded_bytes());
    let (text, name) = (CString::new(job.text.clone())?, c_string(&job.name)?);
    let listing = api.listing_options(job, folder)?;
    let options = job.options.iter().chain(&listing).map(c_string).collect::<Result<Vec<_>, _>>()?;
    let options: Vec<Text> = options.iter().map(|option| option.as_ptr()).collect();
    let names = job.names.iter().map(|name| CString::new(name.as_str())).collect::<Result<Vec<_>, _>>()?;

    let mut program: Program = null_mut();
    let mut status = call!(api, "CreateProgram", &mut program => *mut Program, text.as_ptr() => Text,
        name.as_ptr() => Text, 0 => c_int, null() => *const Text, null() => *const Text; c_int);
    ensure!(status == 0, "CreateProgram failed with {status}");
    for name in &names {
        status =
            status.max(call!(api, "AddNameExpression", program => Program, name.as_ptr() => Text; c_int));
    }
    if status == 0 {
        status = call!(api, "CompileProgram", program => Program, options.len() as c_int => c_int,
            options.as_ptr() => *const Text; c_int);
    }
    let log = String::from_utf8_lossy(&api.fetch(program, "ProgramLog")?).replace('\0', "");
    if status != 0 {
        return Ok(Answer::Failed {
            error: copied(call!(api, "GetErrorString", status => c_int; Text)),
            log,
        });
    }
    let mut symbols = Vec::new();
    for (name, expression) in names.iter().zip(&job.names) {
        let mut lowered: Text = null();
        if call!(api, "GetLoweredName", program => Program, name.as_ptr() => Text, &mut lowered => *mut Text; c_int)
            != 0
        {
            return Ok(Answer::Failed {
                error: String::new(),
                log: format!("{log}error: no kernel is named {expression}\n"),
            });
        }
        symbols.push((expression.clone(), copied(lowered)));
    }
    fs::write(&job.output, api.fetch(program, if job.is_nvrtc { "CUBIN" } else { "Code" })?)?;
    Ok(Answer::Compiled { log, symbols, libraries: compiler_libraries()? })
}

/// The files that this process has loaded and that make up the compiler, under the names that it opened
/// them by where those are links.
fn compiler_libraries() -> Result<Vec<String>> {
    let parts = ["nvrtc", "nvvm", "hiprtc", "amdhip", "comgr", "LLVM", "clang", "liblld"];
    let maps = String::from_utf8_lossy(&fs::read("/proc/self/maps")?).into_owned();
    let mut paths: Vec<&str> = maps.lines().filter_map(|line| Some(&line[line.find('/')?..])).collect();
    paths.dedup();
    let mut libraries = Vec::new();
    for path in paths {
        let name = path.rsplit('/').next().unwrap_or(path);
        if name.contains(".so") && parts.iter().any(|part| name.contains(part)) {
            // An upgrade can leave the old file and only move the link.
            let links =
                path.match_indices('.').map(|(at, _)| &path[..at]).filter(|link| link.contains(".so"));
            let is_link = |link: &&str| fs::canonicalize(link).is_ok_and(|target| target == Path::new(path));
            libraries.extend(links.filter(is_link).chain([path]).map(String::from));
        }
    }
    Ok(libraries)
}
