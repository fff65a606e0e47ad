//! The settings that a benchmark's output states, by which its results are known.
//!
//! Some settings say what was measured, such as the model or the number of ranks. They always end the result's name.
//! Others say how, such as the program or its threads. People change those on purpose between two runs that they
//! compare, so one enters a name only where results of that name differ in it. A [`Variation`] finds those.
//!
//! Where a log leaves a setting out, it may show an amount of work that was measured, such as the tokens of a request.
//! That is written `~100` or `~296..312`. It never enters a name, but results that disagree in it are not the same.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// Settings by name. As text they are sorted words, as in `model='llama 7B' ranks=8`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    /// Reads the text of settings. Words that are no settings are passed over.
    pub fn parse(text: &str) -> Self {
        let words = shell_words::split(text).unwrap_or_default();
        words.iter().filter_map(|word| word.split_once('=')).collect()
    }

    /// Sets one setting. An empty value states nothing, and is left out.
    pub fn set(&mut self, name: &str, value: &str) {
        let is_plain = |letter: char| letter.is_alphanumeric() || "-./".contains(letter);
        let name = name.replace(|letter| !is_plain(letter), "_");
        match value.trim() {
            "" => self.0.remove(&name),
            value => self.0.insert(name, value.to_owned()),
        };
    }

    /// Sets a measured amount of work, which would lie between `low` and `high` in a repetition.
    pub fn set_amount(&mut self, name: &str, low: u64, high: u64) {
        self.set(name, &if low == high { format!("~{low}") } else { format!("~{low}..{high}") });
    }

    /// The value of the setting `name`.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Each name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Whether nothing is stated.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The settings to which `other` gives another value. One that `other` does not state is not among them.
    pub fn contradicted_by(&self, other: &Self) -> Self {
        let other = other.without_amounts();
        let is_contradicted = |(name, value): &(&str, &str)| other.get(name).is_some_and(|own| own != *value);
        self.without_amounts().iter().filter(is_contradicted).collect()
    }

    /// The amounts of work for which `other` has measured something else.
    pub fn amounts_unlike(&self, other: &Self) -> Self {
        let is_unlike = |(name, value): &(&str, &str)| match (amount(value), other.get(name).and_then(amount))
        {
            (Some((low, high)), Some((other_low, other_high))) => high < other_low || other_high < low,
            _ => false,
        };
        self.iter().filter(is_unlike).collect()
    }

    /// Whether some of them are amounts of work.
    pub fn has_amounts(&self) -> bool {
        self.iter().any(|(_, value)| amount(value).is_some())
    }

    fn without_amounts(&self) -> Self {
        self.iter().filter(|(_, value)| amount(value).is_none()).collect()
    }

    /// `name` with these settings at its end, but not the amounts of work.
    pub fn added_to(&self, name: &str) -> String {
        let mut whole = name.to_owned();
        for (setting, value) in self.iter().filter(|(_, value)| amount(value).is_none()) {
            whole.push(' ');
            whole += &word(setting, value);
        }
        whole.trim().to_owned()
    }

    /// `name` without those of these settings that stand at its end.
    pub fn removed_from<'a>(&self, mut name: &'a str) -> &'a str {
        for (setting, value) in self.0.iter().rev() {
            let rest = name.strip_suffix(&word(setting, value));
            if let Some(rest) = rest.filter(|rest| rest.is_empty() || rest.ends_with(' ')) {
                name = rest.trim_end();
            }
        }
        name
    }
}

/// The bounds in `value`, if it is an amount of work.
fn amount(value: &str) -> Option<(u64, u64)> {
    let bounds = value.strip_prefix('~')?;
    let (low, high) = bounds.split_once("..").unwrap_or((bounds, bounds));
    Some((low.parse().ok()?, high.parse().ok()?))
}

fn word(name: &str, value: &str) -> String {
    let needs_quotes = value.contains(|letter: char| letter.is_whitespace() || "'\"\\".contains(letter));
    format!("{name}={}", if needs_quotes { shell_words::quote(value) } else { value.into() })
}

impl fmt::Display for Settings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<String> = self.iter().map(|(name, value)| word(name, value)).collect();
        out.write_str(&words.join(" "))
    }
}

impl<Name: AsRef<str>, Value: AsRef<str>> FromIterator<(Name, Value)> for Settings {
    fn from_iter<Pairs: IntoIterator<Item = (Name, Value)>>(pairs: Pairs) -> Self {
        let mut settings = Self::default();
        for (name, value) in pairs {
            settings.set(name.as_ref(), value.as_ref());
        }
        settings
    }
}

/// The settings in which results of one name differ.
#[derive(Clone, Default)]
pub struct Variation(BTreeSet<String>);

impl Variation {
    /// Adds the settings in which `a` and `b` differ, also those that only one of them states.
    pub fn add(&mut self, a: &Settings, b: &Settings) {
        let names = a.0.keys().chain(b.0.keys());
        self.0.extend(names.filter(|name| a.get(name) != b.get(name)).cloned());
    }

    /// Those of `settings` that vary.
    pub fn pick(&self, settings: &Settings) -> Settings {
        settings.iter().filter(|(name, _)| self.0.contains(*name)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_read_back_and_leave_a_name_again() {
        let settings: Settings =
            [("ranks", "8"), ("model", "it's 7B #2"), ("a b=", "x=y"), ("unset", "")].into_iter().collect();
        assert_eq!(settings.to_string(), r"a_b_=x=y model='it'\''s 7B #2' ranks=8");
        assert_eq!(Settings::parse(&settings.to_string()), settings);
        assert_eq!(settings.removed_from(&settings.added_to("sum n=1")), "sum n=1");
        assert_eq!(settings.removed_from("sum subranks=8"), "sum subranks=8");
    }

    #[test]
    fn an_amount_enters_no_name_and_is_unlike_one_that_it_does_not_overlap() {
        let settings = Settings::parse("length=~10..12 model=~/m");
        assert_eq!(settings.added_to("ttft"), "ttft model=~/m");
        assert!(settings.amounts_unlike(&Settings::parse("length=~12..14")).is_empty());
        assert_eq!(settings.amounts_unlike(&Settings::parse("length=~13")).to_string(), "length=~10..12");
    }
}
