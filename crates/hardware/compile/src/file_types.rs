//! What a kernel file's extension says about it.

use std::path::Path;

use devices::{COMPILED_ENDINGS, Kind};

/// The extension of `path` in lower case, or nothing if it has none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The kinds of device that a source or compiled kernel of this name can be for.
pub fn kinds_for(path: &Path) -> &'static [Kind] {
    match extension(path).as_str() {
        "c" | "cc" | "cpp" | "cxx" | "so" => &[Kind::Cpu],
        "ptx" | "cubin" | "fatbin" => &[Kind::Cuda],
        "hip" | "hsaco" | "co" => &[Kind::Rocm],
        _ => &[Kind::Cuda, Kind::Rocm],
    }
}

/// Whether a kernel of this name needs no compiler.
pub fn is_compiled(path: &Path) -> bool {
    COMPILED_ENDINGS.contains(&extension(path).as_str())
}
