//! Reduces records to independent samples: one for each process.
//!
//! Repetitions inside a process share its memory layout, clocks and tuning choices, so they agree far better
//! than two processes do. Taken as samples, they would make any two processes look different.

use indexmap::IndexMap;

use super::scale::Scale;
use crate::load::{PlaceId, Series};

/// A repetition is worth showing if it is worse than its process by this factor.
const FAR_WORSE: f64 = 2.0;

/// The samples of one side that the statistics get.
pub struct Independent {
    pub values: Vec<f64>,
    pub places: Vec<PlaceId>,
    /// Repetitions that are far worse than the value of their process, which leaves them out.
    pub far_repetitions: Vec<f64>,
}

/// Whether all samples of `series` come from one process. A sample without a `run_id` is a process of its own.
pub fn is_one(series: &Series) -> bool {
    let mut runs = series.samples().map(|sample| sample.source.run);
    let first = runs.next().flatten();
    runs.all(|run| run.is_some() && run == first)
}

/// Every sample as it is.
pub fn repetitions(series: &Series) -> Independent {
    Independent {
        values: series.values.to_vec(),
        places: series.places.to_vec(),
        far_repetitions: Vec::new(),
    }
}

/// A value for each process, in the order in which they first appear.
pub fn reduce(series: &Series, scale: &Scale) -> Independent {
    if series.samples().all(|sample| sample.source.run.is_none()) {
        return repetitions(series);
    }
    let mut processes: IndexMap<_, (PlaceId, Vec<f64>), foldhash::fast::RandomState> = IndexMap::default();
    for (index, sample) in series.samples().enumerate() {
        let process = sample.source.run_key(index);
        processes.entry(process).or_insert((sample.place, Vec::new())).1.push(sample.value);
    }
    let mut reduced = Independent { values: Vec::new(), places: Vec::new(), far_repetitions: Vec::new() };
    for (place, values) in processes.into_values() {
        reduced.places.push(place);
        if let [only] = values[..] {
            reduced.values.push(only);
            continue;
        }
        let logs = scale.to_logs(&values);
        let level = stats::process_value(&logs);
        reduced.values.push(scale.to_value(level));
        let worst = logs.into_iter().fold(level, f64::max);
        if worst - level > FAR_WORSE.ln() {
            reduced.far_repetitions.push(scale.to_value(worst));
        }
    }
    reduced
}
