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
    assert_eq!(run.rows("case part"), ["a -", "a -", "a #2 -", "log -", "log #2", "log #3"]);
}
