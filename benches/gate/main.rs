//! How often the gate cries wolf, and what it catches, beside its peers. Exits 1 if it misses a target.
//!
//! Real noise comes from `../shared/data`: 200 cases in many runs with nothing changed. Arguments name the
//! sections to run, and a number among them replaces the suites a row: `cargo bench --bench gate -- rounds 100`.

mod history;
mod moderated;
mod noise;
mod peers;
mod suites;
mod table;

use std::io::{self, Write};
use std::process::ExitCode;

use noise::Noise;
use suites::{Plan, Slowdown};
use table::{Table, Target, Trial};

const SUITES: usize = 500;
const CARDS: [&str; 2] = ["noise/h100-card-a", "noise/h100-card-b"];
const TRACED: &str = "traced/suite-h100";
/// perf-gate's default.
const ROUNDS: Plan = Plan::rounds(5, None);
const LIMITED_ROUNDS: Plan = Plan::rounds(5, Some(30));
/// The traced suite has 40 runs, which make at most 20 samples a side.
const TRACED_ROUNDS: Plan = Plan::rounds(5, Some(20));

/// A plan, a slowdown in percent, and the percentage of it that the last release caught on each card.
const RELEASED: [(Plan, f64, [f64; 2]); 7] = [
    (Plan::fixed(3), 30.0, [95.0, 91.6]),
    (Plan::fixed(3), 100.0, [99.9, 99.9]),
    (Plan::fixed(10), 10.0, [87.7, 84.4]),
    (Plan::fixed(10), 20.0, [99.3, 99.4]),
    (LIMITED_ROUNDS, 6.0, [89.2, 87.6]),
    (ROUNDS, 6.0, [89.2, 87.6]),
    (ROUNDS, 10.0, [98.7, 99.2]),
];
/// A catch rate may fall by this many points.
const ALLOWED_FALL: f64 = 2.0;

type Section = fn(&mut Table) -> io::Result<()>;

const SECTIONS: [(&str, Section); 8] = [
    ("answers", answers),
    ("cases", cases),
    ("rounds", rounds),
    ("kinds", suites_and_tails),
    ("kernels", kernel_times),
    ("normal", normal_noise),
    ("levels", few_levels),
    ("history", histories),
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let suites = arguments.iter().find_map(|argument| argument.parse().ok()).unwrap_or(SUITES);
    let is_named = |name: &str| arguments.iter().any(|argument| argument == name);
    let runs_all = !SECTIONS.iter().any(|(name, _)| is_named(name));
    let mut table = Table { out: io::stdout(), suites, has_missed: false };
    for (name, section) in SECTIONS {
        if (runs_all || is_named(name))
            && let Err(error) = section(&mut table)
        {
            eprintln!("gate: {error}");
            return ExitCode::from(2);
        }
    }
    ExitCode::from(u8::from(table.has_missed))
}

/// Reads measured noise, or says that it is missing.
fn measured(table: &mut Table, name: &str, column: &str) -> io::Result<Option<Noise>> {
    let noise = Noise::measured(name, column);
    if noise.is_none() {
        writeln!(table.out, "skipped: cannot read ../shared/data/{name}.csv.gz")?;
    }
    Ok(noise)
}

fn answers(table: &mut Table) -> io::Result<()> {
    table.heading("How often perf-gate passes")?;
    let at_most = |percent| Target { most_passed: Some(percent), ..Target::default() };
    let at_least = |percent| Target { least_passed: Some(percent), ..Target::default() };
    let by_default = |plan| Plan { tolerance: 10.0, ..plan };
    let trials = [
        (by_default(Plan::fixed(3)), Slowdown::One(30.0), at_most(1.0)),
        (by_default(Plan::rounds(3, None)), Slowdown::One(30.0), at_most(1.0)),
        (ROUNDS, Slowdown::One(6.0), at_most(2.0)),
        (by_default(ROUNDS), Slowdown::None, at_least(95.0)),
        (Plan { cases: Some(20), ..ROUNDS }, Slowdown::None, at_least(90.0)),
    ];
    for card in CARDS {
        let Some(noise) = &measured(table, card, "time_ms")? else { continue };
        for (plan, slowdown, target) in trials {
            let name = &format!("{card}, {} at {} %", plan.cases.unwrap_or(200), plan.tolerance);
            table.gate(Trial { name, noise, plan, slowdown }, target)?;
        }
    }
    Ok(())
}

fn cases(table: &mut Table) -> io::Result<()> {
    table.heading("Ten cases of 200 are slower, at --tolerance 3 (\"x 10\": repetitions in each process)")?;
    for (card, name) in CARDS.into_iter().enumerate() {
        let Some(noise) = &measured(table, name, "time_ms")? else { continue };
        for (plan, percent, caught) in RELEASED {
            let trial = Trial { name, noise, plan, slowdown: Slowdown::Cases(percent) };
            table.gate(
                trial,
                Target { most_samples: Some(15.0), ..Target::catch(caught[card] - ALLOWED_FALL) },
            )?;
            if plan.is_fixed() {
                table.peer("benchstat", peers::benchstat, trial)?;
            } else {
                table.peer("test_perf.py", peers::test_perf, Trial { plan: Plan::fixed(1), ..trial })?;
            }
        }
        for plan in [Plan::fixed(2), Plan::fixed(3), Plan::fixed(10), ROUNDS] {
            for repetitions in [1, 10] {
                let plan = Plan { repetitions, ..plan };
                table.gate(Trial { name, noise, plan, slowdown: Slowdown::None }, Target::default())?;
            }
        }
    }
    Ok(())
}

