//! Which entry of each key a merge keeps.

use anyhow::{Result, bail, ensure};
use cli::note;
use foldhash::{HashMap, HashMapExt};
use smallvec::SmallVec;

use crate::args::Merge;
use crate::cache::{Cache, Role};
use crate::formats::{Stored, Workspace};
use crate::row::Row;

const MOST_CONFLICTS: usize = 20;
const MOST_RANGES: usize = 1024;

#[derive(Clone, Copy)]
pub struct Kept {
    pub file: usize,
    pub index: usize,
    pub workspace: Workspace,
    /// Whether its line can be copied.
    pub is_verbatim: bool,
}

/// The entries of one key.
#[derive(Default)]
struct Group {
    /// Places in the output.
    kept: SmallVec<[u32; 2]>,
    /// The last file that had this key, and the ranges that its consumer would load from it.
    file: u32,
    loaded: SmallVec<[Workspace; 1]>,
    is_repeated: bool,
    has_conflict: bool,
}

struct Chooser<'a> {
    caches: &'a [Cache],
    options: &'a Merge,
    kept: Vec<Kept>,
    conflicts: usize,
}

/// In the order in which their keys first came.
pub fn entries(caches: &[Cache], options: &Merge) -> Result<Vec<Kept>> {
    let count: usize = caches.iter().map(|cache| cache.with_role(Role::Entry).count()).sum();
    let mut chooser = Chooser { caches, options, kept: Vec::new(), conflicts: 0 };
    let (mut numbers, mut groups): (HashMap<Box<[u8]>, u32>, Vec<Group>) =
        (HashMap::with_capacity(count), Vec::new());
    for (file, row) in
        caches.iter().enumerate().flat_map(|(file, cache)| cache.rows().map(move |row| (file, row)))
    {
        let workspace = row.workspace();
        let is_last = || row.cache.line_end(row.index).is_empty();
        let cut = || {
            row.header
                .format
                .row_fault(&row)
                .filter(|(effect, _)| *effect == crate::problems::Effect::Torn)
                .map(|(_, cause)| cause)
        };
        match row.damage().or_else(|| is_last().then(cut).flatten()) {
            Some(damage) if options.drop_damaged => note!("{}; left out", row.error(damage)),
            Some(damage) => bail!("{}; --drop-damaged leaves such rows out", row.error(damage)),
            None if workspace.min > workspace.max => {
                note!("{}", row.error("ws_min is above ws_max, so it is never loaded; left out"))
            }
            None => {
                let number = *numbers.entry(row.key().into()).or_insert(groups.len() as u32) as usize;
                groups.resize_with(groups.len().max(number + 1), Group::default);
                chooser.add(
                    &mut groups[number],
                    &row,
                    Kept { file, index: row.index, workspace, is_verbatim: row.is_plain() },
                )?;
            }
        }
    }
    let [repeated, conflicting] = [|group: &&Group| group.is_repeated, |group: &&Group| group.has_conflict]
        .map(|test| groups.iter().filter(test).count());
    let unlisted =
        if chooser.conflicts > MOST_CONFLICTS && !options.all { " (--all lists every conflict)" } else { "" };
    note!(
        "{count} entries became {}; {repeated} keys were repeated, {conflicting} with conflicting algorithms{unlisted}",
        chooser.kept.len()
    );
    Ok(chooser.kept)
}

impl<'a> Chooser<'a> {
    fn row(&self, place: u32) -> Row<'a> {
        let kept = self.kept[place as usize];
        self.caches[kept.file].row(kept.index)
    }

    fn add(&mut self, group: &mut Group, row: &Row<'_>, new: Kept) -> Result<()> {
        if std::mem::replace(&mut group.file, new.file as u32) != new.file as u32 {
            group.loaded.clear();
        }
        let is_shadowed = group.loaded.iter().any(|earlier| earlier.overlaps(new.workspace));
        group.loaded.extend((!is_shadowed).then_some(new.workspace));
        ensure!(
            group.kept.len() < MOST_RANGES,
            row.error(format!("more than the limit of {MOST_RANGES} workspace ranges for one key"))
        );

        let ranges: SmallVec<[Workspace; 2]> =
            group.kept.iter().map(|&place| self.kept[place as usize].workspace).collect();
        let rival = ranges
            .iter()
            .position(|range| range.overlaps(new.workspace))
            .map(|at| (group.kept[at], self.row(group.kept[at])));
        let is_same = |other: &Row<'_>| {
            other.header.algorithm.iter().map(|&column| other.at(column)).eq(row
                .header
                .algorithm
                .iter()
                .map(|&column| row.at(column)))
        };
        let mut is_taken = false;
        match &rival {
            Some((place, rival)) if row.header.workspace.is_none() => {
                is_taken = row.time().is_some_and(|time| rival.time().is_none_or(|rivals| time < rivals));
                if is_taken {
                    self.kept[*place as usize] = new;
                }
            }
            Some((place, rival))
                if is_shadowed
                    || (self.kept[*place as usize].workspace == new.workspace && !is_same(rival)) => {}
            _ => {
                let with = |workspace: Workspace| Kept {
                    workspace,
                    is_verbatim: new.is_verbatim && workspace == new.workspace,
                    ..new
                };
                match new.workspace.store(&ranges, |at| is_same(&self.row(group.kept[at]))) {
                    Stored::Replaces(at, workspace) => {
                        (self.kept[group.kept[at] as usize], is_taken) = (with(workspace), true)
                    }
                    Stored::Extends(at, workspace) => {
                        let below = &mut self.kept[group.kept[at] as usize];
                        (below.workspace, below.is_verbatim) = (workspace, false);
                    }
                    Stored::Appended(workspace) => {
                        group.kept.push(self.kept.len() as u32);
                        self.kept.push(with(workspace));
                    }
                }
            }
        }
        group.is_repeated |= rival.is_some();
        if let Some((_, rival)) = rival.filter(|(_, rival)| !is_same(rival)) {
            group.has_conflict = true;
            self.report(if is_taken { [row, &rival] } else { [&rival, row] });
        }
        Ok(())
    }

    fn report(&mut self, rows: [&Row<'_>; 2]) {
        self.conflicts += 1;
        if self.conflicts <= MOST_CONFLICTS || self.options.all {
            let [winner, loser] = rows.map(|row| {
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
