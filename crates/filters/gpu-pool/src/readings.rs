//! Adds what the watch saw of the device to the records that a job printed.

use std::io::{self, BufRead, BufReader, Read};
use std::time::{Duration, SystemTime};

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
    let copied = for_each_line(stdout, |line, sample| {
        if let Some(mut sample) = sample
            && let Some(reading) = sample.lacking_reading(&timeline, &whole)
        {
            reading.describe(&mut sample.0);
            let mut rewritten = Vec::new();
            records::write_json(&mut rewritten, sample.0.iter())?;
            described.append(&rewritten);
        } else {
            described.append(line);
        }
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
    let _ = for_each_line(stdout, |_, sample| {
        if let (None, Some(sample)) = (&reason, sample) {
            reason = sample.0.text(field::DISTURBED).map(|text| cli::excerpt(text, 200));
        }
        Ok(())
    });
    reason
}

/// Calls `visit` with each line of `output`, and with the sample that the line is, if it is one.
fn for_each_line(
    output: &mut Spool,
    mut visit: impl FnMut(&[u8], Option<Sample>) -> io::Result<()>,
) -> io::Result<()> {
    let (mut reader, mut line) = (BufReader::new(output.reader()?), Vec::new());
    while (&mut reader).take(LINE_LIMIT).read_until(b'\n', &mut line)? > 0 {
        visit(&line, Sample::parse(&line))?;
        line.clear();
    }
    Ok(())
}

/// A record of a measurement or of a run. Other programs print JSON too, and their readers may not expect more fields.
struct Sample(Record);

impl Sample {
    fn parse(line: &[u8]) -> Option<Self> {
        let mut record = Record::default();
        if !line.starts_with(b"{") || records::parse_json(line, &mut record).is_err() {
            return None;
        }
        let has = |name| record.get(name).is_some();
        let is_measurement = has(field::CASE) || has(field::TIME_MS) || has(field::FORMAT_VERSION);
        let is_run = has(field::RUN_ID) && has(field::STARTED);
        (is_measurement || is_run).then_some(Self(record))
    }

    /// When the sample was taken, and for how long. One job can take several in turn.
    fn interval(&self) -> Option<(SystemTime, Duration)> {
        let started = humantime::parse_rfc3339(self.0.text(field::STARTED)?).ok()?;
        let seconds = self.0.text(field::SECONDS)?.parse().ok()?;
        Some((started, Duration::try_from_secs_f64(seconds).ok()?))
    }

    /// What the watch saw while the sample was taken, unless the sample has a reading already.
    fn lacking_reading(&self, timeline: &Timeline, whole: &Reading) -> Option<Reading> {
        if Reading::is_in(&self.0) {
            return None;
        }
        let reading = match self.interval() {
            Some((started, length)) => timeline.during(started, length)?,
            None => whole.clone(),
        };
        (reading != Reading::default()).then_some(reading)
    }
}
