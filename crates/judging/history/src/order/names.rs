//! What the names of commits and files show of their order.

use std::collections::HashSet;

use super::dates;

/// Git shortens a hash to no fewer digits than this.
const SHORTEST_HASH: usize = 4;
/// Git shortens a hash to at least this many digits unless it is told otherwise.
pub const USUAL_HASH: usize = 7;

/// The words of `name` that look like a commit's hash, without the `g` that `git describe` puts first.
pub fn hashes(name: &str) -> impl Iterator<Item = &str> {
    words(name).map(|word| word.strip_prefix('g').unwrap_or(word)).filter(|word| is_hash(word))
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|character: char| !character.is_alphanumeric())
}

/// A short word such as `c001` counts as a numbered name, and `1c0f` as a hash.
fn is_hash(word: &str) -> bool {
    let has_letter = |text: &str| text.contains(char::is_alphabetic);
    word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (word.len() >= USUAL_HASH && has_letter(word)
            || word.len() >= SHORTEST_HASH && has_letter(word.trim_start_matches(char::is_alphabetic)))
}

/// Whether `names` stand as a shell's `*` or `ls` would put them, in any locale.
pub fn are_alphabetical(names: &[&str]) -> bool {
    let without_punctuation = |name: &&str| words(name).collect::<String>().to_lowercase();
    names.is_sorted() || names.is_sorted_by_key(without_punctuation)
}

/// The place of each name, if they are plainly a sequence: any two first differ in a number that is no hash.
pub fn sequence(names: &[&str]) -> Option<Vec<usize>> {
    if have_unsortable_dates(names) {
        return None;
    }
    // A hash can consist of digits alone, so a word is left out if it is a hash in any of the names.
    let mut hash_positions = HashSet::new();
    for name in names {
        let positions = words(name).enumerate().filter(|(_, word)| hashes(word).next().is_some());
        hash_positions.extend(positions.map(|(position, _)| position));
    }
    let keys: Vec<Vec<Piece<'_>>> = names.iter().map(|name| pieces(name, &hash_positions)).collect();
    let mut sorted: Vec<usize> = (0..names.len()).collect();
    sorted.sort_by_key(|&index| &keys[index]);
    if !sorted.windows(2).all(|pair| is_followed_by(&keys[pair[0]], &keys[pair[1]])) {
        return None;
    }
    let mut places = vec![0; names.len()];
    for (place, index) in sorted.into_iter().enumerate() {
        places[index] = place;
    }
    Some(places)
}

/// Whether sorting `names` by their spelling would be sorting by chance.
pub fn are_misleading(names: &[&str]) -> bool {
    names.iter().any(|name| hashes(name).next().is_some()) || have_unsortable_dates(names)
}

fn have_unsortable_dates(names: &[&str]) -> bool {
    let months: HashSet<_> = names.iter().flat_map(|name| words(name)).filter_map(dates::month).collect();
    months.len() > 1 || names.iter().all(|name| has_year_last(name))
}

/// Whether `name` has a date such as `01-11-2026`, whose first number does not count the most.
fn has_year_last(name: &str) -> bool {
    let numbers: Vec<&str> = name
        .split(|character: char| !character.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .collect();
    let is_day_or_month = |digits: &&str| digits.parse().is_ok_and(|number: u8| (1..=31).contains(&number));
    let year = numbers.iter().position(|digits| digits.len() == 4 && digits.starts_with("20"));
    year.is_some_and(|year| year >= 2 && numbers[year - 2..year].iter().all(is_day_or_month))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    /// The number of digits, and the digits without leading zeros.
    Number(usize, &'a str),
    Text(&'a str),
    Separator(char),
}

fn pieces<'a>(name: &'a str, hash_positions: &HashSet<usize>) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    let mut separators = name.chars().filter(|character| !character.is_alphanumeric());
    for (position, word) in words(name).enumerate() {
        let mut rest = if hash_positions.contains(&position) { "" } else { word };
        while !rest.is_empty() {
            let is_number = rest.as_bytes()[0].is_ascii_digit();
            let end =
                rest.find(|character: char| character.is_ascii_digit() != is_number).unwrap_or(rest.len());
            let digits = rest[..end].trim_start_matches('0');
            pieces.push(if is_number {
                Piece::Number(digits.len(), digits)
            } else {
                Piece::Text(&rest[..end])
            });
            rest = &rest[end..];
        }
        pieces.extend(separators.next().map(Piece::Separator));
    }
    pieces
}

/// Whether the first difference is a number. `1.2.1` also follows `1.2`, but `1.2-rc1` may not.
fn is_followed_by(earlier: &[Piece<'_>], later: &[Piece<'_>]) -> bool {
    let common = earlier.iter().zip(later).take_while(|(a, b)| a == b).count();
    matches!(
        (&earlier[common..], &later[common..]),
        ([Piece::Number(..), ..], [Piece::Number(..), ..])
            | ([], [Piece::Separator('.'), Piece::Number(..), ..])
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(names: &str) -> Option<Vec<usize>> {
        sequence(&names.split(' ').collect::<Vec<_>>())
    }

    #[test]
    fn numbered_names_are_a_sequence() {
        for names in [
            "r10 r2 r9",
            "night-10 night-07 night-08",
            "v1.10 v1.2 v1.2.1",
            "2026-12-01 2026-11-02 2026-11-30",
            "gpu0-2-2026-12-01 gpu0-2-2026-11-02 gpu0-2-2026-11-30",
            "c012 c002 c003",
            "03-tile 01-baseline 02-fuse",
            "07bcabc-20261201 8f20abc-20261102 1234567-20261130",
            "v1-12-g07bcabc v1-2-g8f20abc v1-3-g4e55abc",
        ] {
            assert_eq!(places(names), Some(vec![2, 0, 1]), "{names}");
        }
    }

    #[test]
    fn hashes_and_words_are_no_sequence() {
        for names in [
            "8f20abc 07bcabc 4e55abc",
            "1a2b 3fc4 7b01",
            "run-1234567 run-2345678 run-345678a",
            "alpha beta gamma",
            "a1 b2 c3",
            "v1.0 v1.0-rc1 v1.1",
            "r1 r01 r2",
            "01-11-2026 02-10-2026 03-11-2026",
            "1-Dec 2-Nov 3-Nov",
        ] {
            assert_eq!(places(names), None, "{names}");
        }
    }
}
