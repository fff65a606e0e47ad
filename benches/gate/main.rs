//! How often the gate cries wolf, and what it catches, beside test_perf.py's rule and benchstat's.
//!
//! Real noise comes from `../shared/data/noise`: 200 cases in 60 runs with nothing changed. A suite takes
//! a random window of runs, gives one run of each consecutive two to either side, and slows 10 cases.

mod peers;
mod suites;

use std::io::{self, Write};

use gpupipe_stats::{Decision, Timeline, Tolerance};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use suites::{Noise, Rule, Score, Suite};

const SUITES: usize = 500;

/// Samples a side at first and at most, then each slowdown with the share that must be caught.
type Target = (usize, usize, [(f64, f64); 2]);

const TARGETS: [Target; 3] = [
    (3, 3, [(100.0, 99.5), (30.0, 90.0)]),
    (10, 10, [(10.0, 78.0), (20.0, 99.0)]),
    (5, 30, [(6.0, 85.0), (10.0, 99.0)]),
];

fn main() -> io::Result<()> {
    let out = &mut io::stdout();
    let cards = ["h100-card-a", "h100-card-b"].map(|name| Noise::measured(name).map(|noise| (name, noise)));
    if cards.iter().any(Option::is_none) {
        writeln!(out, "skipped: the real noise in ../shared/data/noise is not there")?;
    }
    writeln!(out, "The gate at --tolerance 3, {SUITES} suites a row\n")?;
    writeln!(
        out,
        "{:12} {:8} {:13} {:>11} {:>16} {:>7}  target",
        "noise", "samples", "rule", "false alarm", "caught", "samples"
    )?;
    for (name, noise) in cards.iter().flatten() {
        for (first, most, slowdowns) in TARGETS {
            for (slowdown, wanted) in slowdowns {
                let ours = score(noise, suites::gate, first, most, slowdown);
                let is_met = ours.false_alarms <= 5.0 && ours.caught >= wanted && ours.samples <= 15.0;
                row(
                    out,
                    name,
                    (first, most),
                    "perf-diff",
                    slowdown,
                    &ours,
                    &format!("{wanted} %: {}", if is_met { "met" } else { "MISSED" }),
                )?;
                for (peer, rule) in
                    [("benchstat", peers::benchstat as Rule), ("test_perf.py", peers::test_perf)]
                {
                    row(
                        out,
                        name,
                        (first, first),
                        peer,
                        slowdown,
                        &score(noise, rule, first, first, slowdown),
                        "",
                    )?;
                }
            }
        }
    }

    writeln!(
        out,
        "\nFalse alarms on simulated noise far above the tolerance, the hardest case for the budget\n"
    )?;
    for cases in [1, 5, 20, 200] {
        let noise = Noise::Normal { cases, deviation: 0.3 };
        let rates = [(3, 3), (10, 10), (5, 30)]
            .map(|(first, most)| score(&noise, suites::gate, first, most, 0.0).false_alarms);
        writeln!(
            out,
            "{cases:3} cases: 3 samples {:.1} %, 10 samples {:.1} %, 5 to 30 in rounds {:.1} %",
            rates[0], rates[1], rates[2]
        )?;
    }

    discrete(out)?;

    writeln!(
        out,
        "\nHistory: each run as a commit, at --tolerance 5; a step planted at run 31 of every case in turn\n"
    )?;
    for (name, noise) in cards.iter().flatten() {
        history(out, name, noise)?;
    }
    Ok(())
}

fn discrete(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\nFalse alarms on simulated noise with few levels, 200 cases; the target is 5 %\n")?;
    let coarse = [([2.0, 8.0], 0.03), ([3.0, 12.0], 0.01), ([5.0, 30.0], 0.02), ([2.0, 8.0], 0.1)].map(
        |(ticks @ [least, most], deviation)| {
            (format!("{least} to {most} ticks"), deviation, Noise::Coarse { ticks, deviation })
        },
    );
    let speeds = [
        (200, 0.5, 0.0),
        (200, 0.5, 0.005),
        (200, 0.5, 0.02),
        (200, 0.2, 0.005),
        (40, 0.5, 0.005),
        (5, 0.5, 0.005),
    ]
    .map(|(cases, share, deviation)| {
        let name = format!("{cases} cases slow in {} % of runs", 100.0 * share);
        (name, deviation, Noise::TwoSpeeds { cases, share, deviation })
    });
    for (name, deviation, noise) in coarse.iter().chain(&speeds) {
        let [three, five, ten, rounds] = [(3, 3), (5, 5), (10, 10), (5, 30)]
            .map(|(first, most)| score(noise, suites::gate, first, most, 0.0).false_alarms);
        writeln!(
            out,
            "{name:31} noise {:4.1} %: 3 samples {three:.1} %, 5 {five:.1} %, 10 {ten:.1} %, 5 to 30 {rounds:.1} %; \
             3 samples catch {:.1} % of +100 %",
            100.0 * deviation,
            score(noise, suites::gate, 3, 3, 100.0).caught
        )?;
    }
    Ok(())
}

fn score(noise: &Noise, rule: Rule, first: usize, most: usize, slowdown: f64) -> Score {
    let mut random = SmallRng::seed_from_u64(1);
    let suites = if let Noise::Normal { .. } = noise { 4 * SUITES } else { SUITES };
    Score::mean((0..suites).map(|_| Suite::draw(noise, most, slowdown, &mut random).score(rule, first)))
}

fn row(
    out: &mut impl Write,
    noise: &str,
    (first, most): (usize, usize),
    rule: &str,
    slowdown: f64,
    score: &Score,
    target: &str,
) -> io::Result<()> {
    let plan = if first == most { first.to_string() } else { format!("{first} to {most}") };
    let caught = format!("+{slowdown} %: {:5.1} %", score.caught);
    writeln!(
        out,
        "{noise:12} {plan:8} {rule:13} {:9.1} % {caught:>16} {:7.1}  {target}",
        score.false_alarms, score.samples
    )
}

fn history(out: &mut impl Write, name: &str, noise: &Noise) -> io::Result<()> {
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
