//! The frame of an HTML report: one file, with no script and nothing fetched.

pub mod plot;

use std::io::{self, Write};

/// Writes a page whose content is what `body` writes.
pub fn write<W: Write>(
    out: &mut W,
    title: &str,
    body: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    writeln!(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">")?;
    writeln!(out, r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#)?;
    writeln!(
        out,
        "<title>{}</title>\n<style>\n{}</style>\n</head>\n<body>",
        escape(title),
        include_str!("page.css")
    )?;
    body(out)?;
    writeln!(out, "</body>\n</html>")
}

/// For XML and HTML, as content or in a quoted attribute. XML cannot hold control characters at all.
pub fn escape(text: &str) -> String {
    let text = cli::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_stay_whole() {
        assert_eq!(super::escape("a<T>&\"\x01"), "a&lt;T&gt;&amp;&quot;\\u{1}");
    }
}
