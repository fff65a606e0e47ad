//! perf-gate's rounds at a tolerance of 1 %, with recorded runs in place of a GPU.

use clap::{Args, FromArgMatches};
use gpupipe_compare::load::{Results, SeriesByCase};
use gpupipe_compare::model::{Part, Row};
use gpupipe_compare::report::causes;
use gpupipe_compare::{Comparison, Judge, Options, Schedule, Side, Sides};
use records::{Record, field};

/// perf-gate's default.
const SAMPLES_PER_ROUND: usize = 5;

/// The records of one process.
pub type Run = Vec<Record>;

/// Takes runs from `next_run` until the gate is done, or has `limit` samples a side.
pub fn run<'a>(limit: Option<usize>, mut next_run: impl FnMut(Side, usize) -> &'a Run) -> Comparison {
    let arguments =
        Options::augment_args(clap::Command::new("gate")).get_matches_from(["gate", "--tolerance=1"]);
    let judge = Judge::new(&Options::from_arg_matches(&arguments).expect("the options are valid"));
    let judge = judge.expect("the options are valid");
    let schedule = Schedule { per_round: SAMPLES_PER_ROUND, limit };
    let (mut loader, mut sides) = (judge.loader(), Sides::<SeriesByCase>::default());
    let (mut taken, mut count) = (0, schedule.next_round(0).expect("there is a first round"));
    loop {
        for number in taken..taken + count {
            for side in Side::BOTH {
                for mut record in next_run(side, number).iter().cloned() {
                    record.set_text(field::RUN_ID, &format!("{}{number}", side.name()));
                    loader.add(&record, &mut sides[side]).expect("a timeline's records are valid");
                }
            }
        }
        taken += count;
        let results = sides.clone().map(|side| Results { provenance: Default::default(), sides: vec![side] });
        let comparison = judge.compare_loaded(results, &loader).expect("both sides have samples");
        match schedule.next_round(taken) {
            Some(next) if !comparison.cases_to_repeat(schedule, taken).is_empty() => count = next,
            _ => return comparison,
        }
    }
}

pub fn job(comparison: &Comparison) -> &Row {
    comparison.rows.iter().find(|row| row.part == Part::Job).expect("a timeline has a job")
}

/// The sentence that says why the job changed. It is empty if there is none.
pub fn cause(comparison: &Comparison) -> String {
    comparison.breakdowns.first().and_then(|breakdown| causes::plain(&breakdown.causes)).unwrap_or_default()
}
