//! Groups the commits that no measurement so far can tell apart, since the same measured commits contain them.
//!
//! There are about as many cells as builds, so the work of a search hardly grows with the length of the history.

use std::collections::{BTreeMap, BTreeSet};

use crate::graph::Graph;

pub struct Cells {
    /// The commits of each cell, in order. A cell is either all after the good commit, or not at all.
    pub members: Vec<Vec<usize>>,
}

impl Cells {
    pub fn new(graph: &Graph, measured: &BTreeSet<usize>) -> Self {
        let mut members = vec![Vec::from_iter(0..graph.len())];
        for &tip in measured {
            let is_contained = graph.contained_in(tip);
            let halves = members.into_iter().flat_map(|cell| {
                let (inside, outside): (Vec<usize>, Vec<usize>) =
                    cell.into_iter().partition(|&commit| is_contained[commit]);
                [inside, outside]
            });
            members = halves.filter(|cell| !cell.is_empty()).collect();
        }
        members.sort();
        Self { members }
    }

    /// For each of `tips`, the share of each cell's commits that it contains. For a measured one that is 0 or 1.
    pub fn shares(&self, graph: &Graph, tips: &BTreeSet<usize>) -> BTreeMap<usize, Vec<f64>> {
        let of_tip = |tip: usize| {
            let is_contained = graph.contained_in(tip);
            let share = |cell: &Vec<usize>| {
                cell.iter().filter(|&&commit| is_contained[commit]).count() as f64 / cell.len() as f64
            };
            self.members.iter().map(share).collect()
        };
        tips.iter().map(|&tip| (tip, of_tip(tip))).collect()
    }
}
