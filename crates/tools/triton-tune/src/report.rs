//! The records, the summary on stderr and the page.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use cli::{Output, note};
use indexmap::IndexMap;
use maud::html;
use page::visible;
use records::number::{rounded, significant};
use records::{Record, Status, field};

use crate::ballot::Entry;
use crate::folder::{NoteKind, Notes};
use crate::tuning::Verdict;

/// Triton's own tuning warms each configuration up for 25 ms and times it for 100 ms.
const TRITONS_SECONDS_A_CONFIGURATION: f64 = 0.125;

/// Prints a record for each configuration that was tried.
pub fn print(verdict: &Verdict<'_>, out: &mut Output) -> io::Result<()> {
    let launch = verdict.launch;
    for entry in &verdict.entries {
        let mut record = Record::default();
        let settings = serde_json::to_vec(&launch.configurations[entry.index].settings)?;
        let mut parameters = Record::default();
        records::parse_json(&settings, &mut parameters).map_err(io::Error::other)?;
        record.set_text("kernel", &launch.identity.kernel);
        record.set_text("key", &launch.identity.key);
        record.fill_from(&parameters);
        record.set_text(field::STATUS, entry.status.name());
        if let Some(time_ms) = entry.time_ms {
            record.set_number(field::TIME_MS, significant(time_ms));
        }
        if let Some(error) = &entry.error {
            record.set_text(field::ERROR, error);
        }
        if verdict.winner.is_some_and(|(winner, _)| winner == entry.index) {
            record.set_flag("winner", true);
        }
        record.set_text(field::DEVICE_NAME, &launch.identity.device);
        records::write_json(out, record.iter())?;
    }
    Ok(())
}

impl Verdict<'_> {
    fn bad_entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.status != Status::Ok)
    }

    /// Says how the winner compares with the configuration that it had to beat.
    fn gain(&self) -> Option<String> {
        let (winner, winners_ms) = self.winner?;
        let base =
            if self.to_beat == self.launch.pinned() { "the earlier pin" } else { "the first that works" };
        if self.votes == 1 {
            return Some(", and unchecked, since no other configuration ran".into());
        }
        if self.to_beat == Some(winner) {
            return Some(format!(", which is {base}"));
        }
        let base_ms = self.entries.iter().find(|entry| Some(entry.index) == self.to_beat)?.time_ms?;
        Some(format!(", {:.2} times as fast as {base}", base_ms / winners_ms))
    }

    fn outcome(&self) -> String {
        let count =
            format!("{} of {} configurations tried", self.entries.len(), self.launch.configurations.len());
        match (self.winner, &self.trouble) {
            (_, Some(trouble)) => format!("cannot be tried: {}", cli::printable(trouble)),
            (None, None) => format!("no winner ({count})"),
            (Some((index, time_ms)), None) => {
                let (name, gain) = (self.launch.name_of(index), self.gain().unwrap_or_default());
                format!("{name}: {} ms{gain} ({count})", rounded(time_ms))
            }
        }
    }

    /// Says if the program's own launch used a configuration that turned out to be bad.
    fn warning(&self) -> Option<String> {
        let ran = self.launch.ran()?;
        let entry = self
            .bad_entries()
            .find(|entry| entry.index == ran.index && entry.status != Status::Incomplete)?;
        let (kernel, configuration) = (self.launch.name(), self.launch.name_of(entry.index));
        let flaw = if entry.status == Status::Wrong { "a wrong" } else { "a failing" };
        Some(format!(
            "the program itself ran {kernel} on {flaw} configuration, {configuration}, so do not trust this run's results"
        ))
    }

    /// About how long Triton's own tuning of the whole list takes on one core.
    fn tritons_seconds(&self) -> f64 {
        let compiling = self.compile_seconds / self.entries.len().max(1) as f64;
        (compiling + TRITONS_SECONDS_A_CONFIGURATION) * self.launch.configurations.len() as f64
    }
}

pub struct Summary<'a> {
    pub verdicts: &'a [Verdict<'a>],
    pub notes: &'a Notes,
    /// How long the whole run took.
    pub seconds: f64,
}

impl Summary<'_> {
    fn totals(&self) -> String {
        let pinned = || self.verdicts.iter().filter(|verdict| verdict.winner.is_some());
        let wrong = self
            .verdicts
            .iter()
            .flat_map(|verdict| &verdict.entries)
            .filter(|entry| entry.status == Status::Wrong);
        let mut text = format!(
            "pinned {} of {} new keys in {:.1} s; already pinned: {}; wrong configurations: {}",
            pinned().count(),
            self.verdicts.len(),
            self.seconds,
            self.notes.of(NoteKind::Pinned).count(),
            wrong.count(),
        );
        if pinned().next().is_some() {
            let saved: f64 = pinned().map(Verdict::tritons_seconds).sum();
            text += &format!(
                "; the new pins save a cold start an estimated {} s of Triton's tuning",
                rounded(saved)
            );
        }
        text
    }

    pub fn tell(&self) {
        for verdict in self.verdicts {
            let mut message = format!("{}: {}", verdict.launch.name(), verdict.outcome());
            let mut by_cause: IndexMap<_, Vec<String>> = IndexMap::new();
            for entry in verdict.bad_entries() {
                let cause = (entry.status.name(), entry.error.as_deref().unwrap_or_default());
                by_cause.entry(cause).or_default().push(verdict.launch.name_of(entry.index));
            }
            for ((status, error), names) in by_cause {
                message += &format!("\n    {status} {}: {}", names.join(", "), cli::excerpt(error, 300));
            }
            note!("{message}");
        }
        for unreached in self.notes.of(NoteKind::Unreached) {
            note!("could not reach {}", cli::printable(unreached));
        }
        for warning in self.verdicts.iter().filter_map(Verdict::warning) {
            note!("{warning}");
        }
        note!("{}", self.totals());
    }

    pub fn write_page(&self, path: &Path) -> Result<()> {
        let content = html! {
            h1 { "Triton kernels" }
            p { (self.totals()) "." }
            @for warning in self.verdicts.iter().filter_map(Verdict::warning) { p.warning { (warning) "." } }
            @for unreached in self.notes.of(NoteKind::Unreached) { p.faint { "Could not reach " (visible(unreached)) } }
            @for verdict in self.verdicts {
                "\n"
                details open[verdict.is_bad() || self.verdicts.len() == 1] {
                    summary { (verdict.launch.name()) ": " (verdict.outcome()) }
                    div.scroll { table {
                        tr { th { "configuration" } th { "status" } th { "time_ms" } th { "cause" } }
                        @for entry in &verdict.entries {
                            @let is_winner = verdict.winner.is_some_and(|(winner, _)| winner == entry.index);
                            tr {
                                td { code { (verdict.launch.name_of(entry.index)) } }
                                @if is_winner { td.better { "winner" } }
                                @else { td.failed[entry.status != Status::Ok] { (entry.status.name()) } }
                                td { @if let Some(time_ms) = entry.time_ms { (rounded(time_ms)) } }
                                td { (visible(entry.error.as_deref().unwrap_or_default())) }
                            }
                        }
                    } }
                }
            }
        };
        let mut out = Output::create(Some(path))?;
        out.write_all(page::document("Triton kernels", content).into_string().as_bytes())?;
        Ok(out.finish()?)
    }
}
