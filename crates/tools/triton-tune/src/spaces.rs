//! Poses the launches of one kernel to the project's search, so that each key learns from those before it.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use search::{Axis, Goal, Groups, JointSearch, Point, Sharing, Space, Strategy};
use serde_json::Value;

use crate::launch::{Launch, Settings};

/// The values that each name takes in some settings. A name that one of them lacks is null there.
struct Columns<'a>(IndexMap<&'a str, IndexSet<&'a Value>>);

impl<'a> Columns<'a> {
    fn of(all: impl Iterator<Item = &'a Settings> + Clone) -> Self {
        let names: IndexSet<&str> =
            all.clone().flat_map(|settings| settings.keys().map(String::as_str)).collect();
        let values = |name: &str| all.clone().map(|settings| value_in(settings, name)).collect();
        Self(names.into_iter().map(|name| (name, values(name))).collect())
    }

    fn axes(&self) -> Vec<Axis> {
        let axis = |values: &IndexSet<&Value>| {
            let numbers: Vec<f64> = values.iter().filter_map(|value| value.as_f64()).collect();
            Axis::of_values(numbers, values.len())
        };
        self.0.values().map(axis).collect()
    }

    fn point(&self, settings: &Settings) -> Point {
        let place =
            |(name, values): (&&str, &IndexSet<&Value>)| values.get_index_of(value_in(settings, name));
        self.0.iter().map(|column| place(column).unwrap_or_default() as u32).collect()
    }
}

fn value_in<'a>(settings: &'a Settings, name: &str) -> &'a Value {
    settings.get(name).unwrap_or(&Value::Null)
}

/// The search over the configurations of several keys. It speaks of places in each launch's list.
pub struct KernelSearch {
    search: JointSearch,
    /// For each launch, the point of each configuration.
    points: Vec<Vec<Point>>,
    places: Vec<HashMap<Point, usize>>,
}

impl KernelSearch {
    pub fn new(launches: &[&Launch], budget: usize) -> Self {
        let all = launches.iter().flat_map(|launch| &launch.configurations);
        let tuned = Columns::of(all.map(|configuration| &configuration.settings));
        let keys = Columns::of(launches.iter().map(|launch| &launch.key_values));
        let points: Vec<Vec<Point>> = launches
            .iter()
            .map(|launch| launch.configurations.iter().map(|listed| tuned.point(&listed.settings)).collect())
            .collect();
        let group = |(launch, points): (&&Launch, &Vec<Point>)| {
            (keys.point(&launch.key_values), Arc::new(Space::listed(tuned.axes(), points.clone())))
        };
        let groups = Groups::new(keys.axes(), launches.iter().zip(&points).map(group).collect());
        let places = points.iter().map(|points| points.iter().cloned().zip(0..).collect()).collect();
        let search = JointSearch::new(&groups, Strategy::Model, Sharing::Together, Goal::Minimize, 0, budget);
        Self { search, points, places }
    }

    pub fn ask(&mut self, launch: usize) -> Option<usize> {
        self.places[launch].get(&self.search.ask(launch)?).copied()
    }

    /// Keeps the search from choosing a configuration.
    pub fn claim(&mut self, launch: usize, index: usize) {
        self.search.claim(launch, &self.points[launch][index]);
    }

    pub fn tell(&mut self, launch: usize, index: usize, time_ms: Option<f64>) {
        self.search.tell(launch, &self.points[launch][index], time_ms);
    }
}
