//! Decides whether a stored journal still holds for today's command line.
//!
//! gpu-pool refuses the journal of any other words. The tools know which words leave finished runs valid.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

/// A resumed run may change these options of drv-run. One adds a shorter limit after meeting a hang, say.
const FREE_OPTIONS: [&str; 5] = ["--timeout", "--check-code", "--trust-builds", "--checkout", "--subfolder"];
/// These options of drv-run may have their value in a word of its own.
const VALUED_OPTIONS: [&str; 3] = ["--timeout", "--prefix", "--side"];

/// The values of each option, in order. The order among different options means nothing.
type Settings = BTreeMap<String, Vec<String>>;

/// Fails if the journal at `path` holds runs of another kind than `driver` would make.
pub fn check(path: &Path, driver: &[OsString]) -> Result<()> {
    let Some(stored) = journal::identity_of(path)? else { return Ok(()) };
    let (before, now) = (settings(&stored), settings(&journal::pool_identity(driver)));
    if let Some(option) =
        before.keys().chain(now.keys()).find(|option| before.get(*option) != now.get(*option))
    {
        bail!(
            "{} is the journal of another command (drv-run's {option} differs), so the last run cannot be \
             resumed; without --resume it starts afresh",
            path.display()
        );
    }
    Ok(())
}

/// Makes gpu-pool accept the journal at `path` for `driver`, if its runs still hold.
pub fn carry_over(path: &Path, driver: &[OsString]) -> Result<()> {
    check(path, driver)?;
    let identity = journal::pool_identity(driver);
    match journal::identity_of(path)? {
        Some(stored) if stored["command"] != identity["command"] => journal::replace_command(path, &identity),
        _ => Ok(()),
    }
}

/// The folders of the builds whose runs are in the journal at `path`.
pub fn measured_folders(path: &Path) -> Result<Vec<PathBuf>> {
    let stored = journal::identity_of(path)?.map(|identity| settings(&identity)).unwrap_or_default();
    let prefixes = stored.iter().filter(|(option, _)| option.starts_with("--prefix"));
    Ok(prefixes.flat_map(|(_, folders)| folders).map(PathBuf::from).collect())
}

fn settings(identity: &Value) -> Settings {
    let mut words = identity["command"].as_array().into_iter().flatten().filter_map(Value::as_str).skip(1);
    let mut settings = Settings::new();
    while let Some(word) = words.next() {
        let (option, value) = match word.split_once('=') {
            Some(joined) => joined,
            None if VALUED_OPTIONS.contains(&word) => (word, words.next().unwrap_or_default()),
            None => (word, ""),
        };
        let (option, value) = match value.split_once('=') {
            // A side's tree is its folder unless it has a prefix, which comes first and lies beside the tree.
            Some((side, _)) if option == "--tree" && settings.contains_key(&format!("--prefix {side}")) => {
                continue;
            }
            Some((side, value)) if option == "--tree" => (format!("--prefix {side}"), value.to_owned()),
            Some((side, value)) if option == "--prefix" || option.ends_with("-for") => {
                (format!("{option} {side}"), value.to_owned())
            }
            // Two spellings of the same words are one wrapper.
            _ if option == "--wrap" => {
                (option.into(), shell_words::join(shell_words::split(value).unwrap_or_default()))
            }
            _ => (option.into(), value.into()),
        };
        if !FREE_OPTIONS.contains(&option.as_str()) {
            settings.entry(option).or_default().push(value);
        }
    }
    settings
}
