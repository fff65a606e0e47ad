//! Reads the records of result files into sides.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexSet;
use input::Input;
use records::{Reader, Record, Status, field};

use super::cases::Cases;
use super::places::Places;
use super::series::Side;
use super::{files, sample};
use crate::args::Better;
use crate::metric::Metric;

/// Holds what all sides share, so that a case or a place has one number in all of them.
pub struct Loader<'a> {
    metric: &'a Metric,
    /// The metric's direction, if a record gives it.
    declared: Option<Better>,
    pub cases: Cases,
    pub places: Places,
    pub warnings: IndexSet<String>,
}

impl<'a> Loader<'a> {
    pub fn new(metric: &'a Metric) -> Self {
        Self {
            metric,
            declared: None,
            cases: Cases::default(),
            places: Places::default(),
            warnings: IndexSet::new(),
        }
    }

    /// The metric, with the direction that the records read so far declare.
    pub fn metric(&self) -> Metric {
        self.metric.directed(self.declared)
    }

    /// Reads everything in a file or folder as one side.
    pub fn side(&mut self, path: &Path) -> Result<Side> {
        let mut side = Side::new(path.display().to_string());
        self.read(&files::at(path)?, |loader, record| loader.add(record, &mut side))?;
        Ok(side)
    }

    /// Hands each record of `files` to `take`, whose error gains the file and line. It is also an error if
    /// the files hold ok records, but none of them has the metric.
    pub fn read(
        &mut self,
        files: &[PathBuf],
        mut take: impl FnMut(&mut Self, &mut Record) -> Result<(), String>,
    ) -> Result<()> {
        let mut record = Record::default();
        let (mut has_metric, mut no_metric_error) = (false, None);
        for path in files {
            let mut reader = Reader::with_metric(Input::open(path)?, Some(&self.metric.name))?;
            has_metric |= reader.columns().any(|name| field::same_name(name, &self.metric.name));
            while reader.read(&mut record)? {
                take(self, &mut record).map_err(|cause| reader.error(cause))?;
                has_metric = has_metric || self.metric.of(&record).is_some();
                if !has_metric && no_metric_error.is_none() && record.status() == Status::Ok {
                    no_metric_error = Some(reader.error(no_metric_message(&record, self.metric)));
                }
            }
        }
        match no_metric_error {
            Some(error) if !has_metric => bail!(error),
            _ => Ok(()),
        }
    }

    /// Adds one record to `side`.
    pub fn add(&mut self, record: &Record, side: &mut Side) -> Result<(), String> {
        let case = sample::text(record, field::CASE)
            .ok_or("the record has no \"case\"; log-parse makes records from logs")?;
        self.metric.read_direction(record, &mut self.declared)?;
        if let Some(warning) = sample::text(record, field::WARNING)
            && !self.warnings.contains(warning)
        {
            self.warnings.insert(warning.into());
        }
        let series = side.series_of(case, sample::text(record, field::PART), &mut self.cases);
        sample::add(record, self.metric, series, &mut self.places)
    }
}

fn no_metric_message(record: &Record, metric: &Metric) -> String {
    let names: Vec<&str> = record.iter().map(|(name, _)| name).collect();
    let names = cli::excerpt(&names.join(", "), 300);
    let hint = if record.get(field::LOG).is_some() {
        "pass it through log-parse"
    } else {
        "choose one with --metric"
    };
    format!("there is no column \"{}\", only {names}; {hint}", metric.name)
}
