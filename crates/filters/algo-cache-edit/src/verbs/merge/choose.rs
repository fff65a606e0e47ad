//! Which entry of each key a merge keeps.

use anyhow::{Result, ensure};
use cli::note;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::digest::{Digest, Entry};
use super::keys;
use crate::args::Merge;
use crate::cache::Cache;
use crate::row::Row;
use crate::workspace::{Stored, Workspace};

const MOST_CONFLICTS: usize = 20;
const MOST_RANGES: usize = 1024;

#[derive(Clone, Copy)]
pub struct Kept<'a> {
    pub file: u32,
    pub entry: &'a Entry,
    pub workspace: Workspace,
    /// Whether its line can be copied.
    pub is_verbatim: bool,
}

impl Kept<'_> {
    fn with_range(self, workspace: Workspace) -> Self {
        Self { workspace, is_verbatim: self.is_verbatim && workspace == self.workspace, ..self }
    }
}

/// The entries of one key.
#[derive(Default)]
struct Group {
    /// The places of the kept entries in the output.
    kept: SmallVec<[u32; 2]>,
    is_repeated: bool,
    has_conflict: bool,
}

struct Chooser<'a> {
    caches: &'a [Cache],
    digests: &'a [Digest],
    options: &'a Merge,
    kept: Vec<Kept<'a>>,
    conflicts: usize,
}

/// The digest of each cache. A damaged row is an error, unless it is to be left out.
pub fn digests(caches: &[Cache], options: &Merge) -> Result<Vec<Digest>> {
    let digests: Vec<Digest> = caches.par_iter().map(Digest::of).collect();
    for (cache, digest) in caches.iter().zip(&digests) {
        for damage in digest.damaged.iter().map(|(index, cause)| cache.error(*index, cause)) {
            ensure!(options.drop_damaged, "{damage}; --drop-damaged leaves such rows out");
            note!("{damage}; left out");
        }
    }
    Ok(digests)
}

/// The entries to keep, in the order in which their keys first came.
pub fn entries<'a>(caches: &'a [Cache], digests: &'a [Digest], options: &'a Merge) -> Result<Vec<Kept<'a>>> {
    let count: usize = digests.iter().map(|digest| digest.entries.len() + digest.damaged.len()).sum();
    let mut chooser = Chooser { caches, digests, options, kept: Vec::with_capacity(count), conflicts: 0 };
    let mut keys = Vec::with_capacity(count);
    keys.extend(digests.iter().flat_map(|digest| digest.entries.iter().map(|entry| digest.key(entry))));
    let mut numbers = keys::number(&keys).into_iter();
    drop(keys);
    let mut groups: Vec<Group> = Vec::with_capacity(count);
    for (file, digest) in (0..).zip(digests) {
        for (entry, number) in digest.entries.iter().zip(&mut numbers) {
            groups.resize_with(groups.len().max(number as usize + 1), Group::default);
            let new = Kept { file, entry, workspace: entry.workspace, is_verbatim: entry.is_plain };
            chooser.add(&mut groups[number as usize], new)?;
        }
    }
    let repeated = groups.iter().filter(|group| group.is_repeated).count();
    let conflicting = groups.iter().filter(|group| group.has_conflict).count();
    let unlisted =
        if chooser.conflicts > MOST_CONFLICTS && !options.all { " (--all lists every conflict)" } else { "" };
    note!(
        "{count} entries became {}; {repeated} keys were repeated, {conflicting} with conflicting algorithms{unlisted}",
        chooser.kept.len()
    );
    Ok(chooser.kept)
}

impl<'a> Chooser<'a> {
    fn algorithm(&self, kept: Kept<'a>) -> &'a [u8] {
        self.digests[kept.file as usize].algorithm(kept.entry)
    }

    fn add(&mut self, group: &mut Group, new: Kept<'a>) -> Result<()> {
        let (cache, index) = (&self.caches[new.file as usize], new.entry.index as usize);
        ensure!(
            group.kept.len() < MOST_RANGES,
            cache.error(index, format!("more than the limit of {MOST_RANGES} workspace ranges for one key"))
        );

        let ranges: SmallVec<[Workspace; 2]> =
            group.kept.iter().map(|&place| self.kept[place as usize].workspace).collect();
        group.is_repeated |= ranges.iter().any(|range| range.overlaps(new.workspace));
        let is_same = |at: usize| self.algorithm(self.kept[group.kept[at] as usize]) == self.algorithm(new);
        match new.workspace.store(&ranges, is_same) {
            Stored::Replaces(at, workspace) => {
                let place = group.kept[at] as usize;
                let old = self.kept[place];
                let rest: SmallVec<[Workspace; 2]> = old.workspace.around(workspace).collect();
                // Entries compete only if one of them would be left without any size.
                let has_conflict = rest.is_empty() && !is_same(at);
                let is_taken = match cache.header_of(index).workspace {
                    Some(_) => !has_conflict,
                    None => new.entry.time < old.entry.time,
                };
                if has_conflict {
                    group.has_conflict = true;
                    self.report(if is_taken { [new, old] } else { [old, new] });
                }
                if is_taken {
                    self.kept[place] = new.with_range(workspace);
                }
                for range in rest {
                    self.append(group, old.with_range(range));
                }
            }
            Stored::Extends(at, workspace) => {
                let below = &mut self.kept[group.kept[at] as usize];
                *below = below.with_range(workspace);
            }
            Stored::Appended(workspace) => self.append(group, new.with_range(workspace)),
        }
        Ok(())
    }

    fn append(&mut self, group: &mut Group, kept: Kept<'a>) {
        group.kept.push(self.kept.len() as u32);
        self.kept.push(kept);
    }

    fn report(&mut self, entries: [Kept<'a>; 2]) {
        self.conflicts += 1;
        if self.conflicts <= MOST_CONFLICTS || self.options.all {
            let rows =
                entries.map(|kept| Row::new(&self.caches[kept.file as usize], kept.entry.index as usize));
            let [winner, loser] = rows.each_ref().map(|row| {
                let time = row
                    .header
                    .time
                    .map(|column| format!(", {} {}", row.header.names[column], row.at(column)))
                    .unwrap_or_default();
                format!("{} ({}{time})", cli::excerpt(&row.algorithm(), 60), row.place())
            });
            note!("conflict: {}: {winner} wins over {loser}", rows[0].title());
        }
    }
}
