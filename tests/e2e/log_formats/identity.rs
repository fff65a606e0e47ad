//! A result is known by the settings that its log states, and never by its place.

use super::parse;
use crate::support::{Run, Sandbox};

fn serving(model: &str, rate: u32, input_len: u32, time: u32) -> String {
    format!(
        r#"{{"date":"{time}","model_id":"{model}","request_rate":{rate}.0,"completed":10,"total_input_tokens":{input_len}0,"request_throughput":1,"mean_ttft_ms":{time}}}"#
    ) + "\n"
}

fn collective(program: &str, ranks: u32, time: u32) -> String {
    let ranks: String =
        (0..ranks).map(|rank| format!("#  Rank {rank} Pid 7 on a device {rank} [0x0] H100\n")).collect();
    format!(
        "{program}\n{ranks}# size count type redop root time algbw busbw #wrong\n 8 2 float sum -1 {time} 1 1 0\n\
         # Out of bounds values : 0 OK\n"
    )
}

fn llama(model: &str, threads: u32, time: u32) -> String {
    format!("| model | threads | test | t/s |\n| {model} | {threads} | pp120 | {} ± 1 |\n", 120_000 / time)
}

fn gbench(program: &str, time: u32) -> String {
    format!("Running ./{program}\nRun on (2 X 1 MHz CPU s)\nsum {time} ms 1 ms 9\n")
}

fn go(kind: &str, time: u32) -> String {
    format!("type: {kind}\nBenchmarkA 1 {time} ns/op\n")
}

const ALL_REDUCE: &str = "# Collective test starting: all_reduce_perf";

/// Compares the logs of two sides, each of which was given to a log-parse of its own or all to one.
fn compare(old: &[String], new: &[String], is_parsed_apart: bool) -> Run {
    let sandbox = Sandbox::new();
    for (side, logs) in [("old", old), ("new", new)] {
        for (index, log) in logs.iter().enumerate() {
            sandbox.write(&format!("{side}{index}.log"), log);
        }
        let line = if is_parsed_apart {
            "for log in SIDE*.log; do log-parse $log; done"
        } else {
            "cat SIDE*.log | log-parse"
        };
        sandbox.sh(&format!("{line} > SIDE").replace("SIDE", side)).ok();
    }
    sandbox.sh("perf-diff --format jsonl old new")
}

fn changes(run: &Run) -> Vec<String> {
    run.rows("verdict change_pct")
        .into_iter()
        .filter(|row| !row.starts_with("new") && !row.starts_with("same"))
        .collect()
}

#[test]
fn a_run_that_is_added_in_front_hides_no_slowdown() {
    let sweeps: [&dyn Fn(bool, u32) -> String; 9] = [
        &|is_added, time| serving("m", if is_added { 1 } else { 4 }, 512, time),
        &|is_added, time| serving(if is_added { "tiny" } else { "m" }, 4, 512, time),
        &|is_added, time| serving("m", 4, if is_added { 128 } else { 512 }, time),
        &|is_added, time| collective(ALL_REDUCE, if is_added { 2 } else { 8 }, time),
        &|is_added, time| collective(if is_added { "$ ./sendrecv_perf -b 8" } else { ALL_REDUCE }, 8, time),
        &|is_added, time| llama(if is_added { "tiny" } else { "llama 7B" }, 4, time),
        &|is_added, time| llama("llama 7B", if is_added { 64 } else { 4 }, time),
        &|is_added, time| gbench(if is_added { "other" } else { "bench" }, time),
        &|is_added, time| go(if is_added { "f16" } else { "f32" }, time),
    ];
    for log in sweeps {
        for is_parsed_apart in [false, true] {
            let run = compare(&[log(false, 40)], &[log(true, 10), log(false, 120)], is_parsed_apart).exits(1);
            assert_eq!(changes(&run), ["regressed 200"], "{}", log(false, 40));
        }
    }
}

#[test]
fn other_options_are_compared_and_other_work_is_not() {
    let run = compare(&[llama("m", 1, 120)], &[llama("m", 4, 40)], false).ok();
    run.says("OLD ran with threads=1, and NEW with threads=4");
    let run = compare(&[llama("large", 4, 120)], &[llama("tiny", 4, 40)], false).exits(1);
    assert_eq!(changes(&run), ["missing -"]);
}

#[test]
fn a_history_follows_a_benchmark_past_a_new_namesake() {
    let sandbox = Sandbox::new();
    for commit in 1..=8 {
        let log = if commit <= 4 { gbench("bench", 40) } else { gbench("other", 10) + &gbench("bench", 120) };
        sandbox.write("log", log).sh(&format!("log-parse log > {commit}.jsonl")).ok();
    }
    let run = sandbox.sh("perf-diff --history --format jsonl ?.jsonl").exits(1);
    assert_eq!(run.rows("case verdict"), ["sum program=bench regressed"]);
}

#[test]
fn the_same_settings_are_repetitions() {
    for log in
        [serving("m", 4, 512, 40), collective(ALL_REDUCE, 8, 40), llama("m", 4, 40), gbench("bench", 40)]
    {
        let rows = parse(&log.repeat(2), "case status");
        let (first, second) = rows.split_at(rows.len() / 2);
        assert!(first == second && first[0].ends_with(" ok"), "{rows:?}");
    }
}

#[test]
fn namesakes_that_nothing_tells_apart_are_refused() {
    let twins = |times: [u32; 2]| {
        let entry =
            |index: usize| format!(r#"{{"name":"a","family_index":{index},"real_time":{}}}"#, times[index]);
        format!(r#"{{"context":{{}},"benchmarks":[{},{}]}}"#, entry(0), entry(1))
    };
    let unnamed_collectives = [40, 10].map(|time| collective("", 8, time)).concat();
    for log in
        [twins([40, 10]), unnamed_collectives, "Avg latency: 4 seconds\nAvg latency: 1 seconds\n".into()]
    {
        assert_eq!(parse(&log, "status ambiguous_name"), ["ok -", "incomplete true"]);
        let logs = [log];
        compare(&logs, &logs, false).refuses("nothing that tells them apart");
    }
}

#[test]
fn a_released_baseline_is_matched_or_refused_with_the_cause() {
    let sandbox = Sandbox::new();
    let compare = |name: &str, new: &str| {
        let stored = format!("$FIXTURES/released/5e80b1d-logs/{name}");
        sandbox.sh(&format!("{new} < {stored}.log | log-parse | perf-diff --format jsonl {stored}.jsonl -"))
    };
    assert_eq!(compare("nvbench", "sed s/Device=4/Device=0/").ok().rows("verdict"), ["same"]);
    assert_eq!(compare("programs", "head -n 3").exits(2).rows("verdict"), ["undecided"; 2]);
    for (name, new) in [
        ("programs", "cat"),
        ("sweep", "cat"),
        ("sweep", "tail -n 1"),
        ("ranks", "tail -n 13"),
        ("llama", "cat"),
    ] {
        let run = compare(name, new).refuses("log to log-parse again");
        assert!(run.rows("verdict").iter().all(|verdict| ["undecided", "new"].contains(&verdict.as_str())));
    }
}
