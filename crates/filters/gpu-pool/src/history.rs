//! `--journal`: finished jobs with their output, written and read back in pieces of bounded size.
//!
//! An entry is several lines of the journal: a JSON head, lines of output in Base64, and a checksum of
//! them all. It counts once the checksum is there.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use child::End;
use journal::{Journal, Time};
use run_folder::{JobPrint, JobPrints};
use serde::{Deserialize, Serialize};

use crate::job::{Job, Key};
use crate::outcome::{Ending, Outcome};
use crate::spool::Spool;

/// One line of the journal holds at most this many bytes of output.
const PIECE: u64 = 48 << 10;
const STDOUT: &str = "o ";
const STDERR: &str = "e ";
const CHECKSUM: &str = "= ";

#[derive(Serialize, Deserialize)]
struct Head {
    job: String,
    copy: u64,
    round: u32,
    device: String,
    /// The state of the programs that the job names. An entry of version 1 has none.
    fingerprint: Option<String>,
    /// The state of the files that those programs name or load. An entry without it holds whatever that is.
    indirect: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
}

/// A job that an earlier run finished.
pub struct Entry {
    head: Head,
    /// Where its lines of output are in the journal.
    output: Range<u64>,
}

/// The journal, open for new entries.
pub struct History {
    name: String,
    journal: Journal,
    /// This is locked while an entry is written. After a failure the last line may be open, so no more is added.
    is_broken: Mutex<bool>,
}

/// What the journal held at the start.
pub struct Past {
    name: String,
    file: File,
    entries: HashMap<Key, BTreeMap<u32, Entry>>,
    copies: HashMap<String, u64>,
    prints: JobPrints,
    as_of: Time,
    has_noted_change: bool,
}

/// Opens the journal of `command`, and reads what earlier runs have finished.
pub fn open(path: &Path, command: &[OsString]) -> Result<(History, Past)> {
    let identity = journal::pool_identity(command);
    let mut entries: HashMap<Key, BTreeMap<u32, Entry>> = HashMap::new();
    let mut unfinished: Option<(Entry, blake3::Hasher)> = None;
    let journal = Journal::open(path, &identity, |line, place| {
        if let Some(stored) = line.strip_prefix(CHECKSUM.as_bytes()) {
            let entry = match unfinished.take() {
                Some((entry, sum)) if hex(&sum.finalize()).as_bytes() == stored => entry,
                _ => return Err("the entry that ends here is damaged".into()),
            };
            let key = Key { digest: entry.head.job.clone(), copy: entry.head.copy };
            // A job that failed on a faulty device has a second entry.
            entries.entry(key).or_default().insert(entry.head.round, entry);
            return Ok(());
        }
        if ![STDOUT, STDERR].iter().any(|tag| line.starts_with(tag.as_bytes())) {
            let head = serde_json::from_slice(line).map_err(|_| "the line is damaged")?;
            unfinished = Some((Entry { head, output: place.end..place.end }, blake3::Hasher::new()));
        }
        if let Some((entry, sum)) = &mut unfinished {
            sum.update(line);
            entry.output.end = place.end;
        }
        Ok(())
    })?;
    let name = path.display().to_string();
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    let prints = JobPrints::new(&command.iter().map(cli::paths::to_text).collect::<Vec<_>>());
    let past = Past {
        name: name.clone(),
        file,
        entries,
        copies: HashMap::new(),
        prints,
        as_of: journal.as_of,
        has_noted_change: false,
    };
    Ok((History { name, journal, is_broken: Mutex::new(false) }, past))
}

impl History {
    /// Adds a finished job, and returns once it is on the disk.
    pub fn record(&self, job: &Job, outcome: &mut Outcome) -> Result<()> {
        let mut is_broken = self.is_broken.lock().unwrap_or_else(PoisonError::into_inner);
        if *is_broken {
            return Ok(());
        }
        let written = self.write(job, outcome);
        *is_broken = written.is_err();
        // The lock is released first, so that lanes share one wait for the disk.
        drop(is_broken);
        let cannot_write = || format!("cannot write {}", self.name);
        written.with_context(cannot_write)?;
        self.journal.file().sync_data().with_context(cannot_write)
    }

