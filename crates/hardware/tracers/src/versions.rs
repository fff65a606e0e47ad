//! The version of a library, from its file.

use std::fs;
use std::path::Path;

/// The version of the wheel that installed the file at `path`, or else what follows `.so.` in its name. A wheel
/// keeps only the major version in that name.
pub fn of_library(path: &Path) -> Option<String> {
    of_wheel(path).or_else(|| Some(path.file_name()?.to_str()?.split_once(".so.")?.1.to_owned()))
}

/// NVIDIA's wheels install below `nvidia/`, and each lists its files beside that, in `NAME-VERSION.dist-info`.
fn of_wheel(path: &Path) -> Option<String> {
    let packages = path.ancestors().find(|folder| folder.ends_with("nvidia"))?.parent()?;
    let listed = format!("{},", path.strip_prefix(packages).ok()?.display());
    fs::read_dir(packages).ok()?.flatten().find_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let (_, version) = name.strip_prefix("nvidia_")?.strip_suffix(".dist-info")?.split_once('-')?;
        let files = fs::read_to_string(entry.path().join("RECORD")).ok()?;
        files.lines().any(|line| line.starts_with(&listed)).then(|| version.to_owned())
    })
}
