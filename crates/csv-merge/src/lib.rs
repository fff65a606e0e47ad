//! `csv-merge`: joins CSV and JSON-lines records into one table, by column name.
//!
//! Inputs are read into a `table::Table`; `select` picks and orders its rows; `write`, `test_perf` and
//! `gbench` print them.

mod args;
mod gbench;
mod select;
mod table;
mod test_perf;
mod write;

use anyhow::Result;
use cli::{Exit, Output};
use input::Input;
use records::{Reader, Record};

pub use args::Args;
use args::Target;
use table::Table;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    // Opened first: a bad path must not show only after hours of input.
    let mut out = Output::create(args.output.as_deref())?;
    let mut table = Table::default();
    let mut record = Record::default();
    for path in input::or_stdin(&args.files) {
        let mut reader = Reader::new(Input::open(path)?)?;
        table.add_columns(reader.columns());
        while reader.read(&mut record)? {
            table.push(&record).map_err(|cause| reader.error(cause))?;
        }
    }
    let mut rows = select::matching(&table, &args.conditions)?;
    for (name, text) in &args.set {
        table.set_everywhere(name, text);
    }
    if let Some(keep) = &args.keep {
        rows = select::one_per_group(&table, &rows, &args.by, keep)?;
    }
    select::sort(&table, &mut rows, &args.sort)?;
    match args.to {
        Target::Csv => write::csv(&table, &rows, &mut out)?,
        Target::Jsonl => write::json_lines(&table, &rows, &mut out)?,
        Target::Gbench => gbench::write(&table, &rows, &mut out)?,
        Target::Miopen => test_perf::write(&table, &rows, &mut out)?,
    }
    out.finish()?;
    Ok(Exit::Good)
}
