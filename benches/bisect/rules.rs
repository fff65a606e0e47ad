//! The searches that are compared. Each pays for measuring the two ends.

use gpupipe_bisect::{Difference, Evidence, Graph, advance};
use stats::{Decision, Pair, Schedule, Tolerance};

use crate::machine::{COMMITS, Machine};

const ENDS: [usize; 2] = [0, COMMITS];
const TOLERANCE_PERCENT: f64 = 3.0;
// These are the flow's defaults.
const ALPHA: f64 = 0.05;
const SAMPLES: usize = 3;
const MOST_ROUNDS: usize = 150;

pub struct Named {
    pub commit: usize,
    pub confidence: f64,
}

/// What the flow does: it gates the ends, and then measures what the search asks for.
pub fn perf_bisect(machine: &mut Machine<'_>) -> Vec<Named> {
    let Some(evidence) = gate_ends(machine) else { return Vec::new() };
    let graph = Graph::line(COMMITS).expect("there are commits");
    let mut cases = [evidence];
    let mut rounds = 0;
    loop {
        let next = advance(&graph, &cases, &machine.built);
        let Some(round) = next.round else {
            let findings = next.progress[0].findings.iter();
            return findings
                .map(|found| Named { commit: found.between[1], confidence: found.confidence })
                .collect();
        };
        let [old, new] = machine.run_both(round.commits);
        cases[0].differences.push(Difference { commits: round.commits, change: new - old });
        rounds += 1;
        cases[0].is_out_of_rounds = rounds >= MOST_ROUNDS;
    }
}

/// The evidence of the ends, if the gate finds the bad one worse.
fn gate_ends(machine: &mut Machine<'_>) -> Option<Evidence> {
    let tolerance = Tolerance::of_percent(TOLERANCE_PERCENT, false);
    let mut pairs = [Pair { values: Default::default(), devices: Default::default(), group: 0, tolerance }];
    let mut differences = Vec::new();
    let schedule = Schedule { per_round: SAMPLES, limit: None };
    while let Some(samples) = schedule.next_round(differences.len()) {
        for _ in 0..samples {
            let [old, new] = machine.run_both(ENDS);
            pairs[0].values[0].push(old);
            pairs[0].values[1].push(new);
            differences.push(Difference { commits: ENDS, change: new - old });
        }
        let result = &stats::assess(&pairs, ALPHA).cases[0];
        let blocking = result.advice.filter(|_| result.decision == Decision::LooksWorse);
        match result.decision {
            Decision::Worse => {
                let whole_change = result.centres[1] - result.centres[0];
                return Some(Evidence {
                    differences,
                    whole_change,
                    tolerance: tolerance.worse,
                    ..Evidence::default()
                });
            }
            open if open.is_open() && schedule.repeats(differences.len(), blocking) => {}
            _ => return None,
        }
    }
    None
}

/// `git bisect run` with a script that holds the median of some `runs` against the middle between the ends.
pub fn threshold(machine: &mut Machine<'_>, runs: usize) -> Vec<Named> {
    let mut measure = |commit: usize| stats::median((0..runs).map(|_| machine.run(commit)));
    let [fast, slow] = ENDS.map(&mut measure);
    if slow - fast <= Tolerance::of_percent(TOLERANCE_PERCENT, false).worse {
        return Vec::new();
    }
    let [mut good, mut bad] = ENDS;
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        if measure(middle) > fast.midpoint(slow) {
            bad = middle;
        } else {
            good = middle;
        }
    }
    vec![Named { commit: bad, confidence: 1.0 }]
}
