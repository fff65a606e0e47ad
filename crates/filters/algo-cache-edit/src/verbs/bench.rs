//! `bench`.

use anyhow::{Result, ensure};
use cli::{Exit, note};
use records::{Record, field};

use super::show;
use crate::args::{Files, Selection};
use crate::format::Format;
use crate::row::Row;
use crate::{formats, select, storage};

/// The field that carries the entry, as the JSON text of its record, through to `update`.
pub const ENTRY: &str = "entry";

pub fn run(files: &Files, retunes: bool, selection: &Selection) -> Result<Exit> {
    let (mut out, cache) = (files.report(&[files.path()])?, storage::read(files.path())?);
    let format = formats::require(&cache)?;
    let (mut printed, mut left_out, mut first_reason) = (0, 0, None);
    for row in select::rows(&cache, selection)? {
        let entry = show::record_of(&row);
        match command_for(format, &row, &entry, retunes) {
            Ok(command) => {
                let (mut record, mut json) = (Record::default(), Vec::new());
                records::write_json(&mut json, entry.iter())?;
                record.set_text(field::CASE, &command);
                record.set_text(ENTRY, String::from_utf8_lossy(&json).trim_end());
                records::write_json(&mut out, record.iter())?;
                printed += 1;
            }
            Err(reason) => {
                left_out += 1;
                first_reason.get_or_insert_with(|| row.error(reason));
            }
        }
    }
    if let Some(reason) = first_reason {
        ensure!(printed > 0, "no entry has a command: {reason}");
        note!("{left_out} entries have no command, such as {reason}");
    }
    out.finish()?;
    Ok(Exit::Good)
}

/// The hipblaslt-bench command for an entry, or why there is none.
fn command_for(format: &dyn Format, row: &Row<'_>, entry: &Record, retunes: bool) -> Result<String, String> {
    if let Some(damage) = row.damage() {
        return Err(damage);
    }
    let flags = format.problem_flags(row)?;
    let method = match format.solution(entry) {
        _ if retunes => "all".into(),
        Some(index) => format!("index --solution_index {index}"),
        None => return Err("it names no hipBLASLt solution; --retune searches for one".into()),
    };
    let command =
        format!("hipblaslt-bench --api_method c {flags} --print_kernel_info --algo_method {method}");
    // gpu-pool may hand a command to a shell.
    if !command.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" _-+.".contains(&byte)) {
        return Err("a value is no plain word or number".into());
    }
    Ok(command)
}
