//! `gpupipe.toml`, which holds a repository's defaults for both tools. A key is an option's long name.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Arg, Command};
use cli::Exit;
use cli::paths::{from_text, to_text};
use config::{Source, Spanned};
use toml::Value;

const FILE: &str = "gpupipe.toml";
/// Each tool passes over the keys that only the other has.
const KEYS_OF_ONE_TOOL: &str = "git old new label old-env new-env old-wrap new-wrap old-append new-append \
    max-rounds first-parent path incremental";
/// These keys name a path, which is meant from the top of the repository.
const PATH_KEYS: [&str; 5] = ["out", "rule", "old", "new", "path"];
const NEEDS_NO_DEFAULTS: [&str; 5] = ["-h", "--help", "-V", "--version", "--generate"];

/// Runs a tool with the repository's defaults before its command line. If that line is rejected, `withdraw` gets
/// the folder of `--out`, whose verdict is an earlier run's.
pub fn main<A: clap::Parser>(run: fn(A) -> Result<Exit>, withdraw: fn(&Path)) -> ExitCode {
    let mut words: Vec<String> = std::env::args_os().map(to_text).collect();
    let as_given =
        |words: &[String]| -> Vec<OsString> { words.iter().map(|word| from_text(word).into()).collect() };
    if options(&words).any(|word| NEEDS_NO_DEFAULTS.contains(&word)) {
        return cli::main(run);
    }
    let added = read(A::command(), &words);
    words.splice(1..1, added.iter().flatten().cloned());
    if added.is_err() || A::try_parse_from(as_given(&words)).is_err() {
        withdraw(&out_among(&words).unwrap_or_else(|| format!("{}-out", A::command().get_name()).into()));
    }
    if let Err(error) = added {
        cli::note!("{error:#}");
        return ExitCode::from(2);
    }
    cli::main_from(as_given(&words), run)
}

/// The words before `--`.
fn options(words: &[String]) -> impl Iterator<Item = &str> {
    words.iter().skip(1).map(String::as_str).take_while(|&word| word != "--")
}

fn out_among(words: &[String]) -> Option<PathBuf> {
    let options: Vec<&str> = options(words).collect();
    let last = options.iter().rposition(|word| word.split('=').next() == Some("--out"))?;
    options[last].strip_prefix("--out=").or(options.get(last + 1).copied()).map(from_text)
}

/// The options that the file adds to the command line `words`.
fn read(mut command: Command, words: &[String]) -> Result<Vec<String>> {
    let top = git::Repository::here().path("--show-toplevel").unwrap_or_default();
    if !top.join(FILE).exists() {
        return Ok(Vec::new());
    }
    let source = Source::read(&top.join(FILE))?;
    let table: BTreeMap<String, Spanned<Value>> = source.parse()?;
    let matches = command.clone().ignore_errors(true).try_get_matches_from(words)?;
    command.build();
    let is_given = |option: &&Arg| {
        matches.ids().any(|id| id == option.get_id())
            && matches.value_source(option.get_id().as_str()) == Some(clap::parser::ValueSource::CommandLine)
    };
    let given: Vec<&Arg> = command.get_arguments().filter(is_given).collect();
    let excludes = |a: &Arg, b: &Arg| a == b || command.get_arg_conflicts_with(a).contains(&b);
    let builds_commits = command.get_name() != "perf-gate"
        || table.contains_key("git")
        || given.iter().any(|option| option.get_id() == "git");

    let mut added = Vec::new();
    for (key, value) in &table {
        let Some(option) = command.get_arguments().find(|option| option.get_long() == Some(key)) else {
            if KEYS_OF_ONE_TOOL.split(' ').any(|known| known == key) {
                continue;
            }
            return Err(
                source.error(value, format!("\"{key}\" is no option; a key is a long name from --help"))
            );
        };
        let own = words_for(key, value.get_ref(), &top).map_err(|cause| source.error(value, cause))?;
        if let Err(error) = command.clone().try_get_matches_from([&words[..1], &own].concat())
            && !matches!(error.kind(), ErrorKind::MissingRequiredArgument)
        {
            let message = error.to_string();
            return Err(
                source.error(value, message.lines().next().unwrap_or_default().trim_start_matches("error: "))
            );
        }
        let is_overruled = given.iter().any(|given| excludes(given, option) || excludes(option, given));
        if !is_overruled && (key != "build" || builds_commits) {
            added.extend(own);
        }
    }
    Ok(added)
}

fn words_for(key: &str, value: &Value, top: &Path) -> Result<Vec<String>, String> {
    let text = match value {
        Value::Boolean(is_on) => return Ok(Vec::from_iter(is_on.then(|| format!("--{key}")))),
        Value::Array(items) => {
            let lists: Result<Vec<_>, _> = items.iter().map(|item| words_for(key, item, top)).collect();
            return Ok(lists?.concat());
        }
        Value::String(path) if PATH_KEYS.contains(&key) && !path.starts_with('~') => to_text(top.join(path)),
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Table(_) | Value::Datetime(_) => {
            return Err(format!("\"{key}\" takes a text, a number or a list"));
        }
    };
    Ok(vec![format!("--{key}={text}")])
}
