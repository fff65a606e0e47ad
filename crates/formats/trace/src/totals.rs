//! Launches summed by kernel and geometry, and the records that hold those sums.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use records::{Record, Status, field, number};

use crate::activity::{Resources, What};
use crate::geometry::Geometry;
use crate::mangling::demangle;
use crate::part::{BUSY_PART, GPU_PART, JOB_PART, kernel_part};

pub(crate) const NO_LAUNCH: &str = "the trace holds no kernel launch";

/// Whether `record` is one of those of a trace.
pub fn is_trace_record(record: &Record) -> bool {
    let Some(part) = record.text(field::PART) else { return false };
    let has = |name| record.get(name).is_some();
    let is_work = has(field::KERNEL) || has(field::COPY);
    has(field::LAUNCHES) && (is_work || [GPU_PART, JOB_PART, BUSY_PART].contains(&part))
}

#[derive(Clone, Copy, Debug, Default)]
struct Sum {
    launches: u64,
    nanoseconds: u64,
}

impl Sum {
    fn add(&mut self, other: Self) {
        self.launches = self.launches.saturating_add(other.launches);
        self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
    }
}

/// The launches of one run. Its size grows with the number of different kernels and geometries only.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// The names are as they came, so that each is demangled once and not at every launch.
    kernels: HashMap<String, BTreeMap<Option<Geometry>, Sum>>,
    /// The copies and memsets, by their parts.
    copies: BTreeMap<String, Sum>,
}

impl Totals {
    /// Adds one launch of `kernel`, whose name may be mangled.
    pub fn add(&mut self, kernel: &str, geometry: Option<Geometry>, nanoseconds: u64) {
        self.add_many(kernel, geometry, 1, nanoseconds);
    }

    /// Adds `launches` launches that took `nanoseconds` together.
    pub fn add_many(&mut self, kernel: &str, geometry: Option<Geometry>, launches: u64, nanoseconds: u64) {
        if launches == 0 {
            return;
        }
        if let Some(part) = What::kernel(kernel, geometry, Resources::default()).copy_part() {
            return self.add_copies(part, launches, nanoseconds);
        }
        let sum = Sum { launches, nanoseconds };
        match self.kernels.get_mut(kernel) {
            Some(geometries) => geometries.entry(geometry).or_default().add(sum),
            None => {
                self.kernels.insert(kernel.to_owned(), BTreeMap::from([(geometry, sum)]));
            }
        }
    }

    /// Adds `launches` copies or memsets that took `nanoseconds` together.
    pub fn add_other(&mut self, what: What<'_>, launches: u64, nanoseconds: u64) {
        if let Some(part) = what.copy_part() {
            self.add_copies(part, launches, nanoseconds);
        }
    }

    pub(crate) fn add_copies(&mut self, part: String, launches: u64, nanoseconds: u64) {
        self.copies.entry(part).or_default().add(Sum { launches, nanoseconds });
    }

    /// How many kernels were launched.
    pub fn launches(&self) -> u64 {
        self.kernels.values().flat_map(BTreeMap::values).map(|sum| sum.launches).fold(0, u64::saturating_add)
    }

    /// Whether no kernel was launched.
    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty()
    }

    /// A record for each kernel and geometry, the costliest first, then one for each kind of copy, and last the one
    /// for all kernels.
    ///
    /// `run` holds the fields that each record gets, such as `case` and `run_id`. `flaw` says why the trace is
    /// not whole, which makes every record `incomplete`. So does a trace without a launch.
    pub fn records(&self, run: &Record, flaw: Option<&str>) -> Vec<Record> {
        let flaw = flaw.or(self.is_empty().then_some(NO_LAUNCH));
        let mut records = Vec::new();
        let mut all = Sum::default();
        for ((kernel, shape), sum) in self.by_cost() {
            let shape = shape.map(Geometry::spelt);
            let mut record = start_record(run, &kernel_part(&kernel, shape.as_ref()), flaw);
            record.set_text(field::KERNEL, &kernel);
            if let Some(Geometry { grid, block }) = shape {
                record.set_text(field::GRID, &grid);
                record.set_text(field::BLOCK, &block);
            }
            set_times(&mut record, sum, sum.launches);
            record.fill_from(run);
            records.push(record);
            all.add(sum);
        }
        for (part, &sum) in &self.copies {
            let mut record = start_record(run, part, flaw);
            record.set_text(field::COPY, part);
            set_times(&mut record, sum, sum.launches);
            record.fill_from(run);
            records.push(record);
        }
        let mut record = start_record(run, GPU_PART, flaw);
        set_times(&mut record, all, 1);
        record.fill_from(run);
        records.push(record);
        records
    }

    fn by_cost(&self) -> Vec<((String, Option<Geometry>), Sum)> {
        let mut sums: BTreeMap<_, Sum> = BTreeMap::new();
        let names = demangle(self.kernels.keys().map(String::as_str));
        for (kernel, geometries) in names.iter().zip(self.kernels.values()) {
            for (&shape, &sum) in geometries {
                sums.entry((kernel.clone(), shape)).or_default().add(sum);
            }
        }
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.sort_by_key(|(_, sum)| Reverse(sum.nanoseconds));
        sums
    }
}

