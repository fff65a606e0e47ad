//! Passes each job's output on whole: as jobs finish, or in the order of the input.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use cli::{Output, Progress};

use crate::spool::{Parking, Spool};

pub struct Emitter {
    out: Output,
    /// With `--keep-order`, the position that is due.
    due: Option<u64>,
    parked: BTreeMap<u64, [Range<u64>; 2]>,
    parking: Parking,
}

impl Emitter {
    pub fn new(keep_order: bool) -> io::Result<Self> {
        Ok(Self {
            out: Output::stdout()?,
            due: keep_order.then_some(0),
            parked: BTreeMap::new(),
            parking: Parking::default(),
        })
    }

    /// Takes the output of the job at `position` in input order.
    pub fn emit(
        &mut self,
        position: u64,
        stdout: Spool,
        stderr: Spool,
        progress: &Progress,
    ) -> io::Result<()> {
        if self.due.is_some_and(|due| due != position) {
            self.parked.insert(position, [self.parking.park(stdout)?, self.parking.park(stderr)?]);
            return Ok(());
        }
        progress.suspend(|| {
            // A closed stderr is no reason to lose results.
            let _ = stderr.copy_to(&mut io::stderr());
            stdout.copy_to(&mut self.out)?;
            self.out.flush()?;
            while let Some(due) = &mut self.due {
                *due += 1;
                let Some(ranges) = self.parked.remove(due) else { break };
                self.unpark(ranges)?;
            }
            if self.parked.is_empty() {
                self.parking.clear();
            }
            Ok(())
        })
    }

    /// Emits what still waits behind jobs that never ran.
    pub fn finish(mut self) -> io::Result<()> {
        for ranges in std::mem::take(&mut self.parked).into_values() {
            self.unpark(ranges)?;
        }
        self.out.finish()
    }

    fn unpark(&mut self, [stdout, stderr]: [Range<u64>; 2]) -> io::Result<()> {
        let _ = self.parking.copy_to(stderr, &mut io::stderr());
        self.parking.copy_to(stdout, &mut self.out)?;
        self.out.flush()
    }
}
