//! Splits an expression into tokens.

use crate::value::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Literal(Value),
    /// A name, a keyword or punctuation.
    Word(&'a str),
}

/// Marks of several characters, each with the word that it stands for. C's `&&` and `||` are accepted, and
/// Python's `math.` is dropped.
const PUNCTUATION: [(&str, &str); 11] = [
    ("**", "**"),
    ("//", "//"),
    ("<<", "<<"),
    (">>", ">>"),
    ("<=", "<="),
    (">=", ">="),
    ("==", "=="),
    ("!=", "!="),
    ("&&", "and"),
    ("||", "or"),
    ("math.", ""),
];

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn split(text: &str) -> Result<Vec<Token<'_>>, String> {
    let mut rest = text.trim_start();
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let length =
            if let Some((mark, meaning)) = PUNCTUATION.iter().find(|(mark, _)| rest.starts_with(mark)) {
                if !meaning.is_empty() {
                    tokens.push(Token::Word(meaning));
                }
                mark.len()
            } else if first.is_ascii_digit() || first == '.' {
                let length = number_length(rest.as_bytes());
                tokens.push(Token::Literal(number(&rest[..length])?));
                length
            } else if matches!(first, '"' | '\'') {
                let end = 1 + rest[1..].find(first).ok_or("a quote never closes")?;
                tokens.push(Token::Literal(Value::Text(rest[1..end].into())));
                end + 1
            } else if "+-*/%<>()[],&|^~!".contains(first) {
                tokens.push(Token::Word(&rest[..1]));
                1
            } else {
                let length = rest.bytes().take_while(|&byte| is_name_byte(byte)).count();
                tokens.push(match &rest[..length] {
                    "" if first == '=' => return Err("unexpected =; equality is ==".into()),
                    "" => return Err(format!("unexpected {first:?}")),
                    "True" | "true" => Token::Literal(Value::Bool(true)),
                    "False" | "false" => Token::Literal(Value::Bool(false)),
                    word => Token::Word(word),
                });
                length
            };
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn number_length(bytes: &[u8]) -> usize {
    let is_hex = bytes.starts_with(b"0x");
    let belongs = |at: usize| match bytes[at] {
        b'+' | b'-' => !is_hex && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte == b'.' || is_name_byte(byte),
    };
    (1..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len())
}

fn number(text: &str) -> Result<Value, String> {
    let digits = text.replace('_', "");
    let value = match digits.strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16).ok().map(Value::Int),
        None if digits.bytes().all(|byte| byte.is_ascii_digit()) => digits.parse().ok().map(Value::Int),
        None => digits.parse().ok().and_then(|number| Value::float(number).ok()),
    };
    value.ok_or_else(|| format!("{text:.40} is not a number that fits 64 bits"))
}

/// Whether `text` can be a name in an expression, a macro and a variable of the environment.
pub fn is_name(text: &str) -> bool {
    !text.starts_with(|first: char| first.is_ascii_digit())
        && !text.is_empty()
        && text.bytes().all(is_name_byte)
}
