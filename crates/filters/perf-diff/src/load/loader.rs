//! Reads result files into a series of samples per case and part.

use std::path::Path;

use anyhow::{Result, bail};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use input::Input;
use miopen::Command;
use records::{Reader, Record, Status, field, number};

use crate::args::Better;
use crate::files;
use crate::metric::Metric;

/// A case's number among all that were read. Two spellings of one MIOpen command have one number.
pub type CaseId = usize;

/// Where a sample was measured: host, device and device name, as far as they are known.
pub type Place = [Option<String>; 3];

/// What one side has for one case and part.
#[derive(Clone, Default)]
pub struct Series {
    /// The case as this side first spells it.
    pub spelling: String,
    /// The ok samples.
    pub values: Vec<f64>,
    /// The place of each, as an index into [`Loader::places`].
    pub places: Vec<u32>,
    /// The first one's digits.
    pub digits: String,
    pub solvers: Vec<String>,
    /// The reason of the first sample that is neither ok nor skipped.
    pub failure: Option<String>,
    pub is_skipped: bool,
    /// Some ok sample has a time, but not the metric.
    pub lacks_metric: bool,
}

#[derive(Clone, Default)]
pub struct Side {
    pub name: String,
    pub series: IndexMap<(CaseId, Option<String>), Series, RandomState>,
    /// The place of the series that got the last sample.
    latest: usize,
}

impl Side {
    pub fn has_sample(&self) -> bool {
        self.series.values().any(|series| !series.values.is_empty())
    }

    /// Whether just one case failed here, and `new` measured that case.
    pub fn is_repaired_by(&self, new: &Self) -> bool {
        let mut failed =
            self.series.iter().filter(|(_, series)| series.failure.is_some()).map(|(key, _)| key.0);
        failed.next().is_some_and(|case| {
            failed.all(|other| other == case)
                && new.series.iter().any(|(key, series)| key.0 == case && !series.values.is_empty())
        })
    }

    /// A failed case and its reason, for a message.
    pub fn first_failure(&self) -> Option<String> {
        self.series.values().find_map(|series| {
            Some(format!(
                "{}: {}",
                cli::excerpt(&series.spelling, 200),
                cli::excerpt(series.failure.as_ref()?, 200)
            ))
        })
    }

    /// Results come sorted or in rounds, so looking beside the last series mostly saves two cache misses.
    fn series_of(&mut self, case: &str, part: Option<&str>, cases: &mut Cases) -> &mut Series {
        let is_it = |&place: &usize| {
            self.series
                .get_index(place)
                .is_some_and(|((_, own), series)| own.as_deref() == part && series.spelling == case)
        };
        self.latest = [self.latest + 1, self.latest].into_iter().find(is_it).unwrap_or_else(|| {
            let entry = self.series.entry((cases.id(case), part.map(str::to_owned)));
            let place = entry.index();
            entry.or_insert_with(|| Series { spelling: case.into(), ..Series::default() });
            place
        });
        &mut self.series[self.latest]
    }
}

/// The distinct cases.
#[derive(Default)]
pub struct Cases {
    by_spelling: HashMap<String, CaseId>,
    /// The MIOpen command behind each key, if it is one.
    by_key: IndexMap<String, Option<Box<Command>>, RandomState>,
}

impl Cases {
    fn id(&mut self, spelling: &str) -> CaseId {
        if let Some(&id) = self.by_spelling.get(spelling) {
            return id;
        }
        let command = Command::parse(spelling);
        let key = command.as_ref().map_or_else(|| spelling.to_owned(), Command::key);
        let (id, _) = self.by_key.insert_full(key, command.map(Box::new));
        self.by_spelling.insert(spelling.to_owned(), id);
        id
    }

    pub fn command(&self, id: CaseId) -> Option<&Command> {
        self.by_key[id].as_deref()
    }
}

pub struct Loader<'a> {
    metric: &'a Metric,
    /// The metric's direction, if a record gives it.
    pub declared: Option<Better>,
    pub cases: Cases,
    pub places: IndexSet<Place>,
    pub warnings: IndexSet<String>,
}

impl<'a> Loader<'a> {
    pub fn new(metric: &'a Metric) -> Self {
        Self {
            metric,
            declared: None,
            cases: Cases::default(),
            places: IndexSet::new(),
            warnings: IndexSet::new(),
        }
    }

