//! `--format html`: one page with a table of the cases, and a plot for each.

use std::io::{self, Write};

use cli::Output;
use maud::{Markup, html};
use page::visible;

use super::format::Report;
use super::plots;
use super::sheet::Sheet;
use crate::model::{Comparison, History};

pub struct Html;

impl Report for Html {
    fn write_comparison(&self, comparison: &Comparison, out: &mut Output) -> io::Result<()> {
        let sheet = Sheet::of_comparison(comparison, true);
        let heading = html! { span.old { "old" } " and " span.new { "new" } " samples" };
        let plot = |index: usize| {
            plots::samples(&comparison.rows[index], comparison.metric_of(&comparison.rows[index]))
        };
        let content = html! {
            (summary(&sheet))
            @if let Some(changes) = plots::all_changes(comparison) {
                h2 { "All changes" }
                p.faint {
                    "Each case's change against its old value. The band is the tolerance, and a bar the "
                    "interval. A dot leads to its case."
                }
                (changes)
            }
            (cases(&sheet, heading, plot))
        };
        write_page(&sheet, content, out)
    }

    fn supports_history(&self) -> bool {
        true
    }

    fn write_history(&self, history: &History, out: &mut Output) -> io::Result<()> {
        let sheet = Sheet::of_history(history, true);
        let plot = |index: usize| plots::by_commit(&history.findings[index], history);
        let content = html! {
            (summary(&sheet))
            (cases(&sheet, html! { "by commit" }, plot))
        };
        write_page(&sheet, content, out)
    }
}

fn write_page(sheet: &Sheet, content: Markup, out: &mut Output) -> io::Result<()> {
    out.write_all(page::document(&sheet.outcome, content).into_string().as_bytes())
}

fn summary(sheet: &Sheet) -> Markup {
    html! {
        h1 class=(if sheet.fails { "failed" } else { "improved" }) { (sheet.outcome) }
        p { (visible(&sheet.title)) }
        p.faint { (visible(&sheet.details.join("; "))) }
        @for warning in &sheet.warnings {
            p.warning { "Warning: " (visible(warning)) }
        }
    }
}

/// The sheet's lines as a table, with `plot(n)` in a column of line n.
fn cases(sheet: &Sheet, plot_heading: Markup, plot: impl Fn(usize) -> Markup) -> Markup {
    html! {
        h2 { "Cases" }
        div.scroll { table {
            tr {
                th { "verdict" }
                @for column in &sheet.columns { th { (column) } }
                th { (plot_heading) }
                th.case { "case" }
            }
            @for (index, line) in sheet.lines.iter().enumerate() {
                // Each case has a line of its own in the file, for `grep`.
                "\n"
                tr id=(plots::row_id(index)) {
                    td class=(line.verdict.name()) { (line.verdict.name()) }
                    @for cell in &line.cells { td { (visible(cell)) } }
                    td { (plot(index)) }
                    td.case {
                        code { (visible(&line.title)) }
                        @for note in &line.notes { div.faint { (visible(note)) } }
                    }
                }
            }
        } }
    }
}
