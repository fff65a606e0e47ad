//! The host, GPU and driver of each result, and the commits at which they changed.

use std::collections::{BTreeMap, HashMap, HashSet};

use compare::load::{PlaceId, Places};
use records::{Record, Status, field};

use crate::model::Point;
use crate::tracks::{FEWEST_COMMITS, Track};

/// The fields that describe a machine, and what reports call them.
const FIELDS: [(&str, &str); 3] =
    [(field::HOST, "host"), (field::DEVICE_NAME, "device"), (field::DRIVER, "driver")];
/// A host's name stands for a machine if this many commits have it. Many CI runners get a new name for each job.
const FEWEST_COMMITS_OF_A_HOST: usize = 3;

/// The value of each of [`FIELDS`], as far as the records give them.
type Machine = [Option<String>; 3];

/// The machines on which one commit was measured.
#[derive(Clone, Default)]
pub struct Machines(BTreeMap<PlaceId, Machine>);

impl Machines {
    /// Notes where `record` was measured, under the number that its sample has in `places`.
    pub fn note(&mut self, record: &Record, places: &mut Places) {
        if record.status() != Status::Ok {
            return;
        }
        let text = |name: &str| record.text(name).map(str::trim).filter(|text| !text.is_empty());
        let place = places.id(text(field::HOST), text(field::DEVICE), text(field::DEVICE_NAME));
        for (known, (name, _)) in self.0.entry(place).or_default().iter_mut().zip(FIELDS) {
            if known.is_none() {
                *known = text(name).map(str::to_owned);
            }
        }
    }
}

/// A change of one field of the machine, between two results of a case.
pub struct Move<'a> {
    /// The index of the first point after it.
    pub at: usize,
    /// A sentence such as "the host changed from a to b".
    pub words: String,
    /// The machine of each point of the case.
    pub machines: &'a [Option<&'a Machine>],
}

/// The machine of each point. `commits` has the machines of each commit.
pub fn of_points<'a>(points: &[Point], commits: &'a [Machines]) -> Vec<Option<&'a Machine>> {
    points.iter().map(|point| commits[point.commit].0.get(&point.place)).collect()
}

/// The points of the machine that ran last, if others ran between them. Those can hide its steps.
pub fn extract_newest(track: &Track, commits: &[Machines]) -> Option<Track> {
    let ran_on = of_points(&track.points, commits);
    let newest = ran_on.last()?;
    let first = ran_on.iter().position(|machine| machine == newest)?;
    let own = track.points.iter().zip(&ran_on).filter(|(_, machine)| *machine == newest);
    (FEWEST_COMMITS..ran_on.len() - first).contains(&own.clone().count()).then(|| {
        let mut extract = track.clone();
        extract.points = own.map(|(point, _)| point.to_owned()).collect();
        (extract.is_extract, extract.failure) = (true, None);
        extract
    })
}

/// The changes in a run of machines, in order. A result that lacks a field changes nothing.
pub fn moves<'a>(machines: &'a [Option<&'a Machine>]) -> Vec<Move<'a>> {
    let mut words: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for (index, (field, noun)) in FIELDS.into_iter().enumerate() {
        let value = |at: usize| Some((at, machines[at]?[index].as_deref()?));
        let known: Vec<(usize, &str)> = (0..machines.len()).filter_map(value).collect();
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for (_, name) in &known {
            *counts.entry(name).or_default() += 1;
        }
        let fewest = if field == field::HOST { FEWEST_COMMITS_OF_A_HOST.min(machines.len() / 2) } else { 1 };
        for (&(_, old), &(at, new)) in known.iter().zip(known.iter().skip(1)) {
            if old != new && counts[old].max(counts[new]) >= fewest {
                words.entry(at).or_default().push(format!("the {noun} changed from {old} to {new}"));
            }
        }
    }
    words.into_iter().map(|(at, words)| Move { at, words: words.join(", and "), machines }).collect()
}

/// The commits that brought a machine on which no earlier one ran, each with what changed.
pub fn arrivals(commits: &[Machines]) -> Vec<(usize, String)> {
    let mut seen = HashSet::new();
    let mut is_new = Vec::new();
    let mut machines = Vec::new();
    for commit in commits {
        let new = commit.0.values().find(|machine| !seen.contains(machine));
        is_new.push(new.is_some());
        machines.push(new.or(commit.0.values().next()));
        seen.extend(commit.0.values());
    }
    moves(&machines).into_iter().filter(|one| is_new[one.at]).map(|one| (one.at, one.words)).collect()
}
