//! Finding libcupti, and exit 2 when tracing cannot be set up.

use super::sandbox;

const TRACE: &str = "kernel-trace -- gpu-program a=1";

#[test]
fn libcupti_is_found_in_a_toolkit_in_a_wheel_or_by_name() {
    let sandbox = sandbox();
    sandbox.sh("mv lib/libcupti.so.13 .").ok();
    for (folder, setting) in [
        ("cuda/extras/CUPTI/lib64", "CUDA_HOME=$PWD/cuda"),
        ("cuda/lib64", "PATH=$PATH:$PWD/cuda/bin"),
        ("env/lib/python3.12/site-packages/nvidia/cu13/lib", "VIRTUAL_ENV=$PWD/env"),
        ("site-packages/nvidia/cuda_cupti/lib", "LD_PRELOAD=$PWD/site-packages/torch.so"),
        (
            "site-packages/triton/backends/nvidia/lib/cupti-blackwell",
            "LD_PRELOAD=$PWD/site-packages/torch.so",
        ),
        ("libraries", "LD_LIBRARY_PATH=$PWD/libraries"),
        ("libraries", "LD_PRELOAD=$PWD/libraries/libcupti.so.13"),
        ("libraries", "CUPTI_LIBRARY=$PWD/libraries/libcupti.so.13"),
    ] {
        let place = format!(
            "mkdir -p {folder} site-packages; cp libcupti.so.13 {folder}; cp lib/libcuda.so.1 site-packages/torch.so"
        );
        sandbox.sh(&format!("{place}; {setting} {TRACE} && rm {folder}/libcupti.so.13")).ok();
    }
}

#[test]
fn a_libcupti_that_does_not_fit_is_refused() {
    let sandbox = sandbox();
    let named = "CUPTI_LIBRARY=$PWD/lib/libcupti.so.13";
    for (setting, reason) in [
        ("CUPTI_LIBRARY=/absent/libcupti.so", "/absent/libcupti.so"),
        ("CUPTI_LIBRARY=$PWD/lib/libcuda.so.1", "it has no cuptiGetVersion"),
        ("STAND_IN_DRIVER=10020", "no libcupti that fits the driver was found; install"),
        (&format!("{named} STAND_IN_VERSION=140000"), "it has version 140000"),
        ("STAND_IN_ERROR=35", "cuptiActivityEnable gave error 35: this user may not profile"),
    ] {
        sandbox.sh(&format!("{setting} {TRACE}")).refuses(reason).prints("");
    }
    // An older driver gets the library of its own version.
    sandbox.sh("mv lib/libcupti.so.13 lib/libcupti.so.12; echo broken >lib/libcupti.so.13").ok();
    sandbox.sh(&format!("STAND_IN_DRIVER=12080 STAND_IN_VERSION=26 {TRACE}")).ok();
}

#[test]
fn what_is_known_to_be_wrong_stops_it_before_the_program_runs() {
    let sandbox = sandbox();
    for (start, reason) in [
        ("CUDA_INJECTION64_PATH=/nsys/tool.so kernel-trace", "another profiler is in use"),
        ("NVTX_INJECTION64_PATH=/nsys/tool.so kernel-trace --range r", "another profiler is in use"),
        ("TMPDIR=absent kernel-trace", "cannot make a temporary folder"),
        ("KERNEL_TRACE_KIND=abacus kernel-trace", "KERNEL_TRACE_KIND: expected"),
        ("GPU_POOL_DEVICE=ascend:0 kernel-trace", "cannot be traced"),
        ("kernel-trace -o absent/out", "absent/out"),
    ] {
        sandbox.sh(&format!("{start} -- touch ran")).refuses(reason);
        assert!(!sandbox.path("ran").exists(), "{start}");
    }
}

#[test]
fn a_full_disk_is_exit_2_and_a_closed_pipe_hides_no_failure() {
    let sandbox = sandbox();
    sandbox.sh(&format!("{TRACE} >/dev/full")).refuses("No space left");
    let closed = "rm -f pipe; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-";
    sandbox.sh(&format!("{closed}; {TRACE} >&4")).ok();
    sandbox.sh(&format!("{closed}; {TRACE} dropped a=1 >&4")).exits(1);
}

/// Containers and hardened machines mount `/dev/shm` noexec. Elsewhere this tests only that it can be used.
#[test]
fn a_temporary_folder_that_allows_no_code_is_passed_over() {
    sandbox().sh(&format!("TMPDIR=/dev/shm {TRACE}")).ok();
}
