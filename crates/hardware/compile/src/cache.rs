//! Looks a request up, and on a miss compiles and stores it.

use std::convert::Infallible;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use child::Scratch;

use crate::artifact::{Artifact, Hold, Outcome};
use crate::compilers::{self, Compiled, Layout, Plan, Planner};
use crate::digest::{self, Digest, Key};
use crate::inputs::{Check, FilesRead, Manifest, survey};
use crate::memo::Memo;
use crate::request::Request;
use crate::settings::Settings;
use crate::store::{Entry, Notes, Statistics, Store};
use crate::trouble;

/// The reason in [`Artifact::uncached`] when there is no store.
pub const BYPASSED: &str = "the cache is bypassed";
/// How long to wait for another process that is compiling the same thing, unless the request has a limit.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// The folder of a compile's products, within its scratch folder.
const MADE: &str = "made";

/// The compilers and their store. Threads can share one.
pub struct Cache {
    store: Option<Store>,
    planner: Planner,
    /// Recent checks, by the hash of the encoded manifest. The variants of one kernel mostly share a manifest.
    checks: Memo<Digest, Check>,
}

impl Cache {
    /// The cache that the environment describes: see [`Settings::from_env`].
    pub fn from_env() -> Result<Self> {
        Self::new(&Settings::from_env()?)
    }

    /// A cache with these settings.
    pub fn new(settings: &Settings) -> Result<Self> {
        let store = settings.folder.as_ref().map(|folder| Store::open(folder, settings)).transpose()?;
        Ok(Self { store, planner: Planner::default(), checks: Memo::default() })
    }

    /// The artefact, or why the compiler made none. An error means that the compiler could not be asked,
    /// or is trouble with the machine (see [`child::is_machine_trouble`]).
    pub fn compile(&self, request: &Request) -> Result<Outcome<Artifact>> {
        self.compile_queued(request, Instant::now())
    }

    /// Like [`Cache::compile`], for a request that has waited since `asked`. What was seen of the files
    /// since then need not be looked at again.
    pub fn compile_queued(&self, request: &Request, asked: Instant) -> Result<Outcome<Artifact>> {
        let plan = self.planner.plan(request, asked)?;
        let (plan, result) = match self.look_up(&plan.key, asked) {
            Some(entry) => (plan, Ok(self.hit(entry))),
            None => {
                // The source may have changed while the request was queued, so it is hashed again.
                let plan = self.planner.plan(request, Instant::now())?;
                let result = self.miss(&plan)?;
                (plan, result)
            }
        };
        Ok(result.map(|artifact| Artifact {
            path: artifact.path.join(plan.file_name()),
            arch: plan.arch,
            ..artifact
        }))
    }

    /// A folder of files that depend only on `key_parts`, and on what is at some paths. On a miss `make` fills
    /// an empty folder, which is then copied, and returns its log and those paths. If it cannot tell them, it
    /// gives the reason, and the folder is found again only under the same name of a `run`.
    pub fn folder(
        &self,
        key_parts: &[&[u8]],
        run: Option<&OsStr>,
        make: impl FnOnce(&Path) -> Result<Outcome<(String, Result<Vec<PathBuf>, String>)>>,
    ) -> Result<Outcome<Artifact>> {
        // The first release stored folders with unknown inputs under the key "folder".
        let request = Key::new("folder 2").with_all(key_parts).finish();
        let in_run = run.map(|run| Key::new("run").with(request).with(run.as_encoded_bytes()).finish());
        let find = || {
            self.look_up(&request, Instant::now()).or_else(|| self.look_up(in_run.as_ref()?, Instant::now()))
        };
        if let Some(entry) = find() {
            return Ok(Ok(self.hit(entry)));
        }
        let store = self.writable();
        let _lock = store.as_ref().ok().and_then(|store| store.lock_key(&request, LONGEST_WAIT));
        let asked = digest::now();
        if let Some(entry) = find() {
            return Ok(Ok(self.hit(entry)));
        }
        let (scratch, started) = (self.begin_miss()?, digest::tick_after(asked));
        let (log, watched) = match make(&scratch.path().join(MADE))? {
            Ok(made) => made,
            Err(failure) => {
                trouble::check_failure(&failure, scratch.path())?;
                return Ok(Err(failure));
            }
        };
        trouble::check_success(&log, scratch.path())?;
        let (request, watched) = match (watched, in_run) {
            (Err(_), Some(in_run)) => (in_run, Ok(Vec::new())),
            (watched, _) => (request, watched),
        };
        let manifest = store.and_then(|store| {
            survey(&FilesRead { watched: watched?, ..FilesRead::default() }, started, store)
        });
        let unlisted = || Key::new("unlisted").with(request).with(asked.to_le_bytes()).finish();
        let key = manifest.as_ref().map_or_else(|_| unlisted(), |manifest| manifest.result_key(&request));
        let list = |store: &Store| store.list(&request, (key, &manifest?.encode())).map_err(unwritable);
        Ok(Ok(self.keep(&key, scratch, Notes { log, symbols: Vec::new() }, list)))
    }

