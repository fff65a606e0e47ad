//! `--format jsonl`: a record per case and part.

use std::io::{self, Write};

use records::{Record, field};

use super::{Report, rounded};

pub fn write(report: &Report<'_>, out: &mut impl Write) -> io::Result<()> {
    let mut record = Record::default();
    for row in &report.rows {
        record.clear();
        let texts = [
            (field::CASE, Some(row.case.as_str())),
            (field::PART, row.part.as_deref()),
            ("verdict", Some(row.verdict.name())),
        ];
        let [old, new] =
            [&row.old, &row.new].map(|side| side.digits.clone().or_else(|| side.centre.map(rounded)));
        let numbers = [
            ("old", old),
            ("new", new),
            ("change_pct", row.change().map(percent)),
            ("change_low_pct", row.interval.map(|[low, _]| percent(low))),
            ("change_high_pct", row.interval.map(|[_, high]| percent(high))),
            ("old_samples", Some(row.old.samples.len().to_string())),
            ("new_samples", Some(row.new.samples.len().to_string())),
            ("outliers", Some(row.outliers.to_string()).filter(|_| row.outliers > 0)),
            ("p_value", row.p_value.map(|p_value| format!("{p_value:.2e}"))),
            ("tolerance_pct", Some(row.tolerance.to_string())),
        ];
        let more_texts = [
            ("metric", Some(report.metric.name.as_str())),
            ("old_solver", row.old.solver.as_deref()),
            ("new_solver", row.new.solver.as_deref()),
            (field::ERROR, row.reason.as_deref()),
        ];
        let flags = [
            ("waived", row.is_waived),
            ("solver_changed", row.has_solver_changed),
            ("devices_differ", row.have_devices_changed),
        ];
        present(texts).for_each(|(name, text)| record.set_text(name, text));
        present(numbers).for_each(|(name, number)| record.set_number(name, number));
        present(more_texts).for_each(|(name, text)| record.set_text(name, text));
        flags.into_iter().filter(|(_, is_set)| *is_set).for_each(|(name, _)| record.set_flag(name, true));
        records::write_json(out, record.iter())?;
    }
    Ok(())
}

fn present<T, const N: usize>(
    fields: [(&'static str, Option<T>); N],
) -> impl Iterator<Item = (&'static str, T)> {
    fields.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

fn percent(change: f64) -> String {
    rounded((change * 1e9).round() / 1e9)
}
