//! Each kernel's score, and choosing among settings of the search with one kernel left out.
//!
//! A setting is any state of the search's code. To compare some, save what the part `kernels` prints for each in a
//! file, and give the files to `left-out`.

use std::{fs, io};

use crate::families::Family;
use crate::measured::{Measured, PLAIN, Setting, TRANSFER, mean};
use crate::table::{against, heading, losing, print};

const KERNELS: [&str; 5] = ["convolution", "dedispersion", "gemm", "pnpoly", "matmul"];
/// The searches of each kernel, which take turns among its GPUs or shapes.
const SEARCHES: u64 = 240;
const BUDGETS: [usize; 3] = [25, 50, 100];
const TARGETS: [f64; 3] = [0.0, 0.96, 0.98];
const JOBS: [usize; 3] = [4, 8, 16];
/// A budget must be this many times the jobs for them to cost no more than `MOST_LOSS`.
const LEAST_ROUNDS: usize = 12;
const MOST_LOSS: f64 = 0.005;

/// The measured spaces of each of `KERNELS`.
fn spaces() -> [Vec<Measured>; 5] {
    let [convolution, dedispersion, mut gemm] = TRANSFER.map(|kernel| Family::on_gpus(kernel).members);
    gemm.push(Measured::read("gemm-a100"));
    let pnpoly = vec![Measured::read("pnpoly-rtx3090")];
    [convolution, dedispersion, gemm, pnpoly, Family::shapes(|shape| shape).members]
}

/// A kernel's mean score at each of `BUDGETS`.
fn scores(spaces: &[Measured], jobs: usize, first_seed: u64) -> Vec<f64> {
    let mut searches = Vec::new();
    for (seed, space) in (first_seed..first_seed + SEARCHES).zip(spaces.iter().cycle()) {
        let progress = space.progress(Setting { jobs, ..PLAIN }, seed, BUDGETS[2]);
        searches.push(BUDGETS.map(|budget| progress[budget - 1]).to_vec());
    }
    mean(&searches)
}

pub fn report(first_seed: u64) -> io::Result<()> {
    heading(&format!("Kernels: optimum / best found, mean of {SEARCHES} seeds from {first_seed}"), &BUDGETS)?;
    let kernels = spaces().map(|spaces| scores(&spaces, 1, first_seed));
    for (name, scores) in KERNELS.iter().zip(&kernels) {
        print(name, scores, "")?;
    }
    let all = mean(&kernels);
    print("all kernels", &all, &against(&all, &TARGETS))
}

/// Prints what it costs to have several evaluations under way at once.
pub fn report_jobs(first_seed: u64) -> io::Result<()> {
    heading(&format!("Jobs: optimum / best found, mean of all kernels and {SEARCHES} seeds"), &BUDGETS)?;
    let kernels = spaces();
    let run = |jobs| mean(&kernels.each_ref().map(|spaces| scores(spaces, jobs, first_seed)));
    let serial = run(1);
    print("1 job", &serial, "")?;
    for jobs in JOBS {
        let scores = run(jobs);
        let long_enough = (0..BUDGETS.len()).filter(|&at| BUDGETS[at] >= LEAST_ROUNDS * jobs);
        let loss = long_enough.map(|at| serial[at] - scores[at]).reduce(f64::max);
        let note = loss.map(|loss| losing(loss, MOST_LOSS)).unwrap_or_default();
        print(&format!("{jobs} jobs"), &scores, &note)?;
    }
    for jobs in [1, 8] {
        let scores = scores(&[Measured::example()], jobs, first_seed);
        print(&format!("the example matmul, {jobs} at once"), &scores, "")?;
    }
    Ok(())
}

/// The scores of each of `KERNELS` in a file that holds what `report` printed.
fn read_scores(file: &str) -> io::Result<Vec<Vec<f64>>> {
    let text = fs::read_to_string(file).map_err(|error| io::Error::other(format!("{file}: {error}")))?;
    let row = |kernel: &str| {
        let mut figures = text.lines().filter_map(|line| line.strip_prefix(kernel));
        let scores = figures.find_map(|figures| {
            let scores: Vec<f64> = figures.split_whitespace().map_while(|word| word.parse().ok()).collect();
            (scores.len() == BUDGETS.len()).then_some(scores)
        });
        scores.ok_or_else(|| io::Error::other(format!("{file}: there is no row for {kernel}")))
    };
    KERNELS.into_iter().map(row).collect()
}

/// For each kernel, chooses the file whose setting did best on the other kernels, and prints its score on this one.
pub fn report_left_out(files: &[String]) -> io::Result<()> {
    let settings = files.iter().map(|file| read_scores(file)).collect::<io::Result<Vec<_>>>()?;
    heading("Each kernel with the setting that is best on the others", &BUDGETS)?;
    let mut left_out = Vec::new();
    for (kernel, name) in KERNELS.iter().enumerate() {
        let on_others = |scores: &[Vec<f64>]| -> f64 {
            scores[..kernel].iter().chain(&scores[kernel + 1..]).flatten().sum()
        };
        let best = settings.iter().zip(files).max_by(|a, b| on_others(a.0).total_cmp(&on_others(b.0)));
        let (scores, file) =
            best.ok_or_else(|| io::Error::other("left-out needs a file for each setting"))?;
        print(name, &scores[kernel], file)?;
        left_out.push(scores[kernel].clone());
    }
    let all = mean(&left_out);
    print("all kernels, each left out", &all, &against(&all, &TARGETS))
}
