//! Keeps users' text as text in Markdown.

use cli::printable;

/// As code in a cell of a Markdown table, where nothing but `|` and the fence has a meaning.
pub fn code_span(text: &str) -> String {
    let text = printable(text);
    // A table reads `\\|` differently in different renderers.
    if text.contains("\\|") {
        return markdown_text(&text);
    }
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text.replace('|', "\\|"))
}

/// As plain Markdown text.
pub fn markdown_text(text: &str) -> String {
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
        assert_eq!(markdown_text("time_ms _x_ <b>|"), "time_ms \\_x\\_ &lt;b&gt;\\|");
    }
}
