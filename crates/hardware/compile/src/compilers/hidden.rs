//! The options and languages with which a compiler reads files that nothing lists. Such a compile is not cached.
//!
//! `docs/kernel-cache.md` tells users which inputs are followed, and which are not.

use std::path::Path;

use super::options::Options;
use crate::request::Request;

/// The starts of such options, after their dashes.
const OPTIONS: [&str; 28] = [
    // Profile data
    "fprofile-use",
    "fprofile-instr-use",
    "fprofile-sample-use",
    "fmemory-profile-use",
    "fauto-profile",
    "fbranch-probabilities",
    // Modules
    "fmodule",
    "fcxx-modules",
    "fimplicit-module",
    "fprebuilt-",
    // Precompiled headers
    "include-pch",
    "include-pth",
    "chain-include",
    "pch",
    "use-pch",
    "create-pch",
    // Headers under other names
    "ivfsoverlay",
    "vfsoverlay",
    "remap-file",
    "iframework",
    // A list of headers that leaves some out
    "MM",
    "user-dependencies",
    "write-user-dependencies",
    "generate-nonsystem-dependencies",
    // Further files, which a hit would not write
    "gsplit-dwarf",
    "save-temps",
    // Bitcode that an index names
    "fthinlto-index",
    // A plugin's own inputs
    "fplugin-arg-",
];
/// These languages have includes or modules of their own.
const OTHER_LANGUAGES: [&str; 14] =
    ["f", "for", "ftn", "fpp", "f77", "f90", "f95", "f03", "f08", "d", "go", "ads", "adb", "mod"];

/// Why the compile cannot be cached, if its command line shows that.
pub fn reason(request: &Request, options: &Options) -> Option<String> {
    let cannot_follow =
        |what: &str| Some(format!("{what} reads or writes files that the cache cannot follow"));
    for word in &options.words {
        let name = word.strip_prefix("--").or(word.strip_prefix('-')).unwrap_or_default();
        // The compiler looks for a plugin without a path in folders of its own.
        let is_searched = name.strip_prefix("fplugin=").is_some_and(|plugin| !plugin.contains('/'));
        if OPTIONS.iter().any(|start| name.starts_with(start)) || name == "remap" || is_searched {
            return cannot_follow(word);
        }
    }
    let folders = [options.include_dirs(), request.include_dirs.clone()].concat();
    if let Some(map) = folders.iter().find(|folder| folder.is_file()) {
        return cannot_follow(&format!("the header map {}", map.display()));
    }
    let is_other = |path: &Path| OTHER_LANGUAGES.contains(&crate::file_types::extension(path).as_str());
    let languages = options.values(&["-x"]);
    if is_other(&request.source)
        || languages.iter().any(|name| name.starts_with('f') || ["d", "go", "ada"].contains(name))
    {
        return cannot_follow("this language");
    }
    options.files().iter().find(|file| is_other(file)).and_then(|file| cannot_follow(&file.to_string_lossy()))
}

/// Whether the assembler gets text that the user wrote.
pub fn is_assembly(request: &Request, options: &Options) -> bool {
    let is_assembly = |path: &Path| ["s", "sx", "asm"].contains(&crate::file_types::extension(path).as_str());
    is_assembly(&request.source)
        || options.files().iter().any(|file| is_assembly(file))
        || options.values(&["-x"]).iter().any(|language| language.starts_with("assembler"))
}
