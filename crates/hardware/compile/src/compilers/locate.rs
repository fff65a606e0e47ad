//! Finds a compiler without running or loading it, and hashes the environment that it reads.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::wrapper::Wrapped;
use crate::digest::{Digest, Key};
use crate::request::Compiler;

const INCLUDE_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];
/// The variables that hold further options for nvcc, and below for hipcc.
const NVCC_VARIABLES: [&str; 2] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"];
const HIPCC_VARIABLES: [&str; 2] = ["HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND"];
/// The starts of other names that every compiler may read, and those of each vendor.
const COMMON: &str = "LIBRARY_PATH COMPILER_PATH GCC_ CCC_OVERRIDE_OPTIONS SOURCE_DATE_EPOCH LD_RUN_PATH NIX_CFLAGS NIX_LDFLAGS \
                      CLANG_NO_DEFAULT_CONFIG OBJC_INCLUDE_PATH OBJCPLUS_INCLUDE_PATH SDKROOT GNUTARGET LDEMULATION";
const NVIDIA: &str = "NVCC_ NVRTC_ NVVM PTXAS_FLAGS CUDAFE_FLAGS CICC_ OCG_ INCLUDES SYSTEM_INCLUDES";
const AMD: &str = "HIPCC_ HIPRTC_ HIP_PATH HIP_PLATFORM HIP_COMPILER HIP_RUNTIME HIP_CLANG_ HIP_DEVICE_LIB_PATH HIP_ROCCLR_HOME \
                   HIP_USE_PERL HCC_AMDGPU_TARGET DEVICE_LIB_PATH ROCM_PATH LLVM_PATH AMD_COMGR_ AMD_OCL_ LD_LIBRARY_PATH";

pub struct Tool {
    /// The program with any leading arguments, or the library.
    pub command: Vec<OsString>,
    /// Its own files, as far as they are known without running it.
    pub files: Vec<PathBuf>,
    /// Options that reach it by way of the environment.
    pub hidden_options: Vec<String>,
    /// Where it looks for headers because of the environment.
    pub include_dirs: Vec<PathBuf>,
    /// The toolkit's headers, for a library that does not know them.
    pub toolkit_headers: Vec<PathBuf>,
    /// A script in its command of which it cannot be told what it runs.
    pub opaque_script: Option<PathBuf>,
    pub key: Digest,
}

pub fn find(compiler: Compiler, is_c: bool) -> Result<Tool> {
    let (variable, name, helpers, option_variables, vendor): (_, _, &[&str], &[&str], _) = match compiler {
        Compiler::Cc if is_c => ("CC", "cc", &["as", "ld"], &[], ""),
        Compiler::Cc => ("CXX", "c++", &["as", "ld"], &[], ""),
        Compiler::Nvcc => ("NVCC", "nvcc", &["gcc"], &NVCC_VARIABLES, NVIDIA),
        Compiler::Hipcc => ("HIPCC", "hipcc", &[], &HIPCC_VARIABLES, AMD),
        Compiler::Nvrtc => ("NVRTC_LIBRARY", "libnvrtc.so", &[], &[], NVIDIA),
        Compiler::Hiprtc => ("HIPRTC_LIBRARY", "libhiprtc.so", &[], &["HIPRTC_COMPILE_OPTIONS_APPEND"], AMD),
    };
    let named = env::var(variable).ok().filter(|value| !value.trim().is_empty());
    let mut words = match &named {
        Some(value) if Path::new(value).is_file() => vec![value.clone()],
        Some(value) => split(value),
        None => vec![name.into()],
    };
    let first = if words.is_empty() { name.into() } else { words.remove(0) };
    let path = if compiler.is_library() { library(compiler, &first) } else { program(compiler, &first) };
    let path = path.ok_or_else(|| match &named {
        Some(value) => anyhow!("{variable}={value} was not found"),
        None => anyhow!("{name} was not found; install it, or set {variable} to its path"),
    })?;
    let path = std::path::absolute(path).context("cannot find the current folder")?;

    let mut files = vec![path.clone()];
    // After a launcher, as in `CC="ccache gcc"`, comes the compiler.
    let launched = words.iter().map(String::as_str).filter(|word| !word.starts_with('-'));
    let wrapped = Wrapped::behind([path.as_path()].into_iter().chain(launched.clone().map(Path::new)));
    files.extend(launched.chain(helpers.iter().copied()).filter_map(on_path));
    files.extend(wrapped.files);
    let toolkit_headers = if compiler == Compiler::Nvrtc { cuda_headers(&path) } else { Vec::new() };
    let is_read = |name: &str| {
        let starts = COMMON.split_whitespace().chain(vendor.split_whitespace());
        starts.chain(INCLUDE_VARIABLES).any(|start| name.starts_with(start)) && name != variable
    };
    let mut environment: Vec<_> =
        env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_read)).collect();
    environment.sort();
    let key = Key::new("tool")
        .with_all(files.iter().chain(&toolkit_headers).map(|file| file.as_os_str().as_encoded_bytes()))
        .with_all(words.iter().chain(&wrapped.words))
        .with_all(
            environment.iter().flat_map(|(name, value)| [name.as_encoded_bytes(), value.as_encoded_bytes()]),
        )
        .finish();
    let appended =
        option_variables.iter().filter_map(|name| env::var(name).ok()).flat_map(|value| split(&value));
    Ok(Tool {
        hidden_options: words.iter().cloned().chain(appended).collect(),
        command: [path.into()].into_iter().chain(words.into_iter().map(OsString::from)).collect(),
        include_dirs: INCLUDE_VARIABLES
            .into_iter()
            .flat_map(folders_in)
            .chain(toolkit_headers.clone())
            .collect(),
        files,
        toolkit_headers,
        opaque_script: wrapped.opaque,
        key,
    })
}

