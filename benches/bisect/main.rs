//! How often perf-bisect names the right commit and at what cost, beside plain bisection. Exits 1 on a miss.
//!
//! Each search takes one case of `../shared/data/noise`, and uses up its runs in the order in which they were
//! measured, so their drift and outliers are real. A number as an argument replaces [`SEARCHES`].

mod machine;
#[allow(dead_code, reason = "the gate's benchmark uses the rest")]
#[path = "../gate/noise.rs"]
mod noise;
mod rules;

use std::io::{self, Write};
use std::process::ExitCode;

use machine::{Machine, Trouble};
use noise::Noise;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rules::Named;

/// The rows with a target have this many searches, and the others a fifth.
const SEARCHES: usize = 1000;
const LEAST_RIGHT: f64 = 95.0;
const MOST_BUILDS: f64 = 9.0;
const MOST_RUNS: f64 = 60.0;

type Rule = fn(&mut Machine<'_>) -> Vec<Named>;

/// Each is a mean over the searches. The first three are in percent.
#[derive(Default)]
struct Score {
    right: f64,
    wrong: f64,
    /// How often a wrong commit should have been named, by the confidence that was claimed.
    admitted: f64,
    builds: f64,
    runs: f64,
}

fn score(rule: Rule, cases: &[Vec<f64>], steps: &[f64], trouble: Trouble, searches: usize) -> Score {
    let mut score = Score::default();
    let share = 1.0 / searches as f64;
    for search in 0..searches {
        let mut random = SmallRng::seed_from_u64(search as u64);
        let mut machine = Machine::new(&cases[search % cases.len()], steps, trouble, &mut random);
        let named = rule(&mut machine);
        let hits = named.iter().filter(|named| machine.is_culprit(named.commit)).count();
        score.right += 100.0 * share * f64::from(hits == steps.len() && hits == named.len());
        score.wrong += 100.0 * share * f64::from(hits < named.len());
        score.admitted += 100.0 * share * named.iter().map(|named| 1.0 - named.confidence).sum::<f64>();
        score.builds += share * (machine.built.len() - 2) as f64;
        score.runs += share * machine.runs as f64;
    }
    score
}

fn report(searches: usize, out: &mut impl Write) -> io::Result<bool> {
    let mut is_all_met = true;
    writeln!(out, "\nFinding a slowdown among {} commits, at a tolerance of 3 %\n", machine::COMMITS)?;
    writeln!(
        out,
        "{:46} {:22} {:>7} {:>7} {:>8} {:>6} {:>6}  target",
        "history", "rule", "right", "wrong", "admitted", "builds", "runs"
    )?;
    for card in ["h100-card-a", "h100-card-b"] {
        let Some(Noise::Measured(cases)) = Noise::measured(&format!("noise/{card}"), "time_ms") else {
            writeln!(out, "skipped bisecting on {card}: it needs ../shared/data/noise")?;
            continue;
        };
        let histories: [(&str, &[f64], Trouble); 6] = [
            ("+10 %", &[10.0], Trouble::None),
            ("+10 %, the machine's speed jumps", &[10.0], Trouble::Jumps),
            ("+10 %, 1 run in 20 is 50 % slow", &[10.0], Trouble::Outliers),
            ("+5 %", &[5.0], Trouble::None),
            ("+10 % twice", &[10.0, 10.0], Trouble::None),
            ("no change", &[], Trouble::None),
        ];
        let rules: [(&str, Rule); 3] = [
            ("perf-bisect", rules::perf_bisect),
            ("threshold, 1 run", |machine| rules::threshold(machine, 1)),
            ("threshold, median of 7", |machine| rules::threshold(machine, 7)),
        ];
        for (history_index, (history, steps, trouble)) in histories.into_iter().enumerate() {
            for (rule_index, (name, rule)) in rules.into_iter().enumerate() {
                let searches = if history_index == 0 { searches } else { searches / 5 };
                let Score { right, wrong, admitted, builds, runs } =
                    score(rule, &cases, steps, trouble, searches);
                let mut target = String::new();
                if (history_index, rule_index) == (0, 0) {
                    let is_met = right >= LEAST_RIGHT && builds <= MOST_BUILDS && runs <= MOST_RUNS;
                    let word = if is_met { "met" } else { "MISSED" };
                    target = format!(
                        "right >= {LEAST_RIGHT} %, builds <= {MOST_BUILDS}, runs <= {MOST_RUNS}: {word}"
                    );
                    is_all_met &= is_met;
                }
                let history = format!("{card}, {history}");
                writeln!(
                    out,
                    "{history:46} {name:22} {right:5.1} % {wrong:5.1} % {admitted:6.1} % {builds:6.1} {runs:6.1}  {target}"
                )?;
            }
        }
    }
    Ok(is_all_met)
}

fn main() -> ExitCode {
    let searches = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(SEARCHES);
    match report(searches, &mut io::stdout()) {
        Ok(is_all_met) => ExitCode::from(u8::from(!is_all_met)),
        Err(_) => ExitCode::from(2),
    }
}
