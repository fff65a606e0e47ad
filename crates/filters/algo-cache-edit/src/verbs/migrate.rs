//! `migrate`.

use anyhow::{Result, anyhow, bail, ensure};
use cli::{Exit, note};

use crate::args::Files;
use crate::cache::Role;
use crate::edit::Edit;
use crate::format::Format;
use crate::formats::te;
use crate::header::Header;
use crate::row::Row;
use crate::storage;

pub fn run(files: &Files, to: &str, is_forced: bool) -> Result<Exit> {
    let line = te::HEADERS
        .into_iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(to))
        .map_or(to.trim(), |(_, line)| line);
    ensure!(te::Te.is_header(line), "--to takes H1, H2, H3, H4, or a whole header line");
    let target = te::Te.parse_header(line).map_err(|cause| anyhow!("--to: {cause}"))?;
    let mut destination = files.destination(files.path())?;
    let cache = storage::read(files.path())?;
    ensure!(
        cache.consumer()? == &te::CONSUMER,
        "{}: only TransformerEngine's caches have headers to migrate",
        cache.name
    );

    let mut edit = Edit::new(&cache);
    for (turn, index) in cache.with_role(Role::Header).enumerate() {
        if turn == 0 { edit.replace(index, line.into()) } else { edit.remove(index) }
    }
    for row in Row::all(&cache)
        .filter(|row| row.header.names != target.names || row.header.delimiter != target.delimiter)
    {
        match converted(&row, &target) {
            Ok(values) => edit.replace(row.index, target.line(&values, b',')),
            Err(cause) if is_forced => {
                note!("{}; left out", row.error(cause));
                edit.remove(row.index);
            }
            Err(cause) => bail!("{}; --force leaves such rows out", row.error(cause)),
        }
    }
    edit.write(&mut destination)?;
    destination.finish()?;
    Ok(Exit::Good)
}

fn converted(row: &Row<'_>, target: &Header) -> Result<Vec<String>, String> {
    row.require_shape()?;
    // Without such a value the row would be taken for another GEMM's.
    let is_lost = |&(column, name): &(usize, &String)| {
        te::find(target, name).is_none() && te::default_of(name) != Some(row.at(column))
    };
    if let Some((column, name)) = row.header.names.iter().enumerate().find(is_lost) {
        return Err(format!("{name} is {}, and the new header has no such column", row.at(column)));
    }
    let value = |name: &String| {
        let value = te::find(row.header, name).map(|column| row.at(column)).or_else(|| te::default_of(name));
        value.map(str::to_owned).ok_or_else(|| format!("there is no value for the new column \"{name}\""))
    };
    target.names.iter().map(value).collect()
}
