//! Tells credentials from settings. docs/drv-run.md gives the rule.

use std::collections::BTreeSet;

/// A password can be short, so a name that holds one of these is secret whatever its value looks like.
const SECRET_WORDS: [&str; 4] = ["SECRET", "PASSW", "PASSPHRASE", "CREDENTIAL"];
/// Innocent words start with these, so they count only at the end of a part of a name, as in `DB_PW_2`.
const SECRET_ENDINGS: [&str; 5] = ["PASS", "PW", "PWD", "AUTH", "CREDS"];
/// These words are about a model or a kernel, although each holds a secret one.
const INNOCENT_WORDS: [&str; 3] = ["TOKENIZ", "BYPASS", "KEY_TYPE"];
/// Paths and mangled names start with these, and often hold hashes or the like.
const INNOCENT_STARTS: [&str; 5] = ["/", "./", "../", "$", "_Z"];
/// The tokens that services issue have at least this many letters and digits in a row.
const SHORTEST_TOKEN: usize = 20;
/// A shape such as `128x128x64x32x16x1x1` has fewer different characters than this.
const FEWEST_CHARACTERS: usize = 10;

/// Whether the name of a variable or an option says that its `value` is secret.
pub fn is_secret_name(name: &str, value: &str) -> bool {
    let name = name.to_uppercase().replace('-', "_");
    let name = INNOCENT_WORDS.iter().fold(name, |name, word| name.replace(word, ""));
    let has_ending =
        |ending: &str| name.split(|letter: char| !letter.is_alphabetic()).any(|part| part.ends_with(ending));
    // Tokens and keys are also counted, as in `MAX_TOKENS=512`.
    let is_number = value.split([',', '/', ' ']).next().is_some_and(|first| first.parse::<u32>().is_ok());
    let is_count = is_number && !name.ends_with("TOKEN") && !name.ends_with("KEY");
    let is_switch = ["", "0", "1", "true", "false"].contains(&value);
    !is_switch
        && (SECRET_WORDS.iter().any(|word| name.contains(word))
            || SECRET_ENDINGS.into_iter().any(has_ending)
            || !is_count && (name.contains("TOKEN") || has_ending("KEY") || has_ending("KEYS")))
}

/// Whether the value of an innocent name is long and random.
pub fn is_token(name: &str, value: &str) -> bool {
    let is_path = name.ends_with("PATH") || INNOCENT_STARTS.iter().any(|&start| value.starts_with(start));
    !is_path && value.split(|letter: char| !letter.is_ascii_alphanumeric()).any(is_random)
}

/// Whether `text` holds a URL with a password, or with a token in place of its user.
pub fn has_password(text: &str) -> bool {
    let mut users = text.split("://").skip(1).filter_map(|rest| rest.split('/').next()?.rsplit_once('@'));
    users.any(|(user, _)| user.contains(':') || is_token("", user))
}

/// A long name such as `ConvHipImplicitGemmV4R1Fwd` is mostly words, which have vowels. Random text is not.
fn is_random(run: &str) -> bool {
    let is_word = |piece: &&[u8]| {
        let vowels = piece.iter().filter(|letter| b"aeiouy".contains(&letter.to_ascii_lowercase())).count();
        piece.len() >= 3 && vowels * 4 >= piece.len()
    };
    let pieces =
        run.as_bytes().chunk_by(|before, next| before.is_ascii_alphabetic() && next.is_ascii_lowercase());
    run.len() >= SHORTEST_TOKEN
        && BTreeSet::from_iter(run.bytes()).len() >= FEWEST_CHARACTERS
        && pieces.filter(is_word).map(<[u8]>::len).sum::<usize>() * 2 < run.len()
}
