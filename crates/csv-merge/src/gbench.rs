//! The table as a Google Benchmark report, such as rocPRIM's create_optimization.py reads.

use std::io::Write;

use anyhow::{Result, bail, ensure};
use records::{Kind, Status, Value, field};

use crate::table::{Row, Table};

/// Our fields in the report's context, and whether rows that differ in them can be compared at all.
const CONTEXT: [(&str, &str, bool); 4] = [
    (field::HOST, "host_name", true),
    (field::DEVICE_NAME, "hdp_name", true),
    (field::ARCH, "hdp_gcn_arch_name", false),
    (field::RUN_SIZE, "size", false),
];
const RENAMED: [(&str, &str); 2] = [(field::TIME_MS, "real_time"), ("cpu_ms", "cpu_time")];

/// Only ok rows are written, since readers of such reports take every entry for a result.
pub fn write(table: &Table, rows: &[Row], out: &mut impl Write) -> Result<()> {
    let rows: Vec<Row> = rows.iter().copied().filter(|&row| table.status(row) == Status::Ok).collect();
    ensure!(!rows.is_empty(), "--to gbench: there is no ok row");
    let text = |row: Row, name: &str| table.get(row, table.find(name)).map(|value| value.text);
    let mut context = Vec::new();
    for (ours, theirs, may_differ) in CONTEXT {
        let mut values = rows.iter().filter_map(|&row| text(row, ours));
        let Some(first) = values.next() else { continue };
        // What follows a colon in an architecture is a setting of the machine.
        if let Some(other) =
            values.find(|other| !may_differ && other.split(':').next() != first.split(':').next())
        {
            bail!(
                "--to gbench: a report has one {ours}, but the rows have {first} and {other}; choose with --where {ours}=VALUE"
            );
        }
        context.push((theirs, Value::text(first)));
    }
    let name = |row: Row| {
        [field::CASE, field::PART].iter().filter_map(|name| text(row, name)).collect::<Vec<_>>().join("/")
    };
    ensure!(rows.iter().all(|&row| !name(row).is_empty()), "--to gbench: a row has no case");
    out.write_all(b"{\n\"context\": ")?;
    records::write_json(out, context)?;
    out.write_all(b",\"benchmarks\": [\n")?;
    for (index, &row) in rows.iter().enumerate() {
        let name = name(row);
        let texts = [("name", &*name), ("run_name", &name), ("run_type", "iteration"), ("time_unit", "ms")];
        let mut entry = records::Record::default();
        texts.into_iter().for_each(|(key, text)| entry.set_text(key, text));
        for (column, name) in table
            .columns()
            .filter(|(_, name)| texts.iter().all(|(own, _)| own != name) && *name != field::RUN_SIZE)
        {
            let key = RENAMED.iter().find(|(ours, _)| *ours == name).map_or(name, |(_, theirs)| theirs);
            table
                .get(row, Some(column))
                .filter(|value| value.kind == Kind::Number || key == "label")
                .inspect(|value| entry.set(key, *value));
        }
        out.write_all(if index == 0 { b" " } else { b"," })?;
        records::write_json(out, entry.iter())?;
    }
    Ok(out.write_all(b"]\n}\n")?)
}