    /// Everything in a file or folder.
    pub fn side(&mut self, path: &Path) -> Result<Side> {
        let mut side = Side { name: path.display().to_string(), ..Side::default() };
        self.read(&files::at(path)?, |loader, record| loader.add(record, &mut side))?;
        Ok(side)
    }

    /// Hands each record of `files` to `take`, whose error gains the file and line.
    pub fn read(
        &mut self,
        files: &[impl AsRef<Path>],
        mut take: impl FnMut(&mut Self, &mut Record) -> Result<(), String>,
    ) -> Result<()> {
        let mut record = Record::default();
        let (mut has_metric, mut complaint) = (false, None);
        for path in files {
            let mut reader = Reader::with_metric(Input::open(path.as_ref())?, Some(&self.metric.name))?;
            has_metric |= reader.columns().any(|name| field::same_name(name, &self.metric.name));
            while reader.read(&mut record)? {
                take(self, &mut record).map_err(|cause| reader.error(cause))?;
                has_metric = has_metric || self.metric.of(&record).is_some();
                if !has_metric && complaint.is_none() && record.status() == Status::Ok {
                    let names = cli::excerpt(
                        &record.iter().map(|(name, _)| name).collect::<Vec<_>>().join(", "),
                        300,
                    );
                    let hint = if record.get(field::LOG).is_some() {
                        "pass it through log-parse"
                    } else {
                        "choose one with --metric"
                    };
                    complaint =
                        Some(reader.error(format!(
                            "there is no column \"{}\", only {names}; {hint}",
                            self.metric.name
                        )));
                }
            }
        }
        match complaint {
            Some(complaint) if !has_metric => bail!(complaint),
            _ => Ok(()),
        }
    }

    /// Adds one sample to `side`.
    pub fn add(&mut self, record: &Record, side: &mut Side) -> Result<(), String> {
        let text = |name: &str| record.text(name).map(str::trim).filter(|text| !text.is_empty());
        let case =
            text(field::CASE).ok_or("the record has no \"case\"; log-parse makes records from logs")?;
        self.metric.read_direction(record, &mut self.declared)?;
        let series = side.series_of(case, text(field::PART), &mut self.cases);
        if let Some(warning) = text(field::WARNING).filter(|warning| !self.warnings.contains(*warning)) {
            self.warnings.insert(warning.into());
        }
        match (record.status(), self.metric.of(record)) {
            (Status::Skipped, _) => series.is_skipped = true,
            (Status::Ok, Some(value)) => {
                let sample = number::to_f64(value.text)
                    .ok_or_else(|| number::complaint(&self.metric.name, value.text))?;
                if sample < 0.0 {
                    return Err(format!("column \"{}\": {} is negative", self.metric.name, value.text));
                }
                if series.values.is_empty() {
                    series.digits = value.text.trim().into();
                }
                series.values.push(sample);
                series.places.push(self.place([field::HOST, field::DEVICE, field::DEVICE_NAME].map(text)));
                let solver = text(field::SOLVER_NAME).or_else(|| text(field::SOLVER_ID));
                if let Some(solver) = solver.filter(|solver| {
                    series.solvers.len() < 8 && !series.solvers.iter().any(|known| known == solver)
                }) {
                    series.solvers.push(solver.into());
                }
            }
            (Status::Ok, None) if record.get(field::TIME_MS).is_some() => series.lacks_metric = true,
            (Status::Ok, None) => {
                _ = series
                    .failure
                    .get_or_insert_with(|| format!("the result is empty: no {}", self.metric.name))
            }
            (_, _) => {
                let words = || {
                    [text(field::STATUS), text(field::ERROR)]
                        .into_iter()
                        .flatten()
                        .collect::<Vec<_>>()
                        .join(": ")
                };
                series.failure.get_or_insert_with(words);
            }
        }
        Ok(())
    }

    fn place(&mut self, [host, device, name]: [Option<&str>; 3]) -> u32 {
        // CPU slots are not tied to cores, so all are one device.
        let place =
            [host, device.map(|device| if device.starts_with("cpu:") { "cpu" } else { device }), name];
        let recent =
            self.places.iter().take(16).position(|known| known.iter().map(Option::as_deref).eq(place));
        recent.unwrap_or_else(|| self.places.insert_full(place.map(|text| text.map(str::to_owned))).0) as u32
    }
}
