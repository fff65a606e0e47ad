//! What a record of a trace says besides the metric.

use std::ops::AddAssign;

use records::{Record, field, number};

use super::sample::text;
use crate::model::{Part, Traits};

/// What one run says of a kernel, a kind of copy or the whole job. The fields are those of its record.
#[derive(Clone, Copy, Default)]
#[expect(missing_docs, reason = "`records::field` explains each")]
pub struct Reading {
    pub launches: u64,
    pub bytes: f64,
    /// Whether it ran on a GPU that the job waits for.
    pub is_on_counted_gpu: bool,
    pub steady_launches: f64,
    pub steady_ms: f64,
    pub idle_ms: f64,
    pub overlap_ms: f64,
    pub graph_launches: Option<f64>,
    pub syncs: Option<f64>,
    pub peak_device_mib: Option<f64>,
}

impl Reading {
    fn of(record: &Record) -> Result<Self, String> {
        let figure = |name: &str| {
            let parse = |text| number::to_f64(text).ok_or_else(|| number::complaint(name, text));
            text(record, name).map(parse).transpose()
        };
        let launches = text(record, field::LAUNCHES).unwrap_or("0");
        let not_whole = |_| format!("column \"{}\": {launches} is not a whole number", field::LAUNCHES);
        Ok(Self {
            launches: launches.parse().map_err(not_whole)?,
            bytes: figure(field::BYTES)?.unwrap_or(0.0),
            is_on_counted_gpu: text(record, field::STEADY_LAUNCHES).is_some(),
            steady_launches: figure(field::STEADY_LAUNCHES)?.unwrap_or(0.0),
            steady_ms: figure(field::STEADY_MS)?.unwrap_or(0.0),
            idle_ms: figure(field::IDLE_MS)?.unwrap_or(0.0),
            overlap_ms: figure(field::OVERLAP_MS)?.unwrap_or(0.0),
            graph_launches: figure(field::GRAPH_LAUNCHES)?,
            syncs: figure(field::SYNCS)?,
            peak_device_mib: figure(field::PEAK_DEVICE_MIB)?,
        })
    }

    /// Whether the steady time leaves all its launches out as start-up.
    pub fn is_start_up(&self) -> bool {
        self.is_on_counted_gpu && self.steady_launches == 0.0
    }

    /// The factor that turns its steady times into those of `count` launches.
    pub fn scale_to(&self, count: Option<f64>) -> f64 {
        count.map_or(1.0, |count| count / self.steady_launches.max(1.0))
    }
}

/// Adds the work of another geometry.
impl AddAssign for Reading {
    fn add_assign(&mut self, other: Self) {
        self.launches = self.launches.saturating_add(other.launches);
        self.bytes += other.bytes;
        self.is_on_counted_gpu |= other.is_on_counted_gpu;
        self.steady_launches += other.steady_launches;
        self.steady_ms += other.steady_ms;
        self.idle_ms += other.idle_ms;
        self.overlap_ms += other.overlap_ms;
    }
}

/// The readings of one series. Each sample's source has an index into them.
#[derive(Clone, Default)]
pub struct Readings {
    pub runs: Vec<Reading>,
    /// The field `stretch` of each of `runs`, if the series is of a whole job.
    pub stretches: Vec<Option<Box<str>>>,
    pub traits: Traits,
}

impl Readings {
    /// Adds what `record` says of `part`, and gives its index.
    pub fn read(&mut self, record: &Record, part: Part<&str>) -> Result<usize, String> {
        if part == Part::Job {
            self.stretches.push(text(record, field::STRETCH).map(Into::into));
        }
        Ok(self.add(Reading::of(record)?, |name| text(record, name)))
    }

    /// Adds a reading whose record has the texts that `text_of` gives, and gives its index.
    pub fn add<'a>(&mut self, reading: Reading, text_of: impl Fn(&str) -> Option<&'a str>) -> usize {
        if self.runs.is_empty() {
            self.traits = Traits::new(text_of);
        } else {
            self.traits.keep_common(text_of);
        }
        self.runs.push(reading);
        self.runs.len() - 1
    }
}
