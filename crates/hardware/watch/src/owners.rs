//! Sorts the processes that a device lists into ours and others'.
//!
//! In a container the listed ids may be the host's, which match nothing. Those processes are counted instead: if
//! there are more of them than we have processes with the device open, somebody else is there.

use std::collections::HashMap;

use crate::processes::{Owner, ProcessTable, Unlisted};

/// The processes that a device listed at one moment.
#[derive(Clone, Debug, Default)]
pub struct DeviceProcesses {
    /// These processes are certainly ours.
    pub ours: Vec<u32>,
    /// These processes are certainly not ours.
    pub others: Vec<u32>,
    /// These processes may be ours or not. One id can stand for several processes.
    pub unknown: Vec<u32>,
    /// Our processes that may be among the unknown.
    pub unlisted: Unlisted,
    /// One of these processes has been there longest.
    pub longest_running: Vec<u32>,
}

impl DeviceProcesses {
    pub fn is_listed(&self, pid: u32) -> bool {
        [&self.ours, &self.others, &self.unknown].iter().any(|pids| pids.contains(&pid))
    }

    pub fn may_have_ours(&self) -> bool {
        !self.ours.is_empty() || !self.unknown.is_empty()
    }

    /// Whether a process that is not ours has come since the moment `before`.
    pub fn has_new_foreign_since(&self, before: &Self) -> bool {
        self.others.iter().any(|&pid| !before.is_listed(pid))
            || (self.unknown.len() > before.unknown.len()
                && self.foreign_among_unknown() > before.foreign_among_unknown())
    }

    /// How many of the unknown processes cannot be ours.
    pub fn foreign_among_unknown(&self) -> usize {
        self.unknown.len().saturating_sub(self.unlisted.all)
    }

    /// How many processes are not ours.
    pub fn foreign_count(&self) -> usize {
        self.others.len() + self.foreign_among_unknown()
    }
}

/// The owner of each process, for as long as it is listed.
#[derive(Default)]
pub struct Owners {
    known: HashMap<u32, Owner>,
    /// The processes in the order of their coming. Those that were first seen together share an entry.
    arrivals: Vec<Vec<u32>>,
    /// Whether none of our processes had the device open at the last call.
    were_we_absent: bool,
}

impl Owners {
    /// Sorts the processes that `list` gives.
    pub fn sort(
        &mut self,
        mut list: impl FnMut() -> Vec<u32>,
        machine: &impl ProcessTable,
    ) -> DeviceProcesses {
        let mut listed = list();
        self.known.retain(|pid, _| listed.contains(pid));
        let new: Vec<u32> = listed.iter().copied().filter(|pid| !self.known.contains_key(pid)).collect();
        for &pid in &new {
            self.known.insert(pid, machine.owner_of(pid));
        }
        let mut processes = DeviceProcesses::default();
        if self.known.values().any(|&owner| owner == Owner::Unknown) {
            processes.unlisted = machine.unlisted(&listed);
            // A process of ours that left after the listing is missing from the count, so it must leave the list too.
            let still_listed = list();
            listed.retain(|pid| still_listed.contains(pid));
        }
        let are_we_absent =
            processes.unlisted.all == 0 && self.known.values().any(|&owner| owner == Owner::Unknown);
        for pid in listed {
            let Some(owner) = self.known.get_mut(&pid) else { continue };
            // A process of ours can stay in the list for a moment after its end, so it gets a second look.
            if *owner == Owner::Unknown && are_we_absent && (new.contains(&pid) || self.were_we_absent) {
                *owner = Owner::Other;
            }
            match owner {
                Owner::We => processes.ours.push(pid),
                Owner::Other => processes.others.push(pid),
                Owner::Unknown => processes.unknown.push(pid),
            }
        }
        processes.longest_running = self.longest_running(new);
        self.were_we_absent = are_we_absent;
        if are_we_absent {
            processes.unlisted = Unlisted { all: processes.unknown.len(), measured: processes.unknown.len() };
        }
        processes
    }

    /// Notes the `new` processes, and returns those that came first. In a tie ours are taken to be the younger.
    fn longest_running(&mut self, new: Vec<u32>) -> Vec<u32> {
        self.arrivals.push(new);
        self.arrivals.retain_mut(|pids| {
            pids.retain(|pid| self.known.contains_key(pid));
            !pids.is_empty()
        });
        let mut longest_running = self.arrivals.first().cloned().unwrap_or_default();
        if longest_running.iter().any(|pid| self.known[pid] != Owner::We) {
            longest_running.retain(|pid| self.known[pid] != Owner::We);
        }
        longest_running
    }

    /// Whether a process is listed that has outlived ours, and the next call will tell whose it is.
    pub fn needs_second_look(&self) -> bool {
        self.were_we_absent && self.known.values().any(|&owner| owner == Owner::Unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A container that is shown the host's ids, with this many processes of ours on the device.
    struct Container(usize);

    impl ProcessTable for Container {
        fn owner_of(&self, _: u32) -> Owner {
            Owner::Unknown
        }

        fn unlisted(&self, _: &[u32]) -> Unlisted {
            Unlisted { all: self.0, measured: self.0 }
        }
    }

    #[test]
    fn ids_that_match_nothing_are_counted() {
        let mut owners = Owners::default();
        let mut sort = |listed: &[u32], ours| {
            let processes = owners.sort(|| listed.to_vec(), &Container(ours));
            (processes.others.clone(), processes.foreign_among_unknown())
        };
        assert_eq!(sort(&[7], 0), (vec![7], 0), "it was there before us");
        assert_eq!(sort(&[7, 8], 1), (vec![7], 0));
        assert_eq!(sort(&[7, 8, 9], 1), (vec![7], 1), "one of two is not ours");
        assert_eq!(sort(&[7, 8, 9], 0), (vec![7], 0), "ours may not have left the list yet");
        assert_eq!(sort(&[7, 9], 0), (vec![7, 9], 0));
    }
}
