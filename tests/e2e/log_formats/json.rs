//! JSON however it is laid out, our own records, packed input, and rules for tables.

use super::parse;
use crate::support::Sandbox;

const GBENCH: &str = r#"{"context":{"num_cpus":2},"benchmarks":[{"name":"a","run_type":"iteration","real_time":2,"time_unit":"ms"},{"name":"b{x","run_type":"iteration","real_time":3,"time_unit":"ms"}]}"#;

#[test]
fn valid_json_reads_the_same_in_any_layout() {
    for (from, to) in
        [("", ""), ("{\"", "\n{\""), (",\"", "\n,\n\""), (":", "\n:\n"), ("{\"", "{\r\n\t\""), ("[", "[\n  ")]
    {
        let log = format!("starting\n {}\nBenchmarkC 1 4000000 ns/op\n", GBENCH.replace(from, to).trim());
        assert_eq!(parse(&log, "case time_ms status"), ["a 2 ok", "b{x 3 ok", "BenchmarkC 4 ok"], "{log}");
    }
}

#[test]
fn each_report_in_a_raw_log_is_a_process_of_its_own() {
    let ids = parse(&format!("{GBENCH}\n{GBENCH}\n"), "run_id");
    assert!(ids[0] == ids[1] && ids[1] != ids[2] && ids[2] == ids[3] && ids[0] != "-", "{ids:?}");
}

#[test]
fn a_program_may_print_records() {
    let sandbox = Sandbox::new();
    sandbox.write("out", "warming up...{\"case\":\"a\",\"time_ms\":1.250}\n{\"case\":\"b\",\"note\":\"starting\"}\n{\"case\":\"b\",\"part\":\"fwd\",\"status\":\"wrong\"}\n");
    let run = sandbox.sh("drv-run <<<'cat out' | log-parse").ok().shows("1.250");
    assert_eq!(run.rows("case part status"), ["cat out a ok", "cat out b fwd wrong"]);
}

#[test]
fn any_command_has_a_wall_time() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.sh("printf 'echo BenchmarkA 1 4 ns/op\\nfalse\\n' | drv-run | log-parse --format wall").ok();
    assert_eq!(run.rows("part status"), ["- ok", "- failed"]);
    let record = &run.records()[0];
    assert!(
        (record["time_ms"].as_f64().unwrap() - 1000.0 * record["seconds"].as_f64().unwrap()).abs() < 1e-6
    );
    sandbox.sh("echo text | log-parse --format wall").refuses("needs drv-run's records");
}

#[test]
fn every_reader_takes_gzip_and_names_a_spreadsheet() {
    let sandbox = Sandbox::new();
    sandbox.write("log", GBENCH).write("book.xlsx", b"PK\x03\x04rest");
    sandbox.sh("gzip log && log-parse log.gz | gzip >r.gz && csv-merge <r.gz | gzip >c.gz && perf-diff r.gz c.gz").ok();
    for command in ["log-parse", "csv-merge", "perf-diff r.gz"] {
        sandbox.sh(&format!("{command} book.xlsx")).refuses("book.xlsx: it is a spreadsheet");
        sandbox.sh(&format!("head -c -9 c.gz >cut.gz; {command} cut.gz")).refuses("cut.gz");
    }
}

#[test]
fn a_rule_maps_a_table_and_stands_beside_the_built_in_formats() {
    let sandbox = Sandbox::new();
    let rule = "name = '{op}'\nunit = 'us'\nbetter = { score = 'higher' }\n[columns]\nop = 'kernel'\ntime = 'took.mean'\nscore = 'mark'\n";
    sandbox.write("rule", rule);
    for table in [
        "Kernel;mark;took.mean\r\nadd;7;1,5\r\n",
        "{\n  \"runs\": [\n{\"kernel\": \"add\", \"mark\": 7,\n\"took\": {\"mean\": 1.5}}]}\n",
        "[{\"kernel\": \"add\", \"mark\": 7, \"took\": {\"mean\": 1.5}}]\n",
    ] {
        let run = sandbox.write("log", format!("{table}{GBENCH}\n")).sh("log-parse --rule rule log").ok();
        assert_eq!(
            run.rows("case time_ms score score_better"),
            ["a 2 - -", "b{x 3 - -", "add 0.0015 7 higher"],
            "{table}"
        );
    }
    sandbox.write("rule", rule.replace("higher", "up")).sh("log-parse --rule rule log").refuses("rule:3");
}

#[test]
fn a_programs_records_are_neither_lost_nor_made_up() {
    let sandbox = Sandbox::new();
    let rows = |log: &str, fields: &str| {
        sandbox.write("out", log).sh("drv-run --side old <<<'cat out' | log-parse").ok().rows(fields)
    };
    let log = "{\"case\":\"a\",\"time_ms\":1,\"err\":NaN,\"build\":\"Release\"}\n{\"case\":\"b\",\"time_ms\": NaN}\n{\"case\":\"c\",\"time_ms\":1,,}\n{\"case\":\"warm\",\"n\":64}\n";
    assert_eq!(rows(log, "part status build"), ["a ok old", "b failed old", "- incomplete old"]);
    assert_eq!(rows("{\"case\":\"a\",\"score\":64}\n", "part score"), ["a 64"]);
    let with_id = "{\"case\":\"a\",\"time_ms\":1,\"run_id\":\"x\"}\n";
    assert_ne!(rows(with_id, "run_id"), rows(with_id, "run_id"));
}

#[test]
fn an_entry_with_a_bare_nan_may_start_its_line() {
    let entry = r#"{"name": "a", "iterations": 9, "real_time": 2, "time_unit": "us", "misses": -nan}"#;
    let log = format!("{{\n  \"context\": {{}},\n  \"benchmarks\": [\n{entry}\n]}}\n");
    assert_eq!(super::parse(&log, "case time_ms"), ["a 0.002"]);
}
