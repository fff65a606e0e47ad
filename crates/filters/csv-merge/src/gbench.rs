//! The table as a Google Benchmark report, such as rocPRIM's create_optimization.py reads.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Result, bail, ensure};
use records::{Kind, Record, Status, field};

use crate::row::Row;
use crate::rows::Sorted;
use crate::table::Table;

/// The report's context: our field, its key there, and whether the rows of one report may differ in it.
const CONTEXT: [(&str, &str, bool); 4] = [
    (field::HOST, "host_name", true),
    (field::DEVICE_NAME, "hdp_name", true),
    (field::ARCH, "hdp_gcn_arch_name", false),
    (field::RUN_SIZE, "size", false),
];
const RENAMED: [(&str, &str); 2] = [(field::TIME_MS, "real_time"), ("cpu_ms", "cpu_time")];

/// Only ok and undisturbed rows are written, since readers of such reports take every entry for a result.
/// It returns the names that have only disturbed rows.
pub fn write(table: &Table, rows: &Sorted<'_>, out: &mut impl Write) -> Result<Vec<String>> {
    let context = context(table, rows)?;
    let mut only_disturbed = BTreeSet::new();
    visit_ok_rows(table, rows, |row| {
        if table.is_disturbed(row) {
            only_disturbed.insert(name(table, row));
        }
        Ok(())
    })?;
    out.write_all(b"{\n\"context\": ")?;
    records::write_json(out, context.iter())?;
    out.write_all(b",\"benchmarks\": [\n")?;
    let mut separator: &[u8] = b" ";
    visit_ok_rows(table, rows, |row| {
        if table.is_disturbed(row) {
            return Ok(());
        }
        let name = name(table, row);
        only_disturbed.remove(&name);
        let texts = [("name", &*name), ("run_name", &name), ("run_type", "iteration"), ("time_unit", "ms")];
        let mut entry = Record::default();
        for (key, text) in texts {
            entry.set_text(key, text);
        }
        for (column, name) in table
            .columns()
            .filter(|(_, name)| texts.iter().all(|(own, _)| own != name) && *name != field::RUN_SIZE)
        {
            let key = RENAMED.iter().find(|(ours, _)| *ours == name).map_or(name, |(_, theirs)| theirs);
            if let Some(value) = table.get(row, Some(column))
                && (value.kind == Kind::Number || key == "label")
            {
                entry.set(key, value);
            }
        }
        out.write_all(separator)?;
        separator = b",";
        Ok(records::write_json(out, entry.iter())?)
    })?;
    out.write_all(b"]\n}\n")?;
    Ok(only_disturbed.into_iter().collect())
}

/// Checks, before anything is written, that the rows make one report.
fn context(table: &Table, rows: &Sorted<'_>) -> Result<Record> {
    let mut firsts = Record::default();
    let mut others = Record::default();
    let mut has_row = false;
    let mut are_named = true;
    visit_ok_rows(table, rows, |row| {
        has_row = true;
        are_named &= !name(table, row).is_empty();
        for (ours, _, may_differ) in CONTEXT {
            let Some(text) = table.text(row, ours) else { continue };
            match firsts.get(ours) {
                None => firsts.set_text(ours, text),
                // What follows a colon in an architecture is a setting of the machine.
                Some(first) if may_differ || text.split(':').next() == first.text.split(':').next() => {}
                Some(_) if others.get(ours).is_none() => others.set_text(ours, text),
                Some(_) => {}
            }
        }
        Ok(())
    })?;
    ensure!(has_row, "--to gbench: there is no ok row");
    let mut context = Record::default();
    for (ours, theirs, _) in CONTEXT {
        let Some(first) = firsts.get(ours) else { continue };
        if let Some(other) = others.get(ours) {
            bail!(
                "--to gbench: a report has one {ours}, but the rows have {} and {}; choose with --where {ours}=VALUE",
                first.text,
                other.text
            );
        }
        context.set(theirs, first);
    }
    ensure!(are_named, "--to gbench: a row has no case");
    Ok(context)
}

fn visit_ok_rows(
    table: &Table,
    rows: &Sorted<'_>,
    mut take: impl FnMut(Row<'_>) -> Result<()>,
) -> Result<()> {
    rows.visit(|row| if table.status(row) == Status::Ok { take(row) } else { Ok(()) })
}

fn name(table: &Table, row: Row<'_>) -> String {
    [field::CASE, field::PART].iter().filter_map(|name| table.text(row, name)).collect::<Vec<_>>().join("/")
}
