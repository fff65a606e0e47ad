//! One table: first the sizes, then a column for each provider.

use records::{Record, Settings, Status, number};

use crate::formats::units::{self, Unit};
use crate::formats::wording;
use crate::parser::Found;

pub const SHORTENED: &str = "the table is shortened with \"...\"; read the CSV that save_path writes";

/// Unless the user has named the format, a CSV must have this many decimals, as Triton's have.
const SAVED_DECIMALS: usize = 6;
/// Beside results with all their decimals, a column with at most this many holds sizes.
const MOST_DECIMALS_OF_A_SIZE: usize = 2;

#[derive(Default)]
pub struct Table {
    /// The plot's name, which a saved table lacks, and the line above that.
    pub title: Option<String>,
    pub caption: String,
    pub columns: Vec<String>,
    /// A damaged row has fewer cells than there are columns.
    pub rows: Vec<Vec<String>>,
    /// The first reason why results are missing.
    pub flaw: Option<String>,
}

impl Table {
    pub fn note_flaw(&mut self, flaw: &str) {
        self.flaw.get_or_insert_with(|| flaw.into());
    }

    pub fn has_tritons_digits(&self) -> bool {
        self.rows.iter().filter_map(|row| row.last()).any(|cell| decimals(cell) == SAVED_DECIMALS)
    }

    /// The settings in the line above the plot's name, such as `N=8`.
    pub fn options(&self) -> Settings {
        let stated = self.caption.split([' ', ',', ':']).filter_map(|word| word.split_once('='));
        stated.filter(|(name, value)| decimals(value) == 0 && !wording::is_counter(name)).collect()
    }

    pub fn results(&self) -> Vec<Found> {
        // pandas prints other tables too, but those without a result are not Triton's.
        let has_result = |row: &Vec<String>| {
            row.last().is_some_and(|cell| cell.is_empty() || cell.parse::<f64>().is_ok())
                || row.iter().any(|cell| decimals(cell) == SAVED_DECIMALS)
        };
        if !self.rows.iter().any(has_result) {
            return Vec::new();
        }
        let has_units = self.has_units();
        let with_unit =
            (1..self.columns.len()).find(|&column| has_units && unit_of(&self.columns[column]).is_some());
        let first = with_unit.or(self.first_measured()).unwrap_or(self.columns.len() - 1);
        let options = self.options();
        let mut results = Vec::new();
        for row in self.whole_rows() {
            let cells = || self.columns.iter().zip(row).enumerate().filter(|(_, (name, _))| *name != "...");
            let sizes = cells().filter(|(column, _)| *column < first).map(|(_, (name, cell))| {
                format!(
                    "{name}={}",
                    number::to_f64(cell).map_or_else(|| cell.clone(), |size| size.to_string())
                )
            });
            let sizes = sizes.collect::<Vec<_>>().join(" ");
            for (_, (name, cell)) in cells().filter(|(column, _)| *column >= first) {
                let (provider, unit) = unit_of(name).filter(|_| has_units).unwrap_or((name, ""));
                let words: Vec<&str> =
                    self.title.iter().map(String::as_str).chain([provider, &sizes]).collect();
                let mut record = Record::default();
                units::set_measurement(&mut record, cell, unit);
                results.push(Found {
                    options: options.clone(),
                    ..Found::named(words.join(" ").trim_end(), record)
                });
            }
        }
        let lacks_cells =
            (self.whole_rows().count() < self.rows.len()).then_some("a row of the table is cut short");
        let lacks_columns = self.columns.iter().any(|name| name == "...").then_some(SHORTENED);
        if let Some(flaw) = self.flaw.as_deref().or(lacks_columns).or(lacks_cells) {
            results.push(Found::failure(self.title.clone(), Status::Incomplete, flaw));
        }
        results
    }

    fn whole_rows(&self) -> impl Iterator<Item = &Vec<String>> {
        self.rows.iter().filter(|row| row.len() == self.columns.len())
    }

    /// Whether what the last columns have in brackets is a unit, and not a part of a name as in `Torch (jit)`.
    fn has_units(&self) -> bool {
        let bracketed: Vec<&str> =
            self.columns.iter().filter_map(|column| Some(unit_of(column)?.1)).collect();
        let is_known = |unit: &&str| match Unit::parse(unit) {
            Unit::Other(name) => name.contains('/') || name.ends_with("ps"),
            _ => true,
        };
        // Triton gives all providers the same unit.
        let is_shared = bracketed.len() > 1 && bracketed.iter().all(|unit| *unit == bracketed[0]);
        let is_alone =
            bracketed.len() == 1 && self.first_measured().is_none_or(|first| first + 1 == self.columns.len());
        is_shared || is_alone || bracketed.last().is_some_and(is_known)
    }

    /// The first column that holds results. Releases that print no units leave only the values to tell: the results
    /// follow all columns of text, and a size is a whole number or has few decimals.
    fn first_measured(&self) -> Option<usize> {
        let any =
            |column: usize, holds: &dyn Fn(&str) -> bool| self.whole_rows().any(|row| holds(&row[column]));
        let is_text = |cell: &str| !cell.is_empty() && cell != "..." && cell.parse::<f64>().is_err();
        let first_with_more_than = |most: usize, start: usize| {
            (start..self.columns.len())
                .find(|&column| any(column, &|cell| decimals(cell.trim_end_matches('0')) > most))
        };
        let first_exact = first_with_more_than(MOST_DECIMALS_OF_A_SIZE, 1);
        let last_text = (0..first_exact.unwrap_or(self.columns.len())).rfind(|&column| any(column, &is_text));
        let start = last_text.map_or(1, |last| last + 1);
        let has_all_digits = first_with_more_than(SAVED_DECIMALS - 2, start).is_some();
        let first = if has_all_digits { first_exact } else { first_with_more_than(0, start) };
        (start..self.columns.len())
            .find(|&column| Some(column) == first || any(column, &|cell| ["", "NaN"].contains(&cell)))
    }
}

fn decimals(cell: &str) -> usize {
    cell.split_once('.').filter(|_| cell.parse::<f64>().is_ok()).map_or(0, |(_, decimals)| decimals.len())
}

/// Splits `Triton (GB/s)` into the provider and the unit, which may have brackets of its own.
pub fn unit_of(column: &str) -> Option<(&str, &str)> {
    let inner = column.strip_suffix(')')?;
    let is_balanced = |text: &str| text.matches('(').count() == text.matches(')').count();
    let (at, _) = inner.rmatch_indices(" (").find(|(at, _)| is_balanced(&inner[at + 2..]))?;
    Some((&inner[..at], &inner[at + 2..]))
}
