//! Numbers for the distinct keys of a merge.

use std::hash::BuildHasher;

use foldhash::HashMap;
use rayon::prelude::*;

/// Equal keys get equal numbers, which count from 0 in the order in which the keys first come.
pub fn number(keys: &[&[u8]]) -> Vec<u32> {
    let hasher = foldhash::quality::RandomState::default();
    number_by(keys, |key| hasher.hash_one(key) as u32)
}

/// Sorts hashes, since a table of a million keys misses the processor's cache at every lookup.
fn number_by(keys: &[&[u8]], hash: impl Fn(&[u8]) -> u32 + Sync) -> Vec<u32> {
    let mut pairs: Vec<u64> =
        keys.par_iter().enumerate().map(|(place, key)| u64::from(hash(key)) << 32 | place as u64).collect();
    pairs.par_sort_unstable();
    // Each place holds the first place with the same hash, until it gets its number.
    let mut numbers = vec![0; keys.len()];
    for run in pairs.chunk_by(|a, b| a >> 32 == b >> 32) {
        for &pair in run {
            numbers[pair as u32 as usize] = run[0] as u32;
        }
    }
    let (mut next, mut collided) = (0, HashMap::default());
    for (place, &key) in keys.iter().enumerate() {
        numbers[place] = match numbers[place] as usize {
            first if first == place => next,
            first if keys[first] == key => numbers[first],
            _ => *collided.entry(key).or_insert(next),
        };
        next += u32::from(numbers[place] == next);
    }
    numbers
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_with_one_hash_stay_apart() {
        let keys = ["a", "b", "cc", "a", "d", "b", "ee", "cc", "d"].map(str::as_bytes);
        assert_eq!(super::number_by(&keys, |key| key.len() as u32), [0, 1, 2, 0, 3, 1, 4, 2, 3]);
    }
}
