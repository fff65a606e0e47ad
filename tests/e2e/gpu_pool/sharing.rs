//! A machine that others use too: who holds what, bounded waits, outsiders, cleaners and lost GPUs.

use super::{sandbox, sandbox_with_gpus};

#[test]
fn the_status_and_a_waiting_pool_name_the_holder() {
    let sandbox = sandbox();
    let line = "gpu-pool --devices cpu:1 -- sh <<< 'touch held; await over' & pool=$!; await held
        gpu-pool --devices cpu:0-1 --status; echo $pool $(id -un) > who
        gpu-pool --devices cpu:1 --wait 0 <<< 'echo ran' || gpu-pool --devices cpu:1 --wait 0.1 --lease -- echo ran
        status=$?; touch over; wait; gpu-pool --devices cpu:1 --status; exit $status";
    let run = sandbox.sh(line).refuses("gave up waiting");
    let who = sandbox.read("who");
    let (pid, user) = who.trim().split_once(' ').unwrap();
    let held = format!("cpu:1 true {user} {pid} sh <<< 'touch held; await over'");
    assert_eq!(run.rows("device leased user pid command"), ["cpu:0 false - - -", &held, "cpu:1 false - - -"]);
    assert!(run.rows("since")[1].ends_with('Z'));
    run.says(&format!("after 0 s: cpu:1 is held by {user} (process {pid}, since 2")).says("after 0.1 s");
}

#[test]
fn a_bounded_wait_is_no_bound_on_jobs_or_input() {
    let line = "{ echo 'sleep 0.3'; echo 'echo a'; sleep 0.6; echo 'echo b'; } | gpu-pool --devices cpu:0 --wait 0 --repeat 2";
    sandbox().sh(line).ok().prints("a\nb\na\nb\n");
}

#[test]
fn another_programs_flock_is_a_lease() {
    let line = "gpu-pool --devices cpu:0-1; flock .locks/cpu-1.lock sh -c 'touch held; await over' & await held
        gpu-pool --devices cpu:1 --status; gpu-pool --devices cpu:0-1 --gpus 2 --wait 0 <<< true; touch over; wait";
    let run = sandbox().sh(line).says("cpu:1 is held by another program");
    assert_eq!(run.rows("leased"), ["true"]);
}

#[test]
fn a_note_of_version_1_is_read() {
    let line = "gpu-pool --devices cpu:0 --lease -- sh -c '
        cp $FIXTURES/leases/holder-1 .locks/.cpu-0.holder-$(id -u); gpu-pool --devices cpu:0 --status'";
    assert_eq!(sandbox().sh(line).ok().rows("pid command since"), ["4321 ./bench 2026-01-02T03:04:05.678Z"]);
}

#[test]
fn a_lease_outlives_its_file_its_folder_and_its_pool() {
    for (holder, harm) in [
        ("--lease -- sh job", "rm .locks/*"),
        ("<<< 'sh job'", "rm -r .locks"),
        ("--gpus 2 --lease -- sh job", "rm -r .locks; kill -KILL $!"),
    ] {
        let sandbox = sandbox();
        sandbox.write("job", "touch held; await over; rm held");
        let line = format!(
            "gpu-pool --devices cpu:0{} {holder} & await held; {harm}
            gpu-pool --devices cpu:0 --status; gpu-pool --devices cpu:0 --wait 0 --lease -- true && exit 1
            gpu-pool --devices cpu:0 --wait 0 <<< true && exit 1
            touch over; gpu-pool --devices cpu:0 <<< 'test ! -e held'",
            if holder.contains("--gpus") { ",1" } else { "" }
        );
        assert_eq!(sandbox.sh(&line).ok().rows("leased"), ["true"], "{holder}");
    }
}

#[test]
fn an_idle_pool_leaves_alone_the_devices_on_which_others_compute() {
    let sandbox = sandbox_with_gpus(3);
    sandbox.write("gpu/GPU-0000/processes", "5000001 80");
    let pool = ". ./gpus; gpu-pool --idle";
    let job = "<<< 'echo $GPU_POOL_DEVICE'";
    sandbox.sh(&format!("{pool} --devices cuda:0,2 --repeat 2 {job}")).ok().prints("cuda:2\ncuda:2\n");
    sandbox.sh(&format!("{pool} --gpus 2 {job}")).ok().prints("cuda:1,2\n");
    sandbox.sh(&format!("{pool} --lease -- printenv GPU_POOL_DEVICE")).ok().prints("cuda:1\n");
    let run = sandbox.sh(&format!("{pool} --gpus 3 --wait 0.2 {job}"));
    run.refuses("a process outside the pools computes on cuda:0").prints("");
    // The outsider stops working, and stays.
    let line = format!(
        "{pool} --devices cuda:0 {job} 2> err & $FIXTURES/wait-until grep -q waiting err
        echo stopped; echo 5000001 0 > gpu/GPU-0000/processes; wait $!"
    );
    sandbox.sh(&line).ok().prints("stopped\ncuda:0\n");
    sandbox
        .sh(&format!("GPUPIPE_WATCH=off gpu-pool --idle {job}"))
        .refuses("cannot tell who computes on cuda:0");
}

