//! How a case is named, and how its change is expressed.

/// The name under which reports show a case and its part: `case [part]`.
pub fn title(case: &str, part: Option<&str>) -> String {
    match part {
        Some(part) => format!("{case} [{part}]"),
        None => case.to_owned(),
    }
}

/// The change from `old` to `new` in percent, or `None` for a rise from zero.
pub fn percent_change(old: f64, new: f64) -> Option<f64> {
    let change = if old == new { 0.0 } else { (new / old - 1.0) * 100.0 };
    change.is_finite().then_some(change)
}

/// The [`title`] of a case that may have a row for each of several device models.
pub fn title_on(case: &str, part: Option<&str>, device_model: Option<&str>) -> String {
    let title = title(case, part);
    device_model.map_or_else(|| title.clone(), |model| format!("{title} on {model}"))
}
