//! Numbers with units, as fields.
//!
//! One grammar reads every unit: a quantity, perhaps with a prefix such as `G` or `Gi`, and perhaps `/` or `per` and a
//! divisor. Spaces and the spelling of a time do not matter, so `tokens / s` is `tokens per second`.

use std::ops::Range;

use records::{Record, Status, field, number};

/// What a unit measures.
#[derive(Debug, PartialEq)]
pub enum Unit {
    /// A time, also one for each of something, as in `ms/token`. It holds the unit of time itself.
    Time(String),
    /// A rate for which records have a field.
    Rate {
        field: &'static str,
        prefix: String,
        /// The power of ten that turns the rate, without its prefix, into the field's unit.
        power: i32,
    },
    /// Anything else, under a name that does not depend on its spelling.
    Other(String),
}

impl Unit {
    /// The unit in `label`, which may have other words too, as `Latency (ms)` has.
    pub fn parse(label: &str) -> Self {
        let spaced = label.replace('/', " / ");
        let words: Vec<&str> =
            spaced.split([' ', '(', ')', '[', ']', ',']).filter(|word| !word.is_empty()).collect();
        let bar = words.iter().position(|word| *word == "/" || word.eq_ignore_ascii_case("per"));
        let (above, divisor) =
            bar.map_or((&words[..], None), |at| (&words[..at], words.get(at + 1).copied()));
        let is_per_second = divisor.and_then(time_power) == Some(3);
        if let Some(time) = above.iter().find(|word| time_power(word).is_some())
            && divisor.and_then(time_power).is_none()
        {
            return Self::Time((*time).into());
        }
        let rate = match divisor {
            None => above
                .iter()
                .find_map(|word| rate_of(word.strip_suffix(['s', 'S'])?.strip_suffix(['p', 'P'])?)),
            Some(_) => above.last().filter(|_| is_per_second).and_then(|word| rate_of(word)),
        };
        rate.unwrap_or_else(|| match is_per_second {
            true => Self::Other(format!("{}/s", above.join(" ").to_lowercase())),
            false => Self::Other(label.trim().to_lowercase().replace(" / ", "/")),
        })
    }
}

/// The rate of so many `quantity` a second. `FLO` is what is left of `FLOPS` without its "per second".
fn rate_of(quantity: &str) -> Option<Unit> {
    const QUANTITIES: [(&[&str], &str, i32); 3] = [
        (&["bytes", "b"], "bytes_per_second", 0),
        (&["flops", "flop", "flo"], "gflops", -9),
        (&["items", "elem"], "items_per_second", 0),
    ];
    // `Gb` is a gigabit, but a label all in lower case means bytes.
    if quantity.ends_with('b') && quantity.contains(char::is_uppercase) {
        return None;
    }
    let lower = quantity.to_ascii_lowercase();
    QUANTITIES.iter().find_map(|&(names, field, power)| {
        let prefix = names.iter().find_map(|name| lower.strip_suffix(name))?;
        // No rate is in thousandths, so the letter case of its prefix does not matter.
        let prefix = prefix.to_ascii_uppercase().replace('I', "i");
        scaled("1", &prefix, false).map(|_| Unit::Rate { field, prefix, power })
    })
}

/// The power of ten that turns `unit` into milliseconds.
pub fn time_power(unit: &str) -> Option<i32> {
    let unit = unit.to_lowercase();
    let prefix = ["seconds", "second", "secs", "sec", "s"].iter().find_map(|name| unit.strip_suffix(name))?;
    match prefix {
        "p" | "pico" => Some(-9),
        "n" | "nano" => Some(-6),
        "u" | "µ" | "μ" | "micro" => Some(-3),
        "m" | "milli" => Some(0),
        "" => Some(3),
        _ => None,
    }
}

/// Splits `1.2 ms` or `1.2ms` into the number and the first word after it.
pub fn split_figure(text: &str) -> (&str, &str) {
    let text = text.trim();
    let is_exponent =
        |at: usize| text[at + 1..].starts_with(|next: char| next.is_ascii_digit() || "+-".contains(next));
    let ends_number = |&(at, letter): &(usize, char)| match letter {
        'e' | 'E' => !is_exponent(at),
        _ => !letter.is_ascii_digit() && !".,+-".contains(letter),
    };
    let (figure, rest) =
        text.split_at(text.char_indices().find(ends_number).map_or(text.len(), |(at, _)| at));
    let unit =
        rest.trim_start().split(|letter: char| letter.is_whitespace() || ",;:)]".contains(letter)).next();
    (figure, unit.unwrap_or_default().trim_end_matches('.'))
}

