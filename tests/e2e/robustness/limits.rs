//! Input past a limit is refused within 512 MB. It is endless where it can be, so that reading on would hang.

use super::sandbox;

/// Each reads the file `in`.
const READERS: [&str; 16] = [
    "gpu-pool --devices cpu:0 <in",
    "drv-run <in",
    "log-parse in",
    "log-parse --rule in run.log",
    "csv-merge in",
    "perf-diff old.csv in",
    "algo-cache-edit show -f in",
    "algo-cache-edit update -f cache.csv <in",
    "tune-search --count in",
    "ln -sf in in.toml; tune-search --count in.toml",
    "ln -sf in in.json; tune-search --count in.json",
    "tune-search space.toml --start in -- true",
    "kernel-cache <in",
    "kernel-run <in",
    "kernel-run in",
    "ln -sf in in.info; kernel-run in.info",
];

#[test]
fn an_endless_line_is_refused() {
    let sandbox = sandbox();
    for reader in READERS {
        let endless = "rm -f in; mkfifo in; tr '\\0' a </dev/zero >in 2>/dev/null &";
        sandbox.sh(&format!("{endless} ulimit -v 500000; {reader}")).refuses("limit");
    }
}

#[test]
fn endless_lines_are_refused_where_a_file_is_read_whole() {
    let sandbox = sandbox();
    for reader in READERS.iter().filter(|reader| {
        ["--rule", ".toml; ", ".json; ", ".info; ", "kernel-run in"].iter().any(|word| reader.contains(word))
    }) {
        let endless = "rm -f in; mkfifo in; yes \"a = '$(printf %01000d 0)'\" >in 2>/dev/null &";
        sandbox.sh(&format!("{endless} ulimit -v 500000; {reader}")).refuses("limit");
    }
}

#[test]
fn deep_nesting_is_an_error_and_no_crash() {
    let sandbox = sandbox();
    for (start, level) in [("{\"a\": ", "["), ("{\"context\": ", "{\"a\":"), ("a = ", "["), ("a = ", "{a=")] {
        sandbox.write("in", format!("{start}{}\n", level.repeat(100_000)));
        // These two take any line for a command.
        for reader in &READERS[2..] {
            let run = sandbox.sh(&format!("ulimit -v 500000; {reader}"));
            // To a reader of tables, the TOML is a header without rows.
            let least =
                i32::from(start.starts_with('{') || reader.contains(".toml;") || reader.contains("--rule"));
            assert!(
                (least..=2).contains(&run.status)
                    && !run.stderr.contains("overflow")
                    && run.stderr.len() < 4000,
                "{reader} on {level}: {} {:.300}",
                run.status,
                run.stderr
            );
        }
    }
}

#[test]
fn a_huge_line_of_words_or_cells_is_not_split_whole() {
    let sandbox = sandbox();
    for (start, word) in [("BenchmarkX 1 ", "1 a "), ("hipblaslt-bench ", "a "), ("case,", "a,")] {
        let result = "BenchmarkKept-8 10 2000000 ns/op";
        sandbox.write("in", format!("{start}{}\n{result}\n", word.repeat(40_000_000 / word.len())));
        let capped = |command: &str| sandbox.sh(&format!("ulimit -v 500000; {command} in"));
        let rows = capped("log-parse").ok().says("in:1: the line is over 4 MiB").rows("case time_ms");
        assert_eq!(rows.last().unwrap(), "BenchmarkKept-8 2");
        capped("log-parse --commands").refuses("in:1: the line is over 4 MiB");
        capped("csv-merge").refuses("in:1: the header is longer than the limit of 4 MiB");
    }
}

#[test]
fn a_failure_at_the_start_of_a_huge_line_counts() {
    let sandbox = sandbox();
    let start = "MIOpenDriver conv -F 1\nGPU Kernel Time Forward Conv. Elapsed: 1.5 ms (average)\n";
    sandbox.write("in", format!("{start}Forward Convolution FAILED: 0.5 > 1e-06{}\n", ".".repeat(5 << 20)));
    assert_eq!(sandbox.sh("log-parse --strict in").exits(1).rows("status"), ["wrong"]);
    sandbox.sh("echo cat in | drv-run | log-parse").says("the log of cat in:3: the line is over 4 MiB");
}

#[test]
fn under_a_title_a_row_may_be_huge_and_a_header_not() {
    let (sandbox, huge) = (sandbox(), "a".repeat(5 << 20));
    sandbox.write("row", format!("Title\nname;t;note\nx;1;{huge}\n"));
    assert_eq!(sandbox.sh("csv-merge --to jsonl row").ok().rows("name t"), ["x 1"]);
    sandbox.write("header", format!("Title\ncase,time_ms,{huge}\nx,1,y\n"));
    sandbox.sh("csv-merge header").refuses("header:2: the header is longer than the limit");
}
