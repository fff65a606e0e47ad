use super::{parse, parse_shared};
use crate::support::{Sandbox, data};

fn other(path: &str, fields: &str) -> Vec<String> {
    parse_shared(&format!("other-bench/{path}"), fields)
}

#[test]
fn real_hyperfine() {
    let sandbox = Sandbox::new();
    if !sandbox.has("hyperfine", "hyperfine --version") {
        return;
    }
    let command = "hyperfine -N -i -r 3 -n a 'sleep 0.01' -n a true -n b false";
    let json =
        sandbox.sh(&format!("{command} --export-json out.json > console 2>&1 && log-parse out.json")).ok();
    assert_eq!(json.rows("case status"), ["a ok", "a incomplete", "b failed"].map(|row| [row; 3]).concat());
    assert!(json.records()[0]["time_ms"].as_f64().unwrap() >= 10.0);
    assert_eq!(
        sandbox.sh("log-parse console").ok().rows("case status"),
        ["a ok", "a incomplete", "b failed"]
    );
    let both = sandbox.sh(&format!("{command} --export-json /dev/stdout 2>&1 | log-parse")).ok();
    assert_eq!(both.rows("case status"), json.rows("case status"));
}

#[test]
fn go_failures_prints_and_settings() {
    let log = "commit: 1f\npkg: p\ntype: f16\nBenchmarkA-8 \t10\t 1.5e3 ns/op\t 9 GFLOP/s\ntype: f32\nBenchmarkA-8 \t10\t 2000 ns/op\n\
               BenchmarkB-8 \thello\n      10\t 7 ns/op\n--- FAIL: BenchmarkC\nFAIL\tp\t1.0s\nBenchmarkD-8 \tpanic: boom\nFAIL\tp\t1.0s\n";
    let wanted = [
        "p.BenchmarkA-8 ok 0.0015 9",
        "p.BenchmarkA-8 type=f32 ok 0.002 -",
        "p.BenchmarkB-8 ok 0.000007 -",
        "p.BenchmarkC failed - -",
        "p.BenchmarkD-8 failed - -",
    ];
    assert_eq!(parse(log, "case status time_ms GFLOP/s"), wanted);
}

#[test]
fn criterion_long_names_throughput_and_panics() {
    let log = "a/very/long/name\n     time:   [990.0 ns 1.0100 µs 1.1 µs]\n     thrpt:  [1.0 GiB/s 2.0 GiB/s 3.0 GiB/s]\n   change:\n\
               time:   [-1.0% +0.5% +2.0%] (p = 0.5 > 0.05)\nBenchmarking b: Warming up for 3.0000 s\nthread 'main' panicked at b.rs:1:1:\n";
    assert_eq!(
        parse(log, "case status time_ms bytes_per_second"),
        ["a/very/long/name ok 0.00101 2147483648", "b crashed - -"]
    );
}

#[test]
fn go_unit_lines_give_the_direction_wherever_they_stand() {
    let units = "Unit score assume=exact better=higher\nUnit B/s better=higher\nUnit drops/s better=lower\n";
    let results = |value: u32| {
        format!("BenchmarkA 1 5 ns/op {value} score {value} drops/s\nBenchmarkB 1 5 ns/op\nPASS\n")
    };
    for (above, below) in [(units, ""), ("", units)] {
        let sandbox = Sandbox::new();
        sandbox.write("old", results(100)).write("new", format!("{above}{}{below}", results(50)));
        let diff =
            |options: &str| sandbox.sh(&format!("perf-diff {options} <(log-parse old) <(log-parse new)"));
        diff("--metric score").exits(1).shows("higher is better");
        diff("--metric drops/s").ok().shows("lower is better");
        diff("--metric score --better lower").ok();
        sandbox.sh("for n in 1 2 3 4; do log-parse new > $n.jsonl; done; perf-diff --history --metric score ?.jsonl").ok().shows("higher is better");
        sandbox.write("old", format!("Unit score better=lower\nUnit drops/s better=less\n{}", results(100)));
        diff("--metric score").refuses("contradicts an earlier record");
        diff("--metric drops/s").refuses("\"less\" is not higher or lower");
    }
}

