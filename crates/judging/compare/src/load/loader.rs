//! Reads the records of result files into sides.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;
use input::Input;
use records::{Reader, Record, Status, field};

use super::cases::Cases;
use super::namesakes::Namesakes;
use super::places::Places;
use super::provenance::Collector;
use super::series::{Results, SeriesByCase};
use super::{copies, files, sample};
use crate::metric::Metric;
use crate::model::{Part, Sides};

/// Holds what all sides share, so that a case or a place has one number in all of them.
pub struct Loader {
    /// There is at least one. Records may still settle their names and directions.
    metrics: Vec<Metric>,
    /// The number of the file that is being read, among those given to [`Loader::read`].
    file: usize,
    namesakes: Namesakes,
    /// The cases read so far.
    pub cases: Cases,
    /// The hosts and devices read so far.
    pub places: Places,
    /// What the user should know of the inputs.
    pub warnings: IndexSet<String>,
}

impl Loader {
    /// A loader that has read nothing yet.
    pub fn new(metrics: Vec<Metric>) -> Self {
        Self {
            metrics,
            file: 0,
            namesakes: Namesakes::default(),
            cases: Cases::default(),
            places: Places::default(),
            warnings: IndexSet::new(),
        }
    }

    /// The metrics, with the directions that the records read so far declare.
    pub fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    /// The first metric, which is the only one of a history.
    pub fn metric(&self) -> Metric {
        self.metrics[0].clone()
    }

    /// Reads a file or folder for each side.
    pub fn read_sides(&mut self, paths: Sides<&Path>) -> Result<Sides<Results>> {
        let mut results = Sides { old: self.results(paths.old)?, new: self.results(paths.new)? };
        self.check_directions()?;
        self.settle_names(results.old.sides.iter_mut().chain(&mut results.new.sides).collect());
        Ok(results)
    }

    /// Names results alike in all of the `sides` that will be compared. Call it when everything has been read.
    pub fn settle_names(&mut self, sides: Vec<&mut SeriesByCase>) {
        self.namesakes.settle_names(sides, &mut self.cases);
    }

    fn results(&mut self, path: &Path) -> Result<Results> {
        let name = path.display().to_string();
        let files = files::at(path)?;
        let mut sides: Vec<SeriesByCase> =
            (0..self.metrics.len()).map(|metric| SeriesByCase::new(name.clone(), metric)).collect();
        let mut collector = Collector::default();
        self.read(&files, |loader, record| {
            collector.add(record);
            sides.iter_mut().try_for_each(|side| loader.add(record, side))
        })?;
        for side in &mut sides {
            let with_copies = copies::drop_from(side, &files, &self.metrics[side.metric], &self.places);
            if let Some(&file) = with_copies.first() {
                let file = files[file].display();
                self.warnings.insert(format!("{file} repeats samples of another file; each counts once"));
            }
        }
        if let (Some(first), Some(second)) = (collector.builds.first(), collector.builds.get_index(1)) {
            bail!(
                "{name} has the samples of several builds, such as {first} and {second}; csv-merge selects one \
                 with --where build=NAME, or pools them with --set build="
            );
        }
        Ok(Results { provenance: collector.finish(name, &sides, &self.places), sides })
    }

    /// Hands each record of `files` to `take`, whose error gains the file and line. It is also an error if
    /// the files hold ok records, but none of them has one of the metrics.
    pub fn read(
        &mut self,
        files: &[PathBuf],
        mut take: impl FnMut(&mut Self, &mut Record) -> Result<(), String>,
    ) -> Result<()> {
        let mut record = Record::default();
        let mut is_found = vec![false; self.metrics.len()];
        let mut errors: Vec<Option<anyhow::Error>> = self.metrics.iter().map(|_| None).collect();
        for (number, path) in files.iter().enumerate() {
            self.file = number;
            let names: Vec<&str> = self.metrics.iter().flat_map(Metric::possible_names).collect();
            let mut reader = Reader::with_metrics(Input::open(path)?, &names)?;
            for (metric, is_found) in self.metrics.iter_mut().zip(&mut is_found) {
                metric.settle_name(reader.columns());
                *is_found |= reader.columns().any(|name| field::same_name(name, &metric.name));
            }
            while reader.read(&mut record)? {
                for metric in &mut self.metrics {
                    metric.settle_name(record.iter().map(|(name, _)| name));
                }
                take(self, &mut record).map_err(|cause| reader.error(cause))?;
                for (index, metric) in self.metrics.iter().enumerate() {
                    is_found[index] = is_found[index] || metric.of(&record).is_some();
                    if !is_found[index] && errors[index].is_none() && record.status() == Status::Ok {
                        errors[index] = Some(reader.error(no_metric_message(&record, metric)));
                    }
                }
            }
        }
        for (error, is_found) in errors.into_iter().zip(is_found) {
            if let (Some(error), false) = (error, is_found) {
                bail!(error);
            }
        }
        Ok(())
    }

    /// Adds one record to `side`.
    pub fn add(&mut self, record: &Record, side: &mut SeriesByCase) -> Result<(), String> {
        let case = sample::text(record, field::CASE)
            .ok_or("the record has no \"case\"; log-parse makes records from logs")?;
        // Earlier releases stored the secrets that drv-run now hides. A case's name is no command.
        let hidden;
        let may_hold_secret = case.contains(['=', '@']) || case.contains("--");
        let case = if may_hold_secret && record.get(field::COMMAND).is_none() {
            hidden = shell::hide_secrets(case);
            &hidden
        } else {
            case
        };
        let metric = side.metric;
        self.metrics[metric].read_direction(record)?;
        if let Some(warning) = sample::text(record, field::WARNING)
            && !self.warnings.contains(warning)
        {
            self.warnings.insert(warning.into());
        }
        let part = Part::of(record);
        let series = self.namesakes.series_of(record, (case, part), side, &mut self.cases);
        if let Some(command) = sample::text(record, field::COMMAND).map(shell::hide_secrets)
            && **series.command.get_or_insert_with(|| command.as_str().into()) != *command
        {
            return Err(format!("two different commands are named \"{}\"", cli::excerpt(case, 200)));
        }
        if sample::lacks_only(record, metric, &self.metrics) {
            series.lacks_metric = true;
            return Ok(());
        }
        sample::add(record, part, self.file, &self.metrics[metric], series, &mut self.places)
    }

    /// Fails unless each metric's direction is known. Call it when everything has been read.
    pub fn check_directions(&self) -> Result<()> {
        for Metric { name, has_direction, .. } in &self.metrics {
            ensure!(
                has_direction,
                "cannot tell whether a lower or a higher {name} is better; give --better lower or --better higher"
            );
        }
        Ok(())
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
