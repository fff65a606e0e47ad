//! Chooses the few configurations that together serve all groups best.
//!
//! Measuring every candidate in every group would cost more than the search did. So a choice is made with hopeful
//! guesses for what is not measured, the guesses that it rests on are measured, and that is repeated until it rests
//! on none.

use foldhash::HashMap;

use crate::constants::picking::{MOST_CANDIDATES, UNSERVED};
use crate::goal::Goal;
use crate::groups::Groups;
use crate::history::Results;
use crate::model::forecast::{hoped_losses, measured_losses};
use crate::space::Point;

/// A choice of configurations, and which of them each group is to use.
#[derive(Debug, PartialEq)]
pub struct Pick {
    /// Each group's configuration, or `None` if none of the chosen ones works for it.
    pub assigned: Vec<Option<Point>>,
    /// The groups whose configuration is not measured yet. While there are any, measure them and pick again.
    pub lacking: Vec<usize>,
}

/// What a pick may rest on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    /// Only results, so nothing is lacking.
    Measured,
    /// Guesses too.
    Guessed,
}

/// Chooses at most `count` configurations, for the least geometric mean of the groups' slowdowns. `results` has each
/// group's distinct points with their values, `None` for a failure. A group in which nothing worked is left out.
pub fn pick(
    groups: &Groups,
    goal: Goal,
    results: &[Vec<(Point, Option<f64>)>],
    count: usize,
    evidence: Evidence,
) -> Pick {
    let to_costs = |results: &Vec<(Point, Option<f64>)>| -> Vec<_> {
        results.iter().map(|(point, value)| (point.clone(), goal.cost(*value))).collect()
    };
    let costs: Vec<_> = results.iter().map(to_costs).collect();
    let costs: Vec<&Results> = costs.iter().map(Vec::as_slice).collect();
    let rankings: Vec<_> = costs.iter().map(|costs| measured_losses(costs)).collect();
    let candidates = candidates(&rankings);
    let is_guessing = evidence == Evidence::Guessed && !candidates.is_empty();
    let mut losses = if is_guessing {
        hoped_losses(groups, &costs, &candidates)
    } else {
        vec![vec![UNSERVED; candidates.len()]; costs.len()]
    };
    let measured: Vec<HashMap<&[u32], Option<f64>>> =
        rankings.iter().map(|ranking| ranking.iter().copied().collect()).collect();
    for (group, losses) in losses.iter_mut().enumerate() {
        let has_worked = measured[group].values().any(Option::is_some);
        for (loss, point) in losses.iter_mut().zip(&candidates) {
            match measured[group].get(&point[..]) {
                Some(known) => *loss = known.unwrap_or(UNSERVED),
                None if !has_worked || !groups.spaces[group].contains(point) => *loss = UNSERVED,
                // Of equal losses, the one that needs no evaluation wins.
                None => *loss += 1e-9,
            }
        }
    }
    let chosen = best_subset(&losses, count);
    let mut pick = Pick { assigned: Vec::new(), lacking: Vec::new() };
    for (group, losses) in losses.iter().enumerate() {
        let best = chosen.iter().copied().min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
        let point = best.filter(|&best| losses[best] < UNSERVED).map(|best| candidates[best].clone());
        if point.as_ref().is_some_and(|point| !measured[group].contains_key(&point[..])) {
            pick.lacking.push(group);
        }
        pick.assigned.push(point);
    }
    pick
}

/// All groups' winners, then their runners-up, and so on, since the best compromise may lead in no group.
fn candidates(rankings: &[Vec<(&[u32], Option<f64>)>]) -> Vec<Point> {
    let mut candidates: Vec<Point> = Vec::new();
    let deepest = rankings.iter().map(Vec::len).max().unwrap_or(0);
    for rank in 0..deepest {
        for ranking in rankings {
            if let Some(&(point, Some(_))) = ranking.get(rank)
                && candidates.len() < MOST_CANDIDATES
                && candidates.iter().all(|other| other != point)
            {
                candidates.push(point.to_vec());
            }
        }
    }
    candidates
}

/// At most `count` columns of `losses`, such that the rows' least losses have a small sum. They are added greedily,
/// and then exchanged one at a time for as long as that helps (Teitz and Bart, 1968).
fn best_subset(losses: &[Vec<f64>], count: usize) -> Vec<usize> {
    let mut chosen = Vec::new();
    let mut total = f64::INFINITY;
    loop {
        let before = total;
        for place in (0..(chosen.len() + 1).min(count)).rev() {
            let mut trial = chosen.clone();
            if place < trial.len() {
                trial.remove(place);
            }
            if let Some((column, sum)) = best_addition(losses, &trial)
                && sum < total
            {
                trial.insert(place, column);
                (chosen, total) = (trial, sum);
            }
        }
        if total == before {
            return chosen;
        }
    }
}

/// The column that does most for the sum of the rows' least losses when it joins `chosen`, and that sum.
fn best_addition(losses: &[Vec<f64>], chosen: &[usize]) -> Option<(usize, f64)> {
    let mut sums = vec![0.0; losses.first()?.len()];
    for row in losses {
        let least = chosen.iter().map(|&column| row[column]).fold(UNSERVED, f64::min);
        for (sum, loss) in sums.iter_mut().zip(row) {
            *sum += loss.min(least);
        }
    }
    sums.into_iter().enumerate().min_by(|a, b| a.1.total_cmp(&b.1))
}
