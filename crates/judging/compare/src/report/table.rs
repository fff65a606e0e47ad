//! `--format table`: aligned columns for a terminal.
//!
//! The figures come first and the name last, so that a long name moves nothing. On a terminal the name wraps;
//! elsewhere it stays on its line, for `grep`.

use std::io::{self, IsTerminal, Write};

use cli::{Output, printable};
use textwrap::core::display_width;

use super::breakdown::{self, Section};
use super::sheet::{Line, Sheet};
use crate::model::Verdict;

/// The longest name of a verdict has this many letters.
const VERDICT_WIDTH: usize = 9;
/// A name that would wrap in fewer columns than this goes below its figures, where it has more room.
const LEAST_ROOM_BESIDE: usize = 60;
/// Text is never wrapped narrower than this, however narrow the terminal is.
const LEAST_WRAP_WIDTH: usize = 20;
const GAP: &str = "  ";

struct Table {
    has_colour: bool,
    /// The width of the terminal, if the table goes to one.
    width: Option<usize>,
}

/// Writes `sheet`. Only a table for standard output looks at the terminal.
pub fn write(sheet: &Sheet, is_stdout: bool, out: &mut Output) -> io::Result<()> {
    let size = if is_stdout && io::stdout().is_terminal() { terminal_size::terminal_size() } else { None };
    let width = size.map(|(width, _)| usize::from(width.0));
    Table { has_colour: is_stdout && cli::use_colour(), width }.write(sheet, out)
}

impl Table {
    fn write(&self, sheet: &Sheet, out: &mut Output) -> io::Result<()> {
        for fact in &sheet.heading {
            writeln!(out, "{}: {}", fact.name, printable(&fact.text))?;
        }
        writeln!(out)?;
        for why in sheet.sections.iter().filter_map(Section::plain_why) {
            writeln!(out, "{}\n", self.wrap(printable(&why), 0).join("\n"))?;
        }
        if !sheet.lines.is_empty() {
            let widths = column_widths(&sheet.columns, sheet.lines.iter().map(|line| &line.cells));
            let heading = format!("{:VERDICT_WIDTH$}{}{GAP}", "verdict", aligned(&sheet.columns, &widths));
            writeln!(out, "{heading}case")?;
            for line in &sheet.lines {
                self.write_line(line, &widths, heading.len(), out)?;
            }
            writeln!(out)?;
        }
        for section in sheet.tables() {
            write_section(section, out)?;
        }
        writeln!(out, "{}", printable(&sheet.details.join("; ")))?;
        let colour_of = if sheet.passes { Verdict::Improved } else { Verdict::Failed };
        writeln!(out, "{}", self.paint(colour_of, &sheet.headline))
    }

    /// `name_column` is where the name starts if it stands beside its figures.
    fn write_line(
        &self,
        line: &Line,
        widths: &[usize],
        name_column: usize,
        out: &mut Output,
    ) -> io::Result<()> {
        let title = printable(&line.title);
        let is_below = self.width.is_some_and(|width| {
            width.saturating_sub(name_column) < display_width(&title).min(LEAST_ROOM_BESIDE)
        });
        let indent = if is_below { VERDICT_WIDTH + GAP.len() } else { name_column };
        let mut texts = self.wrap(title, indent);
        for note in &line.notes {
            texts.extend(self.wrap(format!("({})", printable(note)), indent));
        }

        let verdict = self.paint(line.verdict, &format!("{:VERDICT_WIDTH$}", line.verdict.name()));
        write!(out, "{verdict}{}", aligned(&line.cells, widths))?;
        let mut texts = texts.into_iter();
        if !is_below {
            write!(out, "{GAP}{}", texts.next().unwrap_or_default())?;
        }
        writeln!(out)?;
        for text in texts {
            writeln!(out, "{:indent$}{text}", "")?;
        }
        Ok(())
    }

    fn wrap(&self, text: String, indent: usize) -> Vec<String> {
        let Some(width) = self.width else { return vec![text] };
        let options = textwrap::Options::new(width.saturating_sub(indent).max(LEAST_WRAP_WIDTH))
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::wrap(&text, options).into_iter().map(String::from).collect()
    }

    fn paint(&self, verdict: Verdict, text: &str) -> String {
        const BOLD_RED: &str = "1;31";
        const YELLOW: &str = "33";
        const GREEN: &str = "32";
        let colour = match verdict {
            Verdict::Regressed | Verdict::Failed | Verdict::Missing => Some(BOLD_RED),
            Verdict::Untrusted | Verdict::LooksWorse | Verdict::Undecided | Verdict::SlightlyWorse => {
                Some(YELLOW)
            }
            Verdict::Improved | Verdict::SlightlyBetter => Some(GREEN),
            Verdict::New | Verdict::Gone | Verdict::Same => None,
        };
        match colour {
            Some(colour) if self.has_colour => format!("\x1b[{colour}m{text}\x1b[0m"),
            _ => text.to_owned(),
        }
    }
}

fn write_section(section: &Section, out: &mut Output) -> io::Result<()> {
    let columns = breakdown::COLUMNS.map(str::to_owned);
    let widths = column_widths(&columns, section.lines.iter().map(|line| &line.cells));
    writeln!(out, "{}\n{}{GAP}kernel", printable(&section.title), aligned(&columns, &widths))?;
    for line in &section.lines {
        let remark =
            if line.remark.is_empty() { String::new() } else { format!(" ({})", printable(&line.remark)) };
        writeln!(out, "{}{GAP}{}{remark}", aligned(&line.cells, &widths), printable(&line.kernel))?;
    }
    writeln!(out)
}

fn column_widths<'a>(columns: &[String], rows: impl Iterator<Item = &'a Vec<String>>) -> Vec<usize> {
    let mut widths: Vec<usize> = columns.iter().map(String::len).collect();
    for cells in rows {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = display_width(cell).max(*width);
        }
    }
    widths
}

/// The cells aligned to the right, each after a gap.
fn aligned(cells: &[String], widths: &[usize]) -> String {
    cells.iter().zip(widths).map(|(cell, width)| format!("{GAP}{:>width$}", printable(cell))).collect()
}
