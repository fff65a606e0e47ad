//! Checks a run of release 0.1.0, whose flows left the output of `cksum` in the lock and no fingerprint.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use crc::{CRC_32_CKSUM, Crc};
use journal::Time;
use rustix::fs::Access;

use crate::fingerprint::Fingerprint;
use crate::programs;
use crate::subject::Subject;

/// The checksum that a flow stored when its run began.
pub struct Stored {
    checksum: String,
    written: Time,
}

impl Stored {
    /// Reads the checksum in `lock`, if it holds one.
    pub fn read(lock: &Path) -> Result<Option<Self>> {
        let unreadable = || format!("cannot read {}", lock.display());
        let checksum = fs::read_to_string(lock).with_context(unreadable)?.trim().to_owned();
        if checksum.is_empty() {
            return Ok(None);
        }
        let metadata = lock.metadata().with_context(unreadable)?;
        Ok(Some(Self { checksum, written: (metadata.mtime(), metadata.mtime_nsec()) }))
    }

    /// Describes a change in `subject`, whose present state is `fingerprint`, since the run began.
    pub fn change(&self, subject: &Subject, fingerprint: &Fingerprint) -> Option<String> {
        let (what, summed) = if subject.case_files.is_empty() {
            ("builds", listing(&subject.builds))
        } else {
            ("cases", contents(&subject.case_files))
        };
        if cksum(&summed) != self.checksum {
            return Some(format!("the {what} have changed"));
        }
        // The checksum leaves out most places, but a program there that is younger than the run was rebuilt.
        // Only a list's programs are judged so: a flow's own commands name scripts that came with the upgrade.
        let mut groups = vec![&fingerprint.builds];
        if subject.command_list.is_some() {
            groups.extend(fingerprint.named.values());
        }
        let (path, _) = groups.into_iter().flatten().find(|(_, stamp)| stamp.mtime > self.written)?;
        Some(format!("the builds have changed ({} is younger than the run)", cli::printable(path)))
    }
}

/// The sorted lines of `find -printf '%f %s %T@\n'` for the programs directly in `bin`, `lib` and `lib64`.
fn listing(builds: &[PathBuf]) -> Vec<u8> {
    let mut lines = Vec::new();
    for build in builds {
        for path in ["bin", "lib", "lib64"].iter().flat_map(|folder| programs::entries(&build.join(folder))) {
            let (Ok(file), Some(name)) = (path.metadata(), path.file_name()) else { continue };
            let is_executable = rustix::fs::access(&path, Access::EXEC_OK).is_ok();
            if file.is_file() && (is_executable || name.to_string_lossy().contains(".so")) {
                let rest = format!(" {} {}.{:09}0\n", file.len(), file.mtime(), file.mtime_nsec());
                lines.push([name.as_encoded_bytes(), rest.as_bytes()].concat());
            }
        }
    }
    lines.sort();
    lines.concat()
}

fn contents(files: &[PathBuf]) -> Vec<u8> {
    files.iter().flat_map(|file| fs::read(file).unwrap_or_default()).collect()
}

/// What POSIX `cksum` prints for `bytes`: the CRC of them and of their length, and then that length.
fn cksum(bytes: &[u8]) -> String {
    let crc = Crc::<u32>::new(&CRC_32_CKSUM);
    let mut digest = crc.digest();
    digest.update(bytes);
    let mut length = bytes.len();
    while length > 0 {
        digest.update(&[length as u8]);
        length >>= 8;
    }
    format!("{} {}", digest.finalize(), bytes.len())
}
