//! Any number of events, taken in any order and given back by their starts, in little memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

/// So many events, 6 MiB of them, are sorted in memory and written out as one run.
const RUN_LENGTH: usize = 1 << 18;
/// So many events of each run are in memory while the runs are merged.
const BLOCK_LENGTH: usize = 1 << 10;

/// An activity, with indices in place of all that it shares with others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub start_ns: u64,
    pub end_ns: u64,
    pub kind: usize,
    pub lane: usize,
}

impl Event {
    pub fn duration_ns(self) -> u64 {
        self.end_ns - self.start_ns
    }
}

/// An event as it is sorted and stored. The two indices share the last word.
type Packed = [u64; 3];

#[derive(Debug, Default)]
pub struct Events {
    latest: Vec<Packed>,
    /// A file without a name, which holds the sorted runs one after another.
    file: Option<File>,
    runs: usize,
}

impl Events {
    /// After an error the events that could not be written are gone.
    pub fn push(&mut self, event: Event) -> io::Result<()> {
        self.latest.push([event.start_ns, event.end_ns, (event.kind as u64) << 32 | event.lane as u64]);
        if self.latest.len() < RUN_LENGTH {
            return Ok(());
        }
        let written = self.write_run();
        self.latest.clear();
        written
    }

    fn write_run(&mut self) -> io::Result<()> {
        self.latest.sort();
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all(bytemuck::cast_slice(&self.latest))?;
        self.runs += 1;
        Ok(())
    }

    /// Calls `visit` for each event, in the order of their starts.
    pub fn for_each(&self, mut visit: impl FnMut(Event)) -> io::Result<()> {
        let mut latest = self.latest.clone();
        latest.sort_by(|a, b| b.cmp(a));
        let mut runs = vec![Run { block: latest, unread: 0..0 }];
        for run in 0..self.runs {
            runs.push(Run { block: Vec::new(), unread: run * RUN_LENGTH..(run + 1) * RUN_LENGTH });
        }
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            heads.extend(run.next(self.file.as_ref())?.map(|packed| Reverse((packed, index))));
        }
        while let Some(mut head) = heads.peek_mut() {
            let Reverse(([start_ns, end_ns, indices], index)) = *head;
            visit(Event { start_ns, end_ns, kind: (indices >> 32) as usize, lane: indices as u32 as usize });
            match runs[index].next(self.file.as_ref())? {
                Some(packed) => *head = Reverse((packed, index)),
                None => drop(PeekMut::pop(head)),
            }
        }
        Ok(())
    }
}

/// What is left of a sorted run.
struct Run {
    /// The next events, the earliest last.
    block: Vec<Packed>,
    /// The positions in the file of those that follow them.
    unread: std::ops::Range<usize>,
}

impl Run {
    fn next(&mut self, file: Option<&File>) -> io::Result<Option<Packed>> {
        if self.block.is_empty()
            && !self.unread.is_empty()
            && let Some(file) = file
        {
            self.block.resize(BLOCK_LENGTH, Packed::default());
            let offset = self.unread.start * size_of::<Packed>();
            file.read_exact_at(bytemuck::cast_slice_mut(&mut self.block), offset as u64)?;
            self.block.reverse();
            self.unread.start += BLOCK_LENGTH;
        }
        Ok(self.block.pop())
    }
}
