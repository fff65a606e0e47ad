//! Logs in which one tool's output could be taken for another's, or for more of the same.

use super::parse;
use crate::support::Sandbox;

/// Google Benchmark's JSON for the benchmarks `a` and `b`, with `print` before each.
fn report(program: &str, print: &str) -> String {
    let entry =
        |name: &str| format!("{print}    {{\n      \"name\": \"{name}\",\n      \"real_time\": 5\n    }}");
    format!(
        "{{\n  \"context\": {{\"executable\": \"{program}\"}},\n  \"benchmarks\": [\n{},\n{}\n  ]\n}}\n",
        entry("a"),
        entry("b")
    )
}

#[test]
fn a_print_with_braces_does_not_cut_a_document() {
    for print in ["{\"gpu\": 0}\n", "{gpu 0}\n", "{\n  \"gpu\": 0\n}\n", "{\"gpu\": 0}"] {
        assert_eq!(parse(&report("x", print), "case status"), ["a ok", "b ok"], "{print}");
    }
    let whole = report("x", "");
    let cut = &whole[..whole.find("\"b\"").unwrap()];
    assert_eq!(parse(&format!("{cut}\n{whole}"), "case status"), ["a ok", "log incomplete", "a ok", "b ok"]);
}

#[test]
fn two_programs_do_not_share_a_benchmark() {
    let sandbox = Sandbox::new();
    sandbox.write("1", report("./x", "")).write("2", report("./y", "")).write("3", report("/opt/x", ""));
    assert_eq!(
        sandbox.sh("log-parse 1 2 3").ok().rows("case"),
        ["a", "b", "a program=y", "b program=y", "a", "b"]
    );
    let console =
        ["x", "y"].map(|program| format!("Running ./{program}\nRun on (2 X 1 MHz CPU s)\na 1 ns 1 ns 9\n"));
    assert_eq!(parse(&console.concat(), "case"), ["a", "a program=y"]);
}

#[test]
fn a_benchmark_may_be_named_after_a_driver() {
    for name in ["conv/MIOpen ", "MIOpen::conv/n:8", "MIOpen(fwd)/size:8"] {
        assert_eq!(
            parse(&format!("{name} 12 ms 12 ms 100\n"), "case time_ms"),
            [format!("{} 12", name.trim())]
        );
    }
    let [first, second] = ["MIOpenDriver conv -n 1", "rocblas-bench -m 1"];
    let hyperfine = format!(
        "Benchmark 1: {first}\n  Time (mean ± σ): 1 ms\nBenchmark 2: {second}\n  Time (mean ± σ): 2 ms\n\
         Summary\n  {first} ran\n    2.00 ± 0.01 times faster than {second}\n"
    );
    assert_eq!(parse(&hyperfine, "case time_ms"), [format!("{first} 1"), format!("{second} 2")]);
}

#[test]
fn a_run_that_dies_is_a_failure_under_its_own_name() {
    let csv = "name,iterations,real_time,cpu_time,time_unit,label\na,9,5,5,ms,\nb,9,12.5,1";
    assert_eq!(parse(csv, "case status time_ms"), ["a ok 5", "b incomplete -"]);
    let csv = "name,real_time,cpu_time,time_unit,error_occurred,error_message\n\"a\",,,,true,\"no GPU\n\"\n";
    assert_eq!(parse(csv, "case status error"), ["a failed no GPU"]);
    let blas = "$ rocblas-bench -m 2\nMemory access fault by GPU node-1\n";
    assert_eq!(parse(blas, "case status"), ["rocblas-bench -m 2 crashed"]);
    let go =
        "pkg: p\n--- FAIL: BenchmarkA\nBenchmarkB \tpanic: x\nFAIL\tp\t1s\npkg: q\nBenchmarkC 1 5 ns/op\n";
    assert_eq!(parse(go, "case status"), ["p.BenchmarkA failed", "p.BenchmarkB failed", "q.BenchmarkC ok"]);
}
