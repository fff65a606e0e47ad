//! Has a Google Benchmark program run only some of its benchmarks. Any other program runs whole.

use std::process::Command;

/// A longer pattern could exceed what the C++ library's regular expressions take.
const PATTERN_LIMIT: usize = 8 << 10;
/// A name is matched only up to the first of these. The rest may differ between builds, or be log-parse's.
const LOOSE_ENDINGS: [&str; 6] = ["/iterations:", "/min_time:", "/min_warmup_time:", "/repeats:", " #", " ("];
const COMPLAINTS: [&str; 2] =
    ["Failed to match any benchmarks against regex", "Could not compile benchmark re"];

/// The pattern for `parts`, which holds a name on each line.
pub fn pattern(parts: &str) -> Option<String> {
    let names: Vec<String> = parts.lines().map(of_name).collect();
    Some(format!("^({})", names.join("|")))
        .filter(|pattern| !names.is_empty() && pattern.len() <= PATTERN_LIMIT)
}

fn of_name(name: &str) -> String {
    let end = LOOSE_ENDINGS.iter().filter_map(|ending| name.find(ending)).min();
    // The dialects of regular expressions escape differently, but a dot matches in all of them.
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_/:<>,=- ".contains(byte);
    let start = name[..end.unwrap_or(name.len())]
        .bytes()
        .map(|byte| if is_plain(&byte) { char::from(byte) } else { '.' });
    start.collect::<String>() + if end.is_some() { "([/ ]|$)" } else { "$" }
}

/// A variable does no harm to another program, but a flag on the command line would override it.
pub fn apply(pattern: &str, command: &mut Command) {
    command.env("BENCHMARK_FILTER", pattern);
    if command.get_args().any(|word| word.as_encoded_bytes().starts_with(b"--benchmark_")) {
        command.arg(format!("--benchmark_filter={pattern}"));
    }
}

/// Whether the program that printed `log` ran nothing because of its filter.
pub fn was_rejected(log: &str) -> bool {
    COMPLAINTS.iter().any(|complaint| log.contains(complaint))
}
