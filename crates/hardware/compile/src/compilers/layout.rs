//! What a compiler driver is made of, from what it says that it would do.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::locate::{folders_in, listed, on_path, split};
use super::options::Options;
use super::process;

/// A driver looks for these files under each `-B` prefix and in each folder of `COMPILER_PATH`.
const PARTS: [&str; 13] = [
    "cc1",
    "cc1plus",
    "as",
    "ld",
    "real-ld",
    "collect2",
    "lto1",
    "lto-wrapper",
    "specs",
    "crti.o",
    "crtn.o",
    "crtbeginS.o",
    "crtendS.o",
];

/// What a driver is made of, and where it looks.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Layout {
    pub files: Vec<PathBuf>,
    /// A file at one of these paths would become a part of it.
    pub watched: Vec<PathBuf>,
    pub search: Vec<PathBuf>,
    pub library_dirs: Vec<PathBuf>,
    /// The libraries that it links, asked or not, as `-l` names them.
    pub libraries: Vec<String>,
    /// Whether it runs GNU's assembler, which can list the files that it reads.
    pub has_listing_assembler: bool,
    /// Whether it links, with a linker that can list the files that it reads.
    pub has_listing_linker: bool,
}

impl Layout {
    /// Notes what a driver printed for `-###`, `-v` or `--dryrun`.
    pub(super) fn read(&mut self, answer: &str) {
        let mut is_in_list = false;
        for line in answer.lines() {
            if line.ends_with("search starts here:") || line == "End of search list." {
                is_in_list = line.ends_with(':');
            } else if is_in_list {
                self.search.push(line.strip_prefix(' ').unwrap_or(line).into());
            } else if let Some((_, folder)) =
                line.split_once(" directory \"").filter(|_| line.starts_with("ignoring "))
            {
                self.search.push(folder.strip_suffix('"').unwrap_or(folder).into());
            } else if let Some(driver) = line.strip_prefix("COLLECT_GCC=") {
                self.files.extend(on_path(driver));
            } else if let Some(wrapper) = line.strip_prefix("COLLECT_LTO_WRAPPER=") {
                self.watched.push(Path::new(wrapper).with_file_name("specs"));
            } else if let Some(specs) = line.strip_prefix("Reading specs from ") {
                self.files.push(specs.into());
            } else if let Some(configuration) = line.strip_prefix("Configuration file: ") {
                self.add_configuration(Path::new(configuration));
            } else if let Some(folder) = line.strip_prefix("InstalledDir: ") {
                self.watched.extend(["clang.cfg", "clang++.cfg"].map(|name| Path::new(folder).join(name)));
            } else if let Some(here) = line.strip_prefix("#$ _HERE_=") {
                let parts = ["nvcc", "nvcc.profile", "ptxas", "cudafe++", "fatbinary", "nvlink"];
                self.files.extend(parts.map(|name| Path::new(here).join(name)));
                self.files.extend(listed(&Path::new(here).join("../lib"), "libnvvm.so"));
            } else if let Some(folder) = line.strip_prefix("#$ CICC_PATH=") {
                self.files.push(Path::new(folder).join("cicc"));
            } else if let Some(folder) = line.strip_prefix("#$ NVVMIR_LIBRARY_DIR=") {
                self.files.extend(listed(Path::new(folder), "libdevice"));
            } else if line.starts_with(' ') {
                self.read_command(&split(line));
            }
        }
    }

    fn read_command(&mut self, words: &[String]) {
        let program = words.first().and_then(|program| on_path(program));
        if let Some(program) = &program
            && words.iter().any(|word| word.starts_with("-flto"))
        {
            self.files.push(program.with_file_name("lto1"));
        }
        self.files.extend(program);
        for word in words {
            let value = word.split_once('=').map_or(word.as_str(), |(_, value)| value);
            self.files
                .extend([word, value].into_iter().filter(|path| path.starts_with('/')).map(PathBuf::from));
            self.library_dirs.extend(word.strip_prefix("-L").map(PathBuf::from));
            self.libraries.extend(word.strip_prefix("-l").map(String::from));
            if let Some(linker) = word.strip_prefix("-fuse-ld=") {
                self.files.extend(on_path(&format!("ld.{linker}")));
            }
        }
    }

    /// A configuration file of clang's can name others with `@`, which lie beside it.
    fn add_configuration(&mut self, path: &Path) {
        let Ok(path) = path.canonicalize() else { return };
        if self.files.contains(&path) {
            return;
        }
        self.files.push(path.clone());
        for word in std::fs::read_to_string(&path).unwrap_or_default().split_whitespace() {
            if let Some(name) = word.strip_prefix('@') {
                self.add_configuration(&path.with_file_name(name));
            }
        }
    }

    /// Watches the places in which the user has told the driver to look for its parts.
    pub(super) fn add_prefixes(&mut self, options: &Options) {
        let prefixes = options.values(&["-B", "--prefix"]).into_iter().map(cli::paths::from_text);
        for prefix in prefixes.chain(folders_in("COMPILER_PATH")) {
            for part in PARTS {
                // A prefix that is no folder is the start of a name.
                let mut joined = prefix.clone().into_os_string();
                joined.push(part);
                self.watched.extend([prefix.join(part), joined.into()]);
            }
        }
    }

    /// A distribution's clang is a small program, and most of the compiler is in shared libraries.
    pub(super) fn add_llvm(&mut self, scratch: &Path) {
        let is_llvm = |path: &Path| {
            path.file_name().is_some_and(|name| {
                ["clang", "LLVM"].iter().any(|part| name.to_string_lossy().contains(part))
            })
        };
        let Some(clang) = self.files.iter().find(|file| is_llvm(file) && child::is_executable(file)) else {
            return;
        };
        let mut ldd = Command::new("ldd");
        ldd.arg(clang);
        let listing = process::run(ldd, scratch, None).map(|(_, listing)| listing).unwrap_or_default();
        let libraries = listing
            .lines()
            .filter_map(|line| Some(Path::new(line.split_once(" => ")?.1.rsplit_once(" (")?.0)));
        self.files.extend(libraries.filter(|path| is_llvm(path)).map(PathBuf::from));
    }
}
