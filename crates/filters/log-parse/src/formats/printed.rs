//! A table that is drawn for people: with bars between its cells, as in Markdown, or lined up with spaces.

use super::table::Row;

/// The header of such a table, which reads its rows.
pub struct Printed {
    pub names: Vec<String>,
    has_bars: bool,
    /// The column whose text may hold what otherwise parts the cells.
    text_column: Option<usize>,
    /// At which character each column starts, if a rule below the header has shown that. Only so can a lined-up
    /// table have empty cells.
    starts: Vec<usize>,
}

impl Printed {
    /// `line` as a header, if it has all of the columns `wanted`, in any letter case.
    pub fn header(line: &str, wanted: &[&str]) -> Option<Self> {
        let (line, has_bars) = barred(line).map_or((line, false), |row| (row, true));
        if !has_bars && !line.contains("  ") {
            return None;
        }
        let cells = split(line, has_bars);
        let has = |name: &&str| cells.iter().any(|cell| cell.eq_ignore_ascii_case(name));
        let names = || cells.iter().map(|&cell| cell.to_owned()).collect();
        (cells.len() > 1 && wanted.iter().all(has)).then(|| Self {
            names: names(),
            has_bars,
            text_column: None,
            starts: Vec::new(),
        })
    }

    pub fn has_bars(&self) -> bool {
        self.has_bars
    }

    /// Lets the cells of one column, such as a kernel's name, hold bars and runs of spaces.
    pub fn with_text_in(self, column: usize) -> Self {
        Self { text_column: Some(column), ..self }
    }

    /// Takes `line` if it is a rule of dashes, and says whether it was.
    pub fn take_rule(&mut self, line: &str) -> bool {
        if !is_rule(line) {
            return false;
        }
        let bytes = line.as_bytes();
        let starts = (0..bytes.len()).filter(|&at| bytes[at] == b'-' && (at == 0 || bytes[at - 1] == b' '));
        self.starts = Some(starts.collect::<Vec<_>>())
            .filter(|starts| starts.len() == self.names.len())
            .unwrap_or_default();
        true
    }

    /// `line` as a row, whole or damaged, unless it is a rule or plainly other text.
    pub fn row(&self, line: &str) -> Option<Row<'_>> {
        let cells = self.cells(line);
        (cells.len() > 1)
            .then(|| Row { names: &self.names, cells: cells.into_iter().map(str::to_owned).collect() })
    }

    /// The cells of `line`. If it is a whole row, they are as many as the columns.
    pub fn cells<'a>(&self, line: &'a str) -> Vec<&'a str> {
        let (line, has_bars) = barred(line).map_or((line, false), |row| (row, true));
        if is_rule(line) || self.has_bars != has_bars {
            return Vec::new();
        }
        if let Some(cells) = self.cut_at_starts(line) {
            return cells;
        }
        let mut cells = split(line, self.has_bars);
        let surplus = cells.len().saturating_sub(self.names.len());
        if let Some(first) = self.text_column.filter(|_| surplus > 0) {
            let offset = |cell: &str| cell.as_ptr().addr() - line.as_ptr().addr();
            let last = cells[first + surplus];
            let text = &line[offset(cells[first])..offset(last) + last.len()];
            cells.splice(first..=first + surplus, [text]);
        } else if !self.has_bars && cells.len() > 1 && line.split_whitespace().count() == self.names.len() {
            // A long number can leave just one space before it.
            cells = line.split_whitespace().collect();
        }
        cells
    }

    /// The cells of a line that reaches the last column, and has a space before each.
    fn cut_at_starts<'a>(&self, line: &'a str) -> Option<Vec<&'a str>> {
        let (mut cells, mut rest, mut position) = (Vec::new(), line, 0);
        for &start in self.starts.get(1..).filter(|_| !self.has_bars)? {
            let (cell, after) = rest.split_at(rest.char_indices().nth(start - position)?.0);
            cells.push(cell.strip_suffix("  ")?.trim());
            (rest, position) = (after, start);
        }
        cells.push(rest.trim());
        Some(cells)
    }
}

/// `line` from its first bar, if it is of a table with bars. A print without a line end may stand before that.
pub fn barred(line: &str) -> Option<&str> {
    let line = line.trim();
    let is_row = line.starts_with('|') || (line.ends_with('|') && line.matches('|').count() > 2);
    if is_row { Some(&line[line.find('|')?..]) } else { None }
}

/// Whether `line` only draws a line across a table.
pub fn is_rule(line: &str) -> bool {
    line.bytes().all(|byte| b"-+|: ".contains(&byte)) && line.contains('-')
}

/// Whether `line` is the dots that stand for rows that were left out.
pub fn is_ellipsis(line: &str) -> bool {
    line.chars().all(|letter| ".…|[] ".contains(letter)) && line.contains(['.', '…']) && line.trim() != "."
}

/// A cell may hold single spaces, and lined-up columns lie at least two apart.
fn split(line: &str, has_bars: bool) -> Vec<&str> {
    let line = line.trim();
    if has_bars {
        let inner = line[1..].strip_suffix('|').unwrap_or(&line[1..]);
        return inner.split('|').map(str::trim).collect();
    }
    line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect()
}
