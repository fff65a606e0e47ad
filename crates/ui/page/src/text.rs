//! Users' text in markup.

use maud::Render;

/// `text` with control characters spelt out, since a browser hides them and XML cannot hold them at all.
/// The result is plain text, which maud escapes like any other.
pub fn visible(text: &str) -> String {
    cli::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// `text` escaped for XML and HTML, as content or in an attribute between double quotes.
pub fn escape(text: &str) -> String {
    visible(text).render().into_string()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_stay_whole() {
        assert_eq!(super::escape("a<T>&\"\x01"), "a&lt;T&gt;&amp;&quot;\\u{1}");
    }
}
