//! Passes each job's output on whole: as jobs finish, or in the order of the input.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write};
use std::ops::Range;

use cli::Output;

use crate::spool::{Archive, Spool};

/// Where one stream of a finished job is kept.
enum Stored {
    Spooled(Spool),
    Archived(Range<u64>),
}

impl Stored {
    fn move_to(&mut self, archive: &mut Archive) -> io::Result<()> {
        if let Self::Spooled(spool) = self {
            *self = Self::Archived(archive.add(spool)?);
        }
        Ok(())
    }

    fn copy_to(&mut self, archive: &mut Archive, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Spooled(spool) => io::copy(&mut spool.reader()?, out).map(drop),
            Self::Archived(range) => archive.copy_to(range, out),
        }
    }
}

struct Streams {
    stdout: Stored,
    stderr: Stored,
}

pub struct Emitter {
    /// This is `None` once a write to stdout has failed.
    out: Option<Output>,
    /// The first failure to pass on a job's stderr. It is no reason to lose results, so it waits for the end.
    stderr_error: Option<io::Error>,
    keeps_order: bool,
    /// With `--keep-order`, the job at this position is the next to be printed.
    next_position: u64,
    /// These jobs finished before their turn.
    early: BTreeMap<u64, Streams>,
    archive: Archive,
}

impl Emitter {
    pub fn new(keeps_order: bool) -> io::Result<Self> {
        Ok(Self {
            out: Some(Output::stdout()?),
            stderr_error: None,
            keeps_order,
            next_position: 0,
            early: BTreeMap::new(),
            archive: Archive::default(),
        })
    }

    /// Takes the output of the job at `position` in input order. After an error the pool should stop, and go on
    /// handing in the jobs that finish.
    pub fn emit(&mut self, position: u64, stdout: Spool, stderr: Spool) -> io::Result<()> {
        let streams = Streams { stdout: Stored::Spooled(stdout), stderr: Stored::Spooled(stderr) };
        if !self.keeps_order {
            return self.print(streams);
        }
        if position != self.next_position {
            // What does not fit in the archive stays in its spool, and is printed all the same.
            let streams = self.early.entry(position).or_insert(streams);
            streams.stdout.move_to(&mut self.archive)?;
            return streams.stderr.move_to(&mut self.archive);
        }
        self.print(streams)?;
        self.next_position += 1;
        while let Some(streams) = self.early.remove(&self.next_position) {
            self.print(streams)?;
            self.next_position += 1;
        }
        if self.early.is_empty() {
            self.archive.clear();
        }
        Ok(())
    }

    /// Prints what still waits behind jobs that never ran.
    pub fn finish(mut self) -> io::Result<()> {
        while let Some((_, streams)) = self.early.pop_first() {
            self.print(streams)?;
        }
        if let Some(out) = self.out {
            out.finish()?;
        }
        match self.stderr_error {
            // Whoever closes stderr does not want to read it.
            Some(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(io::Error::other(format!("cannot write a job's stderr: {error}")))
            }
            _ => Ok(()),
        }
    }

    fn print(&mut self, mut streams: Streams) -> io::Result<()> {
        let Some(mut out) = self.out.take() else { return Ok(()) };
        if let Err(error) = streams.stderr.copy_to(&mut self.archive, &mut io::stderr()) {
            self.stderr_error.get_or_insert(error);
        }
        streams.stdout.copy_to(&mut self.archive, &mut out)?;
        out.flush()?;
        self.out = Some(out);
        Ok(())
    }
}
