//! Where libcupti may be. It comes with the CUDA toolkit and in Python wheels, but not with the driver.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{machine, system};

/// The variable that names the library to use.
pub const VARIABLE: &str = "CUPTI_LIBRARY";

/// The library's names, newest first, each with the major version of CUDA that the driver must support.
const NAMES: [(c_int, &str); 3] = [(13, "libcupti.so.13"), (12, "libcupti.so.12"), (11, "libcupti.so.11.8")];
const IN_TOOLKIT: [&str; 3] = ["lib64", "lib", "extras/CUPTI/lib64"];
const IN_PACKAGES: [&str; 4] = [
    "nvidia/cu13/lib",
    "nvidia/cuda_cupti/lib",
    "triton/backends/nvidia/lib/cupti",
    "triton/backends/nvidia/lib/cupti-blackwell",
];

/// The libraries to try, best first. One without a folder is for the loader to search for, and may not exist.
pub fn candidates() -> Vec<PathBuf> {
    if let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        return vec![path.into()];
    }
    let mut loaded = Vec::new();
    system::for_each_object(|object| loaded.push(object.path().to_owned()));
    // Two copies in one process would compete for the driver.
    if let Some(path) = loaded.iter().find(|path| is_named(path, "libcupti.so")) {
        return vec![path.clone()];
    }
    let (near, installed) = (folders_of_program(&loaded), installed_folders());
    let driver = machine::driver_major_version().unwrap_or(c_int::MAX);
    let mut paths = Vec::new();
    for (_, name) in NAMES.into_iter().filter(|&(major, _)| major <= driver) {
        let existing = |folder: &PathBuf| folder.join(name).canonicalize().ok();
        let found = near.iter().filter_map(existing).chain([name.into()]);
        for path in found.chain(installed.iter().filter_map(existing)) {
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    paths
}

/// The folders of the CUDA libraries and Python packages that the program has loaded.
fn folders_of_program(loaded: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for path in loaded {
        if let Some(folder) = path.parent().filter(|_| is_named(path, "libcuda")) {
            folders.extend([folder.to_owned(), folder.join("../extras/CUPTI/lib64")]);
        }
        if let Some(packages) = path.ancestors().find(|folder| is_packages(folder)) {
            folders.extend(IN_PACKAGES.map(|inner| packages.join(inner)));
        }
    }
    folders.sort();
    folders.dedup();
    folders
}

/// The folders of the toolkits and Python environments that the variables name, and of the usual toolkits.
fn installed_folders() -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"].into_iter().filter_map(env::var_os);
    let mut prefixes: Vec<PathBuf> = named.map(PathBuf::from).collect();
    let path = env::var_os("PATH").unwrap_or_default();
    prefixes.extend(env::split_paths(&path).filter_map(|folder| Some(folder.parent()?.to_owned())));
    prefixes.extend(entries(Path::new("/usr/local"), "cuda"));
    prefixes.push("/opt/cuda".into());
    let mut folders = Vec::new();
    // A relative prefix would load code from whatever folder the program is in.
    for prefix in prefixes.iter().filter(|prefix| prefix.is_absolute()) {
        folders.extend(IN_TOOLKIT.map(|inner| prefix.join(inner)));
        for python in entries(&prefix.join("lib"), "python3") {
            for packages in ["site-packages", "dist-packages"] {
                folders.extend(IN_PACKAGES.map(|inner| python.join(packages).join(inner)));
            }
        }
    }
    folders
}

/// What `folder` holds whose name begins with `start`, in order.
fn entries(folder: &Path, start: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<PathBuf> = all.filter(|path| is_named(path, start)).collect();
    paths.sort();
    paths
}

fn is_named(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

fn is_packages(folder: &Path) -> bool {
    folder.ends_with("site-packages") || folder.ends_with("dist-packages")
}
