//! A table with a candidate or a group in each row.

use anyhow::{Result, bail, ensure};
use cli::note;
use expr::Value;
use indexmap::{IndexMap, IndexSet};
use input::Input;
use records::dialect::{self, Ambiguity};
use records::{Kind, Reader, Record, field, number};
use search::Point;

use super::definition::{Definition, GROUP_LIMIT, PARAMETER_LIMIT};
use super::parameter::Parameter;

/// The most cells that all rows together may have.
const CELL_LIMIT: usize = 50_000_000;

/// The first value of a column that is text.
struct FirstText {
    text: String,
    /// The start of a message about it, with file and line.
    remark: anyhow::Error,
}

/// What each row of a table is.
#[derive(Clone, Copy, PartialEq)]
enum Row {
    Candidate,
    Group,
}

/// Reads a table of candidates.
pub fn parse(input: Input<'_>, objective: &str) -> Result<Definition> {
    let (tuned, rows) = read(input, objective, Row::Candidate)?;
    Ok(Definition { tuned, rows: Some(rows), ..Definition::default() })
}

/// Gives `definition` the groups in a table. A column replaces the space's own list of that name.
pub fn add_groups(definition: &mut Definition, input: Input<'_>, objective: &str) -> Result<()> {
    let name = input.name().to_owned();
    let (mut columns, rows) = read(input, objective, Row::Group)?;
    ensure!(!columns.is_empty(), "{name}: every column is a result, so none tells the groups apart");
    for column in &columns {
        ensure!(
            definition.tuned.iter().all(|parameter| parameter.name != column.name),
            "{name}: {} is also a parameter or a constant of the space; remove it from one of the two",
            cli::excerpt(&column.name, 60)
        );
        definition.separate.retain(|parameter| parameter.name != column.name);
    }
    columns.append(&mut definition.separate);
    definition.separate = columns;
    definition.listed_groups = Some(rows);
    Ok(())
}

/// The columns of a table, and its distinct rows.
fn read(input: Input<'_>, objective: &str, row: Row) -> Result<(Vec<Parameter>, Vec<Point>)> {
    let noun = if row == Row::Group { "group" } else { "candidate" };
    let name = input.name().to_owned();
    let (mut reader, mut record) = (Reader::new(input)?, Record::default());
    let mut columns: IndexSet<String> = reader.columns().map(str::to_owned).collect();
    let is_csv = !columns.is_empty();
    let mut parameters = IndexMap::<String, Parameter>::new();
    let mut first_texts = IndexMap::<String, FirstText>::new();
    let (mut rows, mut count) = (IndexSet::<Point>::new(), 0);
    while reader.read(&mut record)? {
        if count == 0 {
            columns.extend(record.iter().map(|(name, _)| name.to_owned()));
            for column in columns.iter().filter(|column| !is_result(column, objective)) {
                parameters.insert(column.clone(), Parameter::new(column));
            }
            ensure!(
                parameters.len() <= PARAMETER_LIMIT,
                reader.error(format!("more than the limit of {PARAMETER_LIMIT} parameters"))
            );
        }
        for (column, _) in record.iter() {
            if !columns.contains(column) && !is_result(column, objective) {
                bail!(reader.error(format!("the first {noun} has no {}", cli::excerpt(column, 60))));
            }
        }
        let mut point = Vec::with_capacity(parameters.len());
        for parameter in parameters.values_mut() {
            let cell = record.get(&parameter.name).unwrap_or(records::Value::text(""));
            if row == Row::Group && cell.text.is_empty() {
                bail!(reader.error(format!("the group has no {}", cli::excerpt(&parameter.name, 60))));
            }
            let value =
                if cell.kind == Kind::Text { Value::Text(cell.text.into()) } else { Value::typed(cell.text) };
            if matches!(value, Value::Text(_)) && !first_texts.contains_key(&parameter.name) {
                let remark =
                    reader.error(format!("{} is \"{}\"", parameter.name, cli::excerpt(cell.text, 60)));
                first_texts.insert(parameter.name.clone(), FirstText { text: cell.text.into(), remark });
            }
            point.push(parameter.add(cell.text, value).map_err(|cause| reader.error(cause))?);
        }
        rows.insert(point.into_iter().collect());
        count += 1;
        if row == Row::Group && rows.len() > GROUP_LIMIT {
            bail!(reader.error(format!("more than the limit of {GROUP_LIMIT} groups")));
        }
        ensure!(
            count * parameters.len() <= CELL_LIMIT,
            reader.error(format!("more than the limit of {CELL_LIMIT} cells"))
        );
    }
    ensure!(
        count > 0,
        "{name}: there is no {noun}; the first row names the parameters, and each other gives their values"
    );
    for column in columns.iter().filter(|column| is_result(column, objective)) {
        note!("{name}: {column} is a result, and is left out");
    }
    for (column, first_text) in &first_texts {
        check_text(&parameters[column], first_text, is_csv)?;
    }
    if count > rows.len() {
        note!("{name}: {} rows repeat an earlier one", count - rows.len());
    }
    Ok((parameters.into_values().collect(), rows.into_iter().collect()))
}

/// Whether `column` holds an earlier run's results, which are not what is being chosen.
fn is_result(column: &str, objective: &str) -> bool {
    [objective, field::TIME_MS, field::STATUS, field::ERROR, field::RUN_ID, field::STARTED].contains(&column)
        || column.starts_with("tune_")
}

/// Points out text that may have been meant as a number. Text such as `auto` or a tile of `16,16` is passed on,
/// but `1,024` among the numbers of a CSV is refused, since it reads as two different numbers.
fn check_text(parameter: &Parameter, FirstText { text, remark }: &FirstText, is_csv: bool) -> Result<()> {
    let has_numbers = parameter.texts().any(|text| number::to_f64(text).is_some());
    if dialect::with_decimal_point(text).is_none() {
        if has_numbers {
            let column = &parameter.name;
            note!(
                "{remark} among numbers; it is passed on as text, and the search sees no order in {column}"
            );
        }
    } else if let Some(ambiguity) = Ambiguity::of(text, 0).filter(|_| is_csv && has_numbers) {
        bail!(
            "{remark}, which could be {}; write the number that is meant, or give text in JSON lines",
            ambiguity.readings()
        );
    } else {
        note!("{remark}, which is passed on as text; use \".\" for decimals");
    }
    Ok(())
}
