//! "What changed" in a traced job, as rows of text.

use super::numbers::{self, ABSENT, percent};
use super::words;
use crate::metric::Metric;
use crate::model::{Breakdown, KernelChange, Sides};

/// The headings of the columns before the kernel.
pub const COLUMNS: [&str; 5] = ["old", "new", "difference", "of the total", "share"];

/// None of its text is escaped.
pub struct Section {
    pub title: String,
    pub lines: Vec<KernelLine>,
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
        let lines = breakdown.kernels.iter().map(|kernel| line(kernel, breakdown)).collect();
        Self { title: format!("What changed in {}", breakdown.title), lines }
    }

    /// The section as sentences, for a format that has no tables.
    pub fn in_sentences(&self) -> Vec<String> {
        let mut sentences = vec![format!("{}:", self.title)];
        for KernelLine { cells, kernel, remark } in &self.lines {
            sentences.push(
                format!("{} ({} of the total) {kernel} {remark}", cells[2], cells[3]).trim_end().into(),
            );
        }
        sentences
    }
}

fn line(kernel: &KernelChange, breakdown: &Breakdown) -> KernelLine {
    let time = Metric::time();
    let Sides { old, new } = kernel.totals.map(|total| numbers::value(&time, (total > 0.0).then_some(total)));
    let difference = kernel.difference();
    let sign = if difference < 0.0 { '-' } else { '+' };
    let cells = vec![
        old,
        new,
        format!("{sign}{}", time.show(difference.abs())),
        percent(Some(100.0 * difference / breakdown.totals.old)),
        breakdown.share_of(kernel).map_or_else(|| ABSENT.into(), |share| format!("{share:.0}%")),
    ];
    KernelLine {
        cells,
        kernel: kernel.short_name.clone(),
        remark: Vec::from_iter(kernel.remarks.iter().map(words::remark)).join("; "),
    }
}