fn rounds(table: &mut Table) -> io::Result<()> {
    table.heading("Rounds beside a moderated t test that spends all of alpha at each look")?;
    for (name, plan) in [(CARDS[0], LIMITED_ROUNDS), (CARDS[1], LIMITED_ROUNDS), (TRACED, TRACED_ROUNDS)] {
        let Some(noise) = &measured(table, name, "time_ms")? else { continue };
        let trial = Trial { name, noise, plan, slowdown: Slowdown::Cases(6.0) };
        let caught = table.peer("moderated t", moderated::t_test, trial)?;
        table.gate(trial, Target::catch(caught - ALLOWED_FALL))?;
    }
    Ok(())
}

fn suites_and_tails(table: &mut Table) -> io::Result<()> {
    table.heading("All cases are slower, or a share of the runs of ten cases")?;
    let trials = [
        (Plan::fixed(3), Slowdown::Suite(6.0), 90.0),
        (Plan::fixed(10), Slowdown::Suite(4.0), 90.0),
        (ROUNDS, Slowdown::Suite(4.0), 90.0),
        (Plan::fixed(30), Slowdown::Tail { share: 0.3, factor: 10.0 }, 90.0),
        (Plan::fixed(30), Slowdown::Tail { share: 0.3, factor: 1.5 }, 80.0),
        (ROUNDS, Slowdown::Tail { share: 0.3, factor: 10.0 }, 70.0),
    ];
    for name in CARDS {
        let Some(noise) = &measured(table, name, "time_ms")? else { continue };
        for (plan, slowdown, wanted) in trials {
            table.gate(Trial { name, noise, plan, slowdown }, Target::catch(wanted))?;
        }
    }
    Ok(())
}

fn kernel_times(table: &mut Table) -> io::Result<()> {
    table.heading("Traced kernel times, at --tolerance 1")?;
    let Some(noise) = &measured(table, TRACED, "kernel_ms")? else { return Ok(()) };
    let trial =
        |plan, slowdown| Trial { name: TRACED, noise, plan: Plan { tolerance: 1.0, ..plan }, slowdown };
    table.gate(trial(Plan::fixed(10), Slowdown::Cases(2.0)), Target::catch(95.0))?;
    table.gate(trial(Plan::fixed(10), Slowdown::None), Target::default())?;
    table.gate(trial(ROUNDS, Slowdown::None), Target::default())?;
    let few_samples = Target { most_samples: Some(8.0), ..Target::catch(90.0) };
    table.gate(trial(TRACED_ROUNDS, Slowdown::Cases(3.0)), few_samples)
}

fn normal_noise(table: &mut Table) -> io::Result<()> {
    table.heading("Simulated noise far above the tolerance, the hardest case for the budget")?;
    let noises = [(1, 0.0), (5, 0.0), (20, 0.0), (50, 0.0), (200, 0.0), (20, 0.3), (200, 0.3)];
    for (cases, shared) in noises {
        let name = &format!("{cases} cases, 30 % own, {} % shared", 100.0 * shared);
        let noise = &Noise::Normal { cases, own: 0.3, shared };
        for plan in [Plan::fixed(3), Plan::fixed(10), ROUNDS] {
            table.gate(Trial { name, noise, plan, slowdown: Slowdown::None }, Target::default())?;
        }
    }
    for deviation in [0.03, 0.1] {
        let (name, noise) =
            (&format!("3 of 200 with {} % noise", 100.0 * deviation), &Noise::FewNoisy { deviation });
        for plan in [Plan::fixed(3), ROUNDS] {
            table.gate(Trial { name, noise, plan, slowdown: Slowdown::None }, Target::default())?;
        }
    }
    let (name, slowdown) = ("20 cases that drift by 20 %", Slowdown::One(6.0));
    table.gate(Trial { name, noise: &Noise::Drifting, plan: Plan::fixed(15), slowdown }, Target::catch(95.0))
}

fn few_levels(table: &mut Table) -> io::Result<()> {
    table.heading("Simulated noise with few levels, 200 cases")?;
    let mut noises = Vec::new();
    for (ticks, deviation) in
        [([2.0, 8.0], 0.03), ([3.0, 12.0], 0.01), ([5.0, 30.0], 0.02), ([2.0, 8.0], 0.1)]
    {
        let name = format!("{} to {} ticks, {} % noise", ticks[0], ticks[1], 100.0 * deviation);
        noises.push((name, Noise::Coarse { ticks, deviation }));
    }
    let speeds = [
        (200, 0.5, 1.2, 0.0),
        (200, 0.5, 1.2, 0.005),
        (200, 0.5, 1.2, 0.02),
        (200, 0.2, 1.2, 0.005),
        (40, 0.5, 1.2, 0.005),
        (5, 0.5, 1.2, 0.005),
        (200, 0.2, 10.0, 0.02),
    ];
    for (cases, share, factor, deviation) in speeds {
        let name = format!("{cases} with {} % at {factor}x, {} % noise", 100.0 * share, 100.0 * deviation);
        noises.push((name, Noise::TwoSpeeds { cases, share, factor, deviation }));
    }
    for (name, noise) in &noises {
        for plan in [Plan::fixed(3), Plan::fixed(5), Plan::fixed(10), ROUNDS] {
            table.gate(Trial { name, noise, plan, slowdown: Slowdown::None }, Target::default())?;
        }
    }
    Ok(())
}

fn histories(table: &mut Table) -> io::Result<()> {
    writeln!(
        table.out,
        "\nHistory: each run as a commit, at --tolerance 5; a step planted at run 31 of every case in turn\n"
    )?;
    for name in CARDS {
        if let Some(noise) = &measured(table, name, "time_ms")? {
            history::print(&mut table.out, name, noise)?;
        }
    }
    Ok(())
}
