//! Tracing through a stand-in for rocprofv3, which copies the tables in `tables/` that its options ask for.

use super::{launches, sums};
use crate::support::Sandbox;

const ROCPROF: &str = r#"
[[ $* = *'--output-format csv'*'--output-file %pid% '* ]] || exit 9
shopt -s nullglob
while [[ $1 != -- ]]; do
    case $1 in
    --kernel-trace) tables+=(tables/*_kernel_trace.csv) ;;
    --memory-copy-trace) tables+=(tables/*_memory_copy_trace.csv) ;;
    --marker-trace) tables+=(tables/*_marker_api_trace.csv) ;;
    --hip-runtime-trace) tables+=(tables/*_hip_api_trace.csv) ;;
    --output-directory) folder=$2 ;;
    esac
    shift
done
"${@:2}" || exit
for table in "${tables[@]}"; do cp "$table" "$folder"; done"#;
const KERNELS: &str = "\"Kind\",\"Kernel_Name\",\"Correlation_Id\",\"Start_Timestamp\",\"End_Timestamp\",\
    \"Workgroup_Size_X\",\"Workgroup_Size_Y\",\"Workgroup_Size_Z\",\"Grid_Size_X\",\"Grid_Size_Y\",\"Grid_Size_Z\"\n";
const CALLS: &str = "\"Domain\",\"Function\",\"Process_Id\",\"Thread_Id\",\"Correlation_Id\",\
    \"Start_Timestamp\",\"End_Timestamp\"\n";
const TRACE: &str = "GPU_POOL_DEVICE=rocm:0 kernel-trace";
/// The clock's values are too large for a float to tell nanoseconds apart.
const EPOCH: u64 = 1 << 60;

fn kernel(name: &str, id: u64, start: u64) -> String {
    format!(
        "\"KERNEL_DISPATCH\",\"{name}\",{id},{},{},64,1,1,1024,1,1\n",
        EPOCH + start,
        EPOCH + start + 2000
    )
}

fn call(name: &str, id: u64, start: u64, end: u64) -> String {
    format!("\"API\",\"{name}\",7,7,{id},{},{}\n", EPOCH + start, EPOCH + end)
}

/// Process 7 launches `early` before the range, though it runs inside it, and `add` twice inside the range,
/// though it runs after it. Process 8 has no range.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let kernels = [kernel("early", 1, 150), kernel("add", 4, 3000), kernel("add", 5, 6000)].concat();
    let calls = [
        call("hipLaunchKernel", 1, 99, 99),
        call("hipLaunchKernel", 4, 101, 102),
        call("hipLaunchKernel", 5, 190, 191),
    ];
    sandbox
        .script("bin/rocprofv3", ROCPROF)
        .write("tables/7_kernel_trace.csv", format!("{KERNELS}{kernels}"))
        .write("tables/7_hip_api_trace.csv", format!("{CALLS}{}", calls.concat()))
        .write(
            "tables/7_marker_api_trace.csv",
            [CALLS, &call("step", 3, 110, 120), &call("step", 2, 100, 200)].concat(),
        )
        .write("tables/8_kernel_trace.csv", format!("{KERNELS}{}", kernel("add", 4, 150)));
    sandbox
}

#[test]
fn the_tables_of_all_processes_are_summed() {
    let run = sandbox().sh(&format!("{TRACE} -- echo hello")).ok().says("hello");
    let expected = ["add <<<16x1x1, 64x1x1>>> 3 0.002", "early <<<16x1x1, 64x1x1>>> 1 0.002", "gpu 4 0.008"];
    assert_eq!(sums(&run, "part launches time_ms"), expected);
}

#[test]
fn a_range_keeps_what_was_launched_inside_it() {
    let sandbox = sandbox();
    assert_eq!(launches(&sandbox.sh(&format!("{TRACE} --range step -- true")).ok()), ["add 2", "- 2"]);
    sandbox.sh(&format!("{TRACE} --range other -- true")).exits(1).shows("never occurred");
    sandbox.sh(&format!("sed -i 3d tables/7_hip*; {TRACE} --range step -- true")).exits(1).shows("not seen");
}

#[test]
fn a_message_may_hold_quotes_and_commas() {
    let sandbox = sandbox();
    let markers = [CALLS, &call(r#"{"a":"b","c":[8,64]}"#, 3, 100, 110), &call("step", 2, 100, 200)].concat();
    sandbox.write("tables/7_marker_api_trace.csv", markers);
    assert_eq!(launches(&sandbox.sh(&format!("{TRACE} --range step -- true")).ok()), ["add 2", "- 2"]);
    let run = sandbox.sh(&format!(r#"{TRACE} --range '{{"a":"b","c":[8,64]}}' -- true"#));
    assert_eq!(launches(&run.ok()), ["add 1", "- 1"]);
}

#[test]
fn copies_are_listed_and_narrowed_by_the_range() {
    let sandbox = sandbox();
    let header =
        "Kind,Direction,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp";
    let copy =
        |id, start| format!("MEMORY_COPY,MEMORY_COPY_HOST_TO_DEVICE,0,4,{id},{start},{}\n", start + 500);
    sandbox.write(
        "tables/7_memory_copy_trace.csv",
        format!("{header}\n{}{}", copy(1, EPOCH), copy(4, EPOCH + 9000)),
    );
    for (options, expected) in
        [("", "copy from host to device 2"), ("--range step", "copy from host to device 1")]
    {
        let rows = sandbox.sh(&format!("{TRACE} {options} -- true")).ok().rows("copy launches");
        assert!(rows.contains(&expected.to_owned()), "{rows:?}");
    }
}

#[test]
fn a_table_that_is_cut_short_or_missing_is_not_ok() {
    let sandbox = sandbox();
    let run = sandbox.sh(&format!("truncate -s -20 tables/7_kernel*; {TRACE} -- true")).exits(1);
    assert_eq!(launches(&run.shows("7_kernel_trace.csv:4")), ["add 2", "early 1", "- 3"]);
    sandbox.sh(&format!("rm tables/*; {TRACE} -- true")).exits(1).shows("rocprofv3 listed no kernel");
    sandbox.sh(&format!("{TRACE} -- false")).exits(1).shows("exit status 1");
}

#[test]
fn without_rocprofv3_or_under_another_profiler_it_is_exit_2() {
    let sandbox = sandbox();
    sandbox.sh(&format!("ROCP_TOOL_LIBRARIES=tool.so {TRACE} -- true")).refuses("another profiler");
    let alone = "KERNEL_TRACE_KIND=rocm ROCM_PATH=absent PATH=/absent \"$tool\" -- /bin/true";
    sandbox.sh(&format!("tool=$(type -P kernel-trace); {alone}")).refuses("nor in absent/bin");
}
