//! Bayesian optimisation with a Gaussian process.
//!
//! A `sample` of the results becomes `observations`. The `covariance` is fitted to them, the `posterior` predicts
//! from them, and the `shortlist` looks for the point of most expected gain.

mod cholesky;
mod covariance;
pub mod earlier;
mod features;
pub mod forecast;
mod hyperparameter;
pub mod importance;
pub mod knowledge;
mod likeness;
mod observations;
mod posterior;
mod sample;
mod shortlist;
mod table;

use rand::rngs::SmallRng;

use covariance::Covariance;
use knowledge::{Knowledge, Member};
use likeness::Likeness;
use observations::{Hints, NO_HINTS, Observations};
use posterior::Posterior;
use sample::Sample;
use shortlist::Shortlist;
use table::Site;

use crate::constants::candidates::BEST_RESULTS;
use crate::constants::earlier::{GUIDED_EVALUATIONS, LATE_PERIOD, LEADERS, PROBES};
use crate::constants::fitting::{
    MOST_STEPS_DUE, MOST_STEPS_PER_RESULT, STEPS_TIMES_RESULTS, WORK_PER_CHOICE,
};
use crate::constants::schedule::{
    INITIAL_DRAWS, INITIAL_POINTS, LEAST_RESULTS, MOST_PENDING, OVERLAP_PENALTY,
};
use crate::constants::settings::{ALONE, GUIDED, SHARED};
use crate::constants::sharing::AMBITION;
use crate::groups::Groups;
use crate::space::{Point, Space};

pub(crate) struct Model {
    covariance: Covariance,
    /// For each group, the runners-up of its last choice, from which the next one goes on.
    runners_up: Vec<Vec<Point>>,
    /// How many more choices look for what differs from the earlier searches.
    probes_due: usize,
    /// The steps of fitting that new results call for and that are not yet taken.
    steps_due: f64,
    results_seen: usize,
}

/// How one choice is made.
struct Plan {
    uses_hints: bool,
    /// Whether it only changes one parameter of the best point.
    is_local: bool,
    /// By how much it tries to beat the best point.
    margin: f64,
}

impl Model {
    /// A model of one group.
    pub fn new(space: &Space) -> Self {
        Self::of(Covariance::new(space, &ALONE, None), 1)
    }

    /// A model of one group that has earlier searches to learn from.
    pub fn guided(space: &Space) -> Self {
        Self { probes_due: PROBES, ..Self::of(Covariance::new(space, &GUIDED, None), 1) }
    }

    /// A model of several groups.
    pub fn shared(groups: &Groups) -> Self {
        Self::of(Covariance::new(&groups.union, &SHARED, Some(Likeness::new(groups))), groups.spaces.len())
    }

    fn of(covariance: Covariance, groups: usize) -> Self {
        Self {
            covariance,
            runners_up: vec![Vec::new(); groups],
            probes_due: 0,
            steps_due: 0.0,
            results_seen: 0,
        }
    }

    /// The next point for the member `group` to measure, or `None` if every point that it came across is taken.
    pub fn propose(&mut self, known: &Knowledge<'_>, group: usize, random: &mut SmallRng) -> Option<Point> {
        let member = &known.members[group];
        if member.space.varied.is_empty() {
            return None;
        }
        if let Some(winner) = member.leaders(1).next() {
            return Some(winner.clone());
        }
        let results = known.results();
        let taken: usize = known.members.iter().map(|member| member.history.taken.len()).sum();
        let is_spreading = member.earlier.is_empty() && taken < INITIAL_POINTS;
        if is_spreading || results.iter().all(|results| results.len() < LEAST_RESULTS) {
            return member.best_leader().or_else(|| self.initial_point(known, member, random));
        }
        let plan = self.plan(member);
        let sample = match &self.covariance.likeness {
            Some(likeness) => Sample::shared(&results, &likeness.nearest(group, &results)),
            None => Sample::alone(results[group]),
        };
        let hints: Hints<'_> = if plan.uses_hints { &known.hints() } else { NO_HINTS };
        let scores = sample.scores(self.covariance.settings);
        let observations = Observations::new(known.space, &self.covariance, &sample, scores, hints);
        self.fit(&observations, results.iter().map(|results| results.len()).sum());

        let (own, others) = sample.entries.split_at(sample.entries.partition_point(|entry| entry.group == 0));
        let others: Vec<_> = others.iter().filter(|entry| member.space.contains(entry.point)).collect();
        let mut posterior = Posterior::new(&self.covariance, &observations, &pending(known, &observations));
        posterior.aim_towards(others.iter().map(|entry| entry.point), AMBITION);
        posterior.aim_beyond(plan.margin);
        let mut shortlist = Shortlist::new(member.space, &member.history.taken, known.built, posterior);
        if let Some(best) = own.first() {
            shortlist.along_axes(best.point, random);
        }
        if !plan.is_local || shortlist.candidates.is_empty() {
            let borrowed =
                others.iter().map(|entry| entry.point.to_vec()).chain(member.leaders(LEADERS).cloned());
            for point in self.runners_up[group].drain(..).chain(borrowed) {
                shortlist.consider(point);
            }
            let winners_elsewhere = others.iter().copied().filter(|entry| entry.loss == Some(0.0));
            let centres = own.iter().chain(winners_elsewhere).map(|entry| entry.point);
            shortlist.everywhere(&centres.take(BEST_RESULTS).collect::<Vec<_>>(), random);
        }
        let mut candidates = shortlist.candidates.into_iter().map(|(_, point)| point);
        let chosen = candidates.next();
        self.runners_up[group].extend(candidates);
        chosen
    }

