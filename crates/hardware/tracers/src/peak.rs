//! The most memory that the processes held on one GPU at one time.

use std::collections::BTreeMap;

/// Beyond this many stretches of time, neighbours are joined, so that memory stays flat.
const MOST_STRETCHES: usize = 1 << 16;

/// How the memory in use changed within a stretch of time, from where it stood at its start.
#[derive(Clone, Copy, Default)]
struct Growth {
    at_end: i64,
    highest: i64,
}

impl Growth {
    fn extend(&mut self, later: Self) {
        self.highest = self.highest.max(self.at_end.saturating_add(later.highest));
        self.at_end = self.at_end.saturating_add(later.at_end);
    }
}

/// The allocations and releases on one GPU. Threads and processes report them out of order.
#[derive(Default)]
pub struct Peak {
    /// By their start in nanoseconds, without the lowest `shift` bits.
    stretches: BTreeMap<u64, Growth>,
    shift: u32,
}

impl Peak {
    /// Adds an allocation, or a release if `bytes` is negative. Within one stretch, the order of adding counts.
    pub fn add(&mut self, at_ns: u64, bytes: i64) {
        let growth = Growth { at_end: bytes, highest: bytes };
        self.stretches.entry(at_ns >> self.shift).or_default().extend(growth);
        while self.stretches.len() > MOST_STRETCHES {
            self.shift += 1;
            for (start, growth) in std::mem::take(&mut self.stretches) {
                self.stretches.entry(start >> 1).or_default().extend(growth);
            }
        }
    }

    pub fn bytes(&self) -> u64 {
        let mut whole = Growth::default();
        for &growth in self.stretches.values() {
            whole.extend(growth);
        }
        whole.highest.unsigned_abs()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_count_in_the_order_of_their_times() {
        let mut peak = Peak::default();
        for (at_ns, bytes) in [(1, 100), (4, 100), (2, -100), (5, 30)] {
            peak.add(at_ns, bytes);
        }
        assert_eq!(peak.bytes(), 130);
    }

    #[test]
    fn a_brief_peak_survives_the_joining_of_stretches() {
        let mut peak = Peak::default();
        for step in 0..2 * MOST_STRETCHES as u64 {
            let bytes = if step == 1001 { 500 } else { 7 };
            peak.add(20 * step, bytes);
            peak.add(20 * step + 10, -bytes);
        }
        assert_eq!((peak.bytes(), peak.stretches.len() <= MOST_STRETCHES), (500, true));
    }
}
