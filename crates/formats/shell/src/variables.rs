//! The values of variables in a command, which may be credentials. docs/filters/drv-run.md gives the rule.

use std::collections::HashMap;

use crate::words::{self, join};

/// A hidden value is this, followed by [`DIGITS`] digits of its hash.
const MARK: &str = "hidden-";
const DIGITS: usize = 12;
/// Settings such as `bfloat16` are at most this long, and the tokens that services issue are longer.
const LONGEST_SETTING: usize = 12;
/// A password can be short, so a variable whose name ends in one of these is secret whatever it holds.
const SECRET_ENDINGS: [&str; 8] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "_PWD", "KEY", "AUTH"];
/// A variable is looked for behind this many equals signs of a word, as in `--env-for=new=NAME=value`.
const DEPTH: u32 = 8;

/// Gives what takes the place of a variable's value, from its name and that value.
type Rule = fn(&str, &str) -> Option<String>;

/// The name and the value in `word`, if a shell would take it for `NAME=value` at the start of a command.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    })
}

/// `command` with a hash in place of each value that may be secret, for results and messages.
pub fn hide_secrets(command: &str) -> String {
    apply(command, |name, value| {
        let name = name.to_uppercase();
        let is_path =
            name.ends_with("PATH") || ["/", "./", "../", "$"].iter().any(|&start| value.starts_with(start));
        let is_setting = is_path || value.len() <= LONGEST_SETTING;
        if is_setting && !SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            None
        } else {
            hash(value)
        }
    })
}

/// `command` with a hash in place of every value, for what is stored only to be compared.
pub fn hide_all(command: &str) -> String {
    apply(command, |_, value| hash(value))
}

/// `command` with nothing of any value, for what other users can read.
pub fn without_values(command: &str) -> String {
    apply(command, |_, _| Some("...".into()))
}

/// Whether `text` holds a hidden value, and so cannot run as it stands.
pub fn is_hidden(text: &str) -> bool {
    let mut values = text.split('=').skip(1);
    values.any(|value| value.get(..MARK.len() + DIGITS).is_some_and(is_hash))
}

/// The words that [`hide_secrets`] changes, by what it makes of them. They let a case run again from its record.
#[derive(Default)]
pub struct HiddenWords(HashMap<String, String>);

impl HiddenWords {
    /// Remembers the secrets of `command`.
    pub fn learn(&mut self, command: &str) {
        for (hidden, word) in words::split(&hide_secrets(command)).into_iter().zip(words::split(command)) {
            if hidden.text != word.text {
                self.0.insert(hidden.text, word.text);
            }
        }
    }

    /// `command` with the secrets that are known back in their places.
    pub fn reveal(&self, command: &str) -> String {
        words::rewrite(command, |word| Some(join([self.0.get(&word.text)?])))
    }
}

fn is_hash(value: &str) -> bool {
    value
        .strip_prefix(MARK)
        .is_some_and(|hash| hash.len() == DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// A hash stays as it is, so that hiding twice changes nothing.
fn hash(value: &str) -> Option<String> {
    (!value.rsplit('=').next().is_some_and(is_hash))
        .then(|| format!("{MARK}{}", &blake3::hash(value.as_bytes()).to_hex()[..DIGITS]))
}

fn apply(command: &str, rule: Rule) -> String {
    if !command.contains('=') {
        return command.into();
    }
    let mut expects_variable = true;
    words::rewrite(command, |word| {
        let text = word.text.as_str();
        let changed = apply_to_word(text, expects_variable, rule, DEPTH);
        let starts_command = word.is_operator() || text.ends_with(':');
        let takes_variables =
            ["env", "export", "--env", "--env-for"].contains(&text) || text.ends_with("/env");
        expects_variable &= assignment(text).is_some() || text == "-i";
        expects_variable |= starts_command || takes_variables;
        let changed = changed?;
        let is_plain = assignment(&changed).is_some_and(|(_, value)| join([value]) == value);
        Some(if is_plain { changed } else { join([changed]) })
    })
}

/// A name in capitals is a variable's wherever it stands. Others may be arguments, as in `train.py model=resnet`.
fn apply_to_word(word: &str, expects_variable: bool, rule: Rule, depth: u32) -> Option<String> {
    let ((start, value), depth) = (word.split_once('=')?, depth.checked_sub(1)?);
    let has_blank = word.contains(char::is_whitespace);
    let is_variable = expects_variable || !(has_blank || start.contains(char::is_lowercase));
    if is_variable && assignment(word).is_some() {
        let value = rule(start, value).or_else(|| apply_to_word(value, false, rule, depth))?;
        Some(format!("{start}={value}"))
    } else if has_blank && (!start.starts_with('-') || start.contains(char::is_whitespace)) {
        // The word is a command of its own, as after `sh -c` or `--wrap`.
        let changed = if words::split(word).len() > 1 { apply(word, rule) } else { word.into() };
        (changed != word).then_some(changed)
    } else {
        Some(format!("{start}={}", apply_to_word(value, start.starts_with("--env"), rule, depth)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_wherever_a_variable_is_set() {
        for command in [
            "HF_TOKEN=abc ./bench",
            "A=1 db_password='abc d' ./bench",
            "name: ANY=abc-and-much-more ./bench",
            "nice env -i https_proxy=http://me:abc@proxy ./bench",
            "sh -c 'A=1 API_KEY=abc ./bench'",
            "sh -c 'cd x;export API_KEY=\"abc\";./bench'",
            "docker run -e HF_TOKEN=abc image",
            "drv-run --env=HF_TOKEN=abc --env-for new=HF_TOKEN=abc --env-for=old=HF_TOKEN=abc",
            "drv-run --wrap 'env HF_TOKEN=abc' '--wrap=env HF_TOKEN=abc' '--wrap-for=new=env HF_TOKEN=abc'",
            "drv-run --wrap-for 'new=env HF_TOKEN=abc' --env 'HF_TOKEN=d abc'",
            "HF_TOKEN='abc ./bench",
        ] {
            for hide in [hide_secrets, hide_all, without_values] {
                let hidden = hide(command);
                assert!(!hidden.contains("abc"), "{hidden}");
                assert_eq!(hide(&hidden), hidden);
            }
            assert_ne!(hide_secrets(command), hide_secrets(&command.replace("abc", "abd")));
        }
    }

    #[test]
    fn settings_paths_and_arguments_stay_as_they_are_written() {
        for command in [
            "OMP_NUM_THREADS=4  DTYPE=\"bfloat16\" MAX_TOKENS=128 ./bench",
            "LD_PRELOAD=/usr/lib/libjemalloc.so PYTHONPATH=source:more/tools ./bench",
            "python train.py model=a_rather_long_name --config=a_rather_long_name",
            "sh -c 'A=1 ./bench --with-long-arguments'",
        ] {
            assert_eq!(hide_secrets(command), command);
        }
    }

    #[test]
    fn a_revealed_command_has_its_words_back_and_is_the_same_case() {
        for command in [r#"KEY="a 'b' \$c" ./bench  x"#, "sh -c 'KEY=a$HOME ./bench \"$1\"' - x"] {
            let (case, mut known) = (hide_secrets(command), HiddenWords::default());
            known.learn(command);
            let revealed = known.reveal(&case);
            assert!(is_hidden(&case) && !is_hidden(&revealed));
            assert_eq!(shell_words::split(&revealed), shell_words::split(command));
            assert_eq!(hide_secrets(&revealed), case);
        }
    }
}
