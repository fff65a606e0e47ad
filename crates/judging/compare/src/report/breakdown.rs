//! "What changed" in a traced job, as rows of text.

use super::numbers::{self, ABSENT, longer_or_shorter};
use super::{causes, words};
use crate::metric::Metric;
use crate::model::{Breakdown, Cause, Item, Sides, Verdict, percent_change};

/// The headings of the columns before the kernel.
pub const COLUMNS: [&str; 5] = ["old", "new", "difference", "of the total", "share"];

/// None of its text is escaped.
pub struct Section {
    pub title: String,
    /// There is none if no time changed.
    pub lines: Vec<KernelLine>,
    /// The case, and how it changed.
    subject: String,
    causes: Vec<Cause>,
}

pub struct KernelLine {
    /// One text for each of [`COLUMNS`].
    pub cells: Vec<String>,
    pub kernel: String,
    /// What happened to the kernel. It may be empty.
    pub remark: String,
}

impl Section {
    pub fn of(breakdown: &Breakdown) -> Self {
        let Breakdown { title, totals, .. } = breakdown;
        let subject = match breakdown.movement.zip(percent_change(totals.old, totals.new)) {
            Some((Verdict::LooksWorse, change)) => {
                format!("{title} seems to take {}", longer_or_shorter(change))
            }
            Some((_, change)) => format!("{title} takes {}", longer_or_shorter(change)),
            None => title.clone(),
        };
        Self {
            title: format!("What changed in {title}"),
            lines: breakdown.items.iter().map(|item| line(item, breakdown)).collect(),
            subject,
            causes: breakdown.causes.clone(),
        }
    }

    /// The sentence that says why the job changed. A format escapes the case with `text`, and marks names with `code`.
    pub fn why(&self, text: impl Fn(&str) -> String, code: causes::Code<'_>) -> Option<String> {
        Some(format!("{}: {}.", text(&self.subject), causes::in_words(&self.causes, code)?))
    }

    /// Like [`Section::why`], for a format without markup.
    pub fn plain_why(&self) -> Option<String> {
        self.why(str::to_owned, &causes::in_backticks)
    }

    /// The section as sentences, for a format that has no tables.
    pub fn in_sentences(&self) -> Vec<String> {
        let mut sentences = Vec::from_iter((!self.lines.is_empty()).then(|| format!("{}:", self.title)));
        for KernelLine { cells, kernel, remark } in &self.lines {
            sentences.push(
                format!("{} ({} of the total) {kernel} {remark}", cells[2], cells[3]).trim_end().into(),
            );
        }
        sentences
    }
}

fn line(kernel: &Item, breakdown: &Breakdown) -> KernelLine {
    let time = Metric::time();
    let Sides { old, new } = kernel.totals.map(|total| numbers::value(&time, (total > 0.0).then_some(total)));
    let difference = kernel.totals.difference();
    let sign = if difference < 0.0 { '-' } else { '+' };
    let cells = vec![
        old,
        new,
        format!("{sign}{}", time.show(difference.abs())),
        numbers::part_of(difference, breakdown.totals.old),
        breakdown.share_of(kernel).map_or_else(|| ABSENT.into(), |share| format!("{share:.0}%")),
    ];
    KernelLine {
        cells,
        kernel: kernel.short_name.clone(),
        remark: Vec::from_iter(kernel.remarks.iter().map(words::remark)).join("; "),
    }
}
