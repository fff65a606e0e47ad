//! What `--history` finds in real noise, with each run as a commit.

use std::io::{self, Write};

use gpupipe_stats::{Change, Decision, Timeline, Tolerance, find_changes};

use crate::noise::Noise;

pub fn print(out: &mut impl Write, name: &str, noise: &Noise) -> io::Result<()> {
    let Noise::Measured(cases) = noise else { return Ok(()) };
    // The cases of one group in twenty get the step.
    let worsenings = |group: usize, step: f64| -> Vec<Vec<usize>> {
        let timeline = |(case, runs): (usize, &Vec<f64>)| {
            let values = runs.iter().enumerate().map(|(run, value)| {
                value + if case % 20 == group && run >= 30 { (step / 100.0).ln_1p() } else { 0.0 }
            });
            Timeline { values: values.collect(), tolerance: Tolerance::of_percent(5.0, false) }
        };
        let timelines: Vec<Timeline> = cases.iter().enumerate().map(timeline).collect();
        let commits: Vec<Vec<usize>> = cases.iter().map(|runs| (0..runs.len()).collect()).collect();
        let worse_at = |changes: Vec<Change>| {
            changes
                .iter()
                .filter(|change| change.decision == Decision::Worse)
                .map(|change| change.to)
                .collect()
        };
        find_changes(&timelines, &commits, 0.05).into_iter().map(worse_at).collect()
    };
    write!(out, "{name}: no step: {} regressions named", worsenings(0, 0.0).concat().len())?;
    for step in [10.0, 20.0] {
        let planted: Vec<Vec<usize>> =
            (0..20).flat_map(|group| worsenings(group, step).into_iter().skip(group).step_by(20)).collect();
        let share = |reach: usize| {
            100.0
                * planted.iter().filter(|found| found.iter().any(|at| at.abs_diff(30) <= reach)).count()
                    as f64
                / planted.len() as f64
        };
        write!(out, "; +{step} %: {:.1} % at the very run, {:.1} % within 2", share(0), share(2))?;
    }
    writeln!(out)
}
