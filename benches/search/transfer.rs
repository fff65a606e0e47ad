//! One space, given the results of the same kernel on other GPUs.

use std::io;
use std::rc::Rc;

use gpupipe_search::{Earlier, Goal, Sharing};

use crate::families::{Family, whole};
use crate::measured::{Measured, TRANSFER, mean};
use crate::plot::Plot;
use crate::table::{against, heading, losing, print};

const SEEDS: u64 = 8;
const BUDGETS: [usize; 4] = [10, 25, 50, 100];
const TARGETS: [f64; 4] = [0.96, 0.98, 0.0, 0.0];
const MOST_LOSS: f64 = 0.02;

/// What a search of 100 evaluations leaves behind.
fn searched(member: &Measured) -> Rc<Earlier> {
    let results = Family::labelled(vec![member.clone()]).search(Sharing::Apart, &[], 1, u64::MAX, 100);
    Rc::new(Earlier::new(member.space.clone(), Goal::Minimize, &results[0]).expect("the times differ"))
}

pub fn report(first_seed: u64) -> io::Result<()> {
    let families = TRANSFER.map(Family::on_gpus);
    // Each space's scores, given what `earlier` makes of each other GPU of its kernel.
    let run = |earlier: &dyn Fn(&Measured) -> Option<Rc<Earlier>>| {
        let mut curves = Vec::new();
        for family in &families {
            let all: Vec<Option<Rc<Earlier>>> = family.members.iter().map(earlier).collect();
            for (index, member) in family.members.iter().enumerate() {
                let others: Vec<_> =
                    all[..index].iter().chain(&all[index + 1..]).flatten().cloned().collect();
                let alone = Family::labelled(vec![member.clone()]);
                let scores = |seed| {
                    let results = alone.search(Sharing::Apart, &others, 1, seed, 100);
                    BUDGETS.map(|budget| alone.figures(&results, budget)[0]).to_vec()
                };
                curves.push(mean(&(first_seed..first_seed + SEEDS).map(scores).collect::<Vec<_>>()));
            }
        }
        curves
    };
    heading(
        &format!("From other GPUs: optimum / best found, mean of 15 spaces and {SEEDS} seeds"),
        &BUDGETS,
    )?;
    let curves = run(&|member| Some(whole(member, |time| time)));
    let ours = mean(&curves);
    print("given other GPUs' results", &ours, &against(&ours, &TARGETS))?;
    let names =
        TRANSFER.iter().flat_map(|(kernel, gpus)| gpus.iter().map(move |gpu| format!("  {kernel}-{gpu}")));
    for (name, curve) in names.zip(&curves) {
        print(&name, curve, "")?;
    }
    let partial = mean(&run(&|member| Some(searched(member))));
    print("given 100 results of each", &partial, "")?;
    let nothing = mean(&run(&|_| None));
    print("given nothing", &nothing, "")?;
    let misled = mean(&run(&|member| Some(whole(member, f64::recip))));
    print("given their results reversed", &misled, &losing(nothing[3] - misled[3], MOST_LOSS))?;
    if first_seed == 0 {
        let lines = vec![
            ("all results of other GPUs", &ours[..]),
            ("100 results of each", &partial),
            ("no start", &nothing),
            ("a misleading start", &misled),
        ];
        Plot { title: "mean of 15 measured spaces", budgets: &BUDGETS, floor: 5, lines, targets: &TARGETS }
            .write("search-transfer.svg")?;
    }
    Ok(())
}
