//! Measures the verdicts and causes of traced jobs on the recordings of `../shared/data/timelines`.
//!
//! Each PyTorch job has eight runs. A gate with a fixed number of samples draws them without replacement, and where a
//! job is held against itself the sides share none. A gate that takes rounds until it is done may need more than
//! eight, so each of its samples is drawn from all eight anew. An argument replaces the number of gates a row.

mod gate;
mod recording;
mod zoo;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use gpupipe_compare::{Answer, Comparison, Sides};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, index};

use self::gate::Run;
use self::recording::Recording;

const GATES: usize = 100;
const RUNS: usize = 8;

struct Table {
    gates: usize,
    has_missed: bool,
}

/// How a row's gates take their samples.
#[derive(Clone, Copy)]
enum Draw {
    /// Each side gets so many different runs.
    Fixed(usize),
    /// The sides get four runs each of the same eight, and share none. Every such split is tried.
    Halves,
    /// The gate takes rounds until it is done.
    Rounds,
}

/// What a row's gates must answer.
#[derive(Clone, Copy)]
enum Target {
    /// All fail, with these words in the cause.
    Caught(&'static str),
    /// At least 90 % pass, and at most 5 % fail.
    Quiet,
    /// At most 5 % fail. A gate that is stopped after four samples may well be unable to tell.
    SeldomFails,
    NeverPasses,
}

fn main() -> io::Result<ExitCode> {
    let timelines = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/data/timelines");
    if !timelines.is_dir() {
        writeln!(io::stdout(), "skipped: judging timelines needs ../shared/data/timelines")?;
        return Ok(ExitCode::SUCCESS);
    }
    let gates = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(GATES);
    let mut table = Table { gates, has_missed: false };
    writeln!(io::stdout(), "The zoo at a tolerance of 1 %, with 3 runs a side\n")?;
    writeln!(io::stdout(), "{:13} {:10} {:>10} {:>10}  cause", "change", "verdict", "job", "own timer")?;
    for change in zoo::CHANGES {
        table.zoo(&timelines, change)?;
    }

    writeln!(
        io::stdout(),
        "\nPyTorch jobs at a tolerance of 1 %; {gates} gates a row, or all 70 ways to halve the runs\n"
    )?;
    writeln!(
        io::stdout(),
        "{:32} {:7} {:>8} {:>8} {:>7}  target",
        "sides",
        "draw",
        "passed",
        "exit 1",
        "samples"
    )?;
    let read = |job: &str, stretch: f64| -> Vec<Run> {
        let run =
            |run| Recording::read(&timelines.join("jobs"), &format!("{job}-{run}")).records("job", stretch);
        (1..=RUNS).map(run).collect()
    };
    let [train, vision, decode] = ["train", "vision", "decode"].map(|job| read(job, 1.0));
    let waits = Target::Caught("the host waits for the GPU more often");
    table.jobs("train, train-sync", [&train, &read("train-sync", 1.0)], Draw::Fixed(5), waits)?;
    let pageable = Target::Caught("the input is now copied from pageable memory");
    table.jobs(
        "vision, vision-pageable",
        [&vision, &read("vision-pageable", 1.0)],
        Draw::Fixed(5),
        pageable,
    )?;
    for (name, runs) in [("train", &train), ("vision", &vision), ("decode", &decode)] {
        let name = format!("{name}, itself");
        table.jobs(&name, [runs, runs], Draw::Rounds, Target::Quiet)?;
        table.jobs(&name, [runs, runs], Draw::Halves, Target::SeldomFails)?;
    }
    let stretched = read("decode", 1.3);
    for draw in [Draw::Rounds, Draw::Halves] {
        table.jobs("decode, its gaps 30 % longer", [&decode, &stretched], draw, Target::NeverPasses)?;
    }
    Ok(ExitCode::from(u8::from(table.has_missed)))
}

impl Table {
    fn zoo(&mut self, timelines: &Path, (name, verdict, words): (&str, &str, &str)) -> io::Result<()> {
        let recordings = zoo::runs(timelines, name);
        let runs =
            Sides::from(recordings.each_ref().map(|side| side.each_ref().map(|run| run.records(name, 1.0))));
        let comparison = gate::run(Some(runs.old.len()), |side, number| &runs[side][number]);
        let (job, cause) = (gate::job(&comparison), gate::cause(&comparison));
        let (change, own) = (job.change().unwrap_or(f64::NAN), zoo::own_change(&recordings));
        let answer = if verdict == "regressed" { Answer::Failed } else { Answer::Passed };
        let is_right = job.verdict.name() == verdict && comparison.answer() == answer;
        let has_cause = cause.contains(words) && cause.is_empty() == words.is_empty();
        let result = self.note(is_right && has_cause && zoo::has_right_size(change, own));
        writeln!(
            io::stdout(),
            "{name:13} {:10} {change:+8.1} % {own:+8.1} %  {cause}: {result}",
            job.verdict.name()
        )
    }