pub(crate) fn start_record(run: &Record, part: &str, flaw: Option<&str>) -> Record {
    let mut record = Record::default();
    if let Some(case) = run.get(field::CASE) {
        record.set(field::CASE, case);
    }
    record.set_text(field::PART, part);
    match flaw {
        Some(flaw) => record.fail(Status::Incomplete, flaw),
        None => record.set_text(field::STATUS, Status::Ok.name()),
    }
    record
}

/// Sets the count and the times. `time_ms` is the total over `divisor`, to a picosecond.
fn set_times(record: &mut Record, sum: Sum, divisor: u64) {
    record.set_number(field::LAUNCHES, sum.launches);
    if sum.launches == 0 {
        return;
    }
    let divisor = u128::from(divisor);
    let picoseconds = (u128::from(sum.nanoseconds) * 1000 + divisor / 2) / divisor;
    set_milliseconds(record, field::TOTAL_MS, sum.nanoseconds);
    record.set_number(field::TIME_MS, number::shift(&picoseconds.to_string(), -9).unwrap_or_default());
}

pub(crate) fn set_milliseconds(record: &mut Record, name: &str, nanoseconds: u64) {
    record.set_number(name, number::shift(&nanoseconds.to_string(), -6).unwrap_or_default());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(totals: &Totals, flaw: Option<&str>) -> Vec<String> {
        let mut run = Record::default();
        run.set_text(field::CASE, "job");
        run.set_text(field::RUN_ID, "r1");
        let mut text = Vec::new();
        for record in totals.records(&run, flaw) {
            assert!(is_trace_record(&record));
            records::write_json(&mut text, record.iter()).unwrap();
        }
        String::from_utf8(text).unwrap().lines().map(str::to_owned).collect()
    }

    #[test]
    fn launches_are_summed_by_kernel_and_geometry() {
        let shape = Some(Geometry { grid: [6, 1, 1], block: [128, 2, 1] });
        let mut totals = Totals::default();
        totals.add("fill", None, 500);
        totals.add("_Z3addv", shape, 1000);
        totals.add_many("add()", shape, 2, 3000);
        totals.add_many("never", None, 0, 0);
        let expected = [
            r#"{"case":"job","part":"add() <<<6x1x1, 128x2x1>>>","status":"ok","kernel":"add()","grid":"6x1x1","block":"128x2x1","launches":3,"total_ms":0.004,"time_ms":0.001333333,"run_id":"r1"}"#,
            r#"{"case":"job","part":"fill","status":"ok","kernel":"fill","launches":1,"total_ms":0.0005,"time_ms":0.0005,"run_id":"r1"}"#,
            r#"{"case":"job","part":"gpu","status":"ok","launches":4,"total_ms":0.0045,"time_ms":0.0045,"run_id":"r1"}"#,
        ];
        assert_eq!(lines(&totals, None), expected);
        for line in lines(&totals, Some("records were dropped")) {
            assert!(line.contains(r#""status":"incomplete","error":"records were dropped""#), "{line}");
        }
    }

    #[test]
    fn a_trace_without_a_launch_is_incomplete() {
        let expected = r#"{"case":"job","part":"gpu","status":"incomplete","error":"the trace holds no kernel launch","launches":0,"run_id":"r1"}"#;
        assert_eq!(lines(&Totals::default(), None), [expected]);
    }
}
