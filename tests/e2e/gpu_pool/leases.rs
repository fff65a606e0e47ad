//! Who has a device, and when.

use super::sandbox;

/// A job that fails if another is on its device. Its sleep only makes such a fault easier to catch.
const ALONE: &str = "mkdir $GPU_POOL_DEVICE && sleep 0.02 && rmdir $GPU_POOL_DEVICE && echo done";

#[test]
fn pools_and_leases_never_share_a_device() {
    let sandbox = sandbox();
    sandbox.script("job", ALONE).write("in", "./job\n".repeat(8));
    let line = "{ gpu-pool --devices cpu:0-1 < in & gpu-pool --devices cpu:1,0 < in & gpu-pool --devices cpu:1 < in &
        for _ in 1 2 3; do gpu-pool --devices cpu:0-1 --lease -- ./job & done; wait; } | cat";
    sandbox.sh(line).prints(&"done\n".repeat(27));
}

#[test]
fn a_pool_works_around_a_device_that_another_holds() {
    let line = "gpu-pool --devices cpu:0 --lease -- sh -c 'touch held; await over' & await held
        echo 'echo $GPU_POOL_DEVICE' | gpu-pool --devices cpu:0-1 --repeat 2
        gpu-pool --devices cpu:0-1 --lease -- printenv GPU_POOL_DEVICE
        touch over; wait $!";
    sandbox().sh(line).ok().prints("cpu:1\ncpu:1\ncpu:1\n");
}

#[test]
fn a_pool_that_waits_for_input_holds_no_device() {
    let line = "{ echo echo first; $FIXTURES/wait-until test -s out; $FIXTURES/wait-until is-free cpu:0; } |
        gpu-pool --devices cpu:0 > out";
    sandbox().sh(line).ok();
}

#[test]
fn slots_share_a_device_within_one_pool_only() {
    let sandbox = sandbox();
    sandbox.script(
        "job",
        "read -r me; touch $me; await a; await b; await c; is-free cpu:0 || echo $GPU_POOL_DEVICE",
    );
    let run =
        sandbox.sh("printf 'a\\nb\\nc\\n' | gpu-pool --devices cpu:0 --slots 3 -- ./job && is-free cpu:0");
    assert_eq!(run.ok().prints("cpu:0\ncpu:0\ncpu:0\n").stderr, "");
}

#[test]
fn inner_pools_reuse_the_jobs_lease_and_take_turns() {
    let sandbox = sandbox();
    sandbox.script("job", ALONE).write("in", "./job\n".repeat(3));
    sandbox.script(
        "outer",
        "gpu-pool --devices cpu < in & gpu-pool < in & gpu-pool --lease -- gpu-pool < in & wait",
    );
    sandbox.sh("echo ./outer | GPU_POOL_DEVICES=cpu:5 gpu-pool").ok().prints(&"done\n".repeat(9));
}

#[test]
fn an_inner_pool_leases_anew_what_the_outer_does_not_hold() {
    let sandbox = sandbox();
    let inner = "gpu-pool --devices cpu:1 --lease -- sh -c 'is-free cpu:1 || echo $GPU_POOL_DEVICE'";
    sandbox.sh(&format!("gpu-pool --devices cpu:0 --lease -- {inner}")).ok().prints("cpu:1\n");
    // The variable of a job that is over.
    let stale = "export GPU_POOL_LEASES=$(gpu-pool --devices cpu:1 --lease -- printenv GPU_POOL_LEASES)";
    sandbox.sh(&format!("{stale}; {inner}")).ok().prints("cpu:1\n");
}

#[test]
fn a_lease_passes_stdio_and_status_through() {
    let sandbox = sandbox();
    let lease = "gpu-pool --devices cpu:0 --lease";
    sandbox
        .sh(&format!("printf in | {lease} -- sh -c 'cat; echo err >&2; exit 7'"))
        .exits(7)
        .prints("in")
        .says("err");
    sandbox.sh(&format!("{lease} -- sh -c 'kill -KILL $$'")).exits(137);
    sandbox.sh(&format!("{lease} --timeout 0.1 -- sleep 100")).exits(124).says("timed out after 0.1 s");
    sandbox.sh(lease).refuses("<COMMAND>");
}

#[test]
fn a_lock_file_that_was_cleaned_away_is_made_again() {
    let sandbox = sandbox();
    sandbox.write("in", "rm -r \"$GPU_POOL_LOCK_DIR\"\nis-free cpu:0 || ls \"$GPU_POOL_LOCK_DIR\"\n");
    sandbox.sh("gpu-pool --devices cpu:0 < in").ok().shows("cpu-0.lock");
}

#[test]
fn other_users_can_take_the_locks_whatever_the_umask() {
    let line = "umask 077; gpu-pool --devices cpu:0 --lease -- true && stat -c %a .locks .locks/*";
    sandbox().sh(line).ok().prints("1777\n644\n644\n");
}