/// Reads a time in several units at the start of `text`, such as `1min 3s`, `1m3.5s` or `1s 500ms`. Gives its
/// milliseconds and its length.
fn mixed_time(text: &str) -> Option<(f64, usize)> {
    let (mut total, mut length, mut parts) = (0.0, 0, 0);
    // Each part is less than one unit of the part before it, and only the last has decimals.
    let mut limit = f64::INFINITY;
    loop {
        let part = text[length..].strip_prefix(' ').unwrap_or(&text[length..]);
        let after_figure = part.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        let rest = after_figure.trim_start_matches(char::is_alphabetic);
        let figure = &part[..part.len() - after_figure.len()];
        let unit = milliseconds_in(&after_figure[..after_figure.len() - rest.len()]);
        match figure.parse::<f64>().ok().zip(unit) {
            Some((count, unit)) if unit < limit && count * unit < limit => {
                total += count * unit;
                limit = if figure.contains('.') { 0.0 } else { unit };
                (length, parts) = (text.len() - rest.len(), parts + 1);
            }
            _ => {
                return (parts > 1 || (parts == 1 && text[..length].ends_with("min")))
                    .then_some((total, length));
            }
        }
    }
}

fn milliseconds_in(unit: &str) -> Option<f64> {
    match unit {
        "h" => Some(3_600_000.0),
        "m" | "min" => Some(60_000.0),
        _ => time_power(unit).map(|power| 10_f64.powi(power)),
    }
}

/// Like [`split_figure`] for a time, which may also be in several units.
pub fn split_time(text: &str) -> (String, &str) {
    match mixed_time(text.trim_start()) {
        Some((milliseconds, _)) => (milliseconds.to_string(), "ms"),
        None => {
            let (figure, unit) = split_figure(text);
            (figure.into(), unit)
        }
    }
}

/// Where the first time in `line` stands, from its number to the end of its unit.
pub fn first_time(line: &str) -> Option<Range<usize>> {
    let bytes = line.as_bytes();
    let starts_number = |&at: &usize| {
        bytes[at].is_ascii_digit()
            && (at == 0 || !(bytes[at - 1].is_ascii_alphanumeric() || b"._".contains(&bytes[at - 1])))
    };
    (0..bytes.len()).filter(starts_number).find_map(|start| {
        if let Some((_, length)) = mixed_time(&line[start..]) {
            return Some(start..start + length);
        }
        let (figure, unit) = split_figure(&line[start..]);
        let unit = unit.split('/').next().filter(|unit| unit.ends_with(['s', 'c', 'd']))?;
        time_power(unit)?;
        let after_figure = start + figure.len();
        Some(start..after_figure + line[after_figure..].find(unit)? + unit.len())
    })
}

/// Sets the field that `value` in `unit` stands for, or fails the record if that is no number.
pub fn set_measurement(record: &mut Record, value: &str, unit: &str) {
    match Unit::parse(unit) {
        Unit::Time(unit) => set_time(record, field::TIME_MS, value, &unit),
        _ if number::to_f64(value).is_none() => {
            record.fail(Status::Failed, &format!("the result \"{value}\" is not a number"));
        }
        Unit::Rate { .. } => set_rate(record, value, unit),
        Unit::Other(name) if name.is_empty() => record.set_number("value", value),
        Unit::Other(name) => set_counter(record, &name, value),
    }
}

/// Sets a secondary rate, such as one of bytes. A bad value or another unit is left out.
pub fn set_rate(record: &mut Record, value: &str, unit: &str) {
    if let Unit::Rate { field, prefix, power } = Unit::parse(unit) {
        let rate = scaled(value, &prefix, false).and_then(|rate| number::shift(&rate, power));
        record.set_number(field, rate.unwrap_or_default());
    }
}

/// Sets the time `name` from `time` in `unit`, or fails the record if that is no time.
pub fn set_time(record: &mut Record, name: &str, time: &str, unit: &str) {
    let Some(power) = time_power(unit) else {
        return record
            .fail(Status::Failed, &format!("the time's unit \"{unit}\" is not ps, ns, us, ms or s"));
    };
    let milliseconds = if power == 0 { Some(time.to_owned()) } else { number::shift(time, power) };
    match milliseconds.filter(|text| number::to_f64(text).is_some_and(|time| time >= 0.0)) {
        Some(milliseconds) => record.set_number(name, milliseconds),
        None => record.fail(
            Status::Failed,
            &format!("the reported time \"{time}\" is not a number of 0 or more, with \".\" for decimals"),
        ),
    }
}

