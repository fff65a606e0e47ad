//! The five back ends. A [`Plan`] is a request made definite; `program` runs those that are programs, and
//! `library` those that are libraries.

mod arch;
mod library;
mod linked;
mod locate;
mod options;
pub mod process;
mod program;
mod rtc;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::digest::{self, Digest, Key};
use crate::inputs::Reading;
use crate::memo::Memo;
use crate::store::Notes;
use crate::{Compiler, Failure, Request};
use locate::Tool;
use options::Options;

pub use program::{Layout, probe};
pub use rtc::serve_if_asked;

/// A source is read whole.
const SOURCE_LIMIT: u64 = 256 << 20;

/// Makes plans, and remembers what many of them share.
#[derive(Default)]
pub struct Planner {
    tools: Memo<(Compiler, bool), Arc<Tool>>,
    sources: Memo<PathBuf, Digest>,
    archs: arch::Archs,
}

pub struct Plan<'a> {
    pub request: &'a Request,
    pub arch: Option<String>,
    tool: Arc<Tool>,
    options: Options,
    /// The arguments before the defines, and those after.
    arguments: [Vec<OsString>; 2],
    source: Digest,
    /// Covers all but the defines, the names and the source.
    pub setup_key: Digest,
    pub key: Digest,
}

/// What a compiler that succeeded says.
pub struct Compiled {
    pub notes: Notes,
    /// The headers that it read, if it tells.
    headers: Option<Vec<PathBuf>>,
    /// The libraries that it was made of.
    libraries: Vec<PathBuf>,
}

impl Planner {
    pub fn plan<'a>(&self, request: &'a Request, asked: Instant) -> Result<Plan<'a>> {
        let compiler = request.compiler;
        let source = self.sources.since(asked, request.source.clone(), || hash_source(&request.source))?;
        check(request)?;
        let is_c = compiler == Compiler::Cc && !program::is_cxx(request.extension());
        let tool =
            self.tools.since(asked, (compiler, is_c), || locate::find(compiler, is_c).map(Arc::new))?;
        let (arch, own_options) = self.archs.resolve(request)?;
        let options = Options::read(tool.hidden_options.iter().chain(&own_options))?;
        let mut after: Vec<OsString> = Vec::new();
        for folder in &request.include_dirs {
            after.push([OsString::from("-I"), folder.into()].into_iter().collect());
        }
        after.extend(own_options.into_iter().map(OsString::from));
        let before = if compiler.is_library() {
            library::arguments(request)
        } else {
            program::arguments(request, &options)
        };

        let mut key = Key::new(compiler.name()).with(tool.key).with(request.extension()).with(options.key);
        key = key.with_all(before.iter().chain(&after).map(|word| word.as_encoded_bytes()));
        if arch.as_deref() == Some("native") || options.words.iter().any(|word| word.ends_with("=native")) {
            key = key.with(self.archs.native(compiler)?);
        }
        let setup_key = key.finish();
        let defines = request.sorted_defines().into_iter().map(|define| define_option(compiler, define));
        key = key.with_all(defines).with_all(&request.names).with(source);
        key = key.with(request.source.as_os_str().as_encoded_bytes());
        Ok(Plan {
            request,
            arch,
            tool,
            options,
            arguments: [before, after],
            source,
            setup_key,
            key: key.finish(),
        })
    }
}

fn hash_source(path: &Path) -> Result<Digest> {
    let unreadable = || format!("cannot read {}", path.display());
    let metadata = path.metadata().with_context(unreadable)?;
    ensure!(metadata.is_file(), "{} is not a plain file", path.display());
    ensure!(metadata.len() <= SOURCE_LIMIT, "{} is larger than the limit of 256 MiB", path.display());
    digest::of_file(path).with_context(unreadable)
}

fn check(request: &Request) -> Result<()> {
    for (name, value) in &request.defines {
        let starts_well = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let is_one_line =
            !name.contains(['\n', '\0']) && !value.iter().any(|value| value.contains(['\n', '\0']));
        ensure!(
            starts_well && is_one_line,
            "the define \"{}\" is not a name with a one-line value",
            cli::excerpt(name, 80)
        );
    }
    ensure!(
        request.include_dirs.iter().all(|folder| folder != Path::new("")),
        "an include folder's name is empty"
    );
    if let Some(option) =
        request.options.iter().find(|option| ["-o", "-MF", "-M", "-MM", "-MMD"].contains(&option.as_str()))
    {
        bail!(
            "the compiler option {option} cannot be used: the cache names the output and lists the headers"
        );
    }
    let is_plain = |name: &&String| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    match request.names.iter().find(|name| !is_plain(name)) {
        Some(name) if !request.compiler.is_library() => {
            bail!("the name expression \"{}\" needs nvrtc or hiprtc", cli::excerpt(name, 80))
        }
        _ => Ok(()),
    }
}

