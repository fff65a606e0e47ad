//! Follows a shell script that stands in for a compiler to the programs that it runs.

use std::fs;
use std::path::{Path, PathBuf};

use crate::file_types;

/// After one of these commands, a script's text no longer tells what it runs.
const OPAQUE_COMMANDS: [&str; 8] = [".", "source", "eval", "cd", "pushd", "for", "read", "make"];
/// These make a name out of something other than the environment.
const OPAQUE_SYNTAX: [&str; 4] = ["$(", "`", "${", "$0"];
const SCRIPT_EXTENSIONS: [&str; 3] = ["sh", "py", "pl"];

/// What is behind the scripts among a compiler's programs. It is empty if there are none.
#[derive(Default)]
pub struct Wrapped {
    /// The scripts' words, with the values of their variables.
    pub words: Vec<String>,
    /// The programs and other files that those words name.
    pub files: Vec<PathBuf>,
    /// A script of which it cannot be told what it runs.
    pub opaque: Option<PathBuf>,
}

impl Wrapped {
    /// Follows the files that the words of `command` name.
    pub fn behind(command: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut wrapped = Self::default();
        for file in command.into_iter().filter_map(|word| file_named(word.as_ref())) {
            wrapped.follow(&file);
        }
        wrapped
    }

    fn follow(&mut self, file: &Path) {
        if self.opaque.is_some() || !is_script(file) || is_hipcc(file) {
            return;
        }
        let Some(words) = plain_words(file) else {
            self.opaque = Some(file.into());
            return;
        };
        self.add(file.into());
        let names = words.iter().flat_map(|word| input::possible_file_names(word));
        for named in names.filter_map(|name| file_named(Path::new(name))) {
            if self.add(named.clone()) {
                self.follow(&named);
            }
        }
        self.words.extend(words);
    }

    /// Adds a file, and says whether it is new.
    fn add(&mut self, file: PathBuf) -> bool {
        let is_new = !self.files.contains(&file);
        if is_new {
            self.files.push(file);
        }
        is_new
    }
}

fn file_named(name: &Path) -> Option<PathBuf> {
    which::which(name).ok().or_else(|| name.is_file().then(|| name.into()))
}

fn is_script(file: &Path) -> bool {
    input::has_magic(file, &[b"#!"]) || SCRIPT_EXTENSIONS.contains(&file_types::extension(file).as_str())
}

/// Older ROCm's own hipcc is a Perl script, whose parts `program::probe` knows.
fn is_hipcc(script: &Path) -> bool {
    script
        .canonicalize()
        .is_ok_and(|real| real.ends_with("hipcc") && real.with_file_name("hipcc.pl").is_file())
}

/// The words of a shell script, if they name all that it runs.
fn plain_words(script: &Path) -> Option<Vec<String>> {
    let text = fs::read_to_string(script).ok()?;
    let is_shell = match text.lines().next()?.strip_prefix("#!") {
        Some(line) => line.split(['/', ' ']).any(|word| ["sh", "bash", "dash"].contains(&word)),
        None => file_types::extension(script) == "sh",
    };
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let code = lines.join("\n");
    let words = shell::expand(&code);
    let is_opaque = |word: &String| {
        // A file of options may name further ones. A lone `@` is what is left of `"$@"`.
        let is_option_file = word.split(',').any(|piece| piece.len() > 1 && piece.starts_with('@'));
        let is_pattern = word.contains('/') && word.contains(['*', '?', '[']);
        shell::assignment(word).is_some()
            || is_option_file
            || is_pattern
            || word.starts_with("python")
            || OPAQUE_COMMANDS.contains(&word.as_str())
    };
    let is_plain = !OPAQUE_SYNTAX.iter().any(|syntax| code.contains(syntax)) && !words.iter().any(is_opaque);
    (is_shell && is_plain).then_some(words)
}
