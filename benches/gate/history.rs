//! What `--history` finds in real noise, with each run as a commit.

use std::io::{self, Write};

use gpupipe_stats::{Decision, Timeline, Tolerance};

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
        let shifts =
            gpupipe_stats::find_shifts(&cases.iter().enumerate().map(timeline).collect::<Vec<_>>(), 0.05);
        shifts
            .iter()
            .map(|shifts| {
                shifts
                    .iter()
                    .filter(|shift| shift.decision == Decision::Worse)
                    .map(|shift| shift.at)
                    .collect()
            })
            .collect()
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
