//! Many groups at once: shapes that are related, groups that are not, and picking a few configurations.

use std::io;
use std::ops::Range;

use gpupipe_search::Sharing;

use crate::families::{Family, Results};
use crate::measured::{TRANSFER, mean};
use crate::plot::Plot;
use crate::table::{against, heading, losing, print, verdict};

const SEEDS: u64 = 24;
const BUDGETS: [usize; 3] = [5, 10, 20];
const TARGETS: [f64; 3] = [0.86, 0.95, 0.985];
const WORST_TARGETS: [f64; 3] = [0.0, 0.8, 0.0];
/// The most distinct configurations after 10 evaluations a shape.
const MOST_BUILDS: f64 = 130.0;
const MOST_LOSS: f64 = 0.01;

fn searches(family: &Family, sharing: Sharing, jobs: usize, seeds: Range<u64>) -> Vec<Vec<Results>> {
    seeds.map(|seed| family.search(sharing, &[], jobs, seed, 20)).collect()
}

/// The mean scores, the worst group's scores and the builds, each at `BUDGETS`.
fn figures(family: &Family, searches: &[Vec<Results>]) -> [Vec<f64>; 3] {
    let at =
        |budget| mean(&searches.iter().map(|results| family.figures(results, budget)).collect::<Vec<_>>());
    let figures = BUDGETS.map(at);
    [0, 1, 2].map(|kind| figures.iter().map(|figures| figures[kind]).collect())
}

pub fn report(first_seed: u64) -> io::Result<()> {
    let seeds = first_seed..first_seed + SEEDS;
    let run =
        |family: &Family, sharing, jobs| figures(family, &searches(family, sharing, jobs, seeds.clone()));
    heading(
        &format!("Groups: optimum / best found for evaluations a group, mean of {SEEDS} seeds"),
        &BUDGETS,
    )?;
    let shapes = Family::shapes(|shape| shape);
    let searched = searches(&shapes, Sharing::Together, 1, seeds.clone());
    let [scores, worst, builds] = figures(&shapes, &searched);
    print("24 shapes together", &scores, &against(&scores, &TARGETS))?;
    print("  the worst shape together", &worst, &against(&worst, &WORST_TARGETS))?;
    print(
        "  builds together",
        &builds,
        &format!("at most {MOST_BUILDS} {}", verdict(builds[1] <= MOST_BUILDS)),
    )?;
    print("24 shapes together, 8 jobs", &run(&shapes, Sharing::Together, 8)[0], "")?;
    let [apart, worst_apart, builds_apart] = run(&shapes, Sharing::Apart, 1);
    print("24 shapes apart", &apart, "")?;
    print("  the worst shape apart", &worst_apart, "")?;
    print("  builds apart", &builds_apart, "")?;

    let unrelated = [("shuffled shapes", Family::shuffled_shapes()), ("random bowls", Family::bowls(12))];
    let on_gpus = TRANSFER.map(|kernel| (kernel.0, Family::on_gpus(kernel)));
    for (name, family) in unrelated.iter().chain(&on_gpus) {
        let [[together, ..], [apart, ..]] =
            [Sharing::Together, Sharing::Apart].map(|sharing| run(family, sharing, 1));
        let loss = apart.iter().zip(&together).map(|(apart, together)| apart - together).fold(0.0, f64::max);
        print(&format!("{name} together"), &together, &losing(loss, MOST_LOSS))?;
        print(&format!("{name} apart"), &apart, "")?;
    }

    for count in [1, 3, 5] {
        let picks: Vec<Vec<f64>> =
            searched.iter().take(4).map(|results| shapes.pick(results.clone(), count)).collect();
        let picks = mean(&picks);
        let note = format!(
            "for {:.0} more evaluations; {:.3} greedily with every time known",
            picks[1],
            shapes.greedy_pick(count)
        );
        print(&format!("--pick {count} after 20"), &picks[..1], &note)?;
    }
    if first_seed == 0 {
        let lines = vec![
            ("together", &scores[..]),
            ("together, the worst shape", &worst),
            ("apart", &apart),
            ("apart, the worst shape", &worst_apart),
        ];
        let title = "mean of 24 shapes, by evaluations a shape";
        Plot { title, budgets: &BUDGETS, floor: 3, lines, targets: &TARGETS }.write("search-shapes.svg")?;
    }
    Ok(())
}
