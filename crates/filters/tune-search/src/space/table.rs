//! A table with a candidate in each row.

use anyhow::{Result, ensure};
use cli::note;
use expr::Value;
use indexmap::{IndexMap, IndexSet};
use input::Input;
use records::{Kind, Reader, Record, field, number};
use search::Point;

use super::{Definition, PARAMETER_LIMIT, Parameter};

/// Of all rows' cells together.
const CELL_LIMIT: usize = 50_000_000;

pub fn parse(input: Input<'_>, objective: &str) -> Result<Definition> {
    let name = input.name().to_owned();
    let (mut reader, mut record) = (Reader::new(input)?, Record::default());
    // An earlier run's results are not what is being chosen.
    let is_result = |name: &str| {
        [objective, field::TIME_MS, field::STATUS, field::ERROR].contains(&name) || name.starts_with("tune_")
    };
    let mut columns: IndexSet<String> = reader.columns().map(str::to_owned).collect();
    let (mut parameters, mut rows) = (IndexMap::<String, Parameter>::new(), IndexSet::<Point>::new());
    let (mut count, mut first_texts) = (0, IndexMap::<String, (String, anyhow::Error)>::new());
    while reader.read(&mut record)? {
        if count == 0 {
            columns.extend(record.iter().map(|(name, _)| name.to_owned()));
            parameters.extend(
                columns
                    .iter()
                    .filter(|name| !is_result(name))
                    .map(|name| (name.clone(), Parameter::new(name))),
            );
            ensure!(
                parameters.len() <= PARAMETER_LIMIT,
                reader.error(format!("more than the limit of {PARAMETER_LIMIT} parameters"))
            );
        }
        if let Some((stranger, _)) =
            record.iter().find(|(name, _)| !columns.contains(*name) && !is_result(name))
        {
            return Err(reader.error(format!("the first candidate has no {}", cli::excerpt(stranger, 60))));
        }
        let cell = |parameter: &mut Parameter| {
            let cell = record.get(&parameter.name).unwrap_or(records::Value::text(""));
            let value =
                if cell.kind == Kind::Text { Value::Text(cell.text.into()) } else { Value::typed(cell.text) };
            if matches!(value, Value::Text(_)) && !first_texts.contains_key(&parameter.name) {
                let remark = format!("{} is \"{}\"", parameter.name, cli::excerpt(cell.text, 60));
                first_texts.insert(parameter.name.clone(), (cell.text.into(), reader.error(remark)));
            }
            parameter.add(cell.text, value).map_err(|cause| reader.error(cause))
        };
        rows.insert(parameters.values_mut().map(cell).collect::<Result<_>>()?);
        count += 1;
        ensure!(
            count * parameters.len() <= CELL_LIMIT,
            reader.error(format!("more than the limit of {CELL_LIMIT} cells"))
        );
    }
    ensure!(
        count > 0,
        "{name}: there is no candidate; the first row names the parameters, and each other gives their values"
    );
    columns
        .iter()
        .filter(|column| is_result(column))
        .for_each(|column| note!("{name}: {column} is a result, and is left out"));
    // Either may be meant, as in "auto" or a tile of "16,16", so neither is refused.
    for (column, (text, remark)) in &first_texts {
        if text.contains(',') && number::to_f64(&text.replacen(',', ".", 1)).is_some() {
            note!("{remark}, which is passed on as text; use \".\" for decimals");
        } else if parameters[column].texts().any(|text| number::to_f64(text).is_some()) {
            note!(
                "{remark} among numbers; it is passed on as text, and the search sees no order in {column}"
            );
        }
    }
    if count > rows.len() {
        note!("{name}: {} rows repeat an earlier one", count - rows.len());
    }
    Ok(Definition {
        tuned: parameters.into_values().collect(),
        rows: Some(rows.into_iter().collect()),
        ..Definition::default()
    })
}
