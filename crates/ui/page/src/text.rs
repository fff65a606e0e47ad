//! Users' text in markup.

/// `text` with control characters spelt out, since a browser hides them and XML cannot hold them at all.
/// The result is plain text, which maud escapes like any other.
pub fn visible(text: &str) -> String {
    cli::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_stay_whole() {
        assert_eq!(super::visible("a<T>\x01\u{ffff}"), "a<T>\\u{1}\u{fffd}");
    }
}
