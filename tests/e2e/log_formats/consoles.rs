//! The tables and lines that tools print for people.

use super::parse;

const CATCH2: &str = include_str!("../../fixtures/consoles/catch2.txt");
const NSYS: &str = include_str!("../../fixtures/consoles/nsys.txt");
const NVBENCH: &str = include_str!("../../fixtures/consoles/nvbench.txt");
const PYTEST: &str = include_str!("../../fixtures/consoles/pytest.txt");
const SGLANG: &str = include_str!("../../fixtures/consoles/sglang.txt");
const TIMEIT: &str = include_str!("../../fixtures/consoles/timeit.txt");
const TRITON: &str = include_str!("../../fixtures/consoles/triton.txt");

#[test]
fn nsys_tables_are_read_whole_or_are_incomplete() {
    let expected =
        ["f(int,  float *) 0.003 ok", "g 0.00025 ok", "copy from host to device 0.003 ok", "gpu 0.007 ok"];
    assert_eq!(parse(NSYS, "part time_ms status"), expected);
    let with_bars = "+---+\n| Time (%) | Total Time (ns) | Instances | Name |\n+---+\n| 100.0 | 6,000 | 2 | operator|(A) |\n+---+\n";
    assert_eq!(parse(with_bars, "part time_ms status"), ["operator|(A) 0.003 ok", "gpu 0.006 ok"]);
    let without_g: String =
        NSYS.lines().filter(|line| !line.ends_with(" g")).map(|line| format!("{line}\n")).collect();
    assert_eq!(parse(&without_g, "status"), ["incomplete"; 3]);
}

#[test]
fn an_nsys_trace_may_have_empty_cells() {
    let table = " Start (ns)  Duration (ns)  GrdX  GrdY  GrdZ  BlkX  BlkY  BlkZ  SrcMemKd  DstMemKd  Name
 ----------  -------------  ----  ----  ----  ----  ----  ----  --------  --------  ------------------
      1,000            900                                      Pinned    Device    [CUDA memcpy HtoD]
      2,000          3,500     4     1     1    64     1     1                      f
";
    assert_eq!(
        parse(table, "part time_ms")[..2],
        ["f <<<4x1x1, 64x1x1>>> 0.0035", "copy from pinned to device 0.0009"]
    );
}

#[test]
fn rocprof_compute_has_fractions_and_may_repeat_a_launch() {
    let header = "Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name\n";
    let row = |counter: &str| format!("0,2,k,1248227793701339.8,1248227793718203.8,{counter}\n");
    let log = format!("{header}{}{}", row("A"), row("B"));
    assert_eq!(parse(&log, "part launches time_ms status"), ["k 1 0.016864 ok", "gpu 1 0.016864 ok"]);
}

#[test]
fn nvbench_is_read_from_its_log_its_tables_or_both() {
    let fields = "case status time_ms bytes_per_second device_name";
    let expected = [
        "copy it Elements=2^20 ok 0.262392 31970000000 NVIDIA H100",
        "copy it Elements=2^30 failed - - NVIDIA H100",
        "copy it Elements=2^0 skipped - - NVIDIA H100",
    ];
    let tables = &NVBENCH[NVBENCH.find("# Benchmark Results").unwrap()..];
    assert_eq!(parse(&NVBENCH.repeat(2), fields), [expected, expected].concat());
    assert_eq!(parse(tables, fields), expected[..1]);
    let killed = &NVBENCH[..NVBENCH.find("Fail").unwrap()];
    assert_eq!(parse(killed, "status"), ["ok", "incomplete", "incomplete"]);
    assert_eq!(parse(&tables[..tables.len() - 40], "status"), ["incomplete"]);
}

#[test]
fn an_nvbench_axis_may_have_a_unit() {
    let table = "## a\n| Fill | Pool | N | Hits | Samples | GPU Time |\n| 10% | 1.5 GiB | 8 | 12.50% | 9x | 2.000 ms |\n";
    assert_eq!(parse(table, "case"), ["a Fill=10% Pool=1.5 GiB N=8"]);
}

#[test]
fn a_print_before_a_row_with_bars_loses_nothing() {
    let llama =
        "a print| model | test | t/s |\n| m | pp100 | 100.0 ± 1 |\nggml: warning| m | tg10 | 20.0 ± 1 |\n";
    assert_eq!(parse(llama, "case time_ms"), ["pp100 model=m 1000", "tg10 model=m 500"]);
    let nvbench =
        "## a\n| N | Samples | GPU Time |\nwarning| 1 | 9x | 2.000 ms |\n50%|##| 2 | 9x | 3.000 ms |\n";
    assert_eq!(parse(nvbench, "case status time_ms"), ["a N=1 ok 2", "log incomplete -"]);
}

