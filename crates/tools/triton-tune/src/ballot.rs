//! What is known of the configurations of one launch: which compute the same, and which of those is fastest.
//!
//! No configuration is trusted, since the first may be the wrong one. Those whose outputs agree form a camp, and a camp
//! is right if it holds more than half of the votes.

use std::collections::HashMap;

use indexmap::IndexMap;
use records::Status;
use stats::Standings;

use crate::trials::Measured;

enum State {
    /// Its output is that of this camp, which is named after its first member.
    Voted(usize),
    Failed(Status, String),
}

/// The last word on one configuration.
pub struct Entry {
    pub index: usize,
    pub status: Status,
    pub error: Option<String>,
    pub time_ms: Option<f64>,
}

pub struct Ballot {
    states: IndexMap<usize, State>,
    /// How the outputs of two camps differ.
    differences: HashMap<(usize, usize), String>,
    /// Each undisturbed time, in the order in which they were measured.
    times: Vec<(usize, f64)>,
    /// The configuration that is pinned so far, and how many agreed with it in earlier runs.
    pinned: Option<(usize, usize)>,
}

impl Ballot {
    pub fn new(pinned: Option<(usize, usize)>) -> Self {
        Self { states: IndexMap::new(), differences: HashMap::new(), times: Vec::new(), pinned }
    }

    pub fn tried(&self) -> usize {
        self.states.len()
    }

    fn camp_of(&self, index: usize) -> Option<usize> {
        match self.states.get(&index)? {
            State::Voted(camp) => Some(*camp),
            State::Failed(..) => None,
        }
    }

    /// Each camp with its votes, the largest first.
    fn votes(&self) -> IndexMap<usize, usize> {
        let mut votes = IndexMap::new();
        for &index in self.states.keys() {
            let weight =
                self.pinned.filter(|(pinned, _)| *pinned == index).map_or(1, |(_, earlier)| earlier.max(1));
            if let Some(camp) = self.camp_of(index) {
                *votes.entry(camp).or_insert(0) += weight;
            }
        }
        votes.sort_by(|_, a, _, b| b.cmp(a));
        votes
    }

    fn leading_camp(&self) -> Option<usize> {
        self.votes().into_keys().next()
    }

    pub fn is_in_leading_camp(&self, index: usize) -> bool {
        self.camp_of(index).is_some_and(|camp| Some(camp) == self.leading_camp())
    }

    /// The configurations to compare the next output of `index` with: a member of its own camp, or for a new one a
    /// member of each camp, the largest first. One that has failed is compared with none.
    pub fn rivals_of(&self, index: usize) -> Option<Vec<usize>> {
        let camps = match self.states.get(&index) {
            None => self.votes().into_keys().collect(),
            Some(State::Voted(camp)) => vec![*camp],
            Some(State::Failed(..)) => return None,
        };
        let member =
            |camp: usize| self.states.keys().copied().find(|&other| self.camp_of(other) == Some(camp));
        Some(camps.into_iter().filter_map(member).collect())
    }

    fn majority(&self) -> Option<usize> {
        let votes = self.votes();
        let (&camp, &count) = votes.first()?;
        (2 * count > votes.values().sum()).then_some(camp)
    }

    /// How many configurations have the majority's output.
    pub fn votes_of_majority(&self) -> usize {
        self.majority().map_or(0, |camp| self.votes()[&camp])
    }

    pub fn fail(&mut self, index: usize, status: Status, error: String) {
        self.states.insert(index, State::Failed(status, error));
    }

    pub fn add(&mut self, index: usize, measured: Measured) {
        let Measured { time_ms, agrees_with, differences, disturbed } = measured;
        if disturbed.is_none() {
            self.times.push((index, time_ms));
        }
        let camp = agrees_with.and_then(|rival| self.camp_of(rival));
        if camp.is_none() && self.states.contains_key(&index) {
            let detail = differences.into_values().next().unwrap_or_default();
            return self.fail(index, Status::Wrong, format!("its output changes from run to run; {detail}"));
        }
        let camp = camp.unwrap_or(index);
        for (rival, difference) in differences {
            let other = self.camp_of(rival).unwrap_or(rival);
            self.differences.entry((camp.min(other), camp.max(other))).or_insert(difference);
        }
        self.states.insert(index, State::Voted(camp));
    }

    fn times_in(&self, camp: Option<usize>) -> impl Iterator<Item = &(usize, f64)> {
        self.times.iter().filter(move |(index, _)| camp.is_some() && self.camp_of(*index) == camp)
    }

    /// The least time in the camp that leads so far.
    pub fn best_ms(&self) -> Option<f64> {
        self.times_in(self.leading_camp()).map(|(_, time)| *time).reduce(f64::min)
    }

    /// The configuration to beat: the pinned one, or else the first of the kernel's list that is right.
    pub fn to_beat(&self) -> Option<usize> {
        let right = || self.times_in(self.majority()).map(|(index, _)| *index);
        right()
            .find(|&index| self.pinned.is_some_and(|(pinned, _)| pinned == index))
            .or_else(|| right().min())
    }

    /// The ranking of the majority's configurations.
    pub fn standings(&self) -> Standings<usize> {
        let runs = self.times_in(self.majority()).map(|&(index, time)| (index, Some(time)));
        Standings::of(runs, self.to_beat())
    }

    /// The winner and its time.
    pub fn winner(&self) -> Option<(usize, f64)> {
        self.times_in(self.majority()).nth(self.standings().winner()?.run).copied()
    }

    /// Every configuration that was tried, in the order of the kernel's list.
    pub fn entries(&self) -> Vec<Entry> {
        let (majority, standings) = (self.majority(), self.standings());
        let entry = |(&index, state): (&usize, &State)| {
            let time_ms = standings.result_of(index).map(|score| score.cost);
            let (status, error) = match state {
                State::Failed(status, error) => (*status, Some(error.clone())),
                State::Voted(camp) if Some(*camp) != majority => (Status::Wrong, Some(self.dissent(*camp))),
                State::Voted(_) if time_ms.is_some() => (Status::Ok, None),
                State::Voted(_) => (Status::Incomplete, Some("something else disturbed each timing".into())),
            };
            Entry { index, status, error, time_ms }
        };
        let mut entries: Vec<Entry> = self.states.iter().map(entry).collect();
        entries.sort_by_key(|entry| entry.index);
        entries
    }

    /// Says how a camp that is not the majority differs from the largest other one.
    fn dissent(&self, camp: usize) -> String {
        let other = self.votes().into_keys().find(|&other| other != camp).unwrap_or(camp);
        let detail = self.differences.get(&(camp.min(other), camp.max(other))).map_or("", String::as_str);
        let claim = match self.majority() {
            Some(_) => "its output differs from that of the majority",
            None => "no majority of the configurations agrees on the output",
        };
        format!("{claim}; {detail}")
    }
}
