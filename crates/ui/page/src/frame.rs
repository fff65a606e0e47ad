//! The head and style that all pages share.

use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::text::visible;

/// A whole page around `content`.
pub fn document(title: &str, content: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (visible(title)) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { (content) }
        }
        "\n"
    }
}

/// Writes a page whose content is what `body` writes, which the caller must have escaped.
pub fn write<W: Write>(
    out: &mut W,
    title: &str,
    body: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    let empty_page = document(title, html! {}).into_string();
    let (start, end) = empty_page.split_at(empty_page.rfind("</body>").unwrap_or(empty_page.len()));
    out.write_all(start.as_bytes())?;
    body(out)?;
    out.write_all(end.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_content_lands_in_the_body() {
        let mut page = Vec::new();
        write(&mut page, "</body>", |out| out.write_all(b"<p>x</p>")).unwrap();
        let page = String::from_utf8(page).unwrap();
        assert!(page.contains("<title>&lt;/body&gt;</title>"));
        assert!(page.ends_with("<body><p>x</p></body></html>\n"));
    }
}
