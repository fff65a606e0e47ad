//! What a shell command refers to, as far as can be told without running it.

use std::env;
use std::path::{Path, PathBuf};

/// Every path at which a file would change what one of the command's words means.
pub fn paths(command: &str) -> Vec<PathBuf> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let mut paths = Vec::new();
    for word in shell::expand(command) {
        // A word can hold a command of its own, as after `sh -c`, and what that writes to is no input.
        let inner = if word.contains(char::is_whitespace) { shell::expand(&word) } else { Vec::new() };
        let before_output = word.split('>').next().unwrap_or_default();
        let texts = inner.iter().map(String::as_str).chain([before_output]);
        for piece in texts.flat_map(input::possible_file_names) {
            match piece.find('/') {
                Some(at) if at == 0 || piece.starts_with('-') => paths.push(piece[at..].into()),
                None if !piece.starts_with('-') => {
                    let places: Vec<PathBuf> = folders.iter().map(|folder| folder.join(piece)).collect();
                    let found = places.iter().position(|place| place.is_file());
                    paths.extend(places.into_iter().take(found.map_or(usize::MAX, |at| at + 1)));
                }
                _ => {}
            }
        }
    }
    paths.retain(|path| path.is_absolute() && !["/dev", "/proc"].iter().any(|live| path.starts_with(live)));
    paths.sort();
    paths.dedup();
    paths
}

/// `command`, made to find a program such as `./compile` although it runs in another folder. The folder is spelt
/// by [`cli::paths::to_text`].
pub fn anchored(command: &str) -> String {
    let is_here =
        |word: &String| word.contains('/') && Path::new(word).is_relative() && Path::new(word).is_file();
    match env::current_dir() {
        Ok(here) if shell::expand(command).first().is_some_and(is_here) => {
            format!("{}/{}", shell_words::quote(&cli::paths::to_text(here)), command.trim_start())
        }
        _ => command.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_inputs_but_not_outputs() {
        let command =
            r#"'/a b/cc' -I/i --x=/c,/d</e 2>&1 >>/log|sh -c "/f >/g";${NO_SUCH:-/h} rel/x /dev/null"#;
        let paths = paths(command);
        for path in ["/a b/cc", "/i", "/c", "/d", "/e", "/f", "/h"] {
            assert!(paths.contains(&path.into()), "{path}");
        }
        assert!(paths.iter().any(|path| path.ends_with("sh") && path.is_file()));
        assert!(!["/log", "/g", "rel/x", "/dev/null"].iter().any(|path| paths.contains(&path.into())));
    }
}
