//! Collects what the records of a side say about what was measured, where and when.

use std::collections::BTreeSet;

use devices::Kind;
use indexmap::IndexSet;
use records::{Record, field};

use super::places::{PlaceId, Places};
use super::sample::text;
use super::series::SeriesByCase;
use crate::model::Provenance;

/// This many models of processor are named, and the rest are counted.
const MOST_CPUS: usize = 3;

/// What the records so far have said.
#[derive(Default)]
pub struct Collector {
    commits: IndexSet<String>,
    commit_date: Option<String>,
    commit_subject: Option<String>,
    cpu_names: IndexSet<String>,
    started: Option<[String; 2]>,
    /// The names of the `drv-run --prefix` builds.
    pub builds: IndexSet<String>,
}

impl Collector {
    /// Notes what one record says.
    pub fn add(&mut self, record: &Record) {
        let commit = text(record, field::COMMIT);
        insert(&mut self.commits, commit);
        insert(&mut self.builds, text(record, field::BUILD));
        insert(&mut self.cpu_names, text(record, field::CPU_NAME));
        if commit.is_some() && commit == self.commits.first().map(String::as_str) {
            let own = |name| text(record, name).map(str::to_owned);
            self.commit_date = self.commit_date.take().or_else(|| own(field::COMMIT_DATE));
            self.commit_subject = self.commit_subject.take().or_else(|| own(field::COMMIT_SUBJECT));
        }
        // Times in UTC and RFC 3339 sort as text.
        if let Some(started) = text(record, field::STARTED) {
            let [first, last] = self.started.get_or_insert_with(|| [started.into(), started.into()]);
            if started < first.as_str() {
                started.clone_into(first);
            } else if started > last.as_str() {
                started.clone_into(last);
            }
        }
    }

    /// `sides` hold the samples of the records that were added.
    pub fn finish<'a>(
        self,
        label: String,
        sides: impl IntoIterator<Item = &'a SeriesByCase>,
        places: &Places,
    ) -> Provenance {
        let mut used: BTreeSet<PlaceId> = BTreeSet::new();
        for series in sides.into_iter().flat_map(|side| side.series.values()) {
            used.extend(series.places.chunk_by(|a, b| a == b).map(|same| same[0]));
            used.extend(series.disturbed.iter().map(|disturbed| disturbed.sample.place));
        }
        let devices: IndexSet<&str> =
            used.into_iter().filter_map(|place| places.model(place).or(places.device(place))).collect();
        let with_model = |device: &str| {
            if device == Kind::Cpu.name() && !self.cpu_names.is_empty() {
                format!("{device} ({})", cli::first_few(&self.cpu_names, MOST_CPUS))
            } else {
                device.to_owned()
            }
        };
        Provenance {
            label,
            commits: self.commits.into_iter().collect(),
            commit_date: self.commit_date,
            commit_subject: self.commit_subject,
            devices: devices.into_iter().map(with_model).collect(),
            started: self.started,
        }
    }
}

fn insert(set: &mut IndexSet<String>, text: Option<&str>) {
    if let Some(text) = text
        && !set.contains(text)
    {
        set.insert(text.into());
    }
}
