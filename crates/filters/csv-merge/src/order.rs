//! Sorts the rows that are in memory.

use std::ops::Range;

use crate::row::Row;

/// Appends the bytes by which a row sorts, or says with `false` that the row is to be left out. No row's bytes
/// may be the start of another's.
pub type KeyOf<'a> = dyn Fn(Row<'_>, &mut Vec<u8>) -> bool + Sync + 'a;

const HEAD_BYTES: usize = size_of::<u128>();
/// Up to this many keys are compared whole, since they fit the cache.
const FEW: usize = 32;

/// A row while it is sorted.
pub struct Entry {
    /// The part of the key that is being compared.
    head: u128,
    /// Where the rest of the key starts.
    key: usize,
    /// Where the row is in its batch, which is far smaller than 4 GiB.
    row: Range<u32>,
}

/// Where each row of `packed` is, in the order of their keys, and of their places where those are equal.
pub fn of(packed: &[u8], key_of: &KeyOf<'_>) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    let mut entries = Vec::new();
    let mut start = 0;
    for row in Row::all_of(packed) {
        make_room(&mut keys, row.bytes().len());
        make_room(&mut entries, 1);
        let key = keys.len();
        let end = start + row.bytes().len() as u32;
        if key_of(row, &mut keys) {
            keys.extend_from_slice(row.place());
            entries.push(Entry { head: 0, key, row: start..end });
        } else {
            keys.truncate(key);
        }
        start = end;
    }
    keys.extend([0; HEAD_BYTES]);
    sort(&mut entries, &keys);
    drop(keys);
    entries.iter().map(|entry| entry.row.start as usize..entry.row.end as usize).collect()
}

/// Sorts `entries` by their keys.
///
/// Cases share long beginnings, and fetching two keys for each comparison misses the cache. So entries are
/// sorted by a piece of the key that they carry, and those that tie by the next piece. Keys need no end, since
/// any two differ before it.
fn sort(entries: &mut [Entry], keys: &[u8]) {
    let mut ties = vec![entries];
    while let Some(entries) = ties.pop() {
        if entries.len() <= FEW {
            entries.sort_unstable_by_key(|entry| &keys[entry.key..]);
            continue;
        }
        for entry in &mut *entries {
            entry.head = keys[entry.key..].first_chunk().map_or(0, |head| u128::from_be_bytes(*head));
            entry.key += HEAD_BYTES;
        }
        entries.sort_unstable_by_key(|entry| entry.head);
        ties.extend(entries.chunk_by_mut(|a, b| a.head == b.head).filter(|tie| tie.len() > 1));
    }
}

/// Grows by an eighth where `Vec` would double, since `ulimit -v` counts memory that is never touched.
pub fn make_room<T>(items: &mut Vec<T>, more: usize) {
    if items.capacity() - items.len() < more {
        items.reserve_exact(more + items.len() / 8);
    }
}
