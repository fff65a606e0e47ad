//! The files of profilers, as the records of a trace.

use super::{parse, parse_shared};
use crate::support::{Sandbox, data};

const FIELDS: &str = "part launches total_ms status";

const TORCH_TRACE: &str = r#"{"schemaVersion":1,"deviceProperties":[{"id":0,"name":"A"},{"id":1,"name":"B","numSms":132}],"traceEvents":[
{"ph":"X","cat":"kernel","name":"k","ts":10,"dur":1.5,"args":{"device":1,"grid":[2,1,1],"block":[32,1,1],"registers per thread":40}},
{"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoH (Device -> Pageable)","ts":12,"dur":1,"args":{"device":1,"bytes":4}},
{"ph":"X","cat":"cuda_runtime","name":"cudaStreamSynchronize","ts":12,"dur":2},
{"ph":"X","cat":"cuda_sync","name":"Stream Sync","ts":12,"dur":2},
{"ph":"i","name":"[memory]","ts":12,"args":{"Device Type":1,"Total Reserved":2097152}},
{"ph":"i","name":"[memory]","ts":12,"args":{"Device Type":0,"Total Reserved":99999999}},
{"ph":"X","cat":"gpu_user_annotation","name":"step","ts":10,"dur":9,"args":{"device":1}},
{"ph":"X","cat":"kernel","name":"k","ts":15,"dur":1.5,"args":{"device":1,"grid":[2,1,1],"block":[32,1,1],"registers per thread":40}}
],"displayTimeUnit":"ms"}"#;

const NSYS_SUMS: &str =
    "Time (%),Total Time (us),Instances,Avg (us),Name\n100.0,3.5,2,1.75,\"f(int, int)\"\n";
const NSYS_TRACE: &str = "Start (ns),Duration (ns),GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Bytes (MB),SrcMemKd,DstMemKd,Device,Name\n\
    1,900,,,,,,,0.004,Pinned,Device,NVIDIA A100 (0),[CUDA memcpy HtoD]\n1000,3500,4,1,1,64,1,1,,,,NVIDIA A100 (0),f\n";

#[test]
fn a_pytorch_trace_gives_kernels_copies_and_the_job() {
    let expected = [
        "k <<<2x1x1, 32x1x1>>> 2 0.0015 B ok",
        "copy from device to pageable 1 0.001 B ok",
        "job 3 0.004 B ok",
        "busy 3 0.004 B ok",
        "gpu 2 0.003 B ok",
    ];
    assert_eq!(parse(TORCH_TRACE, "part launches time_ms device_name status"), expected);
    assert_eq!(parse(TORCH_TRACE, "registers")[0], "40");
    assert_eq!(parse(TORCH_TRACE, "bytes")[1], "4");
    assert_eq!(parse(TORCH_TRACE, "syncs peak_device_mib multiprocessors")[2], "1 2 132");
}

#[test]
fn a_pytorch_trace_says_if_it_is_cut_off() {
    let cut = parse(&TORCH_TRACE[..TORCH_TRACE.len() - 60], "part launches status error");
    assert!(cut[4].starts_with("gpu 1 incomplete the trace is cut off or damaged at line 9"), "{cut:?}");
}

#[test]
fn two_pytorch_traces_can_be_compared() {
    Sandbox::new()
        .write("a", TORCH_TRACE)
        .write("b", TORCH_TRACE.replace("1.5", "3"))
        .sh("log-parse a >old; log-parse b >new; perf-diff old new")
        .exits(1)
        .shows("+50.00%");
}

#[test]
fn nsys_reports_count_each_launch_once() {
    assert_eq!(parse(NSYS_SUMS, FIELDS), ["f(int, int) 2 0.0035 ok", "gpu 2 0.0035 ok"]);
    let expected = [
        "f <<<4x1x1, 64x1x1>>> 0.0035 NVIDIA A100",
        "copy from pinned to device 0.0009 NVIDIA A100",
        "job 0.0044 NVIDIA A100",
        "busy 0.0044 NVIDIA A100",
        "gpu 0.0035 NVIDIA A100",
    ];
    assert_eq!(parse(&format!("{NSYS_SUMS}{NSYS_TRACE}"), "part time_ms device_name"), expected);
    assert_eq!(parse(NSYS_TRACE, "bytes")[1], "4000");
    assert_eq!(parse(&format!("{NSYS_TRACE}3,35"), "status"), ["incomplete"; 5]);
}

