//! Reads a request from the fields of a record.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use cli::paths::from_text;
use compile::{Compiler, Request};
use records::{Kind, Record, Value, field};
use serde_json::value::RawValue;

const FIELDS: [&str; 8] =
    ["source", "compiler", "arch", "defines", "include_dirs", "options", "names", "output"];

/// Applies the fields of `record`, which add to the lists in `request` and replace its other values.
pub fn read(record: &Record, request: &mut Request, output: &mut Option<PathBuf>) -> Result<()> {
    for (name, value) in record.iter() {
        if value.text.is_empty() {
            continue;
        }
        match FIELDS.into_iter().find(|known| field::same_name(known, name.trim())) {
            Some("output") => *output = Some(from_text(value.text)),
            Some(known) => set(request, known, value).with_context(|| format!("field \"{name}\""))?,
            None => {}
        }
    }
    ensure!(!request.source.as_os_str().is_empty(), "the request has no \"source\"");
    Ok(())
}

fn set(request: &mut Request, name: &str, value: Value<'_>) -> Result<()> {
    match name {
        "source" => request.source = from_text(value.text),
        "arch" => request.arch = Some(value.text.trim().into()),
        "compiler" => request.compiler = compiler(value.text.trim())?,
        "defines" => {
            let defines = defines(value)?;
            request.defines.retain(|(name, _)| defines.iter().all(|(own, _)| own != name));
            request.defines.extend(defines);
        }
        "include_dirs" => request.include_dirs.extend(words(value)?.iter().map(|word| from_text(word))),
        "options" => request.options.extend(words(value)?),
        _ => request.names.extend(words(value)?),
    }
    Ok(())
}

fn compiler(name: &str) -> Result<Compiler> {
    Compiler::from_str(name, true).map_err(|_| {
        let names: Vec<&str> = Compiler::value_variants().iter().map(|compiler| compiler.name()).collect();
        anyhow!("expected {}", names.join(", "))
    })
}

/// Reads a macro definition of the form `NAME` or `NAME=VALUE`.
pub fn define(text: &str) -> (String, Option<String>) {
    text.split_once('=').map_or((text.into(), None), |(name, value)| (name.into(), Some(value.into())))
}

/// Reads a JSON array of strings, or text that is split as a shell would.
fn words(value: Value<'_>) -> Result<Vec<String>> {
    if value.kind == Kind::Json || value.text.starts_with("[\"") {
        return serde_json::from_str(value.text).map_err(|_| anyhow!("expected a list of strings"));
    }
    Ok(shell_words::split(value.text)?)
}

/// Reads a JSON object, or words of the form `NAME=VALUE`.
fn defines(value: Value<'_>) -> Result<Vec<(String, Option<String>)>> {
    if !value.text.starts_with('{') {
        return Ok(words(value)?.iter().map(|word| define(word)).collect());
    }
    // The values are read as raw text, so that a number keeps its digits.
    let object: BTreeMap<String, &RawValue> = serde_json::from_str(value.text)?;
    let read = |(name, raw): (String, &RawValue)| match raw.get() {
        "null" => Ok((name, None)),
        "true" => Ok((name, Some("1".into()))),
        "false" => Ok((name, Some("0".into()))),
        text if text.starts_with('"') => Ok((name, Some(serde_json::from_str(text)?))),
        text if text.starts_with(['[', '{']) => bail!("the value of {name} is not a string or a number"),
        number => Ok((name, Some(number.into()))),
    };
    object.into_iter().map(read).collect()
}
