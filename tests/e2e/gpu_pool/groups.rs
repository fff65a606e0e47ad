//! `--gpus`: several devices for one job.

use super::{sandbox, sandbox_with_gpus};

/// `hold NAME OPTIONS...` keeps a lease until the file `NAME-over` exists. It returns once it has the lease.
const HOLD: &str =
    r#"hold() { gpu-pool "${@:2}" --lease -- sh -c "touch $1; await $1-over" > /dev/null & await $1; }"#;

#[test]
fn a_job_gets_the_closest_devices_that_are_free() {
    let sandbox = sandbox_with_gpus(4);
    let rows = "GPU0\t X \tSYS\tNV4\tPHB\t0-7\nGPU1\tSYS\t X \tSYS\tNV2\t8-15\nGPU2\tNV4\tSYS\t X \tSYS\t0-7\nGPU3\tPHB\tNV2\tSYS\t X \t8-15\n";
    sandbox.write(
        "topology",
        format!("\t\x1b[4mGPU0\tGPU1\tGPU2\tGPU3\tCPU Affinity\x1b[0m\n{rows}\nLegend:\n"),
    );
    let job = "gpu-pool --gpus 2 <<< 'echo $GPU_POOL_DEVICE $CUDA_VISIBLE_DEVICES'";
    let line = format!(
        "{HOLD}; {job}; hold a --devices cuda:2; {job}; hold b --devices cuda:1; {job}; touch a-over b-over; wait"
    );
    sandbox
        .sh(&line)
        .prints("cuda:0,2 GPU-0000,GPU-0002\ncuda:1,3 GPU-0001,GPU-0003\ncuda:0,3 GPU-0000,GPU-0003\n");
}

#[test]
fn groups_run_side_by_side_and_are_of_one_kind() {
    let sandbox = sandbox_with_gpus(3);
    sandbox.script("job", "read -r me; touch $me; await a; await b; echo $GPU_POOL_DEVICE");
    sandbox
        .sh("printf 'a\\nb\\n' | gpu-pool --devices cuda,cpu:3,1,2 --gpus 2 -- ./job | sort")
        .ok()
        .prints("cpu:1,3\ncuda:0,1\n");
    sandbox
        .sh("gpu-pool --devices cuda,cpu:0-2 --gpus 4")
        .refuses("needs 4 devices of one kind, and this pool has 3");
    sandbox.sh("gpu-pool --gpus 2 --slots 2").refuses("--slots");
}

#[test]
fn a_job_starts_with_all_its_devices_or_not_at_all() {
    let line = format!(
        "{HOLD}; hold a --devices cpu:1
        gpu-pool --devices cpu:0-1 --gpus 2 --wait 0.2 <<< 'echo ran'; echo $?; is-free cpu:0 && echo free
        gpu-pool --devices cpu:0-1 --gpus 2 --lease -- sh -c 'is-free cpu:0 || is-free cpu:1 || echo both' &
        touch a-over; wait"
    );
    sandbox()
        .sh(&line)
        .prints("2\nfree\nboth\n")
        .says("gave up waiting for 2 devices after 0.2 s: cpu:1 is held by");
}

#[test]
fn a_stream_of_small_jobs_does_not_starve_a_large_one() {
    let sandbox = sandbox();
    // The streams end only when the large job has run.
    let line = "stream() { yes 'touch began; sleep 0.02' | head -n 1000000 | gpu-pool --devices cpu:0-7 --gpus $1 --owner $large 2> /dev/null; }
        (await began; timeout 50 gpu-pool --devices cpu:7,6,5,4,3,2,1,0 --gpus 8 --repeat 3 <<< 'echo $GPU_POOL_DEVICE') & large=$!
        stream 1 & stream 1 & stream 2 & wait";
    sandbox.sh(line).prints(&"cpu:0,1,2,3,4,5,6,7\n".repeat(3));
}

#[test]
fn a_reservation_gives_way_to_a_job_that_a_holder_waits_for() {
    let line = format!(
        "{HOLD}; hold a --devices cpu:1
        gpu-pool --devices cpu:0-1 --gpus 2 <<< 'echo large' &
        $FIXTURES/wait-until sh -c 'gpu-pool --devices cpu:0 --status | grep -q \"waits for 2 devices\"'
        gpu-pool --devices cpu:0 <<< 'echo small'; touch a-over; wait"
    );
    sandbox().sh(&line).prints("small\nlarge\n").says("waiting for 2 devices: cpu:1 is held by");
}

#[test]
fn an_inner_pool_shares_out_the_jobs_devices() {
    let sandbox = sandbox_with_gpus(4);
    sandbox.script(
        "job",
        "read -r me; touch $me; await a; await b; echo $GPU_POOL_DEVICE $CUDA_VISIBLE_DEVICES",
    );
    sandbox.script(
        "outer",
        "printf 'a\\nb\\n' | gpu-pool -- ./job | sort; gpu-pool --gpus 2 -- ./job <<< a; gpu-pool --gpus 3",
    );
    let run = sandbox.sh("gpu-pool --devices cuda:1,3 --gpus 2 --lease -- ./outer");
    run.refuses("this pool has 2").prints("cuda:1 GPU-0001\ncuda:3 GPU-0003\ncuda:1,3 GPU-0001,GPU-0003\n");
}

#[test]
fn every_device_of_a_job_is_watched() {
    let sandbox = sandbox_with_gpus(2);
    sandbox.write("gpu/GPU-0001/reasons", "32").write("gpu/GPU-0001/clock", "900");
    let run = sandbox.sh(". ./gpus; gpu-pool --gpus 2 -- drv-run <<< looked").ok();
    assert_eq!(run.rows("device sm_clock_mhz disturbed"), ["cuda:0,1 900 thermal slowdown"]);
}