/// Sets a secondary time, such as the CPU's. A bad value is left out, and does not fail the record.
pub fn set_other_time(record: &mut Record, name: &str, time: &str, unit: &str) {
    record
        .set_number(name, time_power(unit).and_then(|power| number::shift(time, power)).unwrap_or_default());
}

/// `value` times a prefix such as `k` or `Gi`. Where `is_binary`, `k` itself is 1024.
pub fn scaled(value: &str, prefix: &str, is_binary: bool) -> Option<String> {
    let letter = prefix.strip_suffix('i').unwrap_or(prefix);
    let step = ["p", "n", "u", "m", "", "k", "M", "G", "T", "P"]
        .iter()
        .position(|known| *known == letter || (*known, letter) == ("k", "K"))? as i32
        - 4;
    if step > 0 && (is_binary || letter != prefix) {
        return Some((number::to_f64(value)? * 1024_f64.powi(step)).round().to_string());
    }
    number::shift(value, 3 * step)
}

/// Sets a metric that the benchmark's author named, without taking the place of a field of ours.
pub fn set_counter(record: &mut Record, name: &str, value: &str) {
    record.set_number(&counter_name(name), value);
}

/// The field that [`set_counter`] sets.
pub fn counter_name(name: &str) -> String {
    let is_rate = name.ends_with("_per_second") || name.eq_ignore_ascii_case("gflops");
    match field::known(name) {
        Some(known) if is_rate => known.into(),
        None if ![field::WARNING, field::FORMAT_VERSION].contains(&name) => name.into(),
        _ => format!("counter_{name}"),
    }
}

/// Sets the text `name`, unless it is absent or empty.
pub fn set_text(record: &mut Record, name: &str, text: Option<&str>) {
    if let Some(text) = text
        && !text.is_empty()
    {
        record.set_text(name, text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_unit_sets_the_same_field() {
        for (labels, name, expected) in [
            (
                &["us", "Latency (µs)", "time in microseconds", "usec per loop", "us/token"][..],
                "time_ms",
                0.002,
            ),
            (&["tokens/s", "tokens / s", "Tokens per second", "tokens/sec"], "tokens/s", 2.0),
            (&["GB/s", "GBps", "gbps", "Bandwidth (GB / sec)"], "bytes_per_second", 2e9),
            (&["KiB/s"], "bytes_per_second", 2048.0),
            (&["TFLOPS", "TFLOP/s", "tflops", "TFLOPs / s"], "gflops", 2000.0),
            (&["Melem/s"], "items_per_second", 2e6),
            (&["Gbps"], "gbps", 2.0),
            (&["tokens/ms", "tokens / ms"], "tokens/ms", 2.0),
        ] {
            for label in labels {
                let mut record = Record::default();
                set_measurement(&mut record, "2", label);
                assert_eq!(
                    (record.len(), record.text(name).and_then(number::to_f64)),
                    (1, Some(expected)),
                    "{label}"
                );
            }
        }
    }

    #[test]
    fn a_time_is_found_among_other_numbers() {
        let time_in = |line: &'static str| first_time(line).map(|at| &line[at]);
        assert_eq!(time_in("fp16s 12 steps, 5 tokens/s: 1.5e3ms."), Some("1.5e3ms"));
        assert_eq!(time_in("took 3 µs/op"), Some("3 µs"));
        assert_eq!(time_in("3 samples of H100s"), None);
        assert_eq!(time_in("real 1m3.5s user 2s"), Some("1m3.5s"));
    }

    #[test]
    fn the_parts_of_a_time_are_added_but_not_two_times() {
        for (text, figure, unit) in [
            ("1min 3s ± 2 s", "63000", "ms"),
            ("1s 500ms", "1500", "ms"),
            ("2min", "120000", "ms"),
            ("1.5s 20ms", "1.5", "s"),
            ("12ms 11ms", "12", "ms"),
            ("1 s 20 ms", "1", "s"),
        ] {
            assert_eq!(split_time(text), (figure.into(), unit));
        }
    }
}
