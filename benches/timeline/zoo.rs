//! Eleven ordinary changes of a GPU program, and what a gate with a tolerance of 1 % must say of each.

use std::path::Path;

use super::recording::Recording;

/// The name of the recordings, the verdict on `job`, and words that its cause must have.
pub const CHANGES: [(&str, &str, &str); 11] = [
    ("overlap-lost", "regressed", "launches of `spin` no longer overlap"),
    ("overlap-won", "improved", "launches of `spin` now overlap"),
    ("sync", "regressed", "before each `spin`, after a new copy to the host"),
    ("host", "regressed", "the GPU now idles"),
    ("pageable", "regressed", "the input is now copied from pageable memory"),
    ("copy", "regressed", "the copy on the device is new"),
    ("graph", "regressed", "launches are no longer in a graph"),
    ("spill", "regressed", "from 48 to 32 registers"),
    ("grid", "regressed", "its grid fills half of the 132 multiprocessors"),
    ("memory", "same", "the peak of device memory went from 1.5 GiB to 8.5 GiB"),
    ("unchanged", "same", ""),
];

/// The three runs of the old side of a change, and those of the new.
pub fn runs(timelines: &Path, change: &str) -> [[Recording; 3]; 2] {
    let folder = timelines.join("zoo");
    ["old", "new"]
        .map(|side| [1, 2, 3].map(|run| Recording::read(&folder, &format!("{change}-{side}-{run}"))))
}

/// By how many percent the change slowed the traced program, by its own timer.
pub fn own_change(runs: &[[Recording; 3]; 2]) -> f64 {
    let [old, new] = runs.each_ref().map(|side| stats::median(side.iter().map(Recording::own_time_ns)));
    100.0 * (new / old - 1.0)
}

/// Whether a `change` in percent is within a tenth of the program's `own`. Below the tolerance there is no size.
pub fn has_right_size(change: f64, own: f64) -> bool {
    if own.abs() < 1.0 { change.abs() < 1.0 } else { (change / own - 1.0).abs() <= 0.1 }
}
