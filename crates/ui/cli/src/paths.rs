//! Paths as text, for records and commands, without losing the bytes that are not UTF-8.
//!
//! Such a byte becomes the private-use character U+EF00 plus its value, so that `caf\xe9` is `caf\u{efe9}`.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

const BASE: u32 = 0xef00;
const STAND_INS: RangeInclusive<char> = '\u{ef80}'..='\u{efff}';

/// Text from which [`from_text`] gives `path` back.
pub fn to_text(path: impl AsRef<OsStr>) -> String {
    bytes_to_text(path.as_ref().as_bytes())
}

/// Like [`to_text`], for a line that holds paths.
pub fn bytes_to_text(bytes: &[u8]) -> String {
    let stand_in = |byte: &u8| char::from_u32(BASE + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if STAND_INS.contains(&character) {
                // A name that has such a character itself must not be taken for another.
                text.extend(character.to_string().as_bytes().iter().filter_map(stand_in));
            } else {
                text.push(character);
            }
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    text
}

/// The path, or the word of a command, that `text` stands for.
pub fn from_text(text: &str) -> PathBuf {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        if STAND_INS.contains(&character) {
            bytes.push((u32::from(character) - BASE) as u8);
        } else {
            bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }
    OsString::from_vec(bytes).into()
}

/// The folder in which gpupipe keeps the user's things of one kind, unless there is no home folder.
pub fn cache_folder(kind: &str) -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("gpupipe").join(kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_comes_back_and_a_usual_one_is_its_own_text() {
        for bytes in [&b"caf\xe9/\xff\xc3"[..], "\u{efe9}".as_bytes(), b"a\\xe9"] {
            assert_eq!(from_text(&bytes_to_text(bytes)).as_os_str().as_bytes(), bytes);
        }
        assert_eq!(to_text("café/核"), "café/核");
    }
}
