use crate::support::Sandbox;

#[test]
fn the_example_rule_reads_its_driver() {
    let log = "size: 8\ncopy  took 41.2 us (203.6 GB/s)\ntriad took 1 ms (1 GB/s)\ntriad MISMATCH at 3\nsize: 9\ncopy took 1,5 us (2 GB/s)\n";
    let sandbox = Sandbox::new();
    let parse = |log: &str| {
        sandbox.write("log", log).sh("log-parse --rule $ROOT/examples/rules/stream.toml log").ok()
    };
    assert_eq!(
        parse(log).rows("case status time_ms gb_per_second"),
        ["copy/8 ok 0.0412 203.6", "triad/8 wrong - -", "copy/9 failed - 2"]
    );
    assert_eq!(
        parse("size: 8\ncopy took 1 s (1 GB/s)\nout of memory\n").rows("status time_ms"),
        ["failed -"]
    );
}

#[test]
fn a_bad_rule_names_its_line() {
    for (rule, message) in [
        ("unit = 'ms'\nresult = ['(?<time>[']", "r.toml:2: bad pattern"),
        ("\nresult = ['(?<time>.*)']", "r.toml:2: the time has no unit"),
        ("result = ['x']", "r.toml:1: a result needs a named group"),
        ("result = ['(?<time>.*)']\nunit = 'h'", "r.toml:2: the unit must be"),
        ("name = '{k}'\nresult = ['(?<gflops>.*)']", "r.toml:2: the name needs a group"),
        ("result = []\nresults = 1", "r.toml:2: unknown field"),
    ] {
        Sandbox::new().write("r.toml", rule).sh("echo 1 | log-parse --rule r.toml").refuses(message);
    }
}

#[test]
fn a_rule_without_a_name_merges_only_repeats() {
    let rule = r"unit = 'ms'
        context = ['size (?<size>\d+)']
        result = ['(?<name>\w+) took (?<time>\S+)', '(?<step>setup|copy) (?<time>\S+)', 'total (?<time>\S+)']";
    let log = "size 1\na took 1\na took 1\nsize 2\na took 50\nsetup 3\ncopy 4\ntotal 60\n";
    let run = Sandbox::new().write("r.toml", rule).write("log", log).sh("log-parse --rule r.toml log").ok();
    assert_eq!(
        run.rows("case part"),
        ["a size=1 -", "a size=1 -", "a size=2 -", "log step=setup", "log step=copy", "log -"]
    );
}

#[test]
fn a_match_takes_its_name_and_its_unit_from_the_line() {
    let log = "sort: 1.2 ms\niter 3 loss 0.5 gemm 1024: 15us\ncopy n=8: 2 s (70 MB/s)\ncopy n=9: 3 s (80 MB/s)\n4096: 7 ns\n";
    let sandbox = Sandbox::new();
    sandbox.write("log", log);
    for (pattern, expected) in [
        (r"sort: (?<time>.+)", &["sort 1.2"][..]),
        (r"sort: (?<time>[0-9.]+) ms", &["sort 1.2"]),
        (r"(?<time>\d+us)", &["iter loss gemm 1024 0.015"]),
        (r"(?<name>\w+) n=(?<n>\d+): (?<time>.+) \((?<mb>\d+)", &["copy n=8 2000", "copy n=9 3000"]),
        (r"^(?<name>\d+): (?<time>.+)", &["4096 0.000007"]),
    ] {
        assert_eq!(
            sandbox.sh(&format!("log-parse --match '{pattern}' log")).ok().rows("case time_ms"),
            expected
        );
    }
    assert_eq!(sandbox.sh(r"log-parse --match 'n=(?<time>8)' log").ok().rows("status"), ["failed"]);
    sandbox.sh("log-parse --match '(' log").refuses("--match (: bad pattern");
    sandbox.sh("log-parse --match sort log").refuses("needs a named group");
}

/// The `fields` of the records that `pattern` makes of `lines`.
fn matched(pattern: &str, lines: &[&str], fields: &str) -> Vec<String> {
    let command = format!("log-parse --match '{pattern}' log");
    Sandbox::new().write("log", lines.join("\n")).sh(&command).ok().rows(fields)
}

