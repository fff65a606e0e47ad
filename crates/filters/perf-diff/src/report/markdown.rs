//! `--format markdown`: a comment for a pull request.

use std::io::{self, Write};

use cli::{Output, printable};

use super::format::Report;
use super::sheet::{Line, Sheet};
use crate::model::{Comparison, History};

/// Past this many bytes only failures are listed, since GitHub refuses a comment of over 65,536 characters.
const LENGTH_LIMIT: usize = 60_000;

pub struct Markdown {
    pub lists_all: bool,
}

impl Report for Markdown {
    fn write_comparison(&self, comparison: &Comparison, out: &mut Output) -> io::Result<()> {
        out.write_all(document(&Sheet::of_comparison(comparison, self.lists_all)).as_bytes())
    }

    fn supports_history(&self) -> bool {
        true
    }

    fn write_history(&self, history: &History, out: &mut Output) -> io::Result<()> {
        out.write_all(document(&Sheet::of_history(history, self.lists_all)).as_bytes())
    }
}

fn document(sheet: &Sheet) -> String {
    let (title, details) = (plain_text(&sheet.title), plain_text(&sheet.details.join("; ")));
    let mut text = format!("### {}\n\n{title}: {details}.\n", sheet.outcome);
    for warning in &sheet.warnings {
        text += &format!("\n> **Warning:** {}\n", plain_text(warning));
    }
    if !sheet.lines.is_empty() {
        text += &format!("\n| verdict | {} | case |\n", sheet.columns.join(" | "));
        text += &format!("|---|{}---|\n", "--:|".repeat(sheet.columns.len()));
    }
    for (index, line) in sheet.lines.iter().enumerate() {
        if text.len() > LENGTH_LIMIT && !line.verdict.is_failure() {
            text += &format!("\n{} more cases are left out for length.\n", sheet.lines.len() - index);
            break;
        }
        text += &table_row(line);
    }
    text
}

fn table_row(line: &Line) -> String {
    let emphasis = if line.verdict.is_failure() { "**" } else { "" };
    let cells: String = line.cells.iter().map(|cell| format!(" {} |", plain_text(cell))).collect();
    let notes: String = line.notes.iter().map(|note| format!("<br>{}", plain_text(note))).collect();
    format!("| {emphasis}{}{emphasis} |{cells} {}{notes} |\n", line.verdict.name(), code_span(&line.title))
}

/// `text` as code in a cell of a Markdown table, where nothing but `|` and the fence has a meaning.
fn code_span(text: &str) -> String {
    let text = printable(text);
    // A table reads `\\|` differently in different renderers.
    if text.contains("\\|") {
        return plain_text(&text);
    }
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text.replace('|', "\\|"))
}

/// `text` with everything escaped that Markdown would take for markup.
fn plain_text(text: &str) -> String {
    let mut plain = String::new();
    let characters: Vec<char> = printable(text).chars().collect();
    for (index, &character) in characters.iter().enumerate() {
        let is_in_word = || {
            index > 0
                && [index - 1, index + 1]
                    .iter()
                    .all(|&near| characters.get(near).is_some_and(|near| near.is_alphanumeric()))
        };
        match character {
            '&' => plain += "&amp;",
            '<' => plain += "&lt;",
            '>' => plain += "&gt;",
            '\\' => plain += "&#92;",
            '_' if is_in_word() => plain.push('_'),
            '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '@' => plain.extend(['\\', character]),
            _ => plain.push(character),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_whole() {
        assert_eq!(code_span("a|b<T>"), "`a\\|b<T>`");
        assert_eq!(code_span("`x``"), "``` `x`` ```");
        assert_eq!(code_span("a\\|b"), "a&#92;\\|b");
        assert_eq!(plain_text("time_ms _x_ <b>|"), "time_ms \\_x\\_ &lt;b&gt;\\|");
    }
}
