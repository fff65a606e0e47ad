//! Whether a text can make the assembler read a file, with `.include` or `.incbin`.
//!
//! No compiler lists such a file among the headers. GNU's assembler is asked as well, but the one inside clang
//! cannot be, so this errs on the side of yes.

use memchr::memmem;

/// `text` has its continued lines joined.
pub fn reads_file(text: &[u8]) -> bool {
    // A text without these can neither spell a directive nor hide its letters behind escapes.
    let lower = text.to_ascii_lowercase();
    if [&b".i"[..], b"\"i", b"incbin", b"\\"].iter().all(|part| memmem::find(&lower, part).is_none()) {
        return false;
    }
    has_directive_line(&lower) || mentions_directive(&as_compiled(&lower))
}

/// Whether a line of assembly begins with a directive. C's rules for comments and quotes do not hold there.
fn has_directive_line(text: &[u8]) -> bool {
    let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start);
    lines.any(|line| {
        [&b".incbin"[..], b".include"].iter().any(|word| line.strip_prefix(*word).is_some_and(names_file))
    })
}

fn mentions_directive(text: &[u8]) -> bool {
    if memmem::find(text, b"incbin").is_some() {
        return true;
    }
    memmem::find_iter(text, b".in").any(|at| {
        // After a name this is a member or a file's ending, as in `set.include` and `width.inc`.
        let follows_name = at > 0 && (text[at - 1].is_ascii_alphanumeric() || b"_)]".contains(&text[at - 1]));
        let length =
            text[at + 1..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        let (word, rest) = text[at + 1..].split_at(length);
        // A macro may supply the rest of a word with which a literal ends.
        let is_begun =
            rest.starts_with(b"\"") && (b"include".starts_with(word) || b"incbin".starts_with(word));
        !follows_name && (is_begun || (word == b"include" && names_file(rest)))
    })
}

/// Whether what follows a directive's word is its argument. `.include = 1` sets a member in C.
fn names_file(rest: &[u8]) -> bool {
    !matches!(rest.trim_ascii_start().first(), Some(b'=' | b'(' | b'.' | b'_' | b'{'))
        && !rest.first().is_some_and(u8::is_ascii_alphanumeric)
}

/// `text` without comments, and with adjacent string literals joined and their escapes decoded.
fn as_compiled(mut text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    // The length of `out` before the last literal's closing quote, while only blanks have followed it.
    let mut literal_end = None;
    while let Some(&byte) = text.first() {
        let skip_to = |end: &[u8]| memmem::find(&text[2..], end).map_or(text.len(), |at| at + 2 + end.len());
        let length = match text {
            [b'/', b'/', ..] => skip_to(b"\n"),
            [b'/', b'*', ..] => skip_to(b"*/"),
            [b'\'', b'"', b'\'', ..] => 3,
            [b'\'', b'\\', b'"', b'\'', ..] => 4,
            [b'"', rest @ ..] => {
                match literal_end {
                    Some(end) => out.truncate(end),
                    None => out.push(b'"'),
                }
                let length = decode_literal(rest, &mut out);
                literal_end = Some(out.len());
                out.push(b'"');
                1 + length
            }
            _ => {
                literal_end = literal_end.filter(|_| byte.is_ascii_whitespace());
                out.push(byte);
                1
            }
        };
        text = &text[length..];
    }
    out
}

/// Appends the content of the literal that `text` is the inside of, and returns its length with the closing quote.
fn decode_literal(text: &[u8], out: &mut Vec<u8>) -> usize {
    let mut at = 0;
    loop {
        let (start, radix, most) = match text[at..] {
            [] => return at,
            [b'"' | b'\n', ..] => return at + 1,
            [b'\\', b'x', ..] => (at + 2, 16, 2),
            [b'\\', b'0'..=b'7', ..] => (at + 1, 8, 3),
            [b'\\', escaped, ..] => {
                out.push(if escaped.is_ascii_alphabetic() { b' ' } else { escaped });
                at += 2;
                continue;
            }
            [byte, ..] => {
                out.push(byte);
                at += 1;
                continue;
            }
        };
        let digits = text[start..].iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
        out.push((value as u8).to_ascii_lowercase());
        at = start + count;
    }
}

#[cfg(test)]
mod tests {
    use super::reads_file;

    #[test]
    fn every_spelling_of_a_directive_is_found() {
        for text in [
            ".include \"v.inc\"",
            "# don't /* \n\t.INCLUDE\t\"v.inc\"",
            "label: .include \"v.inc\"",
            r#"asm("nop\n.include\"v.inc\"");"#,
            r#"asm(".data\n" ".inc" /* half */ "bin \"v\"");"#,
            r#"asm("." "in" "clude " NAME);"#,
            r#"asm("\x2einc\142in \"v\"");"#,
            r#"asm(R"(.include "v")");"#,
            "#define HALF \".inc\"",
            "EMBED(incbin, v)",
            "TEXT(.include NAME)",
        ] {
            assert!(reads_file(text.as_bytes()), "{text}");
        }
    }

    #[test]
    fn ordinary_code_is_not_taken_for_one() {
        for text in [
            "#include \"width.inc\"",
            "// .incbin \"v\"\n/* .include \"v\" */",
            "set.include(1); struct s = {\n.include = 1,\n.include_dirs = 0, .init = '\"'};",
            r#"asm("atom.inc.u32 %0;" ".init"); puts("\"#,
        ] {
            assert!(!reads_file(text.as_bytes()), "{text}");
        }
    }
}
