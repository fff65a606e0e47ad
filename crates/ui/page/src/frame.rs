//! The head and style that all pages share.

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
