//! The values of variables in a command, which may be credentials. docs/drv-run.md gives the rule.

use std::collections::HashMap;

use crate::secrets::{has_password, is_secret_name, is_token};
use crate::words::{self, is_in_name, join};

/// A hidden value is this, followed by [`DIGITS`] digits of its hash.
const MARK: &str = "hidden-";
const DIGITS: usize = 12;
/// A variable is looked for behind this many equals signs of a word, as in `--export=A=1,B=2,NAME=value`.
const DEPTH: u32 = 256;

/// Which values are replaced by their hashes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hide {
    Secrets,
    SecretsAndVariables,
}

/// The name and the value in `word`, if a shell would take it for `NAME=value` at the start of a command.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| {
        name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_in_name)
    })
}

/// `command` with a hash in place of each value that may be secret, for results and messages.
pub fn hide_secrets(command: &str) -> String {
    apply(command, Hide::Secrets)
}

/// `command` with a hash in place of every variable's value too, for what is stored only to be compared.
pub fn hide_all(command: &str) -> String {
    apply(command, Hide::SecretsAndVariables)
}

/// `command` with nothing of any secret, nor of what follows a word's equals sign, for what other users can read.
pub fn without_values(command: &str) -> String {
    words::rewrite(&hide_secrets(command), |word| {
        let end = word.text.find('=').map(|at| at + 1).into_iter().chain(word.text.find(MARK)).min()?;
        Some(spell(format!("{}...", &word.text[..end])))
    })
}

