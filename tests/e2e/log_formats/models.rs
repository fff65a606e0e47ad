//! The benchmarks of collectives, language models, Triton, PyTorch and Rust.

use super::{parse, parse_shared};
use crate::support::data;

#[test]
fn a_collective_has_two_results_and_may_be_wrong_or_cut_short() {
    let header = "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
    let log = format!(
        "{header} 8 2 float sum -1 host:1:1 [0] NCCL INFO Launch\n 34.5 1 2 0 35 1 2 3\n# Out of bounds values : 3 FAILED\n"
    );
    let expected =
        ["8 B float sum out-of-place 0.0345 2 ok", "8 B float sum in-place 0.035 2 wrong", "log - - wrong"];
    assert_eq!(parse(&log, "case time_ms busbw status"), expected);
    assert_eq!(
        parse(&format!("{header} 8 2 half none 0 1 1 1 N/A 1 1 1 N/A\n"), "status"),
        ["ok", "ok", "incomplete"]
    );
}

#[test]
fn a_llama_test_is_named_by_the_settings_that_vary() {
    let table = |threads: [u32; 2], test: &str| {
        format!(
            "| model | threads | test | t/s |\n| - | -: | -: | -: |\n| m | {} | pp64 | 640.00 ± 1 |\n| m | {} | {test} | 32.00 ± 1 |\n",
            threads[0], threads[1]
        )
    };
    assert_eq!(
        parse(&table([4, 4], "tg32 @ d9"), "case time_ms"),
        ["pp64 model=m 100", "tg32 @ d9 model=m 1000"]
    );
    assert_eq!(
        parse(&table([1, 2], "pp64"), "case tokens_per_second"),
        ["pp64 model=m threads=1 640", "pp64 model=m threads=2 32"]
    );
}

#[test]
fn vllm_has_a_part_for_each_latency_and_fails_with_its_requests() {
    let json = |completed: u32| {
        format!(
            r#"{{"model_id":"m","num_prompts":8,"completed":{completed},"request_throughput":2,"output_throughput":500,"mean_ttft_ms":30.5,"p99_ttft_ms":90}}"#
        )
    };
    let expected = ["throughput model=m num_prompts=8 2 500 - ok", "ttft model=m num_prompts=8 30.5 - 90 ok"];
    let fields = "case time_ms output_throughput p99_ttft_ms status";
    assert_eq!(parse(&json(8), fields), expected);
    let console = "Namespace(model='m', num_prompts=8)\n=== Serving Benchmark Result ===\nSuccessful requests:  8\nOutput token throughput (tok/s):  500.00\n\
        ---Time to First Token---\nMean TTFT (ms):  30.50\nP99 TTFT (ms):  90.00\n==========\n";
    assert_eq!(parse(console, fields), expected);
    assert_eq!(parse(&json(7), "status"), ["failed"]);
    assert_eq!(
        parse(r#"{"avg_latency":2,"latencies":[1,3]}"#, "case time_ms"),
        ["latency 1000", "latency 3000"]
    );
}

#[test]
fn a_triton_table_without_units_is_split_by_its_values() {
    let log = "mm:\n       M      N  cuBLAS  My Kernel\n0  256.0  512.0    10.5        NaN\n";
    assert_eq!(
        parse(log, "case value status"),
        ["mm cuBLAS M=256 N=512 10.5 ok", "mm My Kernel M=256 N=512 - failed"]
    );
}

#[test]
fn a_triton_provider_in_brackets_is_no_unit() {
    let log = "mm:\n       N  Triton  Torch (native)  Torch (jit)\n0  256.0  1.5  2.5  3.5\n";
    let expected = ["mm Triton N=256 1.5", "mm Torch (native) N=256 2.5", "mm Torch (jit) N=256 3.5"];
    assert_eq!(parse(log, "case value"), expected);
}

#[test]
fn a_triton_rate_is_no_time() {
    let log = "mm:\n       N  Triton (tokens / s)\n0  256.0  600.25\n";
    assert_eq!(parse(log, "time_ms tokens/s"), ["- 600.25"]);
}

#[test]
fn a_shortened_triton_table_is_read_to_its_end_and_is_incomplete() {
    let log = "mm:\n       N  Triton (ms)\n0   256.0  1.5\n..  ...  ...\n97  512.0  2.5\n";
    assert_eq!(parse(log, "time_ms status"), ["1.5 ok", "2.5 ok", "- incomplete"]);
}

#[test]
fn a_vllm_console_with_fewer_requests_than_prompts_has_failed() {
    let console = |done: u32| {
        format!(
            "Namespace(model='m', num_prompts=8)\n=== Serving Benchmark Result ===\nSuccessful requests: {done}\n\
             Request throughput (req/s): 2\n==========\n"
        )
    };
    assert_eq!(parse(&console(8), "status"), ["ok"]);
    assert_eq!(parse(&console(3), "status"), ["failed"]);
}

#[test]
fn sglang_has_its_latency_from_end_to_end() {
    let json = r#"{"completed":8,"request_throughput":2,"mean_e2e_latency_ms":75.5}"#;
    assert_eq!(parse(json, "case time_ms"), ["throughput 500", "e2el 75.5"]);
}

#[test]
fn a_time_stamp_may_have_an_offset() {
    let log = "2026-03-01T10:00:00.12-07:00 test a ... bench: 7 ns/iter (+/- 1)\n";
    assert_eq!(parse(log, "case time_ms"), ["a 0.000007"]);
}

#[test]
fn rust_benchmarks_have_commas_and_can_fail() {
    let log = "test a::b ... bench:  1,234.50 ns/iter (+/- 11.20) = 80 MB/s\ntest c d ... a print\nbench: 7 ns/iter (+/- 1)\ntest e ... FAILED\n";
    assert_eq!(
        parse(log, "case time_ms bytes_per_second status"),
        ["a::b 0.0012345 80000000 ok", "c d 0.000007 - ok", "e - - failed"]
    );
}

#[test]
fn real_outputs_are_read() {
    let Some(_) = data("gpu-bench") else { return };
    for (file, fields, count, last) in [
        (
            "nccl_allreduce.log",
            "case time_ms busbw",
            68,
            "8589934592 B float sum in-place nodes=1 ranks=8 63.959 235.03",
        ),
        ("cargo_output.txt", "case time_ms", 2, "bench_fib_20 0.018149"),
        ("criterion_output.txt", "case time_ms", 4, "Fibonacci (Execution) 1.672496"),
        ("llama8646.md", "case tokens_per_second", 2, "tg32 model='llama ?B F16 (guessed)' 397.27"),
        ("llama6191.jsonl", "case commit status", 6, "tg32 model='llama ?B F16 (guessed)' b3be333 ok"),
        ("add-performance.csv", "case bytes_per_second", 6, "Torch size=16777216 2747254233000"),
        ("triton-perf-report.txt", "case", 6, "add-performance Torch size=16777216"),
        ("torch-utils-benchmark.txt", "case time_ms", 5, "square: n=4096 softmax 0.0607"),
    ] {
        let rows = parse_shared(&format!("gpu-bench/{file}"), fields);
        assert_eq!((rows.len(), rows[rows.len() - 1].as_str()), (count, last), "{file}");
    }
}
