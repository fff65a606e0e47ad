//! gpu-pool, on CPU slots. `devices` has the vendors' listings and masks.

mod cleanup;
mod faults;
mod groups;
mod health;
mod jobs;
mod journal;
mod leases;
mod resume;
mod sharing;
mod slurm;
mod trouble;
mod watch;

use crate::support::Sandbox;

/// A sandbox with three commands. `await FILE` waits for that file. `is-free SLOT` probes a CPU slot's lock.
/// `feed` passes its input on to a pool, and makes the file `fed` once the pool has read all of it.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("bin/await", r#"exec "$FIXTURES/wait-until" test -e "$1""#);
    sandbox.script("bin/is-free", r#"exec flock -n "$GPU_POOL_LOCK_DIR/${1/:/-}.lock" true"#);
    // The comments are more than the pipe and the pool's buffer hold together.
    sandbox.script("bin/feed", r"cat; printf '#%09999d\n' {1..200}; touch fed");
    sandbox
}

/// A sandbox with this many NVIDIA GPUs, named GPU-0000 and so on. After `. ./gpus`, the files in `gpu/` are what
/// the stand-in for NVML reports. `looked` waits until a pool has read them.
fn sandbox_with_gpus(count: usize) -> Sandbox {
    let sandbox = sandbox();
    let listing =
        format!(r#"for i in $(seq 0 {}); do echo "GPU $i: Made-up (UUID: GPU-000$i)"; done"#, count - 1);
    sandbox.script("bin/nvidia-smi", &format!("[[ $1 = -L ]] || exec cat topology\n{listing}"));
    sandbox.script(
        "bin/looked",
        r#"n=$(($(wc -c < gpu/looks) + 2)); exec "$FIXTURES/wait-until" sh -c "test \$(wc -c < gpu/looks) -ge $n""#,
    );
    sandbox.write("gpus", "export LD_LIBRARY_PATH=$PWD/lib FAKE_NVML=$PWD/gpu").write("gpu/looks", "");
    sandbox.sh("mkdir lib && cc -shared -fPIC -o lib/libnvidia-ml.so.1 $FIXTURES/watch/nvml.c").ok();
    sandbox
}

/// A sandbox in which the command `use-device` fails on the device `broken` and succeeds on any other.
///
/// The devices wait for each other, so that neither gets through the queue alone however the machine schedules
/// them. For that, the pool must read from `feed` and write its messages to the file `err`.
fn sandbox_with_broken_device(broken: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("on-broken", "").write("on-sound", "");
    let use_device = format!(
        r#"[[ -e fed ]] || await fed
        if [[ $GPU_POOL_HOST$GPU_POOL_DEVICE = {broken} ]]; then
            echo >> on-broken
            "$FIXTURES/wait-until" sh -c 'test $(wc -l < on-sound) -ge $(wc -l < on-broken)'
            exit 1
        fi
        echo >> on-sound
        # The pool may itself keep the broken device waiting for this job, so the job gives way only for a while.
        for _ in {{1..20}}; do
            mapfile sound < on-sound; mapfile broken < on-broken
            if [[ $(< err) = *'set aside'* ]] || ((${{#sound[@]}} <= 4 * ${{#broken[@]}})); then break; fi
            sleep 0.1
        done"#
    );
    sandbox.script("bin/use-device", &use_device);
    sandbox
}
