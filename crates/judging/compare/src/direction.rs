//! What the name of a metric says about the way in which it improves.

use crate::options::Better;

const TIMES: &[&str] = &[
    "time",
    "times",
    "runtime",
    "walltime",
    "latency",
    "latencies",
    "lat",
    "duration",
    "elapsed",
    "ms",
    "us",
    "ns",
    "µs",
    "msec",
    "usec",
    "nsec",
    "sec",
    "secs",
    "seconds",
    "ttft",
    "tpot",
    "itl",
];
/// Fewer of these are better, also as a rate.
const FAULTS: &[&str] = &[
    "error",
    "errors",
    "err",
    "miss",
    "misses",
    "mispredict",
    "mispredicts",
    "fail",
    "failure",
    "failures",
    "fault",
    "faults",
    "loss",
    "drop",
    "drops",
    "stall",
    "stalls",
    "retry",
    "retries",
    "timeout",
    "timeouts",
    "conflict",
    "conflicts",
    "eviction",
    "evictions",
    "spill",
    "spills",
    "slowdown",
    "overhead",
    "perplexity",
];
/// Fewer of these are better, but more of them in a second are a throughput.
const COSTS: &[&str] = &[
    "b",
    "kb",
    "mb",
    "gb",
    "kib",
    "mib",
    "gib",
    "bytes",
    "memory",
    "mem",
    "rss",
    "allocs",
    "allocations",
    "cycles",
    "instructions",
    "registers",
    "energy",
    "joules",
    "power",
    "watts",
    "cost",
    "s",
    "launches",
    "syncs",
];
const GAINS: &[&str] = &[
    "rate",
    "ops",
    "gops",
    "mops",
    "tops",
    "fps",
    "qps",
    "rps",
    "tps",
    "ips",
    "speed",
    "goodput",
    "tput",
    "accuracy",
    "occupancy",
    "ipc",
    "mfu",
    "hfu",
];
/// A word that contains one of these is a gain, as `tflops` is.
const GAIN_PIECES: &[&str] =
    &["flop", "throughput", "bandwidth", "speedup", "utilization", "utilisation", "efficiency"];
/// A word that ends in one of these is a gain, as `busbw` and `gbps` are.
const GAIN_ENDINGS: &[&str] = &["bw", "bps", "iops"];
const TIME_UNITS: &[&str] =
    &["s", "sec", "secs", "second", "seconds", "ms", "us", "ns", "min", "minute", "hour"];
/// What is counted in a rate that is spelt without `per`, as in `gb_s`.
const AMOUNTS: &[&str] =
    &["kb", "mb", "gb", "tb", "kib", "mib", "gib", "tok", "tokens", "img", "images", "it"];

/// The direction that `name` gives, if it gives one.
pub fn of_name(name: &str) -> Option<Better> {
    let words = words_of(name);
    let (quantity, divisors) = split_at_per(&words);
    if quantity.iter().any(|word| is_in(word, FAULTS)) {
        return Some(Better::Lower);
    }
    // The last word that tells anything says what is measured: `bandwidth_test_ms`, `real_time_throughput`.
    for word in quantity.iter().rev() {
        if is_in(word, TIMES) {
            // A `Time series (rows/s)` is a rate all the same.
            let is_rate = is_per_time(divisors) && quantity.last() != Some(word);
            return Some(if is_rate { Better::Higher } else { Better::Lower });
        }
        if is_gain(word) {
            return Some(Better::Higher);
        }
    }
    if is_per_time(divisors) {
        return Some(Better::Higher);
    }
    quantity.iter().any(|word| is_in(word, COSTS)).then_some(Better::Lower)
}

/// Whether `name` is that of a length of time, in any unit.
pub fn is_duration(name: &str) -> bool {
    let words = words_of(name);
    let (quantity, divisors) = split_at_per(&words);
    let is_time = |word: &String| is_in(word, TIMES) || word == "s";
    !is_per_time(divisors) && quantity.last().is_some_and(is_time)
}

