//! The tables and lines that tools print for people.

use super::parse;

const NSYS: &str = " ** CUDA GPU Summary (Kernels/MemOps) (cuda_gpu_sum):

 Time (%)  Total Time (ns)  Instances   Category            Operation
 --------  ---------------  ---------  -----------  ----------------------------
     60.0            6,000          2  CUDA_KERNEL  f(int,  float *)
     30.0            3,000          1  MEMORY_OPER  [CUDA memcpy Host-to-Device]
     10.0            1,000          4  CUDA_KERNEL  g

 Total (MB)  Count  Avg (MB)  Operation
 ----------  -----  --------  ---------
      8.389      2     4.194  [CUDA memset]
";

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

const NVBENCH_LOG: &str = "# Log
Run:  [1/3] copy it [Device=1 Elements=2^20]
Pass: Cold: 0.262392ms GPU, 0.267860ms CPU, 7.19s total GPU, 27393x
Run:  [2/3] copy it [Device=1 Elements=2^30]
Fail: Unexpected error: out of memory
Run:  [3/3] copy it [Device=1 Elements=2^0]
Skip: too small
";
const NVBENCH_TABLES: &str = "# Benchmark Results
## copy it
### [1] NVIDIA H100
|    Elements    |   Size    | Samples |  CPU Time  | Noise |  GPU Time  | Noise | GlobalMem BW |
|----------------|-----------|---------|------------|-------|------------|-------|--------------|
| 2^20 = 1048576 | 4.000 MiB |  27393x | 267.860 us | 1.25% | 262.392 us | 1.26% |  31.970 GB/s |
";

#[test]
fn nvbench_is_read_from_its_log_its_tables_or_both() {
    let fields = "case status time_ms bytes_per_second device_name";
    let expected = [
        "copy it Elements=2^20 ok 0.262392 31970000000 NVIDIA H100",
        "copy it Elements=2^30 failed - - NVIDIA H100",
        "copy it Elements=2^0 skipped - - NVIDIA H100",
    ];
    let whole = format!("{NVBENCH_LOG}{NVBENCH_TABLES}");
    assert_eq!(parse(&whole.repeat(2), fields), [expected, expected].concat());
    assert_eq!(parse(NVBENCH_TABLES, fields), expected[..1]);
    let killed = &NVBENCH_LOG[..NVBENCH_LOG.find("Fail").unwrap()];
    assert_eq!(parse(killed, "status"), ["ok", "incomplete", "incomplete"]);
    assert_eq!(parse(&NVBENCH_TABLES[..NVBENCH_TABLES.len() - 40], "status"), ["incomplete"]);
}

#[test]
fn a_pytest_table_has_the_tests_of_this_run() {
    let log = "------ benchmark 'g': 3 tests ------
Name (time in us)                    Min                  Mean            Rounds
--------------------------------------------------------------------------------
test_a[x  y] (0001_unversi)       1.0000 (1.0)          1.5000 (1.0)          9
a print
test_a[x  y] (NOW)            1,200.0000 (>1000.0)  1,500.2500 (>1000.0)      9
test_b (NOW)                      2.0000 (2.00)         2.5000 (1.67)         9
--------------------------------------------------------------------------------
FAILED t.py::test_b - assert 0
FAILED t.py::T::test_c[a::b] - boom
";
    let expected = ["test_a[x  y] ok 1.50025 1.2", "test_b failed 0.0025 0.002", "test_c[a::b] failed - -"];
    assert_eq!(parse(log, "case status time_ms min_ms"), expected);
    assert_eq!(parse(&log[..log.find("test_b (").unwrap()], "status"), ["ok", "incomplete"]);
}

#[test]
fn timeit_is_told_apart_by_its_command() {
    assert_eq!(parse("2 loops, best of 5: 2.08e+03 usec per loop\n", "case time_ms"), ["timeit 2.08"]);
    let log = "$ python -m timeit a\n1 loop, best of 5: 1 sec per loop\n\
        In [2]: %timeit b\n15.9 μs ± 3.57 ns per loop (mean ± std. dev. of 7 runs, 1,000 loops each)\n";
    assert_eq!(parse(log, "case time_ms"), ["timeit statement=a 1000", "timeit statement=b 0.0159"]);
}

#[test]
fn catch2_gives_the_mean_under_the_test_case_and_its_sections() {
    let [dashes, dots] = ["-", "."].map(|mark| mark.repeat(79));
    let row = |name: &str, figures: &str| format!("{name:37}{figures:>41} \n");
    let log = [
        format!("{dashes}\nSorting\n  large\n{dashes}\nb.cpp:1\n{dots}\n\n"),
        format!(
            "benchmark name      samples       iterations    est run time\n  mean  low mean  high mean\n{dashes}\n"
        ),
        "a print\n".into(),
        row("an_unbroken_identifier_longer_than-", ""),
        row("_a_line 8", "100  1  2.9 ms"),
        row("", "1.5 m  1.4 m  1.6 m"),
        row("", "1 ns  1 ns  1 ns"),
        row("killed", "100  1  2.9 ms"),
        "b.cpp:9: FAILED:\n".into(),
    ];
    let expected = [
        "Sorting/large/an_unbroken_identifier_longer_than_a_line 8 ok 90000",
        "Sorting/large/killed incomplete -",
        "Sorting/large failed -",
    ];
    assert_eq!(parse(&log.concat(), "case status time_ms"), expected);
}

#[test]
fn sglang_states_its_settings_on_the_console() {
    let log = "benchmark_args=Namespace(dataset_name='random', model=None, random_input_len=512, sharegpt_output_len=9)\n\
        === Serving Benchmark Result ===\nBackend: sglang\nTraffic request rate: 10.0\nMax reqeuest concurrency: not set\n\
        Successful requests: 8\nRequest throughput (req/s): 2\nConcurrency: 3.5\nMean E2E Latency (ms): 75.50\n=====\n";
    let name = "e2el dataset_name=random input_len=512 num_prompts=8 request_rate=10";
    assert_eq!(parse(log, "case time_ms")[1], format!("{name} 75.5"));
    let saved = r#"{"request_rate": 10.0, "completed": 8, "request_throughput": 2.001, "mean_e2e_latency_ms": 75.501}"#;
    assert_eq!(parse(&format!("{log}{saved}\n"), "case time_ms")[1..], [format!("{name} 75.501")]);
}

#[test]
fn sglangs_warm_up_is_no_result() {
    let batch = |seconds: f64| {
        format!(
            "Prefill. latency: {seconds} s, throughput: {} token/s\nDecode 0. Batch size: 4, latency: 1 s, throughput: 4 token/s\n\
             Total. latency: 3 s, throughput: 9 token/s\n",
            512.0 / seconds
        )
    };
    let log = format!("Warmup ...\n{}Benchmark ...\n{}", batch(2.0), batch(0.5));
    let expected = ["prefill batch_size=4 input_len=~128 500", "total batch_size=4 input_len=~128 3000"];
    assert_eq!(parse(&log, "case time_ms"), expected);
}