#[test]
fn nsys_reports_of_the_host_hold_no_kernels() {
    for host in [
        "\nTime (%),Total Time (us),Num Calls,Avg (us),Name\n100.0,9,9,1,cudaMalloc\n",
        "Time (%),Total Time (us),Instances,Source,Name\n100.0,9,9,collectives,MPI_Allreduce\n",
        "Processing [r.sqlite] with [openmp_sum.py]...\nTime (%),Total Time (us),Instances,Avg (us),Name\n100.0,9,9,1,Loop\n",
    ] {
        assert_eq!(parse(&format!("{NSYS_SUMS}{host}"), FIELDS), parse(NSYS_SUMS, FIELDS), "{host}");
    }
}

#[test]
fn nsys_rows_go_on_below_other_output() {
    let log = format!("{NSYS_SUMS}[rank1] done\n1.0,1.5,3,0.5,g\nDone\n100 steps in all\n");
    assert_eq!(parse(&log, FIELDS)[2], "gpu 5 0.005 ok");
}

#[test]
fn an_nsys_profile_without_the_kernels_of_its_graphs_is_incomplete() {
    let calls = |launches: u32| {
        format!(
            "Time (%),Num Calls,Name\n50,{launches},cudaLaunchKernel\n50,7,cudaGraphLaunch_v10000\n\n{NSYS_SUMS}"
        )
    };
    assert_eq!(parse(&calls(1), "status"), ["ok"; 2]);
    let whole_graph = format!("{NSYS_TRACE}9000,500,,,,,,,,,,NVIDIA A100 (0),[CUDA Graph]\n");
    for log in [calls(2), whole_graph] {
        let row = &parse(&log, "status error")[0];
        assert!(row.starts_with("incomplete") && row.contains("--cuda-graph-trace=node"), "{row}");
    }
}

#[test]
fn rocprofs_kernels_and_copies_make_one_timeline() {
    let kernels = "Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\nAgent 4,gemm,3000,7000\n\
        Agent 4,__amd_rocclr_fillBufferAligned.kd,7000,7500\n";
    let copies = "Direction,Source_Agent_Id,Destination_Agent_Id,Start_Timestamp,End_Timestamp\n\
        MEMORY_COPY_HOST_TO_DEVICE,Agent 0,Agent 4,1000,4000\n";
    let sandbox = Sandbox::new();
    sandbox.write("7_kernel_trace.csv", kernels).write("7_memory_copy_trace.csv", copies);
    let expected = [
        "gemm 0.004",
        "copy from host to device 0.003",
        "memset 0.0005",
        "job 0.0065",
        "busy 0.0065",
        "gpu 0.004",
    ];
    assert_eq!(sandbox.sh("log-parse 7_*.csv").ok().rows("part time_ms"), expected);
    assert_eq!(parse(&format!("{copies}{kernels}"), "part time_ms"), expected);
}

#[test]
fn of_rocprofs_statistics_only_the_kernels_count() {
    let sandbox = Sandbox::new();
    for (domain, rows) in [
        ("domain", "MARKER_API,2,9000\nRCCL_API,2,800\nKERNEL_DISPATCH,5,2100"),
        ("kernel", "gemm,4,2000\n__amd_rocclr_copyBuffer,1,100"),
        ("marker_api", "step,2,9000"),
        ("rccl_api", "ncclAllReduce,2,800"),
    ] {
        sandbox.write(&format!("7_{domain}_stats.csv"), format!("Name,Calls,TotalDurationNs\n{rows}\n"));
    }
    let expected = ["gemm 4 0.002 ok", "copy from unknown to unknown 1 0.0001 ok", "gpu 4 0.002 ok"];
    assert_eq!(sandbox.sh("cat 7_*.csv | log-parse").ok().rows(FIELDS), expected);
    assert_eq!(
        sandbox.sh("log-parse 7_*.csv").refuses("7_marker_api_stats.csv: no result").rows(FIELDS),
        expected
    );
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
        ("rocprof_results.stats.csv", "gpu 1003 2610.781872 ok"),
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