fn define_option(compiler: Compiler, (name, value): &(String, Option<String>)) -> String {
    let option = value.as_ref().map_or_else(|| format!("-D{name}"), |value| format!("-D{name}={value}"));
    program::protect(compiler, option)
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

    fn all_arguments(&self) -> Vec<OsString> {
        let defines = self
            .request
            .sorted_defines()
            .into_iter()
            .map(|define| define_option(self.request.compiler, define).into());
        let [before, after] = self.arguments.clone();
        before.into_iter().chain(defines).chain(after).collect()
    }

    fn define_lines(&self) -> String {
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
        Ok([head.into_bytes(), library::source_text(&self.request.source)?].concat())
    }

    /// Compiles to `output`, with the folder `scratch` for all else.
    pub fn run(&self, output: &Path, scratch: &Path) -> Result<Result<Compiled, Failure>> {
        let run = if self.request.compiler.is_library() { library::run } else { program::run };
        Ok(run(self, output, scratch)?.and_then(|compiled| {
            if output.metadata().is_ok_and(|metadata| metadata.len() > 0) {
                return Ok(compiled);
            }
            let is_virtual = self.arch.as_ref().is_some_and(|arch| arch.starts_with("compute_"));
            let hint = if is_virtual { "; a cubin needs a real architecture, such as sm_90" } else { "" };
            let reason = format!("{} succeeded but wrote nothing{hint}", self.request.compiler.name());
            Err(Failure { reason, log: compiled.notes.log })
        }))
    }

    /// Whether the artefact may hold the current folder's name in a form that a search does not find.
    pub fn has_debug_info(&self) -> bool {
        self.options.has_debug_info()
    }

    /// What the compile read, or why that cannot be known.
    pub fn reading(&self, compiled: &Compiled, layout: Layout) -> Result<Reading, String> {
        let source = &self.request.source;
        if let Some(option) = self.options.uncacheable() {
            return Err(format!("{option} reads or writes files that the cache cannot follow"));
        }
        if hash_source(source).ok() != Some(self.source) || !self.options.is_current() {
            return Err(format!(
                "{} or a file among its options changed during the compile",
                source.display()
            ));
        }
        let mut search =
            [layout.search, self.request.include_dirs.clone(), self.options.include_dirs()].concat();
        search.extend(self.tool.include_dirs.iter().cloned());
        if self.request.compiler.is_library() {
            search.push(library::source_folder(source).into());
        }
        search.sort();
        search.dedup();
        let other_sources = self.options.sources();
        Ok(Reading {
            is_complete: compiled.headers.is_some() && other_sources.is_empty(),
            texts: [vec![source.clone()], other_sources, compiled.headers.clone().unwrap_or_default()]
                .concat(),
            binaries: [
                layout.files,
                self.tool.files.clone(),
                compiled.libraries.clone(),
                self.options.files(),
            ]
            .concat(),
            watched: linked::paths(&self.options, &layout.library_dirs)?,
            search,
            preamble: (self.define_lines() + &self.options.directives()).into(),
        })
    }
}

/// The prerequisites in a make rule that a compiler wrote, but for its own temporary files.
fn read_depfile(path: &Path, scratch: &Path) -> Option<Vec<PathBuf>> {
    let text = std::fs::read(path).ok()?;
    let (mut words, mut word, mut rest) = (Vec::new(), Vec::new(), &text[..]);
    while !rest.is_empty() {
        let (byte, width) = match rest {
            [b'\\', b'\n', ..] => (None, 2),
            [b'\\', escaped @ (b' ' | b'\t' | b'#' | b':'), ..] | [b'$', escaped @ b'$', ..] => {
                (Some(*escaped), 2)
            }
            _ => (Some(rest[0]).filter(|byte| !byte.is_ascii_whitespace()), 1),
        };
        match byte {
            Some(byte) => word.push(byte),
            None => words.push(std::mem::take(&mut word)),
        }
        rest = &rest[width..];
    }
    words.push(word);
    let start = words.iter().position(|word| word.ends_with(b":"))? + 1;
    let files = words[start..].iter().filter(|word| !word.is_empty() && !word.ends_with(b":"));
    Some(
        files
            .map(|word| crate::inputs::as_path(word).to_owned())
            .filter(|path| !path.starts_with(scratch))
            .collect(),
    )
}