#[test]
fn a_match_is_named_by_all_that_stands_before_its_time() {
    for name in [
        "spmv density=0.01",
        "sort 0.5M keys",
        "conv 3x3/2",
        "fft 2-D",
        "samples=128",
        "lora rank=8",
        "shift -1",
        "n=10 radix sort",
    ] {
        for pattern in [": (?<time>.+)", r"(?<last>\S+): (?<time>.+)"] {
            assert_eq!(matched(pattern, &[&format!("{name}: 1 ms")], "case"), [name], "{pattern}");
        }
    }
    let lines = ["sort: 1 ms", "radix sort: 2 ms", "quicksort: 1s 500ms"];
    assert_eq!(
        matched("sort: (?<time>.+)", &lines, "case time_ms"),
        ["sort 1", "radix sort 2", "quicksort 1500"]
    );
    let lines = ["spmv density=0.1: 1 ms", "spmv density=0.5: 2 ms"];
    let pattern = r"(?<name>\w+) density=(?<density>[0-9.]+): (?<time>.+)";
    assert_eq!(matched(pattern, &lines, "case"), ["spmv density=0.1", "spmv density=0.5"]);
    assert_eq!(matched(r"n=(?<n>\d+) (?<score>.+)", &["a n=1 0.5", "a n=2 0.7"], "case"), ["a n=1", "a n=2"]);
}

#[test]
fn stamps_counters_and_figures_do_not_part_the_repetitions_of_a_match() {
    let lines = [
        "2026-03-01 10:00:00,123 run 1/2 sort (3.5 GB/s): 1.2 ms ± 0.1 ms (70 MB/s)",
        "[  12.345] run 2/2 sort (900 MB/s): 900 us ± 20 us (1.1 GB/s)",
    ];
    assert_eq!(matched(": (?<time>.+)", &lines, "case status"), ["run sort ok"; 2]);
}

#[test]
fn lines_that_differ_in_what_may_be_a_setting_are_refused() {
    for lines in [
        ["sort: 1 ms (n=10)", "sort: 500 ms (n=1000000)"],
        ["sort: 1 ms with 10 keys", "sort: 500 ms with 99 keys"],
        ["sleep 5 ms: 5.1 ms", "sleep 50 ms: 50.1 ms"],
    ] {
        assert_eq!(matched(": (?<time>.+)", &lines, "status"), ["ok", "incomplete"], "{lines:?}");
    }
    let lines = ["sort: 1 ms (swaps=10)", "sort: 2 ms (swaps=12)"];
    assert_eq!(matched("(?<name>sort): (?<time>.+)", &lines, "case status"), ["sort ok"; 2]);
}

#[test]
fn the_option_that_a_refusal_shows_reads_the_log() {
    let sandbox = Sandbox::new();
    sandbox
        .write("log", "starting\n[12:01:02] sort (n=5):   1.2 ms\nit's done in 3s\nscan: 1min 3s (n=10)\n");
    let refusal = sandbox.sh("log-parse log").refuses("log:2: [12:01:02] sort (n=5):   1.2 ms");
    let options = refusal.stderr.lines().last().unwrap().strip_suffix(" reads it").unwrap();
    let run = sandbox.sh(&format!("log-parse {options} log")).ok();
    assert_eq!(run.rows("case time_ms"), ["sort (n=5) 1.2", "it's done in 3000", "scan n=10 63000"]);

    sandbox.sh("echo cat log | drv-run | log-parse").ok().says("known format; --match");
    sandbox.write("saved.csv", "N,Triton\n8,1.5\n").sh("log-parse saved.csv").refuses("--format triton");
    for table in ["stats: name, n, timeMs\nstats: conv, 8, 1.5\n", "   |  a  |  b\nn  |  1.5  |  2.5\n"] {
        sandbox.write("table", table).sh("log-parse table").refuses("--match or --rule reads other output");
    }
}

#[test]
fn a_gate_passes_its_match_on() {
    let gate = "perf-gate --devices cpu --match 'sort: (?<time>.+)' 'echo sort: 1 ms' 'echo sort: 3 ms'";
    Sandbox::new().sh(gate).exits(1).shows("sort");
}
