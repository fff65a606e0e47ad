use std::collections::{BTreeMap, HashSet};

use super::{parse, parse_shared};
use crate::support::{Sandbox, data, json_lines};

const HEADER: &str = "transA,transB,m,n,k,a_type,hipblaslt-Gflops,us";

#[test]
fn real_logs_give_their_expected_values() {
    let Some(folder) = data("blas-bench") else { return };
    let mut logs: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for label in json_lines(&std::fs::read_to_string(folder.join("expected.jsonl")).unwrap()) {
        logs.entry(label["file"].as_str().unwrap().into()).or_default().push(label);
    }
    for (log, labels) in logs {
        let records = Sandbox::new().sh(&format!("log-parse $DATA/blas-bench/{log}")).ok().records();
        assert_eq!(records.len(), labels.len(), "{log}");
        for (row, (record, label)) in records.iter().zip(&labels).enumerate() {
            assert!(
                (record["time_ms"].as_f64().unwrap() * 1e3 / label["us"].as_f64().unwrap() - 1.0).abs()
                    < 1e-12
            );
            for (ours, theirs) in
                [("gflops", "gflops"), ("m", "m"), ("n", "n"), ("k", "k"), ("solver_id", "solution_index")]
            {
                assert_eq!(record[ours].as_f64(), label[theirs].as_f64(), "{log} {ours}");
            }
            assert_eq!(record["solver_name"], label["solution_name"]);
            // Two rows of this log print alike, although their types differ.
            let is_namesake = log.contains("five-runs") && row == 3;
            let status = if log.contains("kernel-info") { "wrong" } else { "ok" };
            assert_eq!(record["status"], if is_namesake { "incomplete" } else { status });
        }
        let names: HashSet<String> =
            parse_shared(&format!("blas-bench/{log}"), "case part").into_iter().collect();
        assert_eq!(names.len(), labels.len() - usize::from(log.contains("five-runs")), "{log}");
    }
}

#[test]
fn a_search_is_one_sample_its_winner() {
    let candidate = |index, us, solution| {
        format!("[{index}]:{HEADER}\n    N,N,8,8,8,f16_r,1.5,{us}\n    --Solution index: {solution}\n")
    };
    let search = [candidate(0, "30", 7), candidate(1, "1e+01", 8), candidate(2, "20.", 9)].concat();
    let log = format!("{search}Winner: \n{}", candidate(1, "10", 8));
    assert_eq!(
        parse(&log.repeat(2), "case time_ms solver_id"),
        ["hipblaslt-bench transa=N transb=N m=8 n=8 k=8 a_type=f16_r 0.01 8"; 2]
    );
    assert_eq!(parse(&search, "time_ms solver_id"), ["0.01 8"]);
    let run = Sandbox::new().write("log", log).sh("echo cat log | drv-run | log-parse").ok();
    assert_eq!(run.rows("case part time_ms"), ["cat log - 0.01"]);
}

#[test]
fn an_error_is_held_against_what_its_types_allow() {
    for (command, error, status) in [
        ("rocblas-bench -f gemm", "2e-5", "ok"),
        ("rocblas-bench -f gemm", "0.004", "wrong"),
        ("rocblas-bench -f gemm -r d", "1e-7", "wrong"),
        ("rocblas-bench -f gemm -r f16_r", "0.04", "ok"),
        ("rocblas-bench -f gemm_strided_batched --batch_count 20000", "0.004", "ok"),
        ("rocblas-bench -f trsm", "0.004", "ok"),
        ("rocblas-bench --yaml all.yaml", "0.04", "ok"),
        ("hipblaslt-bench -m 8", "0.004", "ok"),
        ("hipblaslt-bench -m 8", "0.04", "wrong"),
        ("hipblaslt-bench -m 8 -r f32_r --compute_type xf32_r", "0.004", "ok"),
        ("hipblaslt-bench -m 8 --a_type f8_r --d_type f32_r", "0.1", "wrong"),
        ("hipblaslt-bench -m 8 --d_type bf8_r", "0.2", "ok"),
    ] {
        let tool = command.split('-').next().unwrap();
        let log =
            format!("{command}\ntransA,transB,M,N,K,{tool}-Gflops,us,norm_error\nN,N,8,8,8,1.5,10,{error}\n");
        assert_eq!(parse(&log, "status"), [status], "{log}");
    }
}

#[test]
fn failures_are_never_ok() {
    let row = |tail: &str| format!("{HEADER},norm_error,atol\nN,N,8,8,8,f16_r,1.5,{tail}\n");
    for (log, status) in [
        (row("10,1e-4,1e-3"), "ok"),
        (row("10,1e-4,failed"), "wrong"),
        (row("10,0.9,1e-3"), "wrong"),
        (row("nan,0,0"), "failed"),
        (row("-1,0,0"), "failed"),
        (row("0,0,0"), "failed"),
        (format!("hipblaslt-bench -m 8 -v\n{HEADER}\nN,N,8,8,8,f16_r,1.5,10\n"), "incomplete"),
        ("rocblas-bench -v 1 -f dot -v 0\nN,incx,us\n8,1,10\n".into(), "ok"),
        ("rocblas-bench -f dot -t 1\nN,incx,us\n8,1,10\n".into(), "incomplete"),
        ("near.hpp:225: Failure\nN,incx,us,norm_error_1\n8,1,10,0.001\n".into(), "wrong"),
        (row("10,5,0,0"), "incomplete"),
        (format!("{HEADER}\n"), "incomplete"),
        ("error: NO solution found! at a.hpp:1\n".into(), "failed"),
    ] {
        assert_eq!(parse(&log, "status"), [status], "{log}");
    }
}

#[test]
fn logged_commands_come_once_each() {
    let log = "step 1 hipblaslt-bench -m 8  --bias_vector\nhipblaslt-bench -m 8 --bias_vector\n./rocblas-bench -f gemm -m 4\n";
    let sandbox = Sandbox::new();
    sandbox
        .write("log", log)
        .sh("log-parse --commands log")
        .ok()
        .prints("hipblaslt-bench -m 8 --bias_vector\n./rocblas-bench -f gemm -m 4\n");
    if data("blas-bench/commands").is_some() {
        sandbox.sh("diff <(log-parse --commands $DATA/blas-bench/commands/*) <(cat $DATA/blas-bench/commands/* | tr -s ' ')").ok();
    }
}

#[test]
fn every_row_under_a_header_gives_a_record() {
    let log = format!(
        "{HEADER}\nN,N,8,8,8,f16_r,1.5,10\nN,N,(8,4),(8,4),8,f16_r,1.5,20\nN,N,16,8,8\n\
         clocks 1, 2, 3 MHz\nN,N,32,8,8,f16_r,1.5,30\n"
    );
    assert_eq!(parse(&log, "status time_ms"), ["ok 0.01", "ok 0.02", "ok 0.03", "incomplete -"]);
}

#[test]
fn the_solutions_granularity_is_no_part_of_the_case() {
    let log =
        |share| format!("m,a_type,tile0_gran,total_gran,hipblaslt-Gflops,us\n8,f16_r,{share},{share},1,10\n");
    assert_eq!(parse(&(log(0.5) + &log(0.9)), "case"), ["hipblaslt-bench m=8 a_type=f16_r"; 2]);
}
