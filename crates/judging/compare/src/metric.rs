//! The column that is compared: its direction, and how its values are shown.

use std::cmp::Ordering;

use anyhow::{Result, bail, ensure};
use records::{Record, Value, field};
use rust_decimal::Decimal;

use crate::direction;
use crate::options::{self, Better, Options};

/// A column that is compared.
#[derive(Clone)]
pub struct Metric {
    /// The column's name.
    pub name: String,
    /// The PCT of `--metric COL:PCT`.
    pub tolerance: Option<Decimal>,
    /// Whether a rise is an improvement.
    pub is_higher_better: bool,
    /// Whether the user, the records or the name gave the direction. Without one nothing can be judged.
    pub has_direction: bool,
    /// Whether it is a length of time in any unit, so that 0 measured nothing.
    pub is_duration: bool,
    /// The field in which records may give the direction, unless the user has.
    better_field: Option<String>,
    /// The direction that the records gave.
    declared: Option<Better>,
    /// The metric if all of `COL:PCT` is a column's name, until the records show which of the two they have.
    if_all_is_name: Option<Box<Metric>>,
}

/// The metrics that the command line asks for, in its order.
pub fn chosen(options: &Options) -> Result<Vec<Metric>> {
    let mut metrics: Vec<Metric> = Vec::new();
    for text in &options.metric {
        let metric = Metric::parse(text);
        let is_repeated = metrics.iter().any(|earlier| field::same_name(&earlier.name, &metric.name));
        ensure!(!is_repeated, "--metric names \"{}\" twice", metric.name);
        metrics.push(metric);
    }
    let is_alone = metrics.len() == 1;
    for (column, better) in &options.better {
        // Without a column it must not turn a time upside down along with the score that it was meant for.
        let is_meant = |metric: &&mut Metric| match column {
            Some(column) => metric.possible_names().any(|name| field::same_name(name, &own_name(column))),
            None => is_alone || direction::of_name(&metric.name).is_none(),
        };
        let meant: Vec<&mut Metric> = metrics.iter_mut().filter(is_meant).collect();
        if meant.is_empty() {
            bail!("--better does not say which --metric it is for; write --better COL=higher or COL=lower");
        }
        for metric in meant {
            metric.choose_direction(*better);
        }
    }
    Ok(metrics)
}

/// Our name for the column that `name` spells.
fn own_name(name: &str) -> String {
    let alias = field::MIOPEN_ALIASES.iter().find(|(alias, _)| *alias == name).map(|(_, ours)| *ours);
    alias.or_else(|| field::known(name)).unwrap_or(name).to_owned()
}

impl Metric {
    fn named(name: &str) -> Self {
        let name = own_name(name);
        let direction = direction::of_name(&name);
        Self {
            tolerance: None,
            is_higher_better: direction == Some(Better::Higher),
            has_direction: direction.is_some(),
            is_duration: direction::is_duration(&name),
            better_field: Some(field::better(&name)),
            declared: None,
            if_all_is_name: None,
            name,
        }
    }

    /// The default metric, which is a time in milliseconds.
    pub fn time() -> Self {
        Self::named(field::TIME_MS)
    }

    /// Reads `COL` or `COL:PCT`.
    fn parse(text: &str) -> Self {
        let whole = Self::named(text);
        match text.rsplit_once(':').map(|(name, percent)| (name, options::percent(percent))) {
            Some((name, Ok(percent))) => {
                Self { tolerance: Some(percent), if_all_is_name: Some(Box::new(whole)), ..Self::named(name) }
            }
            _ => whole,
        }
    }

    fn choose_direction(&mut self, better: Better) {
        self.is_higher_better = better == Better::Higher;
        self.has_direction = true;
        self.better_field = None;
        if let Some(whole) = &mut self.if_all_is_name {
            whole.choose_direction(better);
        }
    }

    /// The names that its column may turn out to have.
    pub fn possible_names(&self) -> impl Iterator<Item = &str> {
        [Some(self), self.if_all_is_name.as_deref()].into_iter().flatten().map(|metric| metric.name.as_str())
    }

    /// Decides whether `COL:PCT` is all a name, if either reading is among `columns`.
    pub fn settle_name<'a>(&mut self, columns: impl Iterator<Item = &'a str>) {
        let Some(whole) = &self.if_all_is_name else { return };
        let columns: Vec<&str> = columns.collect();
        let is_there = |metric: &Self| columns.iter().any(|column| field::same_name(column, &metric.name));
        if is_there(whole) {
            *self = Self::clone(whole);
        } else if is_there(self) {
            self.if_all_is_name = None;
        }
    }

    /// Takes the direction that `record` gives, if any, in place of the guess from the name. It must agree
    /// with earlier records.
    pub fn read_direction(&mut self, record: &Record) -> Result<(), String> {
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
        if self.declared.is_some_and(|earlier| earlier != better) {
            return error("contradicts an earlier record");
        }
        self.declared = Some(better);
        self.is_higher_better = better == Better::Higher;
        self.has_direction = true;
        Ok(())
    }

    /// The metric in `record`, under any letter case.
    pub fn of<'a>(&self, record: &'a Record) -> Option<Value<'a>> {
        let spelt_otherwise =
            || record.iter().find(|(name, _)| field::same_name(name, &self.name)).map(|(_, value)| value);
        record.get(&self.name).or_else(spelt_otherwise).filter(|value| !value.text.is_empty())
    }

    /// Whether it is a time in milliseconds.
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
        let way = if self.is_higher_better { "higher" } else { "lower" };
        format!("{} ({way} is better)", self.name)
    }

    /// Like [`Metric::show`], without the zeros at the end of a round value.
    pub fn show_round(&self, value: f64) -> String {
        let text = self.show(value);
        let end = text.find(|letter: char| !letter.is_ascii_digit() && letter != '.').unwrap_or(text.len());
        let (number, unit) = text.split_at(end);
        if number.contains('.') {
            number.trim_end_matches('0').trim_end_matches('.').to_owned() + unit
        } else {
            text
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_shown_in_a_fitting_unit() {
        let time = Metric::named("k_time");
        assert_eq!(
            [0.0217221, 1500.0, 3.2e-7, 0.0].map(|value| time.show(value)),
            ["21.72 us", "1.500 s", "0.3200 ns", "0"]
        );
        assert_eq!(Metric::named("bytes_per_second").show(6.7108e10), "67.11G");
    }
}
