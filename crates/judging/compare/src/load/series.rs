//! The samples of one side, by case and part.

use std::num::NonZeroU64;
use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use records::field;
use smallvec::SmallVec;

use super::cases::{CaseId, Cases};
use super::namesakes::Stated;
use super::places::PlaceId;
use super::reading::{Reading, Readings};
use crate::metric::Metric;
use crate::model::{Part, Provenance, Traits};

/// Where a sample was read, and which process made it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Source {
    /// The number of the file among those of its side.
    pub file: usize,
    /// A hash of the record's `run_id`, if it has one.
    pub run: Option<NonZeroU64>,
    /// The index of its reading in its series, if the sample is of a trace.
    pub reading: usize,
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
    pub spelling: Rc<str>,
    /// The command that ran, if the case has a name of its own.
    pub command: Option<Box<str>>,
    /// The settings that its log states.
    pub(super) stated: Option<Rc<Stated>>,
    /// Why it is not known which benchmark this is.
    pub doubt: Option<Box<str>>,

    /// The ok samples that can be trusted.
    pub values: SmallVec<[f64; 2]>,
    /// Where each of `values` was measured.
    pub places: SmallVec<[PlaceId; 4]>,
    /// The source of each of `values`. To save memory, default sources at the end are not stored.
    sources: Vec<Source>,
    /// The first of `values` as the file spells it.
    pub digits: Box<str>,
    /// What the records say besides the metric, if they are of a trace.
    pub(super) readings: Option<Box<Readings>>,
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
        self.digits = samples.first().map(|first| first.value.to_string().into()).unwrap_or_default();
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

/// These methods are for the series of a trace.
impl Series {
    /// What the record of `sample` says besides the metric.
    pub fn reading(&self, sample: &Sample) -> Reading {
        self.readings
            .as_ref()
            .and_then(|all| all.runs.get(sample.source.reading).copied())
            .unwrap_or_default()
    }

    /// Makes its launches steady in the runs that took them for start-up.
    pub fn count_start_up(&mut self, metric: &Metric) {
        for sample in Vec::from_iter(self.samples().filter(|sample| self.reading(sample).is_start_up())) {
            let total = self.total_of(&sample, None, metric);
            if let Some(run) = self.readings.as_mut().and_then(|all| all.runs.get_mut(sample.source.reading))
            {
                (run.steady_launches, run.steady_ms) = (run.launches as f64, total);
            }
        }
    }

    /// The field `stretch` of the record of `sample`.
    pub fn stretch(&self, sample: &Sample) -> Option<&str> {
        self.readings.as_ref()?.stretches.get(sample.source.reading)?.as_deref()
    }

    /// The fields on which all records agree.
    pub fn traits(&self) -> Traits {
        self.readings.as_ref().map(|all| all.traits.clone()).unwrap_or_default()
    }

    /// Each sample with its run, which has the same key in all parts of the case.
    pub fn runs(&self) -> impl Iterator<Item = (RunKey, Sample)> + '_ {
        let mut rows: IndexMap<usize, usize> = IndexMap::new();
        self.samples().map(move |sample| {
            let row = rows.entry(sample.source.file).or_default();
            *row += 1;
            (sample.source.run_key(*row), sample)
        })
    }

    /// A kernel's total in the run of `sample`, or what it would be with `count` launches.
    pub fn total_of(&self, sample: &Sample, count: Option<f64>, metric: &Metric) -> f64 {
        let launches = self.reading(sample).launches as f64;
        let mean =
            if metric.name == field::TIME_MS { sample.value } else { sample.value / launches.max(1.0) };
        mean * count.unwrap_or(launches)
    }

    /// One series for several geometries of a kernel, with a sample for each run.
    pub fn joined<'a>(geometries: impl IntoIterator<Item = &'a Self>, metric: &Metric) -> Self {
        let mut joined = Self::default();
        let mut runs: IndexMap<RunKey, (Sample, Reading)> = IndexMap::new();
        let mut traits: Option<Traits> = None;
        for series in geometries {
            if !series.spelling.is_empty() {
                joined.spelling.clone_from(&series.spelling);
            }
            for (run, sample) in series.runs() {
                let (sum, reading) =
                    runs.entry(run).or_insert((Sample { value: 0.0, ..sample }, Reading::default()));
                sum.value += series.total_of(&sample, None, metric);
                *reading += series.reading(&sample);
            }
            if series.has_result() {
                let own = series.traits();
                traits.get_or_insert_with(|| own.clone()).keep_common(|name| own.text(name));
            }
        }
        let traits = traits.unwrap_or_default();
        for (mut sample, reading) in runs.into_values() {
            if metric.name == field::TIME_MS {
                sample.value /= reading.launches.max(1) as f64;
            }
            joined.push_read(sample, reading, &traits);
        }
        joined
    }

    /// Adds the trusted samples of `other`, as if they came from the file with this number.
    pub fn append(&mut self, other: &Self, file: usize) {
        self.spelling.clone_from(&other.spelling);
        let traits = other.traits();
        for mut sample in other.samples() {
            let reading = other.reading(&sample);
            sample.source.file = file;
            self.push_read(sample, reading, &traits);
        }
    }

    fn push_read(&mut self, mut sample: Sample, reading: Reading, traits: &Traits) {
        if self.values.is_empty() {
            self.digits = sample.value.to_string().into();
        }
        sample.source.reading = self.readings.get_or_insert_default().add(reading, |name| traits.text(name));
        self.push(sample);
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
            let (id, spelling) = cases.named(case);
            let entry = self.series.entry((id, part.convert()));
            self.latest = entry.index();
            entry.or_insert_with(|| Series { spelling, ..Series::default() });
        }
        &mut self.series[self.latest]
    }

    fn is_at(&self, index: usize, case: &str, part: Part<&str>) -> bool {
        let Some(((_, own_part), series)) = self.series.get_index(index) else { return false };
        own_part.convert() == part && *series.spelling == *case
    }
}
