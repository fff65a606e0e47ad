//! A CSV table that stands somewhere in a log.

use records::Status;

use super::Found;

pub struct Header {
    delimiter: u8,
    pub names: Vec<String>,
}

pub struct Row<'a> {
    header: &'a Header,
    cells: Vec<String>,
}

impl Header {
    /// `line` as a header, if it has all of the columns `wanted`, which are in lower case.
    pub fn parse(line: &str, wanted: &[&str]) -> Option<Self> {
        let delimiter = [b',', b';', b'\t'].into_iter().find(|&delimiter| {
            let cells = || line.split(char::from(delimiter)).map(|cell| cell.trim_matches([' ', '"']));
            line.as_bytes().contains(&delimiter)
                && wanted.iter().all(|name| cells().any(|cell| cell.eq_ignore_ascii_case(name)))
        })?;
        Some(Self { delimiter, names: records::split_row(line.as_bytes(), delimiter) })
    }

    /// `line` as a row, if it has three cells or more; other text is likely the program's own.
    pub fn row(&self, line: &str) -> Option<Row<'_>> {
        line.as_bytes().contains(&self.delimiter).then_some(())?;
        let cells = records::split_row(line.trim_matches(' ').as_bytes(), self.delimiter);
        (cells.len() > 2 && cells.iter().any(|cell| !cell.is_empty())).then_some(Row { header: self, cells })
    }
}

impl Row<'_> {
    /// The cell under `name`, or nothing.
    pub fn get(&self, name: &str) -> &str {
        self.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |(_, cell)| cell)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.header.names.iter().map(String::as_str).zip(self.cells.iter().map(String::as_str))
    }

    /// The failure of a row that has too few or too many cells, whose numbers could be any column's.
    pub fn damage(&self) -> Option<Found> {
        let (found, wanted) = (self.cells.len(), self.header.names.len());
        let reason =
            || format!("a row has {found} fields, but its header has {wanted}: {}", self.cells.join(","));
        (found != wanted).then(|| Found::failure(None, Status::Incomplete, &reason()))
    }
}
