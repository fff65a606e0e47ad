//! The column that is compared: its direction, and how its values are shown.

use std::cmp::Ordering;

use records::{Record, Value, field};

use crate::args::Better;

/// A name that contains one of these is that of a rate.
const RATE_WORDS: [&str; 8] =
    ["per_sec", "flops", "flop/s", "throughput", "bandwidth", "speedup", "utilization", "efficiency"];
/// A name whose last word is one of these is that of a rate.
const RATE_ENDINGS: [&str; 16] = [
    "rate", "ops", "iops", "gops", "tops", "fps", "qps", "rps", "tps", "bps", "kbps", "mbps", "gbps",
    "gibps", "bw", "speed",
];

#[derive(Clone)]
pub struct Metric {
    pub name: String,
    pub is_higher_better: bool,
    /// The field in which records may give the direction, unless the user has.
    better_field: Option<String>,
}

impl Metric {
    pub fn new(name: &str, better: Option<Better>) -> Self {
        let alias = field::MIOPEN_ALIASES.iter().find(|(alias, _)| *alias == name).map(|(_, ours)| *ours);
        let name = alias.or_else(|| field::known(name)).unwrap_or(name).to_owned();
        Self {
            is_higher_better: better.map_or(is_rate(&name), |better| better == Better::Higher),
            better_field: better.is_none().then(|| field::better(&name)),
            name,
        }
    }

    /// Stores in `declared` the direction that `record` gives, if any. It must agree with earlier records.
    pub fn read_direction(&self, record: &Record, declared: &mut Option<Better>) -> Result<(), String> {
        let Some(wanted) = &self.better_field else { return Ok(()) };
        let Some((name, value)) = record.iter().find(|(name, _)| field::same_name(name, wanted)) else {
            return Ok(());
        };
        let text = cli::excerpt(value.text.trim(), 40);
        if text.is_empty() {
            return Ok(());
        }
        let error = |cause: &str| Err(format!("column \"{name}\": \"{text}\" {cause}; choose with --better"));
        let Ok(better) = <Better as clap::ValueEnum>::from_str(&text, true) else {
            return error("is not higher or lower");
        };
        if declared.is_some_and(|earlier| earlier != better) {
            return error("contradicts an earlier record");
        }
        *declared = Some(better);
        Ok(())
    }

    /// This metric with the direction that the records have `declared`, in place of the guess from its name.
    pub fn directed(&self, declared: Option<Better>) -> Self {
        let is_higher_better = declared.map_or(self.is_higher_better, |better| better == Better::Higher);
        Self { is_higher_better, ..self.clone() }
    }

    /// The metric in `record`, under any letter case.
    pub fn of<'a>(&self, record: &'a Record) -> Option<Value<'a>> {
        let spelt_otherwise =
            || record.iter().find(|(name, _)| field::same_name(name, &self.name)).map(|(_, value)| value);
        record.get(&self.name).or_else(spelt_otherwise).filter(|value| !value.text.is_empty())
    }

    pub fn is_time(&self) -> bool {
        field::is_time(&self.name)
    }

    /// The sign is 1 if a rise is worse, else -1.
    pub fn sign(&self) -> f64 {
        if self.is_higher_better { -1.0 } else { 1.0 }
    }

    /// Orders changes in percent, the worst first. An absent change counts as an endless rise.
    pub fn worst_first(&self, a: Option<f64>, b: Option<f64>) -> Ordering {
        let [a, b] = [a, b].map(|change| self.sign() * change.unwrap_or(f64::MAX));
        b.total_cmp(&a)
    }

    /// The name with its direction, such as `time_ms (lower is better)`.
    pub fn describe(&self) -> String {
        format!("{} ({} is better)", self.name, if self.is_higher_better { "higher" } else { "lower" })
    }

    /// `value` to four digits, with a unit or prefix that suits its size.
    pub fn show(&self, value: f64) -> String {
        let scales: &[(f64, &str)] = if self.is_time() {
            &[(1e3, " s"), (1.0, " ms"), (1e-3, " us"), (1e-6, " ns")]
        } else {
            &[(1e12, "T"), (1e9, "G"), (1e6, "M"), (1.0, "")]
        };
        let (scale, unit) =
            scales.iter().find(|(scale, _)| value >= *scale).unwrap_or(&scales[scales.len() - 1]);
        match value / scale {
            0.0 => "0".into(),
            scaled @ 1e-4..1e6 => {
                format!("{scaled:.*}{unit}", (3.0 - scaled.log10().floor()).max(0.0) as usize)
            }
            scaled => format!("{scaled:.3e}{unit}"),
        }
    }
}

/// Whether `name` looks like that of a rate, which is better when higher.
fn is_rate(name: &str) -> bool {
    let name = name.to_lowercase();
    // A unit may stand in brackets, and anywhere in the name.
    let words: Vec<&str> =
        name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let last_word = words.last().copied().unwrap_or("");
    if ["ms", "us", "ns", "time"].contains(&last_word) {
        return false;
    }
    let is_per_second = |pair: &[&str]| {
        ["s", "sec", "second"].contains(&pair[1])
            && (name.contains(&format!("{}/{}", pair[0], pair[1]))
                || ["per", "mb", "gb", "mib", "gib"].contains(&pair[0]))
    };
    let counts_faults = name.contains("miss") || name.contains("error");
    words.windows(2).any(is_per_second)
        || RATE_WORDS.iter().any(|word| name.contains(word))
        || (RATE_ENDINGS.contains(&last_word) && !counts_faults)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_are_better_when_higher() {
        for name in [
            "gflops",
            "bytes_per_second",
            "GB/s",
            "item_rate",
            "Throughput",
            "ops",
            "Copy (MB/s)",
            "tokens/s/gpu",
            "gb_s",
            "IOPS",
        ] {
            assert!(Metric::new(name, None).is_higher_better, "{name}");
        }
        for name in [
            "time_ms",
            "allocs_per_op",
            "miss_rate",
            "loops",
            "bandwidth_test_ms",
            "value",
            "bandwidth test (ms)",
            "ns/step",
            "time_s",
        ] {
            assert!(!Metric::new(name, None).is_higher_better, "{name}");
        }
    }

    #[test]
    fn values_are_shown_in_a_fitting_unit() {
        let time = Metric::new("k_time", None);
        assert_eq!(
            [0.0217221, 1500.0, 3.2e-7, 0.0].map(|value| time.show(value)),
            ["21.72 us", "1.500 s", "0.3200 ns", "0"]
        );
        assert_eq!(Metric::new("bytes_per_second", None).show(6.7108e10), "67.11G");
    }
}
