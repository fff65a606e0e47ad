//! Any number of rows: in memory while they fit, and on disk from then on.

use std::ops::Range;
use std::sync::mpsc;
use std::{io, mem, thread};

use anyhow::{Context, Result};

use crate::order::{self, Entry, KeyOf};
use crate::row::Row;
use crate::spill::Spill;

pub struct Rows {
    /// The most bytes in a batch. Sorting it can take as many again for the keys.
    limit: usize,
    packed: Vec<u8>,
    count: usize,
    spill: Option<Spill>,
}

impl Rows {
    pub fn new(limit: usize) -> Self {
        Self { limit, packed: Vec::new(), count: 0, spill: None }
    }

    /// An empty set of rows with the same memory limit.
    pub fn empty_copy(&self) -> Self {
        Self::new(self.limit)
    }

    /// Adds a packed row. An empty `row` adds nothing.
    pub fn push(&mut self, row: &[u8]) -> Result<()> {
        if self.packed.len() + self.count * size_of::<Entry>() > self.limit {
            self.spill_batch().with_context(disk_trouble)?;
        }
        order::make_room(&mut self.packed, row.len());
        self.packed.extend_from_slice(row);
        self.count += usize::from(!row.is_empty());
        Ok(())
    }

    /// Sorts stably.
    pub fn sorted<'a>(mut self, key_of: &'a KeyOf<'a>) -> Result<Sorted<'a>> {
        let Some(mut spill) = self.spill.take() else {
            return Ok(Sorted::InMemory { order: order::of(&self.packed, key_of), packed: self.packed });
        };
        spill
            .add(&self.packed)
            .and_then(|()| spill.sort_batches(self.packed, key_of))
            .with_context(disk_trouble)?;
        Ok(Sorted::OnDisk { spill, key_of })
    }

    fn spill_batch(&mut self) -> io::Result<()> {
        let spill = self.spill.take().map_or_else(Spill::new, Ok)?;
        self.spill.insert(spill).add(&self.packed)?;
        self.packed.clear();
        self.count = 0;
        Ok(())
    }
}

pub enum Sorted<'a> {
    InMemory { packed: Vec<u8>, order: Vec<Range<usize>> },
    OnDisk { spill: Spill, key_of: &'a KeyOf<'a> },
}

impl Sorted<'_> {
    /// Hands each row to `take`. Fetching them in order is as much work as printing them, so a thread does it.
    pub fn visit(&self, mut take: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        const BLOCK_SIZE: usize = 1 << 17;
        thread::scope(|scope| {
            let (sender, blocks) = mpsc::sync_channel(4);
            let fetcher = thread::Builder::new().spawn_scoped(scope, move || {
                let mut block = Vec::new();
                let fetched = self.fetch(|row| {
                    block.extend_from_slice(row);
                    if block.len() < BLOCK_SIZE {
                        return true;
                    }
                    let full = mem::replace(&mut block, Vec::with_capacity(2 * BLOCK_SIZE));
                    sender.send(full).is_ok()
                });
                // This send fails only if `take` has failed, and then that error is the one to report.
                _ = sender.send(block);
                fetched
            })?;
            for block in blocks {
                for row in Row::all_of(&block) {
                    take(row)?;
                }
            }
            fetcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Hands `take` the packed rows in order, for as long as it returns true.
    fn fetch(&self, mut take: impl FnMut(&[u8]) -> bool) -> Result<()> {
        match self {
            Self::InMemory { packed, order } => {
                for row in order {
                    if !take(&packed[row.clone()]) {
                        break;
                    }
                }
            }
            Self::OnDisk { spill, key_of } => spill.merge(key_of, take).with_context(disk_trouble)?,
        }
        Ok(())
    }
}

fn disk_trouble() -> String {
    let folder = std::env::temp_dir();
    format!(
        "the rows do not fit in memory, and cannot be kept in {} (TMPDIR names another folder)",
        folder.display()
    )
}