/// Words as a shell splits them, or else at blanks.
pub fn split(text: &str) -> Vec<String> {
    shell_words::split(text).unwrap_or_else(|_| text.split_whitespace().map(String::from).collect())
}

pub fn folders_in(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).filter(|list| !list.is_empty());
    let or_here = |folder: PathBuf| if folder.as_os_str().is_empty() { ".".into() } else { folder };
    list.iter().flat_map(env::split_paths).map(or_here).collect()
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    which::which(name).ok()
}

fn program(compiler: Compiler, name: &str) -> Option<PathBuf> {
    let installed = || {
        let roots = named_roots(compiler).chain(usual_roots(compiler));
        roots.map(|root| root.join("bin").join(name)).find(|path| child::is_executable(path))
    };
    if compiler == Compiler::Cc { on_path(name) } else { on_path(name).or_else(installed) }
}

fn library(compiler: Compiler, name: &str) -> Option<PathBuf> {
    if name.contains('/') || Path::new(name).is_file() {
        return Some(name.into()).filter(|path: &PathBuf| path.is_file());
    }
    let libs = |root: PathBuf| [root.join("lib64"), root.join("lib")];
    let system =
        [format!("/usr/lib/{}-linux-gnu", env::consts::ARCH), "/usr/lib64".into(), "/usr/lib".into()];
    let find = |name: &str| {
        (folders_in("LD_LIBRARY_PATH").into_iter())
            .chain(named_roots(compiler).chain(usual_roots(compiler)).flat_map(libs))
            .chain(std::iter::once_with(loader_folders).flatten())
            .chain(system.iter().map(PathBuf::from))
            .filter(|folder| !folder.ends_with("stubs"))
            .find_map(|folder| newest(&folder, name))
    };
    // Before ROCm 5.3, hiprtc was part of the runtime.
    if name == "libhiprtc.so" { find(name).or_else(|| find("libamdhip64.so")) } else { find(name) }
}

/// `name` in `folder`, or else its highest version.
fn newest(folder: &Path, name: &str) -> Option<PathBuf> {
    let versions = (4..=20).rev().map(|major| format!("{name}.{major}"));
    let names = [name.to_owned()].into_iter().chain(versions).chain([format!("{name}.11.2")]);
    if !folder.is_dir() {
        return None;
    }
    names.map(|name| folder.join(name)).find(|path| path.is_file())
}

fn named_roots(compiler: Compiler) -> impl Iterator<Item = PathBuf> {
    let is_cuda = compiler.device_kind() == devices::Kind::Cuda;
    if is_cuda { ["CUDA_HOME", "CUDA_PATH"] } else { ["ROCM_PATH", "HIP_PATH"] }
        .into_iter()
        .flat_map(folders_in)
}

/// The toolkit whose compiler is on the PATH, the vendor's default, and Python's environments and wheels.
fn usual_roots(compiler: Compiler) -> impl Iterator<Item = PathBuf> {
    let (driver, default, wheels): (_, _, &[&str]) = match compiler.device_kind() {
        devices::Kind::Cuda => ("nvcc", "/usr/local/cuda", &["nvidia/cu13", "nvidia/cuda_nvrtc"]),
        _ => ("hipcc", "/opt/rocm", &["_rocm_sdk_core"]),
    };
    let prefix_of = |program| Some(on_path(program)?.parent()?.parent()?.to_owned());
    let python = std::iter::once_with(move || {
        let mut prefixes = [folders_in("VIRTUAL_ENV"), folders_in("CONDA_PREFIX")].concat();
        prefixes
            .extend(prefix_of("python3").into_iter().chain(env::home_dir().map(|home| home.join(".local"))));
        prefixes.push("/usr/local".into());
        let versions = prefixes.iter().flat_map(|prefix| listed(&prefix.join("lib"), "python3"));
        let sites = versions.flat_map(|python| [python.join("site-packages"), python.join("dist-packages")]);
        let sites = folders_in("PYTHONPATH").into_iter().chain(sites);
        let roots = sites.flat_map(|site| wheels.iter().map(move |wheel| site.join(wheel)));
        roots.chain(folders_in("CONDA_PREFIX")).collect::<Vec<_>>()
    });
    let beside_driver = std::iter::once_with(move || prefix_of(driver)).flatten();
    beside_driver.chain([default.into()]).chain(python.flatten())
}

fn loader_folders() -> Vec<PathBuf> {
    let texts = listed(Path::new("/etc/ld.so.conf.d"), "")
        .into_iter()
        .filter_map(|file| fs::read_to_string(file).ok());
    texts
        .flat_map(|text| {
            text.lines().filter(|line| line.starts_with('/')).map(PathBuf::from).collect::<Vec<_>>()
        })
        .collect()
}

/// What is in `folder` with a name that has this `start`, in order.
pub fn listed(folder: &Path, start: &str) -> Vec<PathBuf> {
    let items = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_wanted = |item: &fs::DirEntry| item.file_name().to_string_lossy().starts_with(start);
    let mut paths: Vec<PathBuf> = items.filter(is_wanted).map(|item| item.path()).collect();
    paths.sort();
    paths
}

/// Where `cuda_fp16.h` and its like are, in a toolkit or among wheels.
fn cuda_headers(library: &Path) -> Vec<PathBuf> {
    let roots = library.ancestors().skip(2).take(2);
    let mut folders = roots.flat_map(|root| [root.join("include"), root.join("cuda_runtime/include")]);
    let found = folders.find(|folder| folder.join("cuda_fp16.h").is_file());
    found.into_iter().flat_map(|folder| [folder.clone(), folder.join("cccl")]).collect()
}
