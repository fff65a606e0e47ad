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

#[test]
fn the_option_that_a_refusal_shows_reads_the_log() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "starting\n[12:01:02] sort (n=5):   1.2 ms\nit's done in 3s\n");
    let refusal = sandbox.sh("log-parse log").refuses("log:2: [12:01:02] sort (n=5):   1.2 ms");
    let options = refusal.stderr.lines().last().unwrap().strip_suffix(" reads it").unwrap();
    let run = sandbox.sh(&format!("log-parse {options} log")).ok();
    assert_eq!(run.rows("case time_ms"), ["sort (n=5) 1.2", "it's done in 3000"]);

    sandbox.sh("echo cat log | drv-run | log-parse").ok().says("known format; --match");
    sandbox.write("saved.csv", "N,Triton\n8,1.5\n").sh("log-parse saved.csv").refuses("--format triton");
}

#[test]
fn a_gate_passes_its_match_on() {
    let gate = "perf-gate --devices cpu --match 'sort: (?<time>.+)' 'echo sort: 1 ms' 'echo sort: 3 ms'";
    Sandbox::new().sh(gate).exits(1).shows("sort");
}