/// Whether `text` holds a hidden value, and so cannot run as it stands.
pub fn is_hidden(text: &str) -> bool {
    text.match_indices(MARK).any(|(at, _)| text[at..].get(..MARK.len() + DIGITS).is_some_and(is_hash))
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

fn apply(command: &str, hide: Hide) -> String {
    if !command.contains(['=', '@', ':']) && !command.contains("--") {
        return command.into();
    }
    let (mut expects_variable, mut previous) = (true, String::new());
    words::rewrite(command, |word| {
        let text = word.text.as_str();
        let follows_option = previous.starts_with("--") && !previous.contains('=') && !text.starts_with('-');
        let is_secret_value = follows_option && !word.is_operator() && is_secret_name(&previous, text);
        let changed = if is_secret_value || holds_credential(&previous, text) {
            hash(text)
        } else {
            apply_to_word(text, expects_variable, hide, DEPTH)
        };
        let starts_command = word.is_operator() || text.ends_with(':');
        let takes_variables =
            ["env", "export", "-e", "--env", "--env-for"].contains(&text) || text.ends_with("/env");
        expects_variable &=
            assignment(text).is_some() || ["-i", "-u", "--"].contains(&text) || previous == "-u";
        expects_variable |= starts_command || takes_variables;
        text.clone_into(&mut previous);
        changed.map(spell)
    })
}

/// Whether `word` is a secret as a download takes it: a header, a login, or an object in JSON.
fn holds_credential(option: &str, word: &str) -> bool {
    let Some((name, value)) = word.split_once(':') else { return false };
    let quoted: Vec<&str> = word.split('"').skip(1).step_by(2).collect();
    match option {
        "-H" | "--header" => is_secret_name(name, value.trim()) || name.eq_ignore_ascii_case("authorization"),
        // Containers take the numbers of a user and a group there.
        "-u" | "--user" => value.contains(char::is_alphabetic) && !value.starts_with('$'),
        _ => word.starts_with('{') && quoted.windows(2).any(|pair| is_secret_name(pair[0], pair[1])),
    }
}

/// Quotes `word` if it needs that for more than its first equals sign.
fn spell(word: String) -> String {
    let rest = word.replacen('=', "", 1);
    if join([&rest]) == rest { word } else { join([word]) }
}

/// A name in capitals is a variable's wherever it stands. Others may be arguments, as in `train.py model=resnet`.
fn apply_to_word(word: &str, expects_variable: bool, hide: Hide, depth: u32) -> Option<String> {
    let ((start, value), depth) = (word.split_once('=').unwrap_or((word, "")), depth.checked_sub(1)?);
    let has_blank = word.contains(char::is_whitespace);
    let is_variable = assignment(word).is_some()
        && (expects_variable || !(has_blank || start.contains(char::is_lowercase)));
    let is_option = start.starts_with('-') && !start.contains(char::is_whitespace);
    if has_blank && !is_variable && !is_option && words::split(word).len() > 1 {
        // The word is a command of its own, as after `sh -c` or `--wrap`.
        return Some(apply(word, hide)).filter(|changed| changed != word);
    }
    if start.contains("://") && has_password(word) {
        return hash(word);
    }
    // In a list such as `ALL,NAME=value`, the name is what follows the last separator.
    let name = start.rsplit([',', ';', '/', '&', '?', ' ']).next().unwrap_or(start);
    let is_secret = is_secret_name(name, value) || is_token(name, value.split('=').next().unwrap_or(value));
    let value = if is_secret || (is_variable && hide == Hide::SecretsAndVariables) {
        hash(value)
    } else if value.is_empty() {
        None
    } else {
        apply_to_word(value, start.starts_with("--env"), hide, depth)
    };
    Some(format!("{start}={}", value?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_wherever_a_variable_is_set() {
        for command in [
            "HF_TOKEN=abc ./bench",
            "A=1 db_password='abc d' ./bench",
            "name: ANY=hf_abcQzXkWpLmRtVnBsHdJfGyCwKqZxPvNt ./bench",
            "nice env -i https_proxy=http://me:abc@proxy ./bench",
            "sh -c 'A=1 API_KEY=abc ./bench'",
            "sh -c 'cd x;export API_KEY=\"abc\";./bench'",
            "docker run -e HF_TOKEN=abc image",
            "drv-run --env=HF_TOKEN=abc --env-for new=HF_TOKEN=abc --env-for=old=HF_TOKEN=abc",
            "drv-run --wrap 'env HF_TOKEN=abc' '--wrap=env HF_TOKEN=abc' '--wrap-for=new=env HF_TOKEN=abc'",
            "drv-run --wrap-for 'new=env HF_TOKEN=abc' --env 'HF_TOKEN=d abc'",
            "HF_TOKEN='abc ./bench",
            r#"sh -c 'curl -H "Authorization: Bearer abc" -u me:abc host'"#,
            r#"curl -d '{"n": "1", "token": "abc"}' host"#,
            "env -u X https_proxy=http://u:abc@h cmd",
            "env -- db_pw='d abc' cmd",
            "docker run -e pass=abc -eHF_TOKEN=abc -e id=0abc41d8cd98f00b204e9800998ecf84 image",
            "srun --export=ALL,A=1,HF_TOKEN=abc ./bench --token=abc --api-key abc",
            "PASS=abc PASSPHRASE=abc PASSWORD_DB=abc DB_PW=abc AWS_CREDENTIALS=/abc ./bench",
            "./bench https://u:abc@h/data 'https://h/data?n=1&token=abc'",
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
            "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True MIOPEN_FIND_MODE=DYNAMIC_HYBRID ./bench",
            "MODEL=meta-llama/Llama-3-8B SOLVER=ConvAsmImplicitGemmGTCDynamicFwdXdlopsNHWC ./bench",
            "./bench --keys=1000 --max-tokens 512 --tokenizer=gpt2 --key-type=int --tile=128x128x64x32x16x1x1",
            "./bench --url=http://host:8000/v1 --num_key_value_heads=8",
            r#"docker run -u 1000:1000 image -H 'Accept: text' '{"max_tokens": "8"}'"#,
            "sh -c 'A=1 ./bench --with-long-arguments'",
        ] {
            assert_eq!(hide_secrets(command), command);
        }
    }

    #[test]
    fn other_users_read_no_value_at_all() {
        assert_eq!(without_values("a=1 ./bench --size=2 x=3 y"), "a=... ./bench --size=... x=... y");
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
