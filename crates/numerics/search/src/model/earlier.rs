//! What an earlier search, as on another GPU, says about any point.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::cholesky::dot;
use super::covariance::Covariance;
use super::sample::{Sample, bend, quantile, ranked, standardise};
use super::table::{Site, Table};
use crate::constants::LEAST_SPREAD;
use crate::constants::earlier::{CAP, DIFFERENCE_WEIGHT, LEADERS, MEDIAN_HINT, STEEPNESS, UNKNOWN_QUANTILE};
use crate::constants::fitting::WHOLE_FIT_STEPS;
use crate::constants::settings::PLAIN;
use crate::goal::Goal;
use crate::space::{Point, Space};

/// The results of an earlier search of the same parameters.
pub struct Earlier {
    space: Arc<Space>,
    costs: Vec<(Point, Option<f64>)>,
    scores: HashMap<Point, f64>,
    /// The best points, with the very best first.
    pub(crate) leaders: Vec<Point>,
    /// A model for the points that were not measured. Fitting it is put off until one is asked for.
    gaps: OnceCell<RefCell<Gaps>>,
}

struct Gaps {
    table: Table,
    solved: Vec<f64>,
    /// The score of a point with no result near it.
    usual: f64,
}

impl Earlier {
    /// Takes the `results` that lie in `space`, with `None` for a failure. It is `None` if they tell no point
    /// from another. Only the ratios of the values matter, so they may be in any unit.
    pub fn new(space: Arc<Space>, goal: Goal, results: &[(Point, Option<f64>)]) -> Option<Self> {
        let known = results.iter().filter(|(point, _)| space.contains(point));
        let costs: Vec<_> = known.map(|(point, value)| (point.clone(), goal.cost(*value))).collect();
        if space.varied.is_empty() || costs.iter().all(|(_, cost)| *cost == costs[0].1) {
            return None;
        }
        let entries = ranked(&costs, 0, usize::MAX);
        let losses: Vec<f64> = entries.iter().filter_map(|entry| entry.loss).collect();
        let median = quantile(losses, 0.5).max(LEAST_SPREAD);
        let score = |loss: f64| MEDIAN_HINT * bend((loss / median).min(CAP), STEEPNESS);
        // A point that was measured several times counts with its best result.
        let scores = entries
            .iter()
            .rev()
            .map(|entry| (entry.point.to_vec(), score(entry.loss.unwrap_or(f64::INFINITY))))
            .collect();
        let worked = entries.iter().filter(|entry| entry.loss.is_some());
        let leaders = worked.take(LEADERS).map(|entry| entry.point.to_vec()).collect();
        Some(Self { space, costs, scores, leaders, gaps: OnceCell::new() })
    }

    /// The score that `point` had or would have had, of which lower is better.
    fn score(&self, point: &[u32]) -> f64 {
        if let Some(&score) = self.scores.get(point) {
            return score;
        }
        let gaps = &mut *self.gaps.get_or_init(|| RefCell::new(self.fit())).borrow_mut();
        let site = Site { group: 0, point, hints: Vec::new(), noise: 0.0 };
        (gaps.usual + dot(gaps.table.row(&self.space, &site), &gaps.solved)).max(0.0)
    }

    fn fit(&self) -> Gaps {
        let sample = Sample::alone(&self.costs);
        let sites: Vec<Site<'_>> = sample
            .entries
            .iter()
            .map(|entry| Site { group: 0, point: entry.point, hints: Vec::new(), noise: 0.0 })
            .collect();
        let scores: Vec<f64> = sites.iter().map(|site| self.scores[site.point]).collect();
        let mut standardised = scores.clone();
        standardise(&mut standardised);
        let mut covariance = Covariance::new(&self.space, &PLAIN, None);
        for _ in 0..WHOLE_FIT_STEPS {
            covariance.gradient_step(&self.space, &sample.groups, &sites, &standardised);
        }
        let usual = quantile(scores.clone(), UNKNOWN_QUANTILE);
        let mut table = covariance.table(&self.space, &sample.groups, &sites);
        let solved =
            table.factor(&self.space, &sites).solve(scores.iter().map(|score| score - usual).collect());
        Gaps { table, solved, usual }
    }
}

/// The mean score of `point` in `searches`, and how far each of them lies from that. There are `count` numbers, of
/// which those left over are 0.
pub(super) fn hints(searches: &[Rc<Earlier>], point: &[u32], count: usize) -> Vec<f64> {
    let mut hints = vec![0.0; count];
    if !searches.is_empty() {
        for (hint, search) in hints[1..].iter_mut().zip(searches) {
            *hint = search.score(point);
        }
        let mean = hints.iter().sum::<f64>() / searches.len() as f64;
        for hint in &mut hints[1..=searches.len()] {
            *hint = (*hint - mean) * DIFFERENCE_WEIGHT;
        }
        hints[0] = mean;
    }
    hints
}
