//! The words of a command, with their places and their quoting, which `shell_words` does not give.

use std::env;
use std::iter::Peekable;
use std::ops::Range;
use std::str::CharIndices;

/// Without quotes, each of these is a word of its own.
const OPERATORS: &str = ";&|<>()";

#[derive(Default)]
pub struct Word {
    /// Where the word is written.
    pub place: Range<usize>,
    /// The word as a program gets it.
    pub text: String,
    /// The text with a blank in place of each quoted character.
    pub unquoted: String,
    /// The text with a blank in place of each character that is escaped or in single quotes.
    pub expanded: String,
}

impl Word {
    pub fn is_operator(&self) -> bool {
        self.unquoted.starts_with(|letter| OPERATORS.contains(letter))
    }

    fn push(&mut self, letter: char, quote: Option<char>) {
        self.text.push(letter);
        self.unquoted.push(if quote.is_none() { letter } else { ' ' });
        self.expanded.push(if matches!(quote, None | Some('"')) { letter } else { ' ' });
    }
}

/// Splits `command`. A quote that never closes takes the rest, and a comment is words like any others.
pub fn split(command: &str) -> Vec<Word> {
    split_with(command, |_| "$".into())
}

/// The words with the environment's values for variables and `~`, without operators and the files that output is
/// redirected to.
pub fn expand(command: &str) -> Vec<String> {
    let (mut words, mut is_output) = (Vec::new(), false);
    for word in split_with(&command.replace('`', " "), variable) {
        if word.is_operator() {
            is_output |= word.text.contains('>');
        } else if !std::mem::take(&mut is_output) && !word.text.is_empty() {
            let home = word.unquoted.starts_with('~').then(|| env::var("HOME").unwrap_or_default());
            words.push(home.map_or(word.text.clone(), |home| home + &word.text[1..]));
        }
    }
    words
}

/// The value of the `NAME`, `{NAME}` or `{NAME:-DEFAULT}` that comes next.
fn variable(rest: &mut Letters<'_>) -> String {
    let is_braced = rest.next_if(|&(_, letter)| letter == '{').is_some();
    let name: String = std::iter::from_fn(|| Some(rest.next_if(|&(_, next)| is_in_name(next))?.1)).collect();
    let tail = rest.map(|(_, letter)| letter).take_while(|&letter| letter != '}');
    let tail: String = if is_braced { tail.collect() } else { String::new() };
    let value = env::var(name).ok().filter(|value| !value.is_empty());
    value.unwrap_or_else(|| tail.trim_start_matches([':', '-']).into())
}

/// Whether the name of a variable may hold `letter`.
pub fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

type Letters<'a> = Peekable<CharIndices<'a>>;

/// `dollar` gives the text for a `$` that a shell would expand, and takes the letters that this text replaces.
fn split_with(command: &str, dollar: fn(&mut Letters<'_>) -> String) -> Vec<Word> {
    let (mut words, mut letters) = (Vec::new(), command.char_indices().peekable());
    while let Some(&(start, first)) = letters.peek() {
        if first.is_ascii_whitespace() {
            letters.next();
            continue;
        }
        let (mut word, mut quote) = (Word::default(), None);
        let is_operator = OPERATORS.contains(first);
        let goes_on =
            |letter: char| !letter.is_ascii_whitespace() && OPERATORS.contains(letter) == is_operator;
        while let Some((_, letter)) = letters.next_if(|&(_, letter)| quote.is_some() || goes_on(letter)) {
            match (letter, quote) {
                ('\'' | '"', None) => quote = Some(letter),
                _ if quote == Some(letter) => quote = None,
                ('\\', None | Some('"')) => {
                    let escaped = letters.next_if(|&(_, next)| quote.is_none() || "$`\"\\".contains(next));
                    word.push(escaped.map_or(letter, |(_, next)| next), Some(letter));
                }
                ('$', None | Some('"')) => {
                    for letter in dollar(&mut letters).chars() {
                        word.push(letter, Some('"'));
                    }
                }
                _ => word.push(letter, quote),
            }
        }
        word.place = start..letters.peek().map_or(command.len(), |&(end, _)| end);
        words.push(word);
    }
    words
}

/// Replaces each word of `command` for which `replace` gives a new spelling. All else stays as it is written.
pub fn rewrite(command: &str, mut replace: impl FnMut(&Word) -> Option<String>) -> String {
    let (mut rewritten, mut done) = (String::new(), 0);
    for word in split(command) {
        if let Some(spelling) = replace(&word) {
            rewritten += &command[done..word.place.start];
            rewritten += &spelling;
            done = word.place.end;
        }
    }
    rewritten + &command[done..]
}

/// Spells `words` as a command that [`check`](crate::check) accepts.
pub fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| match shell_words::quote(word) {
        // `shell_words` leaves these without quotes.
        plain if plain == word && word.contains(['{', '~']) => format!("'{word}'"),
        quoted => quoted.into_owned(),
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