    /// Whether the results have shown `group` to be like no other.
    pub fn is_unrelated(&self, group: usize) -> bool {
        self.covariance.likeness.as_ref().is_none_or(|likeness| likeness.is_unrelated(group))
    }

    fn plan(&mut self, member: &Member<'_>) -> Plan {
        let evaluations = member.history.taken.len();
        if !member.earlier.is_empty() && evaluations < GUIDED_EVALUATIONS {
            let is_probe = self.probes_due > 0;
            self.probes_due = self.probes_due.saturating_sub(1);
            return Plan { uses_hints: !is_probe, is_local: is_probe, margin: 0.0 };
        }
        Plan {
            uses_hints: evaluations % LATE_PERIOD == 1,
            is_local: false,
            margin: self.covariance.settings.margin,
        }
    }

    /// A point for the time before there is anything to fit. It is unlike those taken, and its sizes suit a GPU.
    fn initial_point(
        &self,
        known: &Knowledge<'_>,
        member: &Member<'_>,
        random: &mut SmallRng,
    ) -> Option<Point> {
        let histories = known.members.iter().map(|member| member.history);
        let taken = histories
            .flat_map(|history| history.results.iter().map(|result| &result.0).chain(&history.pending));
        let taken: Vec<&Point> = taken.take(MOST_PENDING).collect();
        let (space, features) = (known.space, &self.covariance.features);
        let penalty = |point: &Point| {
            let shared =
                |other: &&Point| space.varied.iter().filter(|&&axis| point[axis] == other[axis]).count();
            let overlap = taken.iter().map(shared).sum::<usize>() as f64;
            OVERLAP_PENALTY * overlap
                + features::size_penalty(space, features, point)
                + features::end_penalty(space, features, point)
        };
        let drawn = (0..INITIAL_DRAWS)
            .map(|_| member.space.draw(random))
            .filter(|point| !member.history.taken.contains(point));
        drawn.map(|point| (penalty(&point), point)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point)
    }

    /// Fits a few steps at each choice, rather than a whole fit now and then, so that no choice takes long.
    fn fit(&mut self, observations: &Observations<'_>, results: usize) {
        let least = self.covariance.settings.least_steps_per_result;
        let steps_for = |earlier_results: usize| {
            (STEPS_TIMES_RESULTS / (earlier_results + 1) as f64).clamp(least, MOST_STEPS_PER_RESULT)
        };
        let new_steps: f64 = (self.results_seen..results).map(steps_for).sum();
        self.results_seen = results;
        self.steps_due = (self.steps_due + new_steps).min(MOST_STEPS_DUE);
        let affordable = (WORK_PER_CHOICE / observations.sites.len().pow(2)).max(1);
        let steps = (self.steps_due as usize).min(affordable);
        self.steps_due -= steps as f64;
        observations.fit(&mut self.covariance, steps);
    }
}

/// The latest pending points of the groups in `observations`.
fn pending<'a>(known: &Knowledge<'a>, observations: &Observations<'_>) -> Vec<Site<'a>> {
    let mut sites = Vec::new();
    for (place, &group) in observations.groups.iter().enumerate() {
        let points = &known.members[group].history.pending;
        let latest = &points[points.len().saturating_sub(MOST_PENDING - sites.len())..];
        sites.extend(latest.iter().map(|point| observations.site(place, point)));
    }
    sites
}
