//! Regroups the results of the commits by case, part and device model.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use compare::load::pairing::{Paired, Pairs};
use compare::load::{CaseId, Loader, Places, RunKey, Sample, Series, SeriesByCase};
use compare::model::{Part, is_work};

use crate::model::{Point, Reason};

/// A step needs two commits before it and two after.
pub const FEWEST_COMMITS: usize = 4;

/// A kernel with more different numbers of launches than this runs under a harness.
const MOST_STEADY_COUNTS: usize = 2;
/// A commit's value leaves out one in this many of its samples at either end.
const TRIMMED: usize = 10;

/// One case and part over all commits.
#[derive(Clone, Default)]
pub struct Track {
    pub case: String,
    pub part: Part,
    /// The device model, only if the case has a track for each of several.
    pub device_model: Option<String>,
    pub points: Vec<Point>,
    /// Why the newest commit has no result that can be judged, if it should have one.
    pub failure: Option<Reason>,
    /// Whether the case left the suite before the two newest commits.
    pub is_retired: bool,
    /// Whether it repeats the points of one machine from another track.
    pub is_extract: bool,
    /// The number of samples that were set aside as disturbed or for a time of 0.
    pub set_aside: usize,
    /// The distinct numbers of launches, if it is one kernel of a trace.
    launches: HashSet<u64>,
}

impl Track {
    /// Whether it is a kernel or copy that the total of its job speaks for. A harness that picks the number of launches
    /// keeps the total level, whatever becomes of the kernel.
    pub fn is_part_of_total(&self) -> bool {
        matches!(self.part, Part::Copy(_)) || (1..=MOST_STEADY_COUNTS).contains(&self.launches.len())
    }
}

/// A track before it is split by device model.
#[derive(Default)]
struct Gathered<'a> {
    track: Track,
    by_model: IndexMap<Option<&'a str>, Vec<Point>>,
}

/// The track of each case that has a result or a failure. There must be at least two commits.
pub fn by_case(commits: IndexMap<String, SeriesByCase>, loader: &Loader) -> Vec<Track> {
    let missing = missing_from_newest(&commits);
    let newest = commits.len() - 1;
    let mut all: IndexMap<(CaseId, Part), Gathered<'_>> = IndexMap::new();
    for (commit, side) in commits.into_values().enumerate() {
        for ((id, part), series) in side.series {
            let Gathered { track, by_model } = all.entry((id, part.clone())).or_default();
            track.case = series.spelling.to_string();
            track.part = part;
            if track.part.kernel().is_some() {
                track.launches.extend(series.samples().map(|sample| series.reading(&sample).launches));
            }
            track.set_aside += series.disturbed.len() + series.zero_times as usize;
            if commit + 1 == newest {
                track.failure = missing.get(&(series.spelling.clone(), track.part.clone())).cloned();
            }
            if commit == newest {
                track.failure = failure_of_newest(&series).or(track.failure.take());
            }
            if !series.values.is_empty() {
                track.points.push(point(commit, series.runs().collect()));
            }
            if loader.places.has_several_models() {
                for (model, samples) in samples_by_model(&series, &loader.places) {
                    by_model.entry(model).or_default().push(point(commit, samples));
                }
            }
        }
    }
    let mut tracks = Vec::new();
    for Gathered { mut track, by_model } in all.into_values() {
        let has_newest = track.points.last().is_some_and(|point| point.commit == newest);
        track.is_retired = !has_newest && track.failure.is_none();
        if !track.points.is_empty() || track.failure.is_some() {
            tracks.extend(split(track, by_model));
        }
    }
    tracks
}

fn failure_of_newest(series: &Series) -> Option<Reason> {
    if let Some(error) = &series.failure {
        Some(Reason::Failed(error.clone()))
    } else if let Some(doubt) = &series.doubt {
        Some(Reason::UnknownIdentity(format!("cannot tell: {doubt}")))
    } else if series.values.is_empty() && !series.disturbed.is_empty() {
        Some(Reason::AllDisturbed)
    } else {
        (series.zero_times as usize > series.values.len()).then_some(Reason::NoTime)
    }
}

/// The point of a commit, which must have a sample.
fn point(commit: usize, mut samples: Vec<(RunKey, Sample)>) -> Point {
    samples.sort_by(|(_, a), (_, b)| a.value.total_cmp(&b.value));
    // Unlike a median, a trimmed mean shows slow runs that recur.
    let cut = samples.len().div_ceil(TRIMMED).min((samples.len() - 1) / 2);
    let kept = &samples[cut..samples.len() - cut];
    Point {
        commit,
        value: kept.iter().map(|(_, sample)| sample.value / kept.len() as f64).sum(),
        extremes: [0, samples.len() - 1].map(|index| samples[index].1.value),
        runs: samples.iter().map(|(run, _)| run).collect::<HashSet<_>>().len(),
        place: samples.iter().map(|(_, sample)| sample.place).min().unwrap_or_default(),
    }
}

fn samples_by_model<'a>(
    series: &Series,
    places: &'a Places,
) -> IndexMap<Option<&'a str>, Vec<(RunKey, Sample)>> {
    let mut samples: IndexMap<_, Vec<_>> = IndexMap::new();
    for (run, sample) in series.runs() {
        samples.entry(places.model(sample.place)).or_default().push((run, sample));
    }
    samples
}

/// A track for each device model, since a change of model would look like a step.
fn split(mut track: Track, by_model: IndexMap<Option<&str>, Vec<Point>>) -> Vec<Track> {
    if by_model.keys().flatten().count() < 2 {
        return vec![track];
    }
    let is_due = !track.is_retired && track.points.len() >= FEWEST_COMMITS;
    if is_due && by_model.values().all(|points| points.len() < FEWEST_COMMITS) {
        track.failure.get_or_insert(Reason::MixedModels);
    }
    let mut tracks = Vec::new();
    for (model, points) in by_model {
        // A failure has no model, and is reported once.
        let failure = track.failure.take();
        tracks.push(Track { device_model: model.map(str::to_owned), points, failure, ..track.clone() });
    }
    tracks
}

/// The cases and parts that the newest commit lacks, although the one before it has them.
fn missing_from_newest(commits: &IndexMap<String, SeriesByCase>) -> HashMap<(Rc<str>, Part), Reason> {
    let mut pairs = Pairs::new(commits[commits.len() - 2].clone(), commits[commits.len() - 1].clone());
    let mut missing = HashMap::new();
    for Paired { part, old, new, .. } in
        std::iter::from_fn(|| pairs.next_case(&mut IndexSet::new())).flatten()
    {
        // Kernels and copies come and go between builds.
        if !old.values.is_empty() && !new.has_result() && new.failure.is_none() && !is_work(&part) {
            let doubt = old.doubt.map(|doubt| Reason::UnknownIdentity(format!("cannot tell: {doubt}")));
            missing.insert((old.spelling, part), doubt.unwrap_or(Reason::Missing));
        }
    }
    missing
}
