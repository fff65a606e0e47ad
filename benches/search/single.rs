//! One space at a time, beside other tuners.

use std::{fs, io};

use gpupipe_search::Strategy;

use crate::families::Family;
use crate::measured::{self, Measured, NAMES, PLAIN, Setting, TRANSFER, mean};
use crate::plot::Plot;
use crate::table::{against, heading, losing, print};

const SEEDS: u64 = 20;
const BUDGETS: [usize; 4] = [25, 50, 100, 200];
const TARGETS: [f64; 4] = [0.0, 0.93, 0.975, 0.995];
/// On spaces that no constant was chosen on, the model must match a plain Gaussian process.
const UNSEEN_TARGETS: [f64; 4] = [0.0, 0.0, 0.982, 0.0];
const MOST_LOSS: f64 = 0.02;

/// The rows of baselines.csv that are drawn, with their labels.
const PEERS: [(&str, &str); 6] = [
    ("gp_probe", "plain Gaussian process"),
    ("kt_genetic_algorithm", "Kernel Tuner, genetic"),
    ("rocprim_full_budget", "rocPRIM, whole budget"),
    ("random", "random"),
    ("rocprim_as_is", "rocPRIM as it is"),
    ("optuna_tpe", "Optuna TPE"),
];

fn at_budgets(curve: &[f64]) -> Vec<f64> {
    BUDGETS.iter().map(|budget| curve[budget - 1]).collect()
}

/// Each method's name, and its mean score at each of `BUDGETS` that it was run to.
fn baselines(table: &str) -> Vec<(&str, Vec<f64>)> {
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
        .map(|&method| (method, BUDGETS.iter().map_while(|&budget| score(method, budget)).collect()))
        .collect()
}

/// The spaces of the same kernels on the GPUs that `NAMES` lacks.
fn other_gpus() -> Vec<Measured> {
    let names =
        TRANSFER.iter().flat_map(|(kernel, gpus)| gpus.iter().map(move |gpu| format!("{kernel}-{gpu}")));
    let unseen = names.filter(|name| !NAMES.contains(&&*name.replace("_bat", "")));
    unseen.map(|name| Measured::read(&format!("../transfer/{name}"))).collect()
}

pub fn report(first_seed: u64) -> io::Result<()> {
    let spaces = NAMES.map(Measured::read);
    let run = |spaces: &[Measured], setting| -> Vec<Vec<f64>> {
        spaces
            .iter()
            .map(|space| at_budgets(&space.mean_progress(setting, first_seed..first_seed + SEEDS, 200)))
            .collect()
    };
    heading(&format!("One space: optimum / best found, mean of {SEEDS} seeds from {first_seed}"), &BUDGETS)?;
    let curves = run(&spaces, PLAIN);
    let ours = mean(&curves);
    print("model", &ours, &against(&ours, &TARGETS))?;
    for (name, curve) in NAMES.iter().zip(&curves) {
        print(&format!("  {name}"), curve, "")?;
    }
    for (name, jobs, noise) in [("8 jobs", 8, 0.0), ("3 % noise", 1, 0.03), ("8 jobs, 3 % noise", 8, 0.03)] {
        let scores = mean(&run(&spaces, Setting { jobs, noise, ..PLAIN }));
        print(&format!("model, {name}"), &scores, &losing(ours[3] - scores[3], MOST_LOSS))?;
    }
    for (name, strategy) in [("annealing", Strategy::Annealing), ("random", Strategy::Random)] {
        print(name, &mean(&run(&spaces, Setting { strategy, ..PLAIN })), "")?;
    }
    let table = fs::read_to_string(measured::folder().join("baselines.csv"))?;
    let peers = baselines(&table);
    for (name, scores) in &peers {
        print(name, scores, "baselines.csv")?;
    }
    let matmuls: Vec<Measured> = Family::shapes(|shape| shape).members.into_iter().step_by(5).collect();
    for (name, spaces) in [("model, on other GPUs", other_gpus()), ("model, on Triton's matmul", matmuls)] {
        let scores = mean(&run(&spaces, PLAIN));
        print(name, &scores, &against(&scores, &UNSEEN_TARGETS))?;
    }
    if first_seed == 0 {
        let mut lines = vec![("tune-search", &ours[..])];
        for (method, label) in PEERS {
            lines.extend(
                peers.iter().find(|(name, _)| *name == method).map(|(_, scores)| (label, &scores[..])),
            );
        }
        Plot { title: "mean of 8 measured spaces", budgets: &BUDGETS, floor: 6, lines, targets: &TARGETS }
            .write("search.svg")?;
    }
    Ok(())
}
