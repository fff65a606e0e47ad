use super::{parse, parse_shared};
use crate::support::{Sandbox, data};

const SORT: &str = "sort<int, float>/iterations:3/manual_time";

fn document(name: &str, time: &str, unit: &str) -> String {
    format!(
        r#"{{"context":{{}},"benchmarks":[{{"name":"{name}","real_time":{time},"cpu_time":1,"time_unit":"{unit}"}}]}}"#
    )
}

#[test]
fn a_real_program_reads_the_same_in_every_format() {
    let sandbox = Sandbox::new();
    if !sandbox.has("libbenchmark-dev", "c++ -std=c++17 $FIXTURES/gbench.cpp -lbenchmark -lpthread -o bench")
    {
        return;
    }
    let ok = |name: &str, rest: &str| {
        vec![format!("{} ok {rest}", name.replace('*', "/iterations:2/manual_time")); 3]
    };
    let second_twin = vec!["twin/iterations:2/manual_time incomplete 125 8388608".to_owned(); 3];
    let finished = [ok("sort<int, float>*", "500 2097152"), ok("twin*", "250 4194304"), second_twin].concat();
    for format in
        ["json", "console", "csv", "console --benchmark_counters_tabular=true --benchmark_color=true"]
    {
        let pipeline = format!(
            "echo ./bench --benchmark_repetitions=3 --benchmark_format={format} | drv-run | log-parse"
        );
        let rows = sandbox.sh(&pipeline).ok().rows("part status time_ms bytes_per_second");
        let rows: Vec<String> = rows
            .iter()
            .map(|row| {
                row.replace("2097150", "2097152").replace("4194300", "4194304").replace("8388610", "8388608")
            })
            .collect();
        assert_eq!(rows, [finished.clone(), vec!["fails failed - -".into(); 3]].concat(), "{format}");
    }
    let died = sandbox
        .sh("echo DIE=1 ./bench --benchmark_repetitions=3 --benchmark_format=json | drv-run | log-parse")
        .ok();
    assert_eq!(
        died.rows("part status time_ms bytes_per_second"),
        [finished, vec!["- crashed - -".into()]].concat()
    );
    assert_eq!(died.rows("counter_status")[0], "7");
    let means = sandbox
        .sh("./bench --benchmark_repetitions=3 --benchmark_report_aggregates_only=true 2>&1 | log-parse")
        .ok();
    assert_eq!(means.rows("aggregate time_ms")[..3], ["median 500", "median 250", "median 125"]);
}

#[test]
fn units_are_converted_and_measuring_options_do_not_rename() {
    let sandbox = Sandbox::new();
    sandbox
        .write("old", document("f/8/iterations:5", "990", "ns"))
        .write("new", document("f/8/iterations:9", "1.1e0", "us"));
    let run = sandbox.sh("perf-diff --format jsonl <(log-parse old) <(log-parse new)").exits(1);
    assert_eq!(run.rows("verdict old new change_pct"), ["regressed 0.00099 0.0011 11.1111111"]);
}

#[test]
fn a_time_that_is_no_time_fails() {
    for (time, unit) in [("NaN", "ns"), ("-nan", "ns"), ("Infinity", "ns"), ("-1", "ms"), ("1", "weeks")] {
        assert_eq!(parse(&document("f", time, unit), "case status time_ms"), ["f failed -"]);
    }
}

#[test]
fn a_benchmark_may_be_named_like_an_aggregate() {
    let console = "row 1 ms 1 ms 9\nrow_mean 2 ms 2 ms 9\nother 3 ms 3 ms 9\n";
    assert_eq!(parse(console, "case time_ms"), ["row 1", "row_mean 2", "other 3"]);
}

#[test]
fn a_file_cut_anywhere_keeps_what_was_finished() {
    let entry = |name: &str| {
        format!(
            "    {{\n      \"name\": \"{name}\",\n      \"real_time\": 125,\n      \"time_unit\": \"ms\"\n    }}"
        )
    };
    let whole = format!(
        "{{\n  \"context\": {{\n    \"num_cpus\": 2\n  }},\n  \"benchmarks\": [\n{},\n{}\n  ]\n}}\n",
        entry("a"),
        entry("b")
    );
    for text in [whole.clone(), whole.replace('\n', "")] {
        for end in (text.find("},    {").or(text.find("},\n    {")).unwrap() + 1
            ..text.rfind("    }").unwrap())
            .step_by(7)
        {
            assert_eq!(
                parse(&text[..end], "case status time_ms"),
                ["a ok 125", "log incomplete -"],
                "{}",
                &text[..end]
            );
        }
    }
    let cut = &whole[..whole.rfind("125").unwrap()];
    assert_eq!(parse(&format!("{cut}\n{whole}"), "case"), ["a", "log", "a", "b"]);
}

#[test]
fn the_shared_samples_read_right() {
    let Some(_) = data("gbench") else { return };
    let rows = |name: &str, fields: &str| parse_shared(&format!("gbench/{name}"), fields);
    for name in ["lib-repetitions.json", "lib-repetitions.console.txt"] {
        assert_eq!(
            rows(name, "case time_ms"),
            ["2", "2.1", if name.ends_with("json") { "2.1999999999999997" } else { "2.2" }]
                .map(|time| format!("{SORT} {time}"))
        );
        assert_eq!(rows(name, "bytes_per_second")[0], "67108864000");
    }
    let edge = ["fails failed", "skips skipped", &format!("{SORT} ok"), "sum/256 ok", "sum/4096 ok"];
    for (name, count) in
        [("lib-edge-cases.json", 7), ("lib-edge-cases.console.txt", 7), ("lib-edge-cases.csv", 5)]
    {
        assert_eq!(rows(name, "case status")[..5], edge);
        assert_eq!(rows(name, "case").len(), count);
        assert_eq!(rows(name, "time_ms error")[0], "- out of memory, \"device 0\"");
    }
    assert_eq!(rows("lib-aggregates-only.json", "case aggregate time_ms"), [format!("{SORT} median 2.1")]);
    assert_eq!(rows("lib-text-before-json.txt", "time_ms"), ["2"]);
    assert_eq!(rows("lib-truncated.json", "status time_ms"), ["ok 2", "incomplete -"]);
    assert_eq!(rows("synthetic-rocprim-json-name.json", "device_name"), ["AMD Instinct MI210"]);
    assert_eq!(rows("real-cpu-2019.json", "case"), ["fib_10", "fib_20"]);
    for (name, samples, cases) in
        [("real-gpu-memcpy-repetitions.json", 130, 26), ("real-gpu-segmented-reduction.json", 313, 313)]
    {
        let names = rows(name, "case");
        assert_eq!(
            (names.len(), names.iter().collect::<std::collections::HashSet<_>>().len()),
            (samples, cases),
            "{name}"
        );
    }
}