#[test]
fn namesakes_in_different_files_stay_apart_and_repeats_do_not() {
    let cases = |logs: &[String]| {
        let sandbox = Sandbox::new();
        for (index, log) in logs.iter().enumerate() {
            sandbox.write(&format!("{index}.log"), log);
        }
        sandbox.sh("log-parse *.log").ok().rows("case")
    };
    let criterion = |(name, folder): (&str, &str)| {
        format!(
            "Running benches/{name}.rs ({folder}/deps/{name}-{folder}0f)\nRunning a warm-up\nsum time: [1 ns 2 ns 3 ns]\n"
        )
    };
    let logs = [("x", "a"), ("y", "a"), ("y", "b"), ("x", "b")].map(criterion);
    let expected = ["sum", "sum program='benches/y.rs y'", "sum program='benches/y.rs y'", "sum"];
    assert_eq!(cases(&logs), expected);
    assert_eq!(cases(&[logs[..2].concat(), logs[2..].concat()]), expected);

    let nvbench = |(program, before, axis): (&str, &str, &str)| {
        let state = format!(
            r#"{{"name":"P=0.1","axis_values":[{{"name":"P","type":"float64","value":"{axis}"}}],"is_skipped":true}}"#
        );
        format!(
            r#"{{"meta":{{"argv":["{program}"]}},"benchmarks":[{before}{{"name":"sum","states":[{state}]}}]}}"#
        )
    };
    let logs = [
        ("a/x", "", "0.1"),
        ("a/y", "", "0.1"),
        ("b/x", r#"{"name":"other"},"#, "0.1"),
        ("a/x", "", "0.1000001"),
    ];
    assert_eq!(
        cases(&logs.map(nvbench)),
        ["sum P=0.1", "sum P=0.1 program=y", "sum P=0.1", "sum P=0.1 exact_P=0.1000001 program=x"]
    );
}

#[test]
fn cutlass_dispositions() {
    let log = "CSV Results:\n\nProblem;Provider;OperationKind;Operation;Disposition;Status;m;cta_m;Bytes;Runtime;GB/s;GFLOPs\n\
               1;CUTLASS;gemm;k;passed;success;8;64;1;0.5;1;2\n2;CUTLASS;gemm;k;not_supported;success;9;64;1;0;;\n\
               3;CUTLASS;gemm;k;not_verified;error_internal;10;64;1;0;;\n4;CUTLASS;gemm;k;passed;success;11;64;1;1,234;1;2\n5;CUTLASS;gemm;k\n";
    assert_eq!(
        parse(log, "case status time_ms"),
        ["k m=8 ok 0.5", "k m=9 skipped -", "k m=10 failed -", "k m=11 failed -", "log incomplete -"]
    );
}

#[test]
fn the_shared_samples_read_right() {
    let Some(_) = data("other-bench") else { return };
    let hyperfine = other("hyperfine/parameters-and-failure.json", "case status time_ms");
    assert_eq!(
        (hyperfine.len(), &*hyperfine[0], &*hyperfine[9]),
        (10, "sh -c 'exit 0' ok 5.883021", "sh -c 'exit 3' failed -")
    );
    assert!(other("hyperfine/two-commands.json", "status").iter().all(|status| status == "ok"));

    let nvbench = other("nvbench/ref.json", "case status device_name time_ms");
    assert_eq!((nvbench.len(), &*nvbench[0]), (16, "simple ok Quadro GV100 1.0034715849794225"));
    assert_eq!(nvbench[14], "copy_type_conversion_sweep In=I8 Out=I8 skipped Quadro GV100 -");

    assert_eq!(
        other("cutlass/gemm-fp32.csv", "time_ms gflops"),
        ["481.022 18287.4", "478.866 18369.7", "482.034 18249", "481.838 18256.4"]
    );
    assert_eq!(other("cutlass/gemm-fp16-incorrect.csv", "status time_ms"), ["wrong -"; 4]);
    assert_eq!(
        other("pytest-benchmark/fib.json", "case time_ms")[1],
        "bench.py::test_fib_20 2.985030672661863"
    );
    let criterion = other("criterion/console.txt", "case time_ms");
    assert_eq!(criterion[..3], ["file 0.0000003239", "rolling_file 0.00000042966", "tracing_file 0.018019"]);
    assert!(criterion[4].starts_with("benchmark: name with spaces "), "{criterion:?}");

    let go = other("go/same-name-two-packages.txt", "case time_ms bytes_per_second allocs_per_op");
    assert_eq!(
        go[2],
        "github.com/gofiber/fiber/v3/middleware/csrf.BenchmarkAppendMsgitem-4 0.0000003733 2678460000 0"
    );
    assert!(
        other("google-benchmark/repetitions.json", "status time_ms")
            .iter()
            .all(|row| row.starts_with("ok") != row.ends_with('-'))
    );

    let compare = |old: &str, new: &str| {
        Sandbox::new()
            .sh(&format!(
                "cd $DATA/other-bench; perf-diff --format jsonl <(log-parse {old}) <(log-parse {new})"
            ))
            .ok()
    };
    assert_eq!(compare("go/old.txt", "go/new.txt").rows("verdict new_samples"), ["improved 10", "same 10"]);
    assert_eq!(compare("nvbench/ref.json", "nvbench/cmp.json").rows("verdict"), ["same"; 15]);
}
