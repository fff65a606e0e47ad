//! `--format html`: one page with a table of the cases, and a plot for each.

use std::io::{self, Write};

use cli::Output;
use maud::{Markup, PreEscaped, html};
use page::visible;

use super::breakdown::{self, Section};
use super::sheet::Sheet;
use super::{plots, timelines};
use crate::model::{Breakdown, Comparison};

pub(super) fn write(comparison: &Comparison, sheet: &Sheet, out: &mut Output) -> io::Result<()> {
    let heading = html! { span.old { "old" } " and " span.new { "new" } " samples" };
    let plot =
        |index: usize| plots::samples(&comparison.rows[index], comparison.metric_of(&comparison.rows[index]));
    let content = html! {
        (summary(sheet))
        @for section in &sheet.sections { (why(section)) }
        @for (section, breakdown) in sheet.sections.iter().zip(&comparison.breakdowns) {
            @if !section.lines.is_empty() { (what_changed(section, breakdown)) }
        }
        @for (index, used) in comparison.metrics.iter().enumerate() {
            @if let Some(changes) = plots::all_changes(comparison, index) {
                h2 { "All changes in " (visible(&used.metric.name)) }
                p.faint {
                    "Each case's change against its old value. The band is the tolerance, and a bar the "
                    "interval. A dot leads to its case."
                }
                (changes)
            }
        }
        (cases(sheet, heading, plot))
    };
    write_page(&sheet.headline, content, out)
}

/// Writes a whole page around `content`.
pub fn write_page(title: &str, content: Markup, out: &mut Output) -> io::Result<()> {
    out.write_all(page::document(title, content).into_string().as_bytes())
}

/// The answer, what was compared, and the warnings.
pub fn summary(sheet: &Sheet) -> Markup {
    html! {
        h1 class=(if sheet.passes { "improved" } else { "failed" }) { (visible(&sheet.headline)) }
        dl {
            @for fact in &sheet.heading {
                dt { (fact.name) }
                dd { @if fact.is_code() { code { (visible(&fact.text)) } } @else { (visible(&fact.text)) } }
            }
        }
        p.faint { (visible(&sheet.details.join("; "))) }
        @for warning in &sheet.warnings {
            p.warning { "Warning: " (visible(warning)) }
        }
    }
}

fn why(section: &Section) -> Markup {
    let text = |text: &str| html! { (visible(text)) }.into_string();
    let code = |name: &str| html! { code { (visible(name)) } }.into_string();
    html! { @if let Some(why) = section.why(text, &code) { p.warning { strong { (PreEscaped(why)) } } } }
}

fn what_changed(section: &Section, breakdown: &Breakdown) -> Markup {
    html! {
        h2 { (visible(&section.title)) }
        @if let Some(stretches) = &breakdown.stretches { (timelines::draw(stretches, &breakdown.items)) }
        div.scroll { table.kernels {
            tr {
                @for column in breakdown::COLUMNS { th { (column) } }
                th.case { "kernel" }
            }
            @for line in &section.lines {
                "\n"
                tr {
                    @for cell in &line.cells { td { (cell) } }
                    td.case { code { (visible(&line.kernel)) } " " span.faint { (line.remark) } }
                }
            }
        } }
    }
}

/// The sheet's lines as a table, with `plot(n)` in the line of row or finding n.
pub fn cases(sheet: &Sheet, plot_heading: Markup, plot: impl Fn(usize) -> Markup) -> Markup {
    html! {
        h2 { "Cases" }
        div.scroll { table.cases {
            tr {
                th { "verdict" }
                @for column in &sheet.columns { th { (column) } }
                th { (plot_heading) }
                th.case { "case" }
            }
            @for line in &sheet.lines {
                // Each case has a line of its own in the file, for `grep`.
                "\n"
                tr id=[line.source.map(plots::row_id)] {
                    td class=(line.verdict.name()) { (line.verdict.name()) }
                    @for (cell, column) in line.cells.iter().zip(&sheet.columns) {
                        td data-name=(column) { (visible(cell)) }
                    }
                    td.plot { @if let Some(index) = line.source { (plot(index)) } }
                    td.case {
                        code { (visible(&line.title)) }
                        @for note in &line.notes { div.faint { (visible(note)) } }
                    }
                }
            }
        } }
        (page::sorting_and_filtering(sheet.lines.len()))
    }
}
