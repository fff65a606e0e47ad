//! The verdicts in each output format.

mod html;
mod jsonl;
mod junit;
#[path = "markdown.rs"]
pub mod markup;
pub mod sheet;
pub mod sheet_page;
mod test_perf;

use std::io::{self, Write};

use cli::note;
use indexmap::IndexSet;

use crate::Args;
use crate::args::Format;
use crate::metric::Metric;
use crate::policy::Policy;
use crate::row::{Row, Verdict};
use sheet::{Line, Sheet};

/// With more unchanged cases than this, a table only counts them.
const MOST_UNCHANGED: usize = 20;

pub struct Report<'a> {
    /// Of OLD and NEW.
    pub names: [String; 2],
    pub metric: &'a Metric,
    pub policy: &'a Policy,
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
}

impl Report<'_> {
    pub fn fails(&self) -> bool {
        self.rows.iter().any(|row| row.fails)
    }

    pub fn write(&self, args: &Args, out: &mut impl Write) -> io::Result<()> {
        note_warnings(&self.warnings);
        match args.format {
            Format::Table => self.sheet(args.all).write_table(out, args.output.is_none()),
            Format::Markdown => self.sheet(args.all).write_markdown(out),
            Format::Html => html::write(self, out),
            Format::Jsonl => jsonl::write(self, out),
            Format::Junit => junit::write(self, out),
            Format::TestPerf => test_perf::write(self, out),
        }
    }

    /// The cases to run again. A failed or waived one would gain nothing by it.
    pub fn write_undecided(&self, out: &mut impl Write) -> io::Result<()> {
        let undecided = self.rows.iter().filter(|row| row.verdict == Verdict::Undecided && !row.is_waived);
        undecided
            .map(|row| &row.case)
            .collect::<IndexSet<_>>()
            .iter()
            .try_for_each(|case| writeln!(out, "{}", case.replace(['\r', '\n'], " ")))
    }

    fn sheet(&self, with_all: bool) -> Sheet {
        let is_plain = |row: &&Row| row.verdict == Verdict::Same && row.notes().is_empty();
        let hidden = Some(self.rows.iter().filter(is_plain).count())
            .filter(|&count| count > MOST_UNCHANGED && !with_all);
        let has_repeats = self.rows.iter().any(|row| row.old.samples.len().max(row.new.samples.len()) > 1);
        let line = |row: &Row| {
            let mut cells =
                vec![self.value(row.old.centre), self.value(row.new.centre), percent(row.change())];
            if has_repeats {
                cells.extend([interval(row), format!("{}+{}", row.old.samples.len(), row.new.samples.len())]);
            }
            Line { verdict: row.verdict, cells, title: row.title(), notes: row.notes() }
        };
        let mut columns = vec!["old".to_owned(), "new".into(), "change".into()];
        if has_repeats {
            columns.extend([format!("{} % interval", 100.0 - 100.0 * self.policy.alpha), "samples".into()]);
        }
        let mut details = vec![format!("{}, tolerance {} %", self.metric.describe(), self.policy.tolerance)];
        details
            .extend(self.geometric_mean().map(|change| format!("geometric mean {}", percent(Some(change)))));
        details
            .extend(hidden.map(|count| format!("{count} unchanged cases are not listed (--all lists them)")));
        Sheet {
            title: format!("{} against {}", self.names[1], self.names[0]),
            fails: self.fails(),
            counts: counts(self.rows.iter().map(|row| (row.verdict, row.is_waived))),
            details,
            warnings: self.warnings.clone(),
            columns,
            lines: self.rows.iter().filter(|row| hidden.is_none() || !is_plain(row)).map(line).collect(),
        }
    }

    fn value(&self, value: Option<f64>) -> String {
        value.map_or_else(|| "-".into(), |value| self.metric.show(value))
    }

    /// Of the ratios of the cases that both sides measured, as a change in percent.
    fn geometric_mean(&self) -> Option<f64> {
        let compared = self.rows.iter().filter(|row| row.verdict != Verdict::Failed);
        let logs: Vec<f64> = compared
            .filter_map(|row| Some((row.new.centre? / row.old.centre?).ln()))
            .filter(|log| log.is_finite())
            .collect();
        (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp_m1() * 100.0)
    }
}

pub fn note_warnings(warnings: &[String]) {
    warnings.iter().for_each(|warning| note!("warning: {}", cli::printable(warning)));
}

/// `2 regressed (1 waived), 14 same`, from each verdict and whether it is waived.
pub fn counts(verdicts: impl Iterator<Item = (Verdict, bool)> + Clone) -> String {
    let one = |wanted: Verdict| {
        let all = verdicts.clone().filter(|(verdict, _)| *verdict == wanted);
        let waived = all.clone().filter(|(_, is_waived)| *is_waived && wanted <= Verdict::Undecided).count();
        let suffix = if waived > 0 { format!(" ({waived} waived)") } else { String::new() };
        Some(all.count()).filter(|&count| count > 0).map(|count| format!("{count} {}{suffix}", wanted.name()))
    };
    Verdict::ALL.into_iter().filter_map(one).collect::<Vec<_>>().join(", ")
}

/// `+10.01%`
pub fn percent(change: Option<f64>) -> String {
    match change {
        None => "-".into(),
        Some(change @ 1e6..) => format!("{change:+.1e}%"),
        Some(change) => format!("{change:+.2}%"),
    }
}

fn interval(row: &Row) -> String {
    let end = |change: f64| if change < 1e4 { format!("{change:+.1}") } else { format!("{change:+.0e}") };
    row.interval.map_or_else(|| "-".into(), |[low, high]| format!("{} to {}", end(low), end(high)))
}

/// `value` to nine digits, which drops the dust of logarithms.
pub fn rounded(value: f64) -> String {
    records::number::shift(&format!("{value:.8e}"), 0).unwrap_or_default()
}
