//! Compiles one request, and makes the record that answers it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cli::{Output, note};
use compile::{Artifact, Cache, Request};
use records::{Kind, Record, Status, Value, field};
use serde_json::Value as Json;

use crate::request;

/// What an earlier answer left in a record that is sent again.
const ANSWER_FIELDS: [&str; 14] = [
    "status",
    "error",
    "log",
    "artifact",
    "hit",
    "key",
    "uncached",
    "symbols",
    "dump",
    "registers",
    "scalar_registers",
    "spill_bytes",
    "stack_bytes",
    "shared_bytes",
];

pub struct Job {
    request: Request,
    output: Option<PathBuf>,
    asked: Instant,
    record: Record,
    /// The compiler's messages, which go to stderr.
    log: String,
}

impl Job {
    pub fn new(request: Request, output: Option<PathBuf>) -> Self {
        Self { request, output, asked: Instant::now(), record: Record::default(), log: String::new() }
    }

    /// A job with the fields of `record` over `defaults`, and whether the record is a valid request.
    pub fn from_record(mut record: Record, defaults: &Request) -> (Self, Result<()>) {
        for name in ANSWER_FIELDS {
            record.remove(name);
        }
        let mut job = Self { record, ..Self::new(defaults.clone(), None) };
        let read = request::read(&job.record, &mut job.request, &mut job.output);
        (job, read)
    }

    /// Compiles and fills the record. An error means that the compiler could not be asked.
    pub fn run(&mut self, cache: &Cache, dump: Option<&Path>) -> Result<()> {
        if self.record.is_empty() {
            self.record.set_text("source", &cli::paths::to_text(&self.request.source));
        }
        self.record.set_text("compiler", self.request.compiler.name());
        if let Some(folder) = dump {
            let (name, text) = cache.dump(&self.request)?;
            let path = folder.join(name).with_extension(self.request.source.extension().unwrap_or_default());
            fs::create_dir_all(folder).and_then(|()| fs::write(&path, text)).map_err(|error| {
                child::machine_trouble(format!("cannot write {}: {error}", path.display()))
            })?;
            self.record.set_text("dump", &cli::paths::to_text(path));
        }
        match cache.compile_queued(&self.request, self.asked)? {
            Ok(artifact) => self.describe(cache, artifact)?,
            Err(failure) => {
                self.fail(&failure.reason);
                self.record.set_text(field::LOG, &failure.log);
                self.log = failure.log;
            }
        }
        Ok(())
    }

    fn describe(&mut self, cache: &Cache, mut artifact: Artifact) -> Result<()> {
        match &self.output {
            Some(output) => {
                let given = [self.request.source.clone(), "-".into()];
                cli::refuse_to_overwrite(Some(output), given.iter().chain(&cache.inputs(&self.request)?))?;
                copy(&artifact.path, output)?;
            }
            None => artifact.outlive(),
        }
        let record = &mut self.record;
        if let Some(arch) = &artifact.arch {
            record.set_text("arch", arch);
        }
        record.set_text(field::STATUS, Status::Ok.name());
        record.set_text("artifact", &cli::paths::to_text(self.output.as_ref().unwrap_or(&artifact.path)));
        record.set_flag("hit", artifact.hit);
        record.set_text("key", &artifact.key);
        if let Some(reason) = &artifact.uncached {
            record.set_text("uncached", reason);
        }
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

    /// Writes the record, and notes on stderr a failure or a result that was not cached.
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

fn copy(artifact: &Path, output: &Path) -> Result<()> {
    ensure!(output != "-", "the record goes to standard output, so the artefact needs a file's name");
    let mut out = Output::create(Some(output)).map_err(|error| match error.kind() {
        ErrorKind::PermissionDenied => child::machine_trouble(error.to_string()),
        _ => error,
    })?;
    io::copy(
        &mut File::open(artifact).with_context(|| format!("cannot read {}", artifact.display()))?,
        &mut out,
    )?;
    Ok(out.finish()?)
}