#[test]
fn json_replaces_only_the_console_of_its_own_run() {
    let nvbench = |seconds: &str| {
        let summary =
            format!(r#"{{"tag":"nv/cold/time/gpu/mean","data":[{{"name":"value","value":"{seconds}"}}]}}"#);
        let state = format!(r#"{{"name":"Device=1 Elements=2^20","summaries":[{summary}]}}"#);
        format!(r#"{NVBENCH}{{"meta":{{}},"benchmarks":[{{"name":"copy it","states":[{state}]}}]}}"#)
    };
    assert_eq!(parse(&nvbench("0.0002623921"), "status time_ms"), ["ok 0.2623921", "failed -", "skipped -"]);
    assert_eq!(parse(&nvbench("0.5"), "time_ms"), ["500", "0.262392", "-", "-"]);

    let pytest =
        r#"{"machine_info":{},"benchmarks":[{"fullname":"t.py::test_b","stats":{"mean":2.50001e-6}}]}"#;
    let expected = ["t.py::test_b failed 0.00250001", "test_a[x  y] ok 1.50025", "test_c[a::b] failed -"];
    assert_eq!(parse(&format!("{PYTEST}{pytest}"), "case status time_ms"), expected);

    let hyperfine = |time: u32| format!("Benchmark 1: a\n  Time (mean ± σ): {time} ms\n");
    let exported = r#"{"results":[{"command":"a","mean":0.0021}]}"#;
    assert_eq!(parse(&format!("{}{}{exported}", hyperfine(2), hyperfine(9)), "time_ms"), ["2.1", "9"]);
}

#[test]
fn a_console_is_read_alike_when_it_is_indented_or_has_a_prefix() {
    let throughput = "Throughput: 2 requests/s, 500 total tokens/s, 100 output tokens/s\n";
    let torch = "[--- mm ---]\n     |  a\n1 threads: ----\n  n  |  2.5\nTimes are in milliseconds (ms).\n";
    for log in [CATCH2, NSYS, NVBENCH, PYTEST, SGLANG, TIMEIT, TRITON, throughput, torch] {
        let expected = parse(log, "case status time_ms");
        for prefix in ["    ", "[1,0]<stdout>: ", "[1,0]<stdout>:", "[rank0]: ", "[pod/a/b] ", "P0  0: "] {
            let lines = log.lines().map(|line| format!("{prefix}{line}").trim_end().to_owned() + "\n");
            assert_eq!(parse(&lines.collect::<String>(), "case status time_ms"), expected, "{prefix}{log}");
        }
    }
}

#[test]
fn a_pytest_table_has_the_tests_of_this_run() {
    let expected = ["test_a[x  y] ok 1.50025 1.2", "test_b failed 0.0025 0.002", "test_c[a::b] failed - -"];
    assert_eq!(parse(PYTEST, "case status time_ms min_ms"), expected);
    assert_eq!(parse(&PYTEST[..PYTEST.find("test_b (").unwrap()], "status"), ["ok", "incomplete"]);
}

#[test]
fn timeit_is_told_apart_by_its_command() {
    assert_eq!(parse("2 loops, best of 5: 2.08e+03 usec per loop\n", "case time_ms"), ["timeit 2.08"]);
    let expected = ["timeit statement=a 1000", "timeit statement=b 0.0159", "timeit statement=c 63000"];
    assert_eq!(parse(TIMEIT, "case time_ms"), expected);
}

const CATCH2_MEANS: [&str; 3] = [
    "Sorting/large/an_unbroken_identifier_longer_than_a_line 8 ok 90000",
    "Sorting/large/a name of many words that does not fit ok 20",
    "Sorting/large/short ok 30",
];

#[test]
fn catch2_gives_the_mean_under_the_test_case_and_its_sections() {
    assert_eq!(parse(CATCH2, "case status time_ms"), CATCH2_MEANS);
    let killed = format!("{}\nb.cpp:9: FAILED:\n", &CATCH2[..CATCH2.find("30 ms").unwrap()]);
    assert_eq!(
        parse(&killed, "case status")[2..],
        ["Sorting/large/short incomplete", "Sorting/large failed"]
    );
}

#[test]
fn a_print_among_catch2s_lines_changes_no_name_and_no_mean() {
    let trimmed: String = CATCH2.lines().map(|line| line.trim_end().to_owned() + "\n").collect();
    for log in [
        CATCH2.replace("3.1 ms \n", "3.1 ms \n...."),
        CATCH2.replace("3.1 ms \n", "3.1 ms warning: x\n"),
        CATCH2.replace("3.1 ms \n", "3.1 ms \n1 ms 2 ms 3 ms\n"),
        CATCH2.replace("\nshort", "\nseed 12345\nshort"),
        trimmed.replace("\nshort", "\nseed 12345\nshort"),
    ] {
        assert_eq!(parse(&log, "case status time_ms"), CATCH2_MEANS, "{log}");
    }
    for (figure, damaged) in [("20 ms", "20 a print\nms"), ("100             2", "100 a print\n2")] {
        let rows = parse(&CATCH2.replace(figure, damaged), "status time_ms");
        assert_eq!(rows, ["ok 90000", "incomplete -", "ok 30"], "{damaged}");
    }
}

#[test]
fn sglang_states_its_settings_on_the_console() {
    let log = "benchmark_args=Namespace(dataset_name='random', model=None, random_input_len=512, sharegpt_output_len=9)\n\
        === Serving Benchmark Result ===\nBackend: sglang\nTraffic request rate: 10.0\nMax reqeuest concurrency: not set\n\
        Successful requests: 8\nRequest throughput (req/s): 2\nConcurrency: 3.5\nMean E2E Latency (ms): 75.50\n=====\n";
    let name = "e2el dataset_name=random input_len=512 request_rate=10";
    assert_eq!(parse(log, "case time_ms")[1], format!("{name} 75.5"));
    let saved = r#"{"request_rate": 10.0, "completed": 8, "request_throughput": 2.001, "mean_e2e_latency_ms": 75.501}"#;
    assert_eq!(parse(&format!("{log}{saved}\n"), "case time_ms")[1..], [format!("{name} 75.501")]);
}

#[test]
fn sglangs_warm_up_is_no_result_and_a_skipped_batch_is_one() {
    let rows = parse(SGLANG, "case status time_ms");
    assert_eq!(rows[..2], ["prefill batch_size=4 ok 500", "total batch_size=4 ok 3000"]);
    assert_eq!(rows[2], "prefill batch_size=64 input_len=4096 output_len=16 skipped -");
}