#[test]
fn a_lost_gpu_leaves_the_others_their_places() {
    let sandbox = sandbox();
    let job = "--lease -- printenv GPU_POOL_DEVICE CUDA_VISIBLE_DEVICES";
    for stream in [1, 2] {
        let listing = format!(
            "echo 'GPU 0: Made-up (UUID: GPU-0000)'
            echo 'Unable to determine the device handle for GPU1: 0000:41:00.0: Unknown Error' >&{stream}
            echo 'GPU 2: Made-up (UUID: GPU-0002)'; exit 15"
        );
        sandbox.script("bin/nvidia-smi", &listing);
        assert_eq!(
            sandbox.sh("gpu-pool --list").ok().says("has lost cuda:1").rows("device"),
            ["cuda:0", "cuda:2"]
        );
        for choice in [
            "GPU_POOL_DEVICES=cuda:1-2",
            "CUDA_VISIBLE_DEVICES=1,2",
            "CUDA_VISIBLE_DEVICES=GPU-0001,GPU-0002",
        ] {
            sandbox.sh(&format!("{choice} gpu-pool {job}")).ok().prints("cuda:2\nGPU-0002\n");
        }
        sandbox.sh(&format!("gpu-pool --devices cuda:1 {job}")).refuses("has lost cuda:1");
    }
}

#[test]
fn a_machine_with_gpus_never_falls_back_to_the_cpu() {
    let sandbox = sandbox_with_gpus(1);
    sandbox.sh("CUDA_VISIBLE_DEVICES= gpu-pool <<< 'echo ran'").refuses("this machine has GPUs").prints("");
    for failure in [
        "echo 'Driver/library version mismatch'; exit 18",
        "echo 'Unable to determine the device handle'; exit 15",
    ] {
        sandbox.script("bin/nvidia-smi", failure);
        sandbox.sh("gpu-pool <<< 'echo ran'").refuses("none can be used (nvidia-smi failed").prints("");
    }
    sandbox.sh("gpu-pool --devices cpu <<< 'echo ran'").ok().prints("ran\n");
}

#[test]
fn without_gpus_timing_takes_the_cpu_slots_of_one_job() {
    let sandbox = sandbox();
    if !sandbox.has("a machine without GPUs", "gpu-pool --list | grep -q cpu:") {
        return;
    }
    let pool = "gpu-pool --devices timing --repeat 3 <<< 'echo $GPU_POOL_DEVICE'";
    sandbox.sh(pool).ok().prints(&"cpu:0\n".repeat(3)).says("timing one job at a time on the CPU");
    sandbox.sh(&format!("{pool} --gpus 3")).ok().prints(&"cpu:0,1,2\n".repeat(3));
    let nested = sandbox.sh(&format!("gpu-pool --devices cpu:5 --lease -- {pool}")).ok();
    assert_eq!(nested.prints(&"cpu:5\n".repeat(3)).stderr, "");
}

#[test]
fn timing_takes_every_gpu() {
    let run = sandbox_with_gpus(2).sh("gpu-pool --devices timing --list").ok();
    assert_eq!(run.rows("device"), ["cuda:0", "cuda:1"]);
}

#[test]
fn without_gpus_a_flow_times_one_job_at_a_time_and_says_so_once() {
    let sandbox = sandbox();
    if !sandbox.has("a machine without GPUs", "gpu-pool --list | grep -q cpu:") {
        return;
    }
    sandbox.write("rocm/share/miopen/perf_models/m", "./bin/MIOpenDriver conv -F 1\n");
    sandbox.script("rocm/bin/MIOpenDriver", "echo 'GPU Kernel Time Forward Conv. Elapsed: 1 ms (average)'");
    let run =
        sandbox.sh("miopen-perf --filename m --install_path rocm --repeat 6 >&2; cat perf_results/m.jsonl");
    assert_eq!(run.stderr.matches("no GPU found").count(), 1, "{}", run.stderr);
    assert_eq!(run.rows("device"), ["cpu:0"; 6]);
}
