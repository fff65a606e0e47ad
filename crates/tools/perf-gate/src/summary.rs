//! The plain sentences with which a comparison of two commands ends.

use std::path::{Path, PathBuf};

use anyhow::Result;
use compare::{Comparison, Sides};
use input::Input;
use records::{Reader, Record, field, number};

/// Says what each command took of the machine, and how much faster or slower the new one is.
pub fn describe(comparison: &Comparison, samples: &Sides<PathBuf>) -> Result<String> {
    let mut text = String::new();
    for (name, what, unit) in [(field::USER_MS, "user time", "ms"), (field::PEAK_MIB, "peak memory", "MiB")] {
        if let (Some(old), Some(new)) = (median_of(name, &samples.old)?, median_of(name, &samples.new)?) {
            text += &format!("{what}: old {old:.1} {unit}, new {new:.1} {unit}\n");
        }
    }
    let timed =
        comparison.rows.iter().filter(|row| row.is_counted() && comparison.metric_of(row).is_duration);
    let changes: Vec<_> = timed.filter_map(|row| Some((row.change()?, row.interval()?))).collect();
    let of_suite =
        comparison.suites.first().filter(|suite| comparison.metrics[suite.metric].metric.is_duration);
    match (&changes[..], of_suite) {
        ([(change, interval)], _) => text += &format!("{}\n", sentence(*change, *interval)),
        (_, Some(suite)) => {
            text += &format!("over all results, {}\n", sentence(suite.change, suite.interval))
        }
        _ => {}
    }
    Ok(text)
}

/// `change` and its `interval` are those of a time, in percent.
fn sentence(change: f64, interval: [f64; 2]) -> String {
    let [ratio, low, high] = [change, interval[0], interval[1]].map(|percent| 1.0 + percent / 100.0);
    let digits = if high - low < 0.01 { 3 } else { 2 };
    if high < 1.0 {
        format!(
            "new is {:.digits$} times as fast ({:.digits$} to {:.digits$})",
            1.0 / ratio,
            1.0 / high,
            1.0 / low
        )
    } else if low > 1.0 {
        format!("new takes {ratio:.digits$} times as long ({low:.digits$} to {high:.digits$})")
    } else {
        format!("no difference is shown: new takes {low:.digits$} to {high:.digits$} times as long")
    }
}

fn median_of(name: &str, samples: &Path) -> Result<Option<f64>> {
    let (mut reader, mut record, mut values) =
        (Reader::new(Input::open(samples)?)?, Record::default(), Vec::new());
    while reader.read(&mut record)? {
        values.extend(record.text(name).map(str::to_owned));
    }
    let values: Vec<&str> = values.iter().map(String::as_str).collect();
    Ok(number::median(&values).and_then(|median| number::to_f64(&median)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_reads_as_a_factor_above_one() {
        assert_eq!(sentence(-7.4, [-8.3, -6.5]), "new is 1.08 times as fast (1.07 to 1.09)");
        assert_eq!(sentence(20.0, [18.0, 22.0]), "new takes 1.20 times as long (1.18 to 1.22)");
        assert_eq!(
            sentence(0.1, [-0.2, 0.4]),
            "no difference is shown: new takes 0.998 to 1.004 times as long"
        );
    }
}
