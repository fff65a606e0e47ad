//! A search for each of several groups, which learn from each other and from earlier searches.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::constants::earlier::MOST_SEARCHES;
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

/// Like [`Search`], for several groups at once. Only [`Strategy::Model`] learns from others.
pub struct JointSearch {
    searches: Vec<Search>,
    union: Arc<Space>,
    /// One model for all groups, one for each, or none under another strategy.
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
        // Where a model finds nothing, a random search takes over.
        let (models, plain) = match (strategy, sharing) {
            (Strategy::Model, Sharing::Together) if spaces.len() > 1 => {
                (vec![Model::shared(groups)], Strategy::Random)
            }
            (Strategy::Model, _) => {
                (spaces.iter().map(|space| Model::new(space)).collect(), Strategy::Random)
            }
            (other, _) => (Vec::new(), other),
        };
        let search = |(space, seed)| Search::new(Arc::clone(space), plain, goal, seed, budget);
        Self {
            searches: spaces.iter().zip(seeds.clone()).map(search).collect(),
            union: Arc::clone(union),
            models,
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
        if self.models.len() == self.searches.len() {
            self.models[group] = Model::guided(&self.searches[group].space);
        }
    }

    /// Whether one model serves several groups.
    pub fn is_shared(&self) -> bool {
        self.models.len() == 1 && self.searches.len() > 1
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
        if self.is_shared() {
            let members: Vec<Member<'_>> = (0..self.searches.len()).map(member).collect();
            let known = Knowledge { space: &self.union, members: &members, built: Some(&self.built) };
            self.models[0].propose(&known, group, &mut self.random[group])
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
