//! What a merge needs to know of a file's entries, so that each is split into cells only once.

use crate::cache::Cache;
use crate::problems;
use crate::row::Row;
use crate::workspace::Workspace;

pub struct Entry {
    /// Where its key starts in [`Digest::texts`]. Its algorithm follows.
    start: usize,
    key_length: u32,
    algorithm_length: u32,
    pub index: u32,
    pub is_plain: bool,
    /// The time is infinite if the entry has none.
    pub time: f64,
    pub workspace: Workspace,
}

#[derive(Default)]
pub struct Digest {
    texts: Vec<u8>,
    pub entries: Vec<Entry>,
    /// The line of each damaged row, with the cause.
    pub damaged: Vec<(usize, String)>,
}

impl Digest {
    pub fn of(cache: &Cache) -> Self {
        let mut digest = Self { entries: Vec::with_capacity(cache.lines.len()), ..Self::default() };
        for row in Row::all(cache) {
            let workspace = row.workspace();
            let inverted = || (workspace.min > workspace.max).then(|| "ws_min is above ws_max".into());
            if let Some(damage) = row.damage().or_else(|| problems::cut_short(&row)).or_else(inverted) {
                digest.damaged.push((row.index, damage));
                continue;
            }
            let (start, texts) = (digest.texts.len(), &mut digest.texts);
            row.header.write_key(|column| row.at(column), texts);
            for (name, value) in row.header.features_of(|column| row.at(column)) {
                texts.extend([name, "=", value, ","].into_iter().flat_map(str::bytes));
            }
            let middle = texts.len();
            for &column in &row.header.algorithm {
                texts.extend_from_slice(row.at(column).as_bytes());
                texts.push(b'\n');
            }
            digest.entries.push(Entry {
                start,
                key_length: (middle - start) as u32,
                algorithm_length: (texts.len() - middle) as u32,
                index: row.index as u32,
                is_plain: row.is_plain(),
                time: row.time().unwrap_or(f64::INFINITY),
                workspace,
            });
        }
        digest
    }

    pub fn key(&self, entry: &Entry) -> &[u8] {
        &self.texts[entry.start..][..entry.key_length as usize]
    }

    pub fn algorithm(&self, entry: &Entry) -> &[u8] {
        &self.texts[entry.start + entry.key_length as usize..][..entry.algorithm_length as usize]
    }
}
