//! The samples of one side, by case and part.

use std::num::NonZeroU64;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::cases::{CaseId, Cases};
use super::places::PlaceId;
use crate::model::{Part, Provenance};

/// Where a sample was read, and which process made it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Source {
    /// The number of the file among those of its side.
    pub file: usize,
    /// A hash of the record's `run_id`, if it has one.
    pub run: Option<NonZeroU64>,
    /// How often that process launched the kernel, if the sample is of a trace.
    pub launches: u64,
}

/// Tells the processes of one case apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RunKey {
    /// The hash of the record's `run_id`.
    Id(NonZeroU64),
    /// A record without one is a process of its own, known by its file and its place among the case's samples.
    Position {
        /// The number of the file.
        file: usize,
        /// The place among the samples.
        row: usize,
    },
}

impl Source {
    /// The process of the sample that is the `row`th of its series.
    pub fn run_key(self, row: usize) -> RunKey {
        self.run.map_or(RunKey::Position { file: self.file, row }, RunKey::Id)
    }
}

/// One measured value.
#[derive(Clone, Copy)]
pub struct Sample {
    /// The metric's value.
    pub value: f64,
    /// Where it was measured.
    pub place: PlaceId,
    /// Where it was read, and which process made it.
    pub source: Source,
}

/// An ok sample whose record has a `disturbed` field.
#[derive(Clone)]
pub struct Disturbed {
    pub sample: Sample,
    pub cause: String,
}

/// What one side has for one case and part.
#[derive(Clone, Default)]
pub struct Series {
    /// The case as this side first spells it.
    pub spelling: String,
    /// The command that ran, if the case has a name of its own.
    pub command: Option<Box<str>>,

    /// The ok samples that can be trusted.
    pub values: Vec<f64>,
    /// Where each of `values` was measured.
    pub places: Vec<PlaceId>,
    /// The source of each of `values`. To save memory, default sources at the end are not stored.
    sources: Vec<Source>,
    /// The first of `values` as the file spells it.
    pub digits: String,
    /// The ok samples that were set aside.
    pub disturbed: Vec<Disturbed>,
    /// The number of ok records with a time of 0, which measured nothing.
    pub zero_times: u32,
    /// The distinct solvers that ran.
    pub solvers: Vec<String>,
    /// The reason of the first sample that is neither ok nor skipped.
    pub failure: Option<String>,
    /// Whether that failure is of a command that could not be started.
    pub has_not_started: bool,
    /// Whether some record says that the case was skipped.
    pub is_skipped: bool,
    /// Whether some ok record has a time or another of the metrics, but not this one.
    pub lacks_metric: bool,
}

impl Series {
    /// Adds a sample that can be trusted.
    pub fn push(&mut self, sample: Sample) {
        if sample.source != Source::default() {
            self.sources.resize(self.values.len(), Source::default());
            self.sources.push(sample.source);
        }
        self.values.push(sample.value);
        self.places.push(sample.place);
    }

    /// The samples that can be trusted, in the order in which they were read.
    pub fn samples(&self) -> impl Iterator<Item = Sample> + '_ {
        (0..self.values.len()).map(|index| Sample {
            value: self.values[index],
            place: self.places[index],
            source: self.sources.get(index).copied().unwrap_or_default(),
        })
    }

    /// Keeps the samples for which `keep` holds. It sees the trusted ones in order, and then the disturbed.
    pub fn retain(&mut self, mut keep: impl FnMut(&Sample) -> bool) {
        let kept: Vec<Sample> = self.samples().filter(&mut keep).collect();
        self.disturbed.retain(|disturbed| keep(&disturbed.sample));
        let digits = std::mem::take(&mut self.digits);
        let keeps_first = kept.first().map(|first| &first.value) == self.values.first();
        self.replace(kept);
        if keeps_first {
            self.digits = digits;
        }
    }

    /// Puts `samples` in the place of the trusted ones.
    pub fn replace(&mut self, samples: Vec<Sample>) {
        self.digits = samples.first().map(|first| first.value.to_string()).unwrap_or_default();
        self.values.clear();
        self.places.clear();
        self.sources.clear();
        for sample in samples {
            self.push(sample);
        }
    }

    /// Whether some ok record has the metric, even with a value that cannot be trusted.
    pub fn has_result(&self) -> bool {
        !self.values.is_empty() || !self.disturbed.is_empty() || self.zero_times > 0
    }
}

/// What OLD, NEW, or one commit of a history has of one metric.
#[derive(Clone, Default)]
pub struct SeriesByCase {
    /// The path that it was read from.
    pub name: String,
    /// The number of the metric among the loader's.
    pub metric: usize,
    /// The series in the order in which they were first read.
    pub series: IndexMap<(CaseId, Part), Series, RandomState>,
    /// The index of the series that got the last sample.
    latest: usize,
}

/// Everything that was read from OLD or from NEW.
pub struct Results {
    /// What was measured, where and when.
    pub provenance: Provenance,
    /// A side for each metric.
    pub sides: Vec<SeriesByCase>,
}

impl SeriesByCase {
    /// Starts with no series.
    pub fn new(name: String, metric: usize) -> Self {
        Self { name, metric, ..Self::default() }
    }

    /// The series of this case and part, which is created if it is new.
    pub fn series_of(&mut self, case: &str, part: Part<&str>, cases: &mut Cases) -> &mut Series {
        // Results come in rounds or sorted, so trying the next and the same series mostly saves two cache misses.
        if self.is_at(self.latest + 1, case, part) {
            self.latest += 1;
        } else if !self.is_at(self.latest, case, part) {
            let entry = self.series.entry((cases.id(case), part.convert()));
            self.latest = entry.index();
            entry.or_insert_with(|| Series { spelling: case.into(), ..Series::default() });
        }
        &mut self.series[self.latest]
    }

    fn is_at(&self, index: usize, case: &str, part: Part<&str>) -> bool {
        let Some(((_, own_part), series)) = self.series.get_index(index) else { return false };
        own_part.convert() == part && series.spelling == case
    }
}
