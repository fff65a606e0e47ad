//! A report as a grid of text, and its printing for a terminal and as Markdown.

use std::io::{self, IsTerminal, Write};

use cli::printable;
use textwrap::core::display_width;

use super::markup::{code_span, markdown_text};
use crate::row::Verdict;

/// GitHub refuses a comment of more than 65,536 characters.
const MARKDOWN_LIMIT: usize = 60_000;

pub struct Sheet {
    pub title: String,
    pub fails: bool,
    pub counts: String,
    pub details: Vec<String>,
    pub warnings: Vec<String>,
    /// The headings between the verdict and the case.
    pub columns: Vec<String>,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub verdict: Verdict,
    pub cells: Vec<String>,
    pub title: String,
    pub notes: Vec<String>,
}

impl Sheet {
    /// `FAILED: 2 regressed, 14 same`
    pub fn outcome(&self) -> String {
        format!("{}: {}", if self.fails { "FAILED" } else { "PASSED" }, self.counts)
    }

    /// The figures come first and the name last, so that a long name moves nothing. On a terminal the name
    /// wraps; elsewhere it stays on its line, for `grep`.
    pub fn write_table(&self, out: &mut impl Write, is_stdout: bool) -> io::Result<()> {
        let width = terminal_size::terminal_size()
            .filter(|_| is_stdout && io::stdout().is_terminal())
            .map(|(width, _)| usize::from(width.0));
        let paint = |verdict: Verdict, text: &str| match (is_stdout && cli::use_colour(), verdict) {
            (true, Verdict::Regressed | Verdict::Failed | Verdict::Missing) => {
                format!("\x1b[1;31m{text}\x1b[0m")
            }
            (true, Verdict::Undecided) => format!("\x1b[33m{text}\x1b[0m"),
            (true, Verdict::Improved) => format!("\x1b[32m{text}\x1b[0m"),
            _ => text.to_owned(),
        };
        let widest = |(index, heading): (usize, &String)| {
            self.lines.iter().map(|line| display_width(&line.cells[index])).fold(heading.len(), usize::max)
        };
        let widths: Vec<usize> = self.columns.iter().enumerate().map(widest).collect();
        let figures = |cells: &[String]| {
            cells
                .iter()
                .zip(&widths)
                .map(|(cell, width)| format!("  {:>width$}", printable(cell)))
                .collect::<String>()
        };
        let heading = format!("verdict  {}  ", figures(&self.columns));
        if !self.lines.is_empty() {
            writeln!(out, "{heading}case")?;
        }
        for line in &self.lines {
            let title = printable(&line.title);
            let room = width.map_or(usize::MAX, |width| width.saturating_sub(heading.len()));
            // A name that would take many narrow lines goes below its figures instead.
            let is_below = room < display_width(&title).min(60);
            let indent = if is_below { 11 } else { heading.len() };
            let notes = line.notes.iter().map(|note| format!("({})", printable(note)));
            let wrap = |text: String| match width {
                Some(width) => {
                    let options = textwrap::Options::new(width.saturating_sub(indent).max(20))
                        .word_splitter(textwrap::WordSplitter::NoHyphenation);
                    textwrap::wrap(&text, options).into_iter().map(String::from).collect()
                }
                None => vec![text],
            };
            let mut pieces = [title].into_iter().chain(notes).flat_map(wrap);
            let beside =
                if is_below { String::new() } else { format!("  {}", pieces.next().unwrap_or_default()) };
            writeln!(
                out,
                "{}{}{beside}",
                paint(line.verdict, &format!("{:9}", line.verdict.name())),
                figures(&line.cells)
            )?;
            pieces.try_for_each(|piece| writeln!(out, "{:indent$}{piece}", ""))?;
        }
        writeln!(
            out,
            "{}{}",
            if self.lines.is_empty() { "" } else { "\n" },
            printable(&self.details.join("; "))
        )?;
        writeln!(
            out,
            "{}",
            paint(if self.fails { Verdict::Failed } else { Verdict::Improved }, &self.outcome())
        )
    }

    pub fn write_markdown(&self, out: &mut impl Write) -> io::Result<()> {
        let mut text = format!(
            "### {}\n\n{}: {}.\n",
            self.outcome(),
            markdown_text(&self.title),
            markdown_text(&self.details.join("; "))
        );
        self.warnings
            .iter()
            .for_each(|warning| text += &format!("\n> **Warning:** {}\n", markdown_text(warning)));
        if !self.lines.is_empty() {
            text += &format!(
                "\n| verdict | {} | case |\n|---|{}---|\n",
                self.columns.join(" | "),
                "--:|".repeat(self.columns.len())
            );
        }
        for (index, line) in self.lines.iter().enumerate() {
            let emphasis = if line.verdict < Verdict::Undecided { "**" } else { "" };
            let cells: String = line.cells.iter().map(|cell| format!(" {} |", markdown_text(cell))).collect();
            let notes: String =
                line.notes.iter().map(|note| format!("<br>{}", markdown_text(note))).collect();
            // Every failure is listed, whatever the length.
            if text.len() > MARKDOWN_LIMIT && emphasis.is_empty() {
                text += &format!("\n{} more cases are left out for length.\n", self.lines.len() - index);
                break;
            }
            text += &format!(
                "| {emphasis}{}{emphasis} |{cells} {}{notes} |\n",
                line.verdict.name(),
                code_span(&line.title)
            );
        }
        out.write_all(text.as_bytes())
    }
}
