//! A search for each of several groups, which learn from each other and from earlier searches.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::constants::earlier::MOST_SEARCHES;
use crate::constants::sharing::{EVALUATIONS_BEFORE_LEAVING, RETURN_PERIOD};
use crate::goal::Goal;
use crate::groups::Groups;
use crate::model::Model;
use crate::model::earlier::Earlier;
use crate::model::knowledge::{Knowledge, Member};
use crate::search::{Search, Strategy};
use crate::space::{Point, Space};

/// Whether groups learn from each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sharing {
    /// One model learns over all groups.
    Together,
    /// Each group is searched by itself.
    Apart,
}

/// The search of one or several groups. Only [`Strategy::Model`] learns from others.
pub struct JointSearch {
    searches: Vec<Search>,
    union: Arc<Space>,
    /// The model of all groups, if they learn together.
    shared: Option<Model>,
    /// Each group's own model. There are none under another strategy.
    models: Vec<Model>,
    earlier: Vec<Vec<Rc<Earlier>>>,
    /// The points that any group has taken. The set is never iterated.
    built: HashSet<Point>,
    random: Vec<SmallRng>,
}

impl JointSearch {
    /// `budget` is that of one group, and only paces the search.
    pub fn new(
        groups: &Groups,
        strategy: Strategy,
        sharing: Sharing,
        goal: Goal,
        seed: u64,
        budget: usize,
    ) -> Self {
        let Groups { spaces, union, .. } = groups;
        let seeds = (0..spaces.len() as u64).map(|group| seed.wrapping_add(group << 32));
        let is_modelled = strategy == Strategy::Model;
        let is_shared = is_modelled && sharing == Sharing::Together && spaces.len() > 1;
        let search = |(space, seed)| Search::new(Arc::clone(space), strategy, goal, seed, budget);
        Self {
            searches: spaces.iter().zip(seeds.clone()).map(search).collect(),
            union: Arc::clone(union),
            shared: is_shared.then(|| Model::shared(groups)),
            models: if is_modelled {
                spaces.iter().map(|space| Model::new(space)).collect()
            } else {
                Vec::new()
            },
            earlier: vec![Vec::new(); spaces.len()],
            built: HashSet::default(),
            random: seeds.map(SmallRng::seed_from_u64).collect(),
        }
    }

    /// Lets `group` learn from an earlier search, before it is asked anything. Give the most telling first, since
    /// only the first few are used.
    pub fn learn(&mut self, group: usize, earlier: Rc<Earlier>) {
        if self.earlier[group].len() < MOST_SEARCHES {
            self.earlier[group].push(earlier);
        }
        if let Some(model) = self.models.get_mut(group) {
            *model = Model::guided(&self.searches[group].space);
        }
    }

    /// Whether one model serves several groups.
    pub fn is_shared(&self) -> bool {
        self.shared.is_some()
    }

    /// A point that `group` has never asked, claimed or told; `None` once there is none.
    pub fn ask(&mut self, group: usize) -> Option<Point> {
        let point = self.propose(group).or_else(|| self.searches[group].ask())?;
        self.claim(group, &point);
        Some(point)
    }

    fn propose(&mut self, group: usize) -> Option<Point> {
        let member = |group: usize| {
            let Search { space, history, .. } = &self.searches[group];
            Member { space, history, earlier: &self.earlier[group] }
        };
        let evaluations = self.searches[group].history.taken.len();
        let may_leave =
            evaluations >= EVALUATIONS_BEFORE_LEAVING && !evaluations.is_multiple_of(RETURN_PERIOD);
        if let Some(shared) = self.shared.as_mut().filter(|shared| !(may_leave && shared.is_unrelated(group)))
        {
            let members: Vec<Member<'_>> = (0..self.searches.len()).map(member).collect();
            let known = Knowledge { space: &self.union, members: &members, built: Some(&self.built) };
            shared.propose(&known, group, &mut self.random[group])
        } else {
            let known =
                Knowledge { space: &self.searches[group].space, members: &[member(group)], built: None };
            self.models.get_mut(group)?.propose(&known, 0, &mut self.random[group])
        }
    }

    /// Makes a point of the caller's choosing pending.
    pub fn claim(&mut self, group: usize, point: &Point) {
        self.built.insert(point.clone());
        self.searches[group].claim(point);
    }

    /// Records a result, `None` for a failure. The point need not have been asked.
    pub fn tell(&mut self, group: usize, point: &Point, value: Option<f64>) {
        self.built.insert(point.clone());
        self.searches[group].tell(point, value);
    }
}
