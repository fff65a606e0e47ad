//! Checks a request and makes a [`Plan`] of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use super::locate::{self, Tool};
use super::options::{Options, is_cxx};
use super::plan::{Plan, define_option, hash_source};
use super::{arch, hidden, library, program};
use crate::digest::{Digest, Key};
use crate::memo::Memo;
use crate::request::{Compiler, Request};

/// Makes plans, and remembers what many of them share.
#[derive(Default)]
pub struct Planner {
    tools: Memo<(Compiler, bool), Arc<Tool>>,
    sources: Memo<PathBuf, Digest>,
    archs: arch::Archs,
}

impl Planner {
    pub fn plan<'a>(&self, request: &'a Request, asked: Instant) -> Result<Plan<'a>> {
        let compiler = request.compiler;
        let source = self.sources.since(asked, request.source.clone(), || hash_source(&request.source))?;
        check(request)?;
        let is_c = compiler == Compiler::Cc && !is_cxx(request.extension());
        let tool =
            self.tools.since(asked, (compiler, is_c), || locate::find(compiler, is_c).map(Arc::new))?;
        let (arch, own_options) = self.archs.resolve(request)?;
        let options = Options::read(tool.hidden_options.iter().chain(&own_options))?;
        let mut after: Vec<OsString> = Vec::new();
        for folder in &request.include_dirs {
            after.push([OsString::from("-I"), folder.into()].into_iter().collect());
        }
        after.extend(own_options.iter().map(|option| cli::paths::from_text(option).into_os_string()));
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
        // The first release stored such results without all their inputs, so those must not be found.
        if hidden::reason(request, &options).is_some() || hidden::is_assembly(request, &options) {
            key = key.with("hidden inputs");
        }
        if tool.opaque_script.is_some() {
            key = key.with("opaque script");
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
