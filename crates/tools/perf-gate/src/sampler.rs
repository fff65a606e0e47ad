//! Takes samples: `gpu-pool -- drv-run | log-parse`.

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use cli::Progress;
use compare::{Side, Sides};
use pipeline::Pipeline;
use records::{Record, field};
use shell::HiddenWords;

use crate::cases::Cases;
use crate::options::Options;
use crate::variant::Variant;
use crate::{folder, journals};

/// A run that another process disturbed is repeated at most this often.
const RETAKES: &str = "--retakes=2";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3600);
/// The part of a command that is timed whole because it prints no result.
const WALL_PART: &str = "wall time";

/// Some samples of some cases.
pub struct Round<'a> {
    /// What the two sides run.
    pub variants: &'a Sides<Variant>,
    /// The side that runs first. With several samples the sides then take turns.
    pub first: Side,
    /// The cases to run.
    pub cases: &'a Cases,
    /// How many samples to take of each case and side.
    pub samples: u32,
    /// The journal, from which finished runs are replayed.
    pub journal: &'a Path,
    /// What the progress bar says of the round.
    pub title: &'a str,
}

/// What is read from a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    /// The results that it prints, or what `--format` says.
    Results,
    /// The same, without a message if there are none.
    ResultsIfAny,
    /// Its wall time.
    WallTime,
}

/// Starts the filters with the user's options.
pub struct Sampler<'a> {
    options: &'a Options,
    logs: PathBuf,
    progress: Progress,
    /// The secrets on the user's lines. Later rounds take their lines from records, which hide them.
    secrets: RefCell<HiddenWords>,
    pub(crate) reading: Cell<Reading>,
    /// The time after which a run is stopped.
    pub timeout: Cell<Duration>,
}

impl<'a> Sampler<'a> {
    /// The logs of runs that fail are kept below the folder `out`.
    pub fn new(options: &'a Options, out: &Path) -> Self {
        Self {
            options,
            logs: out.join(folder::LOGS),
            progress: Progress::start(),
            secrets: RefCell::default(),
            reading: Cell::new(Reading::Results),
            timeout: Cell::new(options.timeout.unwrap_or(DEFAULT_TIMEOUT)),
        }
    }

    /// Has each filter check its options, so that a mistake shows before anything is built.
    pub(crate) fn check_options(&self, variants: &Sides<Variant>) -> Result<()> {
        let mut driver = pipeline::filter("drv-run")?;
        driver.args(self.driver_words(variants, Side::Old));
        try_on(driver, "")?;
        try_on(self.parser()?, "{\"case\":\"check\"}\n")?;
        try_on(self.pool()?, "")
    }

    /// Runs `round`, and hands each record to `sink` as it arrives.
    pub fn run(&self, round: &Round<'_>, mut sink: impl FnMut(&mut Record) -> Result<()>) -> Result<()> {
        let mut driver = vec![pipeline::path_of("drv-run")?.into()];
        driver.extend(self.driver_words(round.variants, round.first));
        journals::carry_over(round.journal, &driver)?;
        let mut pool = self.pool()?;
        pool.args([RETAKES, &format!("--repeat={}", round.samples)]).arg(option("--journal", round.journal));
        pool.arg("--").args(driver);
        for side in Side::BOTH {
            pool.envs(round.variants[side].driver_variables(side));
        }
        let start =
            if self.reading.get() == Reading::ResultsIfAny { Pipeline::start_muted } else { Pipeline::start };
        let (pipeline, output) = start(vec![pool, self.parser()?], self.with_secrets(round.cases)?)?;

        let runs = round.cases.count()? * u64::from(round.samples) * 2;
        let (mut finished, mut last_run, mut record) = (0, None, Record::default());
        self.progress.update(0, runs, || round.title.into());
        for line in BufReader::new(output).split(b'\n') {
            records::parse_json(&line?, &mut record).map_err(|cause| anyhow!("log-parse: {cause}"))?;
            if record.text(field::RUN_ID) != last_run.as_deref() {
                last_run = record.text(field::RUN_ID).map(str::to_owned);
                finished += 1;
                self.progress.update(finished, runs.max(finished), || round.title.into());
            }
            self.check_time_limit(&record)?;
            if self.reading.get() == Reading::WallTime {
                record.set_text(field::PART, WALL_PART);
            }
            sink(&mut record)?;
        }
        for (name, end) in ["gpu-pool", "log-parse"].iter().zip(pipeline.wait()?) {
            ensure!(end.is_success(), "the run did not finish ({name}: {end}); --resume goes on with it");
        }
        Ok(())
    }

