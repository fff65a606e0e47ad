//! A sheet as an HTML page.

use std::io::{self, Write};

use super::sheet::Sheet;
use page::escape;

/// Writes `sheet` below the `overview`, with `picture(n)` in a column of line n.
pub fn write(
    out: &mut impl Write,
    sheet: &Sheet,
    overview: &str,
    picture_heading: &str,
    picture: impl Fn(usize) -> String,
) -> io::Result<()> {
    page::write(out, &sheet.outcome(), |out| {
        let (outcome, title) = (escape(&sheet.outcome()), escape(&sheet.title));
        writeln!(out, r#"<h1 class="{}">{outcome}</h1>"#, if sheet.fails { "failed" } else { "improved" })?;
        writeln!(out, "<p>{title}</p>\n<p class=\"faint\">{}</p>", escape(&sheet.details.join("; ")))?;
        sheet.warnings.iter().try_for_each(|warning| {
            writeln!(out, r#"<p class="warning">Warning: {}</p>"#, escape(warning))
        })?;
        let headings: String =
            sheet.columns.iter().map(|column| format!("<th>{}</th>", escape(column))).collect();
        writeln!(out, "{overview}\n<h2>Cases</h2>\n<div class=\"scroll\"><table>")?;
        writeln!(
            out,
            r#"<tr><th>verdict</th>{headings}<th>{picture_heading}</th><th class="case">case</th></tr>"#
        )?;
        for (index, line) in sheet.lines.iter().enumerate() {
            let cells: String = line.cells.iter().map(|cell| format!("<td>{}</td>", escape(cell))).collect();
            let notes: String = line
                .notes
                .iter()
                .map(|note| format!(r#"<div class="faint">{}</div>"#, escape(note)))
                .collect();
            write!(
                out,
                r#"<tr id="case-{index}"><td class="{0}">{0}</td>{cells}<td>{1}</td>"#,
                line.verdict.name(),
                picture(index)
            )?;
            writeln!(out, r#"<td class="case"><code>{}</code>{notes}</td></tr>"#, escape(&line.title))?;
        }
        writeln!(out, "</table></div>")
    })
}
