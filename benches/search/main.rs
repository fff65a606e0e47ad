//! How good a kernel the search finds for its evaluations, beside other tuners, and what choosing costs.
//!
//! `cargo bench -p gpupipe-search -- FIRST_SEED` uses other seeds, and then leaves the manual's plot alone.

mod cost;
mod measured;
mod plot;

use std::io::{self, Write};
use std::{env, fs};

use gpupipe_search::Strategy;
use measured::{Measured, NAMES, PLAIN, Setting, mean};

const SEEDS: u64 = 20;
const BUDGETS: [usize; 4] = [25, 50, 100, 200];
const TARGETS: [f64; 4] = [0.0, 0.93, 0.975, 0.995];
const MOST_LOSS: f64 = 0.02;

/// A method's name, and its mean score at each of `BUDGETS` that it was run to.
type Row = (String, Vec<f64>);

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

fn at_budgets(curve: &[f64]) -> Vec<f64> {
    BUDGETS.iter().map(|budget| curve[budget - 1]).collect()
}

fn print(name: &str, scores: &[f64], note: &str) -> io::Result<()> {
    let scores: String = scores.iter().map(|score| format!("{score:7.3}")).collect();
    writeln!(io::stdout(), "{}", format!("{name:28}{scores:28}  {note}").trim_end())
}

fn baselines(table: &str) -> Vec<Row> {
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let mut methods: Vec<&str> = rows.iter().map(|row| row[1]).collect();
    methods.sort_unstable();
    methods.dedup();
    let score = |method: &str, budget: usize| {
        let own = rows
            .iter()
            .filter(|row| row[1] == method && row[2].parse() == Ok(budget) && NAMES.contains(&row[0]));
        let scores: Vec<f64> = own.filter_map(|row| row[4].parse().ok()).collect();
        (scores.len() == NAMES.len()).then(|| scores.iter().sum::<f64>() / scores.len() as f64)
    };
    methods
        .iter()
        .map(|&method| (method.into(), BUDGETS.iter().map_while(|&budget| score(method, budget)).collect()))
        .collect()
}

fn main() -> io::Result<()> {
    cost::report()?;
    let Ok(table) = fs::read_to_string(measured::folder().join("baselines.csv")) else {
        return writeln!(io::stdout(), "skipped: the measured spaces in ../shared/data/spaces are not there");
    };
    let first_seed = env::args().find_map(|argument| argument.parse().ok()).unwrap_or(0);
    let spaces = NAMES.map(Measured::read);
    let run = |setting| {
        spaces.each_ref().map(|space| space.mean_progress(setting, first_seed..first_seed + SEEDS, 200))
    };

    writeln!(io::stdout(), "\nOptimum / best found, mean of {SEEDS} seeds from {first_seed}\n")?;
    writeln!(io::stdout(), "{:28}{}", "evaluations", BUDGETS.map(|budget| format!("{budget:7}")).concat())?;
    let curves = run(PLAIN);
    let ours = at_budgets(&mean(&curves));
    let targets = ours
        .iter()
        .zip(TARGETS)
        .skip(1)
        .map(|(&score, target)| format!("{target} {}", verdict(score >= target)));
    print("model", &ours, &targets.collect::<Vec<_>>().join(", "))?;
    for (name, curve) in NAMES.iter().zip(&curves) {
        print(&format!("  {name}"), &at_budgets(curve), "")?;
    }
    for (name, jobs, noise) in [("8 jobs", 8, 0.0), ("3 % noise", 1, 0.03), ("8 jobs, 3 % noise", 8, 0.03)] {
        let scores = at_budgets(&mean(&run(Setting { jobs, noise, ..PLAIN })));
        let loss = ours[3] - scores[3];
        print(
            &format!("model, {name}"),
            &scores,
            &format!("loses {loss:.3}, at most {MOST_LOSS} {}", verdict(loss <= MOST_LOSS)),
        )?;
    }
    for (name, strategy) in [("annealing", Strategy::Annealing), ("random", Strategy::Random)] {
        print(name, &at_budgets(&mean(&run(Setting { strategy, ..PLAIN }))), "")?;
    }
    let peers = baselines(&table);
    for (name, scores) in &peers {
        print(name, scores, "baselines.csv")?;
    }
    if first_seed == 0 {
        fs::write(
            concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/methods/search.svg"),
            plot::svg(&ours, &peers),
        )?;
    }
    Ok(())
}