    /// Forgets an artefact that would not load, so that the next request compiles it again.
    pub fn discard(&self, artifact: &Artifact) {
        self.discard_key(&artifact.key);
    }

    /// Like [`Cache::discard`], by the artefact's key. It says whether there was one.
    pub fn discard_key(&self, key: &str) -> bool {
        self.store.as_ref().is_some_and(|store| store.discard(key))
    }

    /// A name for `request`, and one text with its command, defines and source.
    pub fn dump(&self, request: &Request) -> Result<(String, Vec<u8>)> {
        let plan = self.planner.plan(request, Instant::now())?;
        Ok((digest::name(&plan.key), plan.dump()?))
    }

    /// The files that the options of `request` name, and those that its latest stored compile read.
    pub fn inputs(&self, request: &Request) -> Result<Vec<PathBuf>> {
        let plan = self.planner.plan(request, Instant::now())?;
        let stored = |store: &Store| store.find(&plan.key, |(_, manifest)| Some(Manifest::paths(manifest)));
        Ok([plan.named_files(), self.store.as_ref().and_then(stored).unwrap_or_default()].concat())
    }

    /// The store's counts and size.
    pub fn statistics(&self) -> Statistics {
        let Some(store) = &self.store else { return Statistics::default() };
        store.save_counters();
        store.statistics()
    }

