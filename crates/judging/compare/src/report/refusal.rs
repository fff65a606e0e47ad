//! The report of a gate that could not compare anything, as when a build fails.

use std::io::{self, Write};

use cli::{Output, printable};
use maud::html;
use page::visible;
use records::field;

use super::format::Format;
use super::jsonl::Fields;
use super::{junit, markdown};

/// Says that the gate cannot tell, and the `reason`. `detail` keeps its lines, like the end of a build's log. It
/// may be empty.
pub fn write_refusal(reason: &str, detail: &str, format: Format, out: &mut Output) -> io::Result<()> {
    let headline = format!("CANNOT TELL: {}", visible(reason));
    let shown: String = detail.lines().map(|line| visible(&line.replace('\t', "    ")) + "\n").collect();
    match format {
        Format::Table | Format::TestPerf => writeln!(out, "{shown}{}", printable(&headline)),
        Format::Markdown => markdown::write_notice(&headline, &shown, out),
        Format::Junit => junit::write_error(&headline, &shown, out),
        Format::Html => {
            let content = html! {
                h1.failed { (headline) }
                @if !shown.is_empty() { div.scroll { pre { (shown) } } }
            };
            super::html::write_page(&headline, content, out)
        }
        Format::Jsonl => {
            let mut fields = Fields::default();
            fields.text(field::CASE, Some("the whole suite"));
            fields.text("verdict", Some("undecided"));
            fields.flag("cannot_tell", true);
            fields.flag("suite", true);
            fields.text(field::ERROR, Some(reason));
            fields.text("detail", Some(detail).filter(|detail| !detail.is_empty()));
            fields.write_and_clear(out)
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn a_build_log_stays_text_in_every_format() {
        let mut reports = String::new();
        for &format in Format::value_variants() {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut out = Output::create(Some(file.path())).unwrap();
            write_refusal("<new> does not build", "a.c:1: <b> & ```\n\t\x1b[31merror", format, &mut out)
                .unwrap();
            out.finish().unwrap();
            let report = std::fs::read_to_string(file.path()).unwrap();
            // The head of a page is the same as in every other report.
            reports += &format!("== {format:?}\n{}", report.rsplit("</head>").next().unwrap());
        }
        expect_test::expect_file!["../../../../../tests/fixtures/perf-diff/refusals.txt"].assert_eq(&reports);
    }
}
