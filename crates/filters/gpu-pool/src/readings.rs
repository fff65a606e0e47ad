//! Adds what the watch saw of the device to the records that a job printed.

use std::io::{self, BufRead, BufReader, Read};
use std::time::Duration;

use records::{Record, field};
use watch::{Reading, Timeline, Watch};

use crate::spool::Spool;

/// A longer line is passed on unread. A record with the largest log that `drv-run` puts into one is shorter.
const LINE_LIMIT: u64 = 128 << 20;

/// Ends `watch`, and gives a reading to each record in `stdout` that has none. Other output stays as it is.
pub fn add(watch: Watch, stdout: &mut Spool) {
    if !watch.is_running() || !stdout.has_brace() {
        return;
    }
    let timeline = watch.finish();
    let (whole, mut described) = (timeline.whole(), Spool::new());
    let copied = for_each_line(stdout, |line, record| {
        let reading = record.as_deref().and_then(|record| reading_for(record, &timeline, &whole));
        let (Some(reading), Some(record)) = (reading, record) else {
            described.append(line);
            return Ok(());
        };
        reading.describe(record);
        let mut rewritten = Vec::new();
        records::write_json(&mut rewritten, record.iter())?;
        described.append(&rewritten);
        Ok(())
    });
    // Without its marks a disturbed sample would pass for a clean one, so a failure here counts as lost output.
    if let Err(error) = copied {
        described.fail(error);
    }
    if stdout.error().is_none() {
        *stdout = described;
    }
}

/// Why the first disturbed record in `stdout` is in doubt.
pub fn disturbance(stdout: &mut Spool) -> Option<String> {
    let mut reason = None;
    let _ = for_each_line(stdout, |_, record| {
        if let (None, Some(record)) = (&reason, record) {
            reason = record.text(field::DISTURBED).map(|text| cli::excerpt(text, 200));
        }
        Ok(())
    });
    reason
}

/// The reading for the time in which `record` was measured. One job can make several samples in turn.
fn reading_for(record: &Record, timeline: &Timeline, whole: &Reading) -> Option<Reading> {
    if Reading::is_in(record) {
        return None;
    }
    let started = record.text(field::STARTED).and_then(|text| humantime::parse_rfc3339(text).ok());
    let seconds = record.text(field::SECONDS).and_then(|text| text.parse().ok());
    let reading = match (started, seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())) {
        (Some(started), Some(length)) => timeline.during(started, length)?,
        _ => whole.clone(),
    };
    (reading != Reading::default()).then_some(reading)
}

/// Calls `visit` with each line of `output`, and with the record that the line is, if it is one of ours.
fn for_each_line(
    output: &mut Spool,
    mut visit: impl FnMut(&[u8], Option<&mut Record>) -> io::Result<()>,
) -> io::Result<()> {
    let mut reader = BufReader::new(output.reader()?);
    let (mut line, mut record) = (Vec::new(), Record::default());
    while (&mut reader).take(LINE_LIMIT).read_until(b'\n', &mut line)? > 0 {
        let is_record =
            line.starts_with(b"{") && records::parse_json(&line, &mut record).is_ok() && is_ours(&record);
        visit(&line, is_record.then_some(&mut record))?;
        line.clear();
    }
    Ok(())
}

/// Other programs print JSON too, and their readers may not expect more fields.
fn is_ours(record: &Record) -> bool {
    let has = |name| record.get(name).is_some();
    has(field::CASE)
        || has(field::TIME_MS)
        || has(field::FORMAT_VERSION)
        || (has(field::RUN_ID) && has(field::STARTED))
}
