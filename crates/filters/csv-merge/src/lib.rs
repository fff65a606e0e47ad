//! `csv-merge`: joins CSV and JSON-lines records into one table, by column name.
//!
//! A `table::Table` learns the inputs' columns and packs each record as a `row::Row`. `rows` holds them, and
//! sorts them in memory (`order`) or on disk (`spill`) as `select` says; `write`, `test_perf` and `gbench`
//! print them.

mod args;
mod gbench;
mod order;
mod row;
mod rows;
mod select;
mod spill;
mod table;
mod test_perf;
mod write;

use anyhow::{Context, Result, ensure};
use cli::{Exit, Output};
use input::Input;
use records::{Reader, Record};

use args::Args;
use args::Target;
use row::Packer;
use rows::Rows;
use select::Order;
use table::Table;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    let is_table = matches!(args.to, Target::Csv | Target::Jsonl);
    ensure!(is_table || args.columns.is_empty(), "--columns is for --to csv and --to jsonl");
    // The output is opened first, so that a bad path is reported before hours of input are read.
    let mut out = Output::create(args.output.as_deref())?;
    let (as_read, mut rows) = read(&args)?;
    if let Some(option) = lossy_option(&args, &as_read) {
        cli::refuse_to_overwrite(args.output.as_deref(), input::or_stdin(&args.files))
            .with_context(|| format!("{option} drops data"))?;
    }
    let matches = select::filter(&as_read, &args.conditions)?;
    let mut table = as_read.clone();
    for (name, text) in &args.set {
        table.set_everywhere(name, text);
    }
    if let Some(keep) = &args.keep {
        rows = select::one_per_group(&table, rows, &matches, &args.by, keep)?;
    }
    let order = Order::new(&table, &args.sort)?;
    let key_of = order.key_of(&matches);
    let columns = write::choose_columns(&table, &args.columns)?;
    let mut only_disturbed = Vec::new();
    match args.to {
        Target::Csv => write::csv(&table, &columns, &rows.sorted(&key_of)?, &mut out)?,
        Target::Jsonl => write::json_lines(&table, &columns, &rows.sorted(&key_of)?, &mut out)?,
        Target::Gbench => only_disturbed = gbench::write(&table, &rows.sorted(&key_of)?, &mut out)?,
        Target::Miopen => only_disturbed = test_perf::write(&table, rows, &key_of, &mut out)?,
    }
    out.finish()?;
    for case in &only_disturbed {
        cli::note!(
            "{}: every sample was disturbed, so no time is written; measure it again",
            cli::printable(case)
        );
    }
    Ok(Exit::bad_if(!only_disturbed.is_empty()))
}

/// An option by which the output may lack something that the inputs have.
fn lossy_option(args: &Args, as_read: &Table) -> Option<&'static str> {
    let options = [
        ("--where", !args.conditions.is_empty()),
        ("--set", args.set.iter().any(|(name, _)| as_read.find(name).is_some())),
        ("--keep", args.keep.is_some()),
        ("--columns", !args.columns.is_empty()),
        ("--to miopen", matches!(args.to, Target::Miopen)),
        ("--to gbench", matches!(args.to, Target::Gbench)),
    ];
    options.into_iter().find(|(_, is_given)| *is_given).map(|(option, _)| option)
}

/// Reads all inputs. Rows are chosen and sorted later, since which column a name stands for is known only
/// after the last row.
fn read(args: &Args) -> Result<(Table, Rows)> {
    let mut table = Table::default();
    let mut rows = Rows::new(args.batch_size as usize);
    let mut record = Record::default();
    let mut packer = Packer::default();
    for path in input::or_stdin(&args.files) {
        let mut reader = Reader::new(Input::open(path)?)?;
        table.add_columns(reader.columns());
        while reader.read(&mut record)? {
            rows.push(table.pack(&record, &mut packer).map_err(|cause| reader.error(cause))?)?;
        }
    }
    Ok((table, rows))
}
