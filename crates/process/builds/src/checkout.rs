//! Writes all the files of a commit into a folder, or fails.
//!
//! The folder gets a repository of its own, which borrows the objects and the settings of the user's. So a
//! partial clone fetches what it lacks, and LFS finds its server. Unlike with `git worktree`, nothing is written
//! to the user's repository, and a build that runs git cannot change its branches, stash or settings.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use cli::paths::{from_text, to_text};
use git::Repository;

use crate::steps::Steps;

/// These replace the user's settings that would leave files out or run the user's hooks.
const OVERRIDES: &str =
    "[core]\nbare = false\nsparseCheckout = false\nhooksPath = /dev/null\nfsmonitor = false\n";
/// A file that LFS has not fetched starts with this.
const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// Checks the commit `hash` of `source` out in `folder`, with its submodules and its files in LFS.
pub fn write(source: &Repository, hash: &str, folder: &Path, steps: &mut Steps) -> Result<()> {
    fs::create_dir_all(folder)?;
    let own = Repository::at(folder);
    let own_files = folder.join(".git");
    if own_files.exists() {
        // The folder holds an earlier commit. A git that was killed while writing it has left its lock.
        let _ = fs::remove_file(own_files.join("index.lock"));
    } else {
        borrow(source, &own, &own_files)?;
    }
    own.ask(&["update-ref", "--no-deref", "HEAD", hash])?;
    // `git checkout` exits with 0 when it could not write a file, and this does not.
    steps.git(&own, &["read-tree", "--reset", "-u", "--no-recurse-submodules", hash])?;
    fetch_large_files(&own, folder, steps).context("cannot fetch its files from LFS")?;
    // Git fails here if the commit has no submodule.
    let listed =
        own.ask(&["config", "--file=.gitmodules", "--null", "--get-regexp", r"^submodule\..*\.path$"]);
    for (key, path) in listed.unwrap_or_default().split('\0').filter_map(|setting| setting.split_once('\n')) {
        // An entry is `MODE commit HASH<tab>PATH`. The list may still name a submodule that was removed.
        let entry = own.ask(&["ls-tree", hash, "--", path])?;
        if let Some((pinned, _)) = entry.strip_prefix("160000 commit ").and_then(|rest| rest.split_once('\t'))
        {
            let name = key.trim_start_matches("submodule.").trim_end_matches(".path");
            write_submodule(source, pinned, name, path, folder, steps).with_context(|| {
                format!("cannot fetch the submodule {path} (`git config submodule.NAME.update none` leaves one out)")
            })?;
        }
    }
    Ok(())
}

/// Makes `own`, in `own_files`, a repository with the objects, references and settings of `source`.
fn borrow(source: &Repository, own: &Repository, own_files: &Path) -> Result<()> {
    let source_files = source.path("--git-common-dir")?;
    let hash_format = source.ask(&["rev-parse", "--show-object-format"])?;
    own.ask(&["init", "--quiet", "--template=", &format!("--object-format={hash_format}")])?;
    let objects = source_files.join("objects");
    fs::write(own_files.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
    // This file lists the commits at which a shallow clone's history ends.
    if source_files.join("shallow").exists() {
        fs::copy(source_files.join("shallow"), own_files.join("shallow"))?;
    }
    // The settings are included and not copied, since CI systems keep credentials there.
    own.ask(&["config", "include.path", &to_text(source_files.join("config"))])?;
    File::options().append(true).open(own_files.join("config"))?.write_all(OVERRIDES.as_bytes())?;
    // A build may ask `git describe` for its version.
    let tags = source.ask(&["for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags"])?;
    if !tags.is_empty() {
        own.ask_about(&["update-ref", "--stdin"], &(tags + "\n"))?;
    }
    Ok(())
}

/// Where LFS is not installed, or is set to skip downloads, git leaves pointers in place of the files.
fn fetch_large_files(own: &Repository, folder: &Path, steps: &mut Steps) -> Result<()> {
    let is_pointer = |path: &str| input::has_magic(&folder.join(from_text(path)), &[LFS_POINTER]);
    if own.ask(&["ls-files", "-z", ":(attr:filter=lfs)"])?.split('\0').any(is_pointer) {
        steps.git(own, &["lfs", "install", "--local", "--skip-repo", "--force"])?;
        steps.git(own, &["lfs", "pull"])?;
    }
    Ok(())
}

/// Takes a submodule from the user's repository if that has the commit `hash`, and otherwise from its server.
fn write_submodule(
    source: &Repository,
    hash: &str,
    name: &str,
    path: &str,
    folder: &Path,
    steps: &mut Steps,
) -> Result<()> {
    let checked_out = source.path("--show-toplevel").map(|top| top.join(from_text(path)));
    // A linked worktree starts without submodules, but the main one keeps their objects here.
    let stored = source.path("--git-common-dir")?.join("modules").join(from_text(name));
    let places = checked_out.into_iter().filter(|local| local.join(".git").exists());
    for local in places.chain(stored.join("HEAD").exists().then_some(stored)) {
        if Repository::at(&local).commit(hash).is_ok() {
            return write(&Repository::at(&local), hash, &folder.join(from_text(path)), steps);
        }
    }
    let literal = format!(":(literal){path}");
    steps.git(
        &Repository::at(folder),
        &["submodule", "update", "--init", "--force", "--recursive", "--", &literal],
    )
}
