//! What the user's compiler options say about files.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cli::paths::{bytes_to_text, from_text};

use super::locate::split;
use crate::digest::{self, Digest, Key};

/// The most files that options may name. It also stops option files that name each other.
const FILE_LIMIT: usize = 1000;
const OPTION_FILE_FLAGS: [&str; 3] = ["--options-file", "-optf", "--config"];

pub struct Options {
    /// All words, those in option files and in lists such as `-Wp,A,B` too.
    pub words: Vec<String>,
    /// The files that they name.
    files: Vec<(PathBuf, Digest)>,
    pub key: Digest,
}

impl Options {
    pub fn read<'a>(given: impl Iterator<Item = &'a String>) -> Result<Self> {
        let mut options = Self { words: Vec::new(), files: Vec::new(), key: Digest::default() };
        for word in given {
            options.add(word)?;
        }
        let files = options.files.iter().flat_map(|(path, hash)| [path.as_os_str().as_encoded_bytes(), hash]);
        options.key = Key::new("options").with_all(files).finish();
        Ok(options)
    }

    fn add(&mut self, word: &str) -> Result<()> {
        ensure!(!word.contains('\0'), "a compiler option has a NUL in it");
        let follows = |flags: &[&str]| self.words.last().is_some_and(|last| flags.contains(&last.as_str()));
        if word.starts_with("-D") || follows(&["-D"]) {
            self.words.push(word.into());
            return Ok(());
        }
        let (flag, value) = word.split_once('=').filter(|_| word.starts_with('-')).unwrap_or(("", word));
        // nvcc hands such a value to one of its programs, as in `-Xcompiler=-include,h.h`.
        if flag.starts_with("-X") || flag.ends_with("-options") {
            self.words.push(flag.into());
            return self.add(value);
        }
        let is_option_file =
            word.starts_with('@') || OPTION_FILE_FLAGS.contains(&flag) || follows(&OPTION_FILE_FLAGS);
        let is_list = follows(&["-Xcompiler", "--compiler-options", "-Xptxas", "--ptxas-options"])
            && word.contains(' ');
        let path = &from_text(value.strip_prefix('@').or(value.strip_prefix("-T")).unwrap_or(value));
        self.words.push(word.into());
        if !path.as_os_str().as_encoded_bytes().starts_with(b"-") && path.is_file() {
            ensure!(
                self.files.len() < FILE_LIMIT,
                "the options name over {FILE_LIMIT} files; does {value} name itself?"
            );
            let unreadable = || format!("cannot read {}", path.display());
            self.files.push((path.into(), digest::of_file(path).with_context(unreadable)?));
            if is_option_file {
                ensure!(
                    self.words.len() < 100_000
                        && self.files.iter().filter(|(known, _)| known == path).count() < 20,
                    "the option file {} names itself, or has over 100000 words",
                    path.display()
                );
                let text = fs::read(path).with_context(unreadable)?;
                for word in split(&bytes_to_text(&text)) {
                    self.add(&word)?;
                }
            }
        } else if word.contains(',') || is_list {
            for piece in word.split([',', ' ']).take(1000) {
                // nvcc takes several option files after one flag.
                if is_option_file && !piece.starts_with(['-', '@']) {
                    self.words.push(OPTION_FILE_FLAGS[0].into());
                }
                self.add(piece)?;
            }
        }
        Ok(())
    }

    /// The values of `flags`, whether joined to them, after `=`, or in the next word.
    pub fn values(&self, flags: &[&str]) -> Vec<&str> {
        let value_at = |(at, word): (usize, &'_ String)| -> Option<&str> {
            let flag = flags.iter().find(|flag| word.starts_with(**flag))?;
            match &self.words[at][flag.len()..] {
                "" => self.words[at + 1..].iter().map(String::as_str).find(|next| !is_passing_on(next)),
                joined => Some(joined.strip_prefix('=').unwrap_or(joined)),
            }
        };
        self.words.iter().enumerate().filter_map(value_at).collect()
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        self.words.iter().any(|word| flags.contains(&word.as_str()))
    }

    pub fn include_dirs(&self) -> Vec<PathBuf> {
        let flags = [
            "-I",
            "--include-path",
            "--include-directory",
            "-isystem",
            "-iquote",
            "-idirafter",
            "--embed-dir",
        ];
        self.values(&flags).into_iter().map(from_text).collect()
    }

    /// The defines and forced includes, as they would be written in a file.
    pub fn directives(&self) -> String {
        let defines = self
            .values(&["-D", "--define-macro"])
            .into_iter()
            .map(|text| format!("#define {}\n", text.replacen('=', " ", 1)));
        let mut includes = self.values(&["-include", "--pre-include", "-imacros", "--imacros", "--include="]);
        includes
            .extend(self.words.windows(2).filter(|pair| pair[0] == "--include").map(|pair| pair[1].as_str()));
        defines.chain(includes.into_iter().map(|name| format!("#include \"{name}\"\n"))).collect()
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.files.iter().map(|(path, _)| path.clone()).collect()
    }

    /// Whether those files are as they were when the options were read.
    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(path, hash)| digest::of_file(path).ok() == Some(*hash))
    }

    /// Further source files. A compiler lists the headers of only one.
    pub fn sources(&self) -> Vec<PathBuf> {
        let is_source = |extension: &str| {
            is_cxx(extension) || ["c", "i", "ii", "cp", "m", "mm", "s", "S", "sx"].contains(&extension)
        };
        let mut files = self.files();
        files.retain(|path| path.extension().and_then(|extension| extension.to_str()).is_some_and(is_source));
        files
    }

    pub fn has_debug_info(&self) -> bool {
        let marks = ["lineinfo", "line-info", "debug", "coverage", "profile"];
        let is_debug = |word: &&String| {
            word.starts_with("-g") && !word.starts_with("-gencode")
                || *word == "-G"
                || marks.iter().any(|mark| word.contains(mark))
        };
        self.words
            .iter()
            .filter(|word| word.starts_with('-') && !word.starts_with("-D"))
            .any(|word| is_debug(&word))
    }
}

/// Whether a source with this extension is compiled as C++.
pub fn is_cxx(extension: &str) -> bool {
    extension == "C"
        || ["cc", "cpp", "cxx", "c++", "cu", "hip"].contains(&extension.to_ascii_lowercase().as_str())
}

/// Whether `word` only hands what follows to one of the driver's programs, as in `-Xlinker -L -Xlinker DIR`.
fn is_passing_on(word: &str) -> bool {
    ["-Xlinker", "-Xpreprocessor", "-Xcompiler", "--compiler-options", "-Xclang"].contains(&word)
        || matches!(word.split(',').next(), Some("-Wl" | "-Wp"))
}