    fn jobs(&mut self, name: &str, runs: [&[Run]; 2], draw: Draw, target: Target) -> io::Result<()> {
        let (mut passed, mut failed, mut explained, mut samples) = (0, 0, 0, 0);
        let numbers = draw.numbers(self.gates);
        for &number in &numbers {
            let comparison = draw.gate(runs.into(), number);
            let answer = comparison.answer();
            passed += usize::from(answer == Answer::Passed);
            failed += usize::from(answer == Answer::Failed);
            samples += gate::job(&comparison).sides.new.samples.len();
            if let (Target::Caught(words), Answer::Failed) = (target, answer) {
                explained += usize::from(gate::cause(&comparison).contains(words));
            }
        }
        let [passed, failed, explained] =
            [passed, failed, explained].map(|count| 100.0 * count as f64 / numbers.len() as f64);
        let (wanted, is_met) = match target {
            Target::Caught(words) => (format!("all say \"{words}\" ({explained:.1} %)"), explained == 100.0),
            Target::Quiet => ("passed >= 90 %, exit 1 <= 5 %".into(), passed >= 90.0 && failed <= 5.0),
            Target::SeldomFails => ("exit 1 <= 5 %".into(), failed <= 5.0),
            Target::NeverPasses => ("none passes".into(), passed == 0.0),
        };
        let (draw, samples, result) = (draw.name(), samples as f64 / numbers.len() as f64, self.note(is_met));
        writeln!(
            io::stdout(),
            "{name:32} {draw:7} {passed:6.1} % {failed:6.1} % {samples:7.1}  {wanted}: {result}"
        )
    }

    fn note(&mut self, is_met: bool) -> &'static str {
        self.has_missed |= !is_met;
        if is_met { "met" } else { "MISSED" }
    }
}

impl Draw {
    fn name(self) -> &'static str {
        match self {
            Self::Fixed(_) => "fixed",
            Self::Halves => "halves",
            Self::Rounds => "rounds",
        }
    }

    /// A number for each gate: the seed of its draws, or a bit for each run that its new side gets.
    fn numbers(self, gates: usize) -> Vec<usize> {
        match self {
            Self::Halves => {
                (0..1 << RUNS).filter(|bits: &usize| bits.count_ones() as usize == RUNS / 2).collect()
            }
            Self::Fixed(_) | Self::Rounds => (0..gates).collect(),
        }
    }

    fn gate(self, runs: Sides<&[Run]>, number: usize) -> Comparison {
        let mut random = SmallRng::seed_from_u64(number as u64);
        let chosen: Sides<Vec<usize>> = match self {
            Self::Rounds => {
                return gate::run(None, |side, _| runs[side].choose(&mut random).expect("there are runs"));
            }
            Self::Fixed(count) => Sides::from_fn(|_| index::sample(&mut random, RUNS, count).into_vec()),
            Self::Halves => {
                let (new, old) = (0..RUNS).partition(|run| number & (1 << run) != 0);
                Sides { old, new }
            }
        };
        gate::run(Some(chosen.old.len()), |side, sample| &runs[side][chosen[side][sample]])
    }
}
