//! `--format markdown`: a comment for a pull request.

use std::io::{self, Write};

use cli::{Output, printable};

use super::breakdown::{self, Section};
use super::sheet::{Line, Sheet};
use crate::model::Verdict;

/// Past this many bytes only failures are listed, since GitHub refuses a comment of over 65,536 characters.
const LENGTH_LIMIT: usize = 60_000;
/// A CI job finds its earlier comment by this, and replaces it. Readers do not see it.
const MARKER: &str = "<!-- gpupipe perf-diff -->";

/// Writes `sheet`.
pub fn write(sheet: &Sheet, out: &mut Output) -> io::Result<()> {
    out.write_all(document(sheet).as_bytes())
}

/// Writes a comment of only a headline and some `preformatted` lines, each of which ends in a line break.
pub(super) fn write_notice(headline: &str, preformatted: &str, out: &mut Output) -> io::Result<()> {
    writeln!(out, "### {}\n", plain_text(headline))?;
    if !preformatted.is_empty() {
        let fence = "`".repeat(longest_run_of_backticks(preformatted) + 3);
        writeln!(out, "{fence}\n{preformatted}{fence}\n")?;
    }
    writeln!(out, "{MARKER}")
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

fn document(sheet: &Sheet) -> String {
    let mut text = format!("### {}\n\n", plain_text(&sheet.headline));
    for fact in &sheet.heading {
        let shown = if fact.is_code() { code(&fact.text) } else { plain_text(&fact.text) };
        text += &format!("- **{}:** {shown}\n", fact.name);
    }
    text += &format!("- {}\n", plain_text(&sheet.details.join("; ")));
    for why in sheet.sections.iter().filter_map(|section| section.why(plain_text, &code)) {
        // Half of the room is kept for the table.
        if text.len() <= LENGTH_LIMIT / 2 {
            text += &format!("\n**Why:** {why}\n");
        }
    }
    let (unchanged, changed): (Vec<&Line>, Vec<&Line>) =
        sheet.lines.iter().partition(|line| line.verdict == Verdict::Same);
    add_table(&mut text, &sheet.columns, &changed);
    for warning in &sheet.warnings {
        text += &format!("\n> **Warning:** {}\n", plain_text(warning));
    }
    for section in sheet.tables() {
        if text.len() <= LENGTH_LIMIT {
            add_section(&mut text, section);
        }
    }
    if !unchanged.is_empty() {
        let with_notes = unchanged.iter().filter(|line| !line.notes.is_empty()).count();
        let hint = if with_notes > 0 { format!(", {with_notes} with notes") } else { String::new() };
        text += &format!("\n<details><summary>{} unchanged{hint}</summary>\n", unchanged.len());
        add_table(&mut text, &sheet.columns, &unchanged);
        text += "\n</details>\n";
    }
    text + &format!("\n{MARKER}\n")
}

fn add_table(text: &mut String, columns: &[String], lines: &[&Line]) {
    if !lines.is_empty() {
        *text += &format!("\n| verdict | {} | case |\n", columns.join(" | "));
        *text += &format!("|---|{}---|\n", "--:|".repeat(columns.len()));
    }
    for (index, line) in lines.iter().enumerate() {
        if text.len() > LENGTH_LIMIT && !line.verdict.is_failure() {
            *text += &format!("\n{} more cases are left out for length.\n", lines.len() - index);
            break;
        }
        *text += &table_row(line);
    }
}

fn add_section(text: &mut String, section: &Section) {
    *text += &format!(
        "\n#### {}\n\n| {} | kernel |\n",
        plain_text(&section.title),
        breakdown::COLUMNS.join(" | ")
    );
    *text += &format!("|{}---|\n", "--:|".repeat(breakdown::COLUMNS.len()));
    for line in &section.lines {
        *text += &format!(
            "| {} | {} {} |\n",
            line.cells.join(" | "),
            code_span(&line.kernel),
            plain_text(&line.remark)
        );
    }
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
    code(&text).replace('|', "\\|")
}

/// `text` as code.
fn code(text: &str) -> String {
    let text = printable(text);
    let longest_run = longest_run_of_backticks(&text);
    let (fence, pad) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{pad}{text}{pad}{fence}")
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
