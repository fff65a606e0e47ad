//! One compile, made definite.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::locate::Tool;
use super::options::Options;
use crate::digest::{self, Digest};
use crate::request::{Compiler, Request};
use crate::store::Notes;

/// The largest source, in bytes. There is a limit because a source is read whole.
const SOURCE_LIMIT: u64 = 256 << 20;

/// A request with its compiler found, its architecture definite and its keys computed.
pub struct Plan<'a> {
    pub request: &'a Request,
    pub arch: Option<String>,
    pub(super) tool: Arc<Tool>,
    pub(super) options: Options,
    /// The arguments before the defines, and those after.
    pub(super) arguments: [Vec<OsString>; 2],
    pub(super) source: Digest,
    /// The key of everything but the defines, the names and the source.
    pub setup_key: Digest,
    pub key: Digest,
}

/// What a compiler that succeeded says.
pub struct Compiled {
    pub notes: Notes,
    /// The headers that it read, if it tells.
    pub(super) headers: Option<Vec<PathBuf>>,
    /// The libraries that it was made of, and the files that its linker read.
    pub(super) libraries: Vec<PathBuf>,
    /// A file that its assembler read with `.include` or `.incbin`.
    pub(super) assembled: Option<PathBuf>,
}

impl Plan<'_> {
    /// The artefact's file name.
    pub fn file_name(&self) -> &'static str {
        match self.request.compiler {
            Compiler::Cc => "kernel.so",
            Compiler::Nvrtc | Compiler::Nvcc => "kernel.cubin",
            Compiler::Hiprtc | Compiler::Hipcc => "kernel.hsaco",
        }
    }

    /// The compiler's own files, as far as they are known without running it.
    pub fn compiler_files(&self) -> &[PathBuf] {
        &self.tool.files
    }

    /// The files that its options name.
    pub fn named_files(&self) -> Vec<PathBuf> {
        self.options.files()
    }

    pub(super) fn all_arguments(&self) -> Vec<OsString> {
        let defines = self
            .request
            .sorted_defines()
            .into_iter()
            .map(|define| define_option(self.request.compiler, define).into());
        let [before, after] = self.arguments.clone();
        before.into_iter().chain(defines).chain(after).collect()
    }

    pub(super) fn define_lines(&self) -> String {
        let line = |(name, value): &(String, Option<String>)| {
            format!("#define {name} {}\n", value.as_deref().unwrap_or("1"))
        };
        self.request.sorted_defines().into_iter().map(line).collect()
    }

    /// One text with the command as a comment, the defines and the source.
    pub fn dump(&self) -> Result<Vec<u8>> {
        let words = self.tool.command.iter().cloned().chain(self.all_arguments()).chain([self
            .request
            .source
            .clone()
            .into()]);
        let command =
            cli::printable(&shell_words::join(words.map(|word| word.to_string_lossy().into_owned())));
        let names: String =
            self.request.names.iter().map(|name| format!("// name: {}\n", cli::printable(name))).collect();
        let head = format!("// {command}\n{names}{}", self.define_lines());
        Ok([head.into_bytes(), source_text(&self.request.source)?].concat())
    }

    /// Whether the artefact may hold the current folder's name in a form that a search does not find.
    pub fn has_debug_info(&self) -> bool {
        self.options.has_debug_info()
    }
}

pub fn hash_source(path: &Path) -> Result<Digest> {
    let unreadable = || format!("cannot read {}", path.display());
    let metadata = path.metadata().with_context(unreadable)?;
    ensure!(metadata.is_file(), "{} is not a plain file", path.display());
    ensure!(metadata.len() <= SOURCE_LIMIT, "{} is larger than the limit of 256 MiB", path.display());
    digest::of_file(path).with_context(unreadable)
}

pub fn define_option(compiler: Compiler, (name, value): &(String, Option<String>)) -> String {
    let option = value.as_ref().map_or_else(|| format!("-D{name}"), |value| format!("-D{name}={value}"));
    escape_for_driver(compiler, option)
}

/// A define as the driver needs it for the value to arrive whole: nvcc splits it at commas, and then
/// hands it to a shell between double quotes.
fn escape_for_driver(compiler: Compiler, option: String) -> String {
    let escape = |text: String, special: &str| {
        special.chars().fold(text, |text, character| text.replace(character, &format!("\\{character}")))
    };
    if compiler == Compiler::Nvcc { escape(escape(option, "\\$`"), "\\,\"") } else { option }
}

/// The source, after a line that makes messages and `__FILE__` name it.
pub fn source_text(source: &Path) -> Result<Vec<u8>> {
    let text = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
    let name = cli::printable(&source.to_string_lossy()).replace('\\', "\\\\").replace('"', "\\\"");
    Ok([format!("#line 1 \"{name}\"\n").as_bytes(), input::source_without_mark(&text)].concat())
}