    /// Evicts down to the size limit.
    pub fn trim(&self) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        store.trim().context("cannot trim the kernel cache")
    }

    /// Removes every result that is not in use, and resets the counts.
    pub fn clear(&self) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        store.clear().context("cannot clear the kernel cache")
    }

    fn look_up(&self, request: &Digest, asked: Instant) -> Option<Entry> {
        let store = self.store.as_ref()?;
        store.find(request, |(key, manifest)| {
            let check = || Ok::<_, Infallible>(Manifest::check(manifest, store));
            match self.checks.since(asked, digest::of(manifest), check) {
                Ok(Check::Broken) => return None,
                Ok(Check::Restamped(manifest)) => drop(store.list(request, (key, &manifest))),
                Ok(Check::Holds) => {}
            }
            store.get(&key)
        })
    }

    fn hit(&self, entry: Entry) -> Artifact {
        if let Some(store) = &self.store {
            store.hits.fetch_add(1, Ordering::Relaxed);
        }
        Artifact {
            hit: true,
            ..artifact(&entry.key, entry.folder, entry.notes, Hold::Stored { _lock: entry.lock })
        }
    }

    /// The store with its folders made, or why there is none.
    fn writable(&self) -> Result<&Store, String> {
        let store = self.store.as_ref().ok_or(BYPASSED)?;
        store.prepare().map(|()| store).map_err(unwritable)
    }

    /// A scratch folder. It is outside the store, so that a full or read-only store still compiles.
    fn begin_miss(&self) -> Result<Scratch> {
        if let Some(store) = &self.store {
            store.misses.fetch_add(1, Ordering::Relaxed);
        }
        let make = || {
            let scratch = Scratch::new()?;
            fs::create_dir(scratch.path().join(MADE)).map(|()| scratch)
        };
        Ok(make().map_err(trouble::in_temporary_folder)?)
    }

    fn miss(&self, plan: &Plan<'_>) -> Result<Outcome<Artifact>> {
        let store = self.writable();
        let longest_wait = plan.request.timeout.unwrap_or(LONGEST_WAIT);
        let _lock = store.as_ref().ok().and_then(|store| store.lock_key(&plan.key, longest_wait));
        let asked = digest::now();
        if let Some(entry) = self.look_up(&plan.key, Instant::now()) {
            return Ok(Ok(self.hit(entry)));
        }
        let scratch = self.begin_miss()?;
        let output = scratch.path().join(MADE).join(plan.file_name());
        let store = store.and_then(|store| Ok((store, self.layout(plan, store, scratch.path(), asked)?)));
        let started = if store.is_ok() { digest::tick_after(asked) } else { asked };
        let unknown = Layout::default();
        let layout = store.as_ref().map_or(&unknown, |(_, layout)| layout);
        let outcome = thread::scope(|scope| {
            // The survey needs the compiler's hash, which takes a third as long as a compile the first time.
            if let Ok((store, _)) = &store {
                let hash_compiler = || {
                    for path in plan.compiler_files() {
                        let _ = fs::metadata(path).and_then(|metadata| store.hash(path, &metadata));
                    }
                };
                let _ = thread::Builder::new().spawn_scoped(scope, hash_compiler);
            }
            compilers::run(plan, layout, &output, scratch.path())
        });
        let compiled = match outcome? {
            Ok(compiled) => compiled,
            Err(failure) => return Ok(Err(failure)),
        };
        let bytes = fs::read(&output).context("cannot read the compiler's output")?;
        let manifest = store.and_then(|(store, layout)| {
            let mut manifest = survey(&compilers::files_read(plan, &compiled, layout)?, started, store)?;
            let here = std::env::current_dir()
                .map_err(|error| format!("cannot find the current folder: {error}"))?;
            if is_tied_to(&here, plan, &compiled, &bytes) {
                manifest.working_folder = Some(here.into());
            }
            Ok(manifest)
        });
        // A result that no request will find is stored all the same, so that its path lasts and is evicted.
        let unlisted = || Key::new("unlisted").with(plan.key).with(&bytes).with(&compiled.notes.log).finish();
        let key = manifest.as_ref().map_or_else(|_| unlisted(), |manifest| manifest.result_key(&plan.key));
        let list = |store: &Store| store.list(&plan.key, (key, &manifest?.encode())).map_err(unwritable);
        Ok(Ok(self.keep(&key, scratch, compiled.notes, list)))
    }

    /// What a compiler driver is made of. Asking takes a while, so the answer is a result of its own.
    fn layout(&self, plan: &Plan<'_>, store: &Store, scratch: &Path, asked: i128) -> Result<Layout, String> {
        if plan.request.compiler.is_library() {
            return Ok(Layout::default());
        }
        // The first release stored a layout with fewer fields under the plain key.
        let request = Key::new("layout 2").with(plan.setup_key).finish();
        let known = self.look_up(&request, Instant::now());
        if let Some(layout) = known.and_then(|entry| serde_json::from_str(&entry.notes.log).ok()) {
            return Ok(layout);
        }
        let started = digest::tick_after(asked);
        let layout = compilers::probe(plan, scratch).map_err(|error| format!("{error:#}"))?;
        let (binaries, watched) = (layout.files.clone(), layout.watched.clone());
        let manifest = survey(&FilesRead { binaries, watched, ..FilesRead::default() }, started, store)?;
        // A driver that did not answer may have been killed, so it is asked again next time.
        if !layout.search.is_empty()
            && let Ok(log) = serde_json::to_string(&layout)
        {
            let key = manifest.result_key(&request);
            if store.put(&key, None, &Notes { log, symbols: Vec::new() }).is_ok() {
                let _ = store.list(&request, (key, &manifest.encode()));
            }
        }
        Ok(layout)
    }

    /// Stores what was made and has `list` make it findable, or else hands it out from where it is.
    fn keep(
        &self,
        key: &Digest,
        scratch: Scratch,
        notes: Notes,
        list: impl FnOnce(&Store) -> Result<(), String>,
    ) -> Artifact {
        let made = scratch.path().join(MADE);
        match self
            .writable()
            .and_then(|store| Ok((store, store.put(key, Some(&made), &notes).map_err(unwritable)?)))
        {
            Ok((store, entry)) => {
                let uncached = list(store).err();
                store.save_counters();
                Artifact {
                    uncached,
                    ..artifact(key, entry.folder, entry.notes, Hold::Stored { _lock: entry.lock })
                }
            }
            Err(reason) => {
                Artifact { uncached: Some(reason), ..artifact(key, made, notes, Hold::Temporary(scratch)) }
            }
        }
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if let Some(store) = &self.store {
            store.save_counters();
        }
    }
}

fn artifact(key: &Digest, path: PathBuf, Notes { log, symbols }: Notes, hold: Hold) -> Artifact {
    Artifact { path, key: digest::name(key), hit: false, log, symbols, arch: None, uncached: None, hold }
}

fn unwritable(error: std::io::Error) -> String {
    format!("cannot write to the kernel cache: {error}")
}

/// Whether the same compile in another folder could give other bytes, or another log.
fn is_tied_to(here: &Path, plan: &Plan<'_>, compiled: &Compiled, bytes: &[u8]) -> bool {
    let mentions = |text: &[u8]| memchr::memmem::find(text, here.as_os_str().as_encoded_bytes()).is_some();
    plan.has_debug_info()
        || plan.request.source.is_relative() && (mentions(bytes) || mentions(compiled.notes.log.as_bytes()))
}
