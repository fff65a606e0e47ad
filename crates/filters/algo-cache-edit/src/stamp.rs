//! The version stamp of a cache.

use indexmap::IndexMap;

/// The versions that entries hold for, by name.
pub type Stamp = IndexMap<String, String>;

/// The stamp in one line, as in `A=1; B=2`.
pub fn describe(stamp: &Stamp) -> String {
    stamp.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ")
}

/// Reads what [`describe`] wrote.
pub fn parse_stamp(text: &str) -> Stamp {
    text.split("; ")
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

/// Names each version on which two stamps disagree, as in `PT_VERSION is 2.3.0 and 2.4.0`.
pub fn contrast(a: &Stamp, b: &Stamp) -> String {
    let names = a
        .keys()
        .chain(b.keys().filter(|name| !a.contains_key(*name)))
        .filter(|name| a.get(*name) != b.get(*name));
    let value =
        |stamp: &Stamp, name: &str| cli::excerpt(stamp.get(name).map_or("absent", String::as_str), 100);
    names
        .map(|name| format!("{name} is {} and {}", value(a, name), value(b, name)))
        .collect::<Vec<_>>()
        .join("; ")
}