    fn write(&self, job: &Job, outcome: &mut Outcome) -> io::Result<()> {
        let Key { digest, copy } = job.line.key.clone();
        let failure = if outcome.ending.is_success() { None } else { Some(outcome.ending.to_string()) };
        let head = Head {
            job: digest,
            copy,
            round: job.round,
            device: outcome.device.clone(),
            fingerprint: Some(job.line.fingerprint.digest()),
            indirect: Some(job.line.fingerprint.indirect_digest()),
            failure,
        };
        let (mut out, mut sum) = (BufWriter::new(self.journal.file()), blake3::Hasher::new());
        let mut put = |line: String| {
            sum.update(line.as_bytes());
            writeln!(out, "{line}")
        };
        put(serde_json::to_string(&head)?)?;
        for (tag, spool) in [(STDOUT, &mut outcome.stdout), (STDERR, &mut outcome.stderr)] {
            let (mut source, mut piece) = (spool.reader()?, Vec::new());
            while (&mut source).take(PIECE).read_to_end(&mut piece)? > 0 {
                put(tag.to_owned() + &BASE64_STANDARD.encode(&piece))?;
                piece.clear();
            }
        }
        writeln!(out, "{CHECKSUM}{}", hex(&sum.finalize()))?;
        out.flush()
    }
}

impl Past {
    /// Gives the key and the fingerprint of the next line of the input, and by round its runs that still hold.
    pub fn look_up(&mut self, text: &[u8]) -> (Key, JobPrint, BTreeMap<u32, Entry>) {
        let digest = hex(&blake3::hash(text));
        let seen = self.copies.entry(digest.clone()).or_default();
        let key = Key { digest, copy: *seen };
        *seen += 1;
        let mut runs = self.entries.remove(&key).unwrap_or_default();
        let print = self.prints.of_job(&shell::command_on(text));
        let (fingerprint, indirect, stored) = (print.digest(), print.indirect_digest(), runs.len());
        runs.retain(|_, Entry { head, .. }| match &head.fingerprint {
            Some(earlier) => {
                *earlier == fingerprint && head.indirect.as_ref().is_none_or(|earlier| *earlier == indirect)
            }
            None => print.youngest <= self.as_of,
        });
        if runs.len() < stored && !self.has_noted_change {
            cli::note!("{}: programs have changed, so the jobs that name them run again", self.name);
            self.has_noted_change = true;
        }
        (key, print, runs)
    }

    pub fn read(&self, Entry { head, output }: Entry) -> Result<Outcome> {
        let (mut stdout, mut stderr) = (Spool::new(), Spool::new());
        let mut decode = || -> Result<()> {
            (&self.file).seek(SeekFrom::Start(output.start))?;
            for line in BufReader::new((&self.file).take(output.end - output.start)).lines() {
                let line = line?;
                for (tag, spool) in [(STDOUT, &mut stdout), (STDERR, &mut stderr)] {
                    if let Some(piece) = line.trim_ascii().strip_prefix(tag) {
                        spool.append(&BASE64_STANDARD.decode(piece)?);
                    }
                }
            }
            Ok(())
        };
        decode().with_context(|| format!("cannot read {}", self.name))?;
        let ending = match head.failure {
            Some(reason) => Ending::FailedEarlier(reason),
            None => Ending::Reported(End::Exited(0)),
        };
        Ok(Outcome { device: head.device, ending, stdout, stderr })
    }
}

/// Spells the first 128 bits of `hash`.
fn hex(hash: &blake3::Hash) -> String {
    hash.to_hex()[..32].to_owned()
}