    /// Learns the secrets in `cases`, and gives their lines with those of earlier rounds put back.
    fn with_secrets(&self, cases: &Cases) -> Result<Vec<u8>> {
        let (mut secrets, mut text, mut record) = (self.secrets.borrow_mut(), Vec::new(), Record::default());
        for line in cases.lines()? {
            let command = shell::command_on(&line);
            secrets.learn(&command);
            if !shell::is_hidden(&command) {
                text.extend([&line[..], b"\n"].concat());
            } else if records::parse_json(&line, &mut record).is_ok() {
                record.set_text(field::CASE, &secrets.reveal(&command));
                records::write_json(&mut text, record.iter())?;
            } else {
                text.extend((secrets.reveal(&command) + "\n").bytes());
            }
        }
        Ok(text)
    }

    /// A run that a shorter limit than today's has stopped says nothing, and its journal would replay it for ever.
    fn check_time_limit(&self, record: &Record) -> Result<()> {
        let stopped = record.text(field::ERROR).and_then(|error| error.strip_prefix("timed out after "));
        let limit = stopped.and_then(|rest| rest.split(' ').next()?.parse::<f64>().ok());
        ensure!(
            limit.is_none_or(|limit| limit >= self.timeout.get().as_secs_f64()),
            "the last run reached its --timeout, so it cannot go on with a longer one; without --resume it starts afresh"
        );
        Ok(())
    }

    /// drv-run's options.
    pub(crate) fn driver_words(&self, variants: &Sides<Variant>, first: Side) -> Vec<OsString> {
        let options = self.options;
        let mut words: Vec<String> = Vec::new();
        if options.trace {
            let range = options.range.iter().map(|name| format!("--range={name}"));
            let tracer = ["kernel-trace".to_owned()].into_iter().chain(range).chain(["--".to_owned()]);
            words.push(format!("--wrap={}", shell_words::join(tracer)));
        }
        for (name, values) in [("env", &options.env), ("wrap", &options.wrap), ("append", &options.append)] {
            words.extend(values.iter().map(|value| format!("--{name}={value}")));
        }
        words.extend(options.result_file.iter().map(|name| format!("--result-file={name}")));
        words.extend(["--measure", "--alternate"].map(str::to_owned));
        words.push(format!("--timeout={}", self.timeout.get().as_secs_f64()));
        words.extend(options.prepare.iter().map(|command| format!("--prepare={command}")));
        if !options.command.is_empty() || variants.old.command.is_some() {
            words.push("--usage".into());
        }
        if options.trust_builds {
            words.push("--trust-builds".into());
        }
        let order = if first == Side::Old { [Side::Old, Side::New] } else { [Side::New, Side::Old] };
        let of_sides = order.into_iter().flat_map(|side| variants[side].driver_words(side));
        let mut words: Vec<OsString> = words.into_iter().map(OsString::from).chain(of_sides).collect();
        if let Some(built) = &variants.old.built {
            words.extend([
                option("--checkout", &built.checkout),
                option("--subfolder", &Path::new(".").join(&built.subfolder)),
            ]);
        }
        words
    }

    fn pool(&self) -> Result<Command> {
        let options = self.options;
        let mut pool = pipeline::pool()?;
        pool.args(options.gpus.map(|count| format!("--gpus={count}")));
        pool.args(options.slurm.map(|count| format!("--slurm={count}")));
        pool.args(options.devices.iter().map(|list| format!("--devices={list}")));
        Ok(pool)
    }

    fn parser(&self) -> Result<Command> {
        let mut parser = pipeline::filter("log-parse")?;
        if self.reading.get() != Reading::ResultsIfAny {
            parser.arg(option("--failure-logs", &self.logs));
        }
        let format = if self.reading.get() == Reading::WallTime {
            Some("wall")
        } else {
            self.options.format.as_deref()
        };
        parser.args(format.map(|name| format!("--format={name}")));
        parser.args(self.options.r#match.iter().map(|pattern| format!("--match={pattern}")));
        parser.args(self.options.rule.iter().map(|file| option("--rule", file)));
        Ok(parser)
    }
}

/// An option and its value as one word, since the value may start with a dash.
fn option(name: &str, value: &Path) -> OsString {
    [name.as_ref(), value.as_os_str()].join("=".as_ref())
}

/// Runs `filter` on a short `input`, and fails with what it says if it fails.
fn try_on(mut filter: Command, input: &str) -> Result<()> {
    let (reader, mut writer) = io::pipe()?;
    io::Write::write_all(&mut writer, input.as_bytes())?;
    drop(writer);
    let output = filter.stdin(reader).stdout(Stdio::null()).output().context("cannot start a filter")?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", said.split("\n\n").next().unwrap_or_default().trim());
    Ok(())
}
