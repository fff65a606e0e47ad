//! One request, from a record to a record.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use cli::{Output, note};
use compile::{Artifact, Cache, Compiler, Request};
use records::{Kind, Record, Status, Value, field};
use serde_json::Value as Json;

const REQUEST_FIELDS: [&str; 8] =
    ["source", "compiler", "arch", "defines", "include_dirs", "options", "names", "output"];
/// What an earlier answer left in a record that is sent again.
const ANSWER_FIELDS: &str = "status error log artifact hit key uncached symbols dump registers scalar_registers spill_bytes stack_bytes shared_bytes";

pub struct Job {
    request: Request,
    output: Option<PathBuf>,
    asked: Instant,
    record: Record,
    /// For stderr.
    log: String,
}

/// `NAME` or `NAME=VALUE`.
pub fn define(text: &str) -> (String, Option<String>) {
    text.split_once('=').map_or((text.into(), None), |(name, value)| (name.into(), Some(value.into())))
}

impl Job {
    pub fn new(request: Request, output: Option<PathBuf>) -> Self {
        Self { request, output, asked: Instant::now(), record: Record::default(), log: String::new() }
    }

    /// A job with the fields of `record`, which adds to the lists in `defaults` and replaces the rest.
    pub fn from_record(mut record: Record, defaults: &Request) -> (Self, Result<()>) {
        ANSWER_FIELDS.split(' ').for_each(|name| record.remove(name));
        let mut job = Self::new(defaults.clone(), None);
        let read = record.iter().filter(|(_, value)| !value.text.is_empty()).try_for_each(|(name, value)| {
            let known = REQUEST_FIELDS.into_iter().find(|known| field::same_name(known, name.trim()));
            known.map_or(Ok(()), |known| job.set(known, value).with_context(|| format!("field \"{name}\"")))
        });
        job.record = record;
        let has_source = !job.request.source.as_os_str().is_empty();
        (job, read.and_then(|()| if has_source { Ok(()) } else { bail!("the request has no \"source\"") }))
    }

    fn set(&mut self, name: &str, value: Value<'_>) -> Result<()> {
        let request = &mut self.request;
        match name {
            "source" => request.source = value.text.into(),
            "output" => self.output = Some(value.text.into()),
            "arch" => request.arch = Some(value.text.trim().into()),
            "compiler" => {
                request.compiler = Compiler::from_str(value.text.trim(), true)
                    .map_err(|_| anyhow!("expected cc, nvrtc, hiprtc, nvcc or hipcc"))?;
            }
            "defines" => {
                let defines = defines(value)?;
                request.defines.retain(|(name, _)| defines.iter().all(|(own, _)| own != name));
                request.defines.extend(defines);
            }
            "include_dirs" => request.include_dirs.extend(words(value)?.into_iter().map(PathBuf::from)),
            "options" => request.options.extend(words(value)?),
            _ => request.names.extend(words(value)?),
        }
        Ok(())
    }

    /// Compiles and fills the record. An error means that the compiler could not be asked.
    pub fn run(&mut self, cache: &Cache, dump: Option<&Path>) -> Result<()> {
        if self.record.is_empty() {
            self.record.set_text("source", &self.request.source.to_string_lossy());
        }
        self.record.set_text("compiler", self.request.compiler.name());
        if let Some(folder) = dump {
            let (name, text) = cache.dump(&self.request)?;
            let path = folder.join(name).with_extension(self.request.source.extension().unwrap_or_default());
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&path, text))
                .with_context(|| format!("cannot write {}", path.display()))?;
            self.record.set_text("dump", &path.to_string_lossy());
        }
        match cache.compile_queued(&self.request, self.asked)? {
            Ok(artifact) => self.describe(artifact)?,
            Err(failure) => {
                self.fail(&failure.reason);
                self.record.set_text(field::LOG, &failure.log);
                self.log = failure.log;
            }
        }
        Ok(())
    }

    fn describe(&mut self, mut artifact: Artifact) -> Result<()> {
        match &self.output {
            Some(output) => copy(&artifact.path, output, &self.request.source)?,
            None => artifact.outlive(),
        }
        let record = &mut self.record;
        artifact.arch.iter().for_each(|arch| record.set_text("arch", arch));
        record.set_text(field::STATUS, Status::Ok.name());
        record.set_text("artifact", &self.output.as_ref().unwrap_or(&artifact.path).to_string_lossy());
        record.set_flag("hit", artifact.hit);
        record.set_text("key", &artifact.key);
        artifact.uncached.iter().for_each(|reason| record.set_text("uncached", reason));
        if !artifact.symbols.is_empty() {
            let symbols: Json = artifact.symbols.iter().cloned().collect();
            record.set("symbols", Value { kind: Kind::Json, text: &symbols.to_string() });
        }
        let only = self.request.names.first().filter(|_| self.request.names.len() == 1);
        artifact.describe(only.map(String::as_str), record);
        self.log = artifact.warnings();
        Ok(())
    }

    pub fn fail(&mut self, reason: &str) {
        self.record.fail(Status::Failed, reason);
    }

    pub fn has_failed(&self) -> bool {
        self.record.status().is_failure()
    }

    /// Prints the compiler's messages on stderr.
    pub fn print_log(&self) {
        if !self.log.is_empty() {
            let _ = io::stderr().write_all(format!("{}\n", self.log.trim_end()).as_bytes());
        }
    }

    /// Writes the record, and says what is amiss.
    pub fn report(&self, out: &mut impl Write) -> io::Result<()> {
        if let Some(reason) = self.record.text(field::ERROR) {
            note!("{reason}");
        } else if let Some(reason) =
            self.record.text("uncached").filter(|reason| *reason != compile::BYPASSED)
        {
            note!("not cached: {}", cli::printable(reason));
        }
        records::write_json(out, self.record.iter())
    }
}

fn copy(artifact: &Path, output: &Path, source: &Path) -> Result<()> {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    ensure!(output != "-", "the record goes to standard output, so the artefact needs a file's name");
    ensure!(identity(output) != identity(source), "the output {} is the source", output.display());
    let mut out = Output::create(Some(output))?;
    io::copy(
        &mut File::open(artifact).with_context(|| format!("cannot read {}", artifact.display()))?,
        &mut out,
    )?;
    Ok(out.finish()?)
}

/// A JSON array of strings, or text that is split as a shell would.
fn words(value: Value<'_>) -> Result<Vec<String>> {
    if value.kind == Kind::Json || value.text.starts_with("[\"") {
        return serde_json::from_str(value.text).map_err(|_| anyhow!("expected a list of strings"));
    }
    Ok(shell_words::split(value.text)?)
}

/// A JSON object, or words of the form `NAME=VALUE`.
fn defines(value: Value<'_>) -> Result<Vec<(String, Option<String>)>> {
    if !value.text.starts_with('{') {
        return Ok(words(value)?.iter().map(|word| define(word)).collect());
    }
    // As raw text, so that a number keeps its digits.
    let object: std::collections::BTreeMap<String, &serde_json::value::RawValue> =
        serde_json::from_str(value.text)?;
    let read = |(name, raw): (String, &serde_json::value::RawValue)| match raw.get() {
        "null" => Ok((name, None)),
        "true" => Ok((name, Some("1".into()))),
        "false" => Ok((name, Some("0".into()))),
        text if text.starts_with('"') => Ok((name, Some(serde_json::from_str(text)?))),
        text if text.starts_with(['[', '{']) => bail!("the value of {name} is not a string or a number"),
        number => Ok((name, Some(number.into()))),
    };
    object.into_iter().map(read).collect()
}
