//! The sentences that go beside a row.

use indexmap::IndexSet;
use stats::{Advice, SlowTail};

use crate::load::Series;
use crate::metric::Metric;

/// A note lists at most this many values of a side.
const MOST_LISTED: usize = 4;

/// What was set aside of the side `name` before any test.
pub fn untrusted(name: &str, series: &Series) -> Vec<String> {
    let mut notes = Vec::new();
    if !series.disturbed.is_empty() {
        let causes: IndexSet<&str> = series.disturbed.iter().map(|one| one.cause.as_str()).collect();
        let causes = cli::excerpt(&Vec::from_iter(causes).join("; "), 200);
        let count = series.disturbed.len();
        let all = count + series.values.len();
        notes.push(format!("set aside as disturbed: {count} of {all} samples in {name} ({causes})"));
    }
    if series.zero_times > 0 && !series.values.is_empty() {
        notes.push(format!("set aside for a time of 0: {} in {name}", series.zero_times));
    }
    notes
}

/// `what`, followed by the old and the new `values`, if there are any.
pub fn listing(what: &str, values: [&[f64]; 2], metric: &Metric) -> Option<String> {
    let mut sides = Vec::new();
    for (name, values) in ["OLD", "NEW"].into_iter().zip(values).filter(|(_, values)| !values.is_empty()) {
        let shown: Vec<String> = values.iter().take(MOST_LISTED).map(|&value| metric.show(value)).collect();
        let more = match values.len() - shown.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        sides.push(format!("{}{more} in {name}", shown.join(", ")));
    }
    (!sides.is_empty()).then(|| format!("{what}: {}", sides.join(" and ")))
}

/// `counts` are the numbers of old and of new samples.
pub fn slow_tail(tail: &SlowTail, counts: [usize; 2]) -> String {
    let [old, new] = tail.slow_samples;
    format!(
        "slow tail: {new} of {} samples in NEW are about {:.2} times as bad as usual, against {old} of {} in OLD",
        counts[1],
        tail.height.exp(),
        counts[0]
    )
}

pub fn advice(advice: Advice) -> String {
    match advice {
        Advice::MoreSamples(1) => "about 1 more sample a side is needed to decide".into(),
        Advice::MoreSamples(count) => format!("about {count} more samples a side are needed to decide"),
        _ => "the noise is too large for this tolerance; a wider one or a quieter machine is needed".into(),
    }
}