/// The words in lower case, with `per` for `/`. A capital after a small letter begins a word.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut small_letters = 0;
    for character in name.replace('/', " per ").chars() {
        // Units such as `GiB` and `kB` stay whole.
        if character.is_uppercase() && small_letters > 1 {
            spaced.push(' ');
        }
        small_letters = if character.is_lowercase() { small_letters + 1 } else { 0 };
        spaced.push(if character.is_alphanumeric() { character } else { ' ' });
    }
    let text = spaced.to_lowercase().replace("speed up", "speedup").replace("band width", "bandwidth");
    let mut words: Vec<String> = text.split_whitespace().map(str::to_owned).collect();
    let is_rate = |pair: &[String]| is_in(&pair[0], AMOUNTS) && is_in(&pair[1], &["s", "sec", "second"]);
    if let Some(position) = words.windows(2).position(is_rate) {
        words.insert(position + 1, "per".into());
    }
    words
}

/// The words before the first `per`, and the rest. A name such as `eval/throughput` has no divisor.
fn split_at_per(words: &[String]) -> (&[String], &[String]) {
    // A name that ends in a unit is a time whatever comes before, as `bandwidth/copy_ms` is.
    if let [.., before, last] = words
        && before != "per"
        && is_in(last, &["ms", "us", "ns", "time"])
    {
        return (words, &[]);
    }
    let tells = |word: &String| is_gain(word) || [TIMES, FAULTS, COSTS].iter().any(|list| is_in(word, list));
    match words.iter().position(|word| word == "per") {
        Some(per) if is_per_time(&words[per..]) || words[..per].iter().any(tells) => words.split_at(per),
        _ => (words, &[]),
    }
}

fn is_per_time(divisors: &[String]) -> bool {
    divisors.iter().any(|word| is_in(word, TIME_UNITS))
}

fn is_gain(word: &str) -> bool {
    is_in(word, GAINS)
        || GAIN_PIECES.iter().any(|piece| word.contains(piece))
        || GAIN_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

fn is_in(word: &str, list: &[&str]) -> bool {
    list.contains(&word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_give(direction: Option<Better>, names: &str) {
        for name in names.split(", ") {
            assert!(of_name(name) == direction, "{name}");
        }
    }

    #[test]
    fn bandwidths_throughputs_and_rates_are_better_when_higher() {
        let names = "gflops, TFLOP/s, bytes_per_second, GB/s, GiB/s, item_rate, Throughput, ops, Copy (MB/s), \
            tokens/s/gpu, gb_s, IOPS, busbw, algbw, bus_bw_gbps, tok/s, tok_s, fps, qps, speedup, latency_speedup, \
            hit_rate, itemsPerSecond, ops/ms, gflops_per_watt, eval/throughput, memory_bandwidth, per_gpu_qps, \
            Time series (rows/s), transmission_rate, GFlops, MBps, mfu, tokens_per_gpu_second";
        all_give(Some(Better::Higher), names);
    }

    #[test]
    fn times_faults_and_costs_are_better_when_lower() {
        let names = "time_ms, allocs_per_op, miss_rate, error_rate, errors_per_second, bandwidth_test_ms, \
            bandwidth test (ms), ns/step, time_s, s/it, time_per_token, time_per_flop, latency_p99, cacheMissRate, \
            B/op, energy_j, sec_per_step, cycles_per_flop, train/loss, drops/s, mean_ttft_ms, bandwidth/copy_ms";
        all_give(Some(Better::Lower), names);
    }

    #[test]
    fn other_names_give_no_direction() {
        all_give(None, "value, score, loops, tokens_per_joule");
    }

    #[test]
    fn durations_are_told_from_rates() {
        let names = ["time_us", "seconds", "ns/op", "latency", "ops/ms", "gb_s", "allocs"];
        assert_eq!(names.map(is_duration), [true, true, true, true, false, false, false]);
    }
}
