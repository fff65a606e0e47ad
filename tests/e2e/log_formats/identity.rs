//! A result is known by the settings that its log states, and never by its place.

use super::parse;
use crate::support::{Run, Sandbox};

fn serving(model: &str, rate: u32, input_len: u32, time: u32) -> String {
    format!(
        r#"{{"date":"{time}","model_id":"{model}","request_rate":{rate}.0,"completed":10,"input_len":{input_len},"request_throughput":1,"mean_ttft_ms":{time}}}"#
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
    let run =
        compare(&[collective(ALL_REDUCE, 8, 40)], &[collective("$ ./alltoall_perf", 8, 40)], false).exits(1);
    assert_eq!(changes(&run), ["missing -"]);
}

/// A serving benchmark's console, with its successful requests and its tokens in and out.
fn report(arguments: &str, [requests, input, output]: [u32; 3]) -> String {
    format!(
        "Namespace({arguments})\n=== Serving Benchmark Result ===\nTraffic request rate: 4.0\n\
         Successful requests: {requests}\nTotal input tokens: {input}\nTotal generated tokens: {output}\n\
         Output token throughput (tok/s): 500.00\n=====\n"
    )
}

#[test]
fn a_measured_amount_of_work_enters_no_name_but_must_agree() {
    let run = |amounts| report("model='m'", amounts);
    let usual = || run([100, 30_400, 12_800]);
    assert_eq!(parse(&usual(), "case"), ["throughput model=m request_rate=4"]);
    assert_eq!(compare(&[usual()], &[run([100, 30_500, 12_900])], false).ok().rows("verdict"), ["same"]);
    for (amounts, cause) in [
        ([100, 40_000, 12_800], "new input_len=~390..410"),
        ([100, 30_400, 1600], "new output_len=~16"),
        ([99, 30_096, 12_672], "new successful_requests=~99: requests were lost"),
    ] {
        compare(&[usual()], &[run(amounts)], false).refuses(cause);
        compare(&[usual()], &[usual(), run(amounts)], true).refuses("one run had");
        assert_eq!(parse(&(usual() + &run(amounts)), "status"), ["ok", "incomplete"]);
    }
}

#[test]
fn a_history_does_not_follow_a_name_to_another_amount_of_work() {
    let sandbox = Sandbox::new();
    for commit in 1..=8 {
        let log = report("model='m'", [100, if commit <= 4 { 90_000 } else { 30_000 }, 12_800]);
        sandbox.write("log", log).sh(&format!("log-parse log > {commit}.jsonl")).ok();
    }
    sandbox.sh("perf-diff --history ?.jsonl").exits(2).shows("input_len=~293..308");
}

#[test]
fn serving_runs_are_repetitions_only_with_one_model_and_the_same_arguments() {
    let both =
        |arguments: [&str; 2], fields| parse(&arguments.map(|one| report(one, [8; 3])).concat(), fields);
    assert_eq!(both(["model='m', seed=1, port=80", "model='m', seed=2, port=81"], "status"), ["ok", "ok"]);
    for arguments in [
        ["", ""],
        ["model='m', lora_name='a'", "model='m', lora_name='b'"],
        ["model='m', dataset_path='a/d.json'", "model='m', dataset_path='b/d.json'"],
    ] {
        assert_eq!(both(arguments, "status"), ["ok", "incomplete"], "{arguments:?}");
    }
    assert_eq!(
        both(["dataset_path='/d/a.json'", "dataset_path='/d/b.json'"], "case"),
        ["throughput dataset_file=a.json request_rate=4", "throughput dataset_file=b.json request_rate=4"]
    );
}

#[test]
fn the_remedy_for_two_documents_tells_them_apart() {
    let document = |keys: &str| format!("{{{keys}\"avg_latency\":1,\"latencies\":[1]}}\n");
    assert!(parse(&document("").repeat(2), "error")[1].ends_with(r#""model": "m" or "input_len": 512"#));
    let log = document(r#""input_len": 512,"#) + &document(r#""input_len": 64,"#);
    assert_eq!(parse(&log, "case status"), ["latency input_len=512 ok", "latency input_len=64 ok"]);
}

#[test]
fn a_command_far_above_its_result_still_names_it() {
    let libtest = "test x ... bench: 100 ns/iter (+/- 1)\n";
    let criterion = "x  time: [1 ms 2 ms 3 ms]\n";
    let timeit = "1 loop, best of 5: 1 sec per loop\n";
    for (command, result, stated) in [
        ("   Running benches/a.rs (target/release/deps/a-0123abcd)", libtest, "program='benches/a.rs a'"),
        ("   Running benches/a.rs (target/release/deps/a-0123abcd)", criterion, "program='benches/a.rs a'"),
        ("$ python -m timeit a", timeit, "statement=a"),
        ("$ ./all_reduce_perf", &collective("", 1, 40), "collective=all_reduce"),
    ] {
        let log = format!("{command}\n{}{result}", "loading\n".repeat(70));
        assert!(parse(&log, "case_settings case_options")[0].contains(stated), "{command}");
    }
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
