//! The files of profilers, as the records of a trace.

use super::{parse, parse_shared};
use crate::support::{Sandbox, data};

const FIELDS: &str = "part launches total_ms status";

#[test]
fn a_pytorch_trace_counts_kernels_alone_and_says_if_it_is_cut_off() {
    let event = |category: &str| {
        format!(
            r#"{{"ph":"X","cat":"{category}","name":"k","dur":1.5,"args":{{"grid":[2,1,1],"block":[32,1,1]}}}}"#
        )
    };
    let events = ["kernel", "gpu_memcpy", "gpu_user_annotation", "kernel"].map(event).join(",\n");
    let trace = format!("{{\"schemaVersion\":1,\"traceEvents\":[{events}],\"displayTimeUnit\":\"ms\"}}");
    assert_eq!(parse(&trace, FIELDS), ["k <<<2x1x1, 32x1x1>>> 2 0.003 ok", "gpu 2 0.003 ok"]);
    let cut = parse(&trace[..trace.len() - 60], "part launches status error");
    assert!(cut[1].starts_with("gpu 1 incomplete the trace is cut off or damaged at line 4"), "{cut:?}");
    let two = "log-parse a >old; log-parse b >new; perf-diff old new";
    Sandbox::new()
        .write("a", &trace)
        .write("b", trace.replace("1.5", "3"))
        .sh(two)
        .exits(1)
        .shows("+100.00%");
}

#[test]
fn nsys_reports_count_each_launch_once_and_no_copy() {
    let sums = "Processing [r.sqlite] with [cuda_gpu_kern_sum.py]...\nTime (%),Total Time (us),Instances,Avg (us),Name\n\
        100.0,3.5,2,1.75,\"f(int, int)\"\n\nTime (%),Total Time (us),Num Calls,Avg (us),Name\n100.0,9,9,1,cudaMalloc\n";
    assert_eq!(parse(sums, FIELDS), ["f(int, int) 2 0.0035 ok", "gpu 2 0.0035 ok"]);
    let launches = "Start (ns),Duration (ns),GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Name\n1,900,,,,,,,[CUDA memcpy]\n2,3500,4,1,1,64,1,1,f\n";
    assert_eq!(
        parse(&format!("{sums}{launches}"), FIELDS),
        ["f <<<4x1x1, 64x1x1>>> 1 0.0035 ok", "gpu 1 0.0035 ok"]
    );
    assert_eq!(parse(&format!("{launches}3,35"), "status"), ["incomplete", "incomplete"]);
}

#[test]
fn an_ncu_launch_needs_a_duration() {
    let raw = "ID,Process ID,Kernel Name,gpu__time_duration.sum\n,,,usecond\n0,9,k,\"1,117.34\"\n";
    assert_eq!(parse(raw, FIELDS), ["k 1 1.11734 ok", "gpu 1 1.11734 ok"]);
    let details = "ID,Process ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,9,k,Duration,ns,117.344\n\
        0,9,k,gpu__time_duration.sum,ns,117.344\n1,9,k,Cycles,cycle,5\n";
    assert_eq!(parse(details, FIELDS)[1], "gpu 1 0.117344 incomplete");
}

#[test]
fn real_profiles_have_their_known_totals() {
    let Some(_) = data("profilers") else { return };
    for (file, total) in [
        ("ncu-details.csv", "gpu 1 21.058944 ok"),
        ("ncu-with-stdout.log", "gpu 1 0.40624 ok"),
        ("rocprof_results.stats.csv", "gpu 1004 2610.787312 ok"),
        ("rocprofv3-kernel_trace-new.csv", "gpu 4 0.04484 ok"),
    ] {
        assert_eq!(parse_shared(&format!("profilers/{file}"), FIELDS).last().unwrap(), total, "{file}");
    }
    let sandbox = Sandbox::new();
    for (card, total) in [("h100", "gpu 60 0.307197 ok"), ("mi300", "gpu 60 0.388344 ok")] {
        let run = sandbox.sh(&format!("log-parse $DATA/profilers/torch-bert-{card}.trace.json.gz")).ok();
        assert_eq!(run.rows(FIELDS).last().unwrap(), total);
    }
    sandbox.sh("log-parse $DATA/profilers/rocprofv3-hip_api_stats.csv").refuses("no result");
}
