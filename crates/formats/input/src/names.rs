//! The parts of a command that may name a file.

use std::collections::BTreeSet;

/// What a shell takes for the end of a word, or for a quote.
const SHELL_SYNTAX: &str = " \t\r\n;&|()<>'\"`!";
/// Each set ends a name in some commands and is part of a name in others, so each is tried and also left out.
const SEPARATOR_SETS: [&str; 4] = [SHELL_SYNTAX, "=", ",", ":"];

/// Every part of `text` that may be the name of a file, and `text` itself. The caller sees which of them exist.
///
/// `text` is a word of a command or a line of a script. It can hold a value as in `CC=gcc`, a list as in
/// `--plugin=a.so,b.so`, or a command of its own as in `make;./bench`.
pub fn possible_file_names(text: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::from([text]);
    for separators in SEPARATOR_SETS {
        let is_separator = |letter| separators.contains(letter);
        let pieces: Vec<&str> = names.iter().flat_map(|name| name.split(is_separator)).collect();
        names.extend(pieces);
    }
    names.remove("");
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_behind_any_separator_and_may_hold_the_others() {
        for (text, name) in [
            ("--plugin=a.so,b.so", "b.so"),
            ("LD_PRELOAD=a.so:b.so", "a.so"),
            ("make;./bench -n 1", "./bench"),
            ("run(['./bench'])", "./bench"),
            ("--tool=/my tools/bench", "/my tools/bench"),
            ("exec /builds/12:30,new/bench", "/builds/12:30,new/bench"),
            ("-Wl,/arch=90/link.ld", "/arch=90/link.ld"),
        ] {
            assert!(possible_file_names(text).contains(name), "{text}");
        }
    }
}
