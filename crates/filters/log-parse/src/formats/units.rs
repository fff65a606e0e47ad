//! Numbers with units, as fields.

use records::{Record, Status, field, number};

/// The power of ten that turns `unit` into milliseconds.
pub fn time_power(unit: &str) -> Option<i32> {
    match unit.to_lowercase().as_str() {
        "ps" => Some(-9),
        "ns" | "nsec" => Some(-6),
        "us" | "µs" | "μs" | "usec" => Some(-3),
        "ms" | "msec" => Some(0),
        "s" | "sec" | "seconds" => Some(3),
        _ => None,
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
