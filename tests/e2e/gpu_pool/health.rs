//! A faulty device is set aside. The rules that depend on time are tested in the pool's scheduler, on a simulated
//! clock.

use super::sandbox_with_broken_device;

const NOTICE: &str = "cpu:1 is set aside";

#[test]
fn a_device_that_fails_at_once_does_not_use_up_the_queue() {
    let sandbox = sandbox_with_broken_device("cpu:1");
    sandbox.script("job", "use-device && cat");
    sandbox
        .sh("seq 60 | feed | gpu-pool --devices cpu:0-1 --retries 1 -- ./job 2> err | sort -n | cmp - <(seq 60)")
        .ok();
    assert!(sandbox.read("err").contains(NOTICE));
}

#[test]
fn the_jobs_that_a_faulty_device_failed_run_again_and_the_journal_gives_their_second_result() {
    let sandbox = sandbox_with_broken_device("cpu:1");
    let line = "seq 60 | feed | gpu-pool --devices cpu:0-1 --journal j --keep-order -- ./job 2> err | cmp - <(seq 60)";
    sandbox.script("job", "use-device && tee -a ran").sh(line).ok();
    assert!(sandbox.read("err").contains(NOTICE));
    sandbox.sh(&format!("{line} && wc -l <ran")).prints("60\n");
}

#[test]
fn failed_records_count_although_drv_run_exits_0() {
    let sandbox = sandbox_with_broken_device("cpu:1");
    let run =
        sandbox.sh("seq -f 'use-device %g' 60 | feed | gpu-pool --devices cpu:0-1 -- drv-run 2> err").ok();
    assert_eq!(run.rows("exit"), ["0"; 60]);
    assert!(sandbox.read("err").contains(NOTICE));
}

#[test]
fn jobs_that_fail_everywhere_are_each_printed_once_and_set_no_device_aside() {
    let sandbox = super::sandbox();
    sandbox.script("job", "read -r n; echo $n; ((n <= 10 || n >= 40))");
    let run = sandbox.sh("seq 60 | gpu-pool --devices cpu:0-2 --keep-order -- ./job | cmp - <(seq 60)");
    let run = run.exits(1).prints("").says("29 of 60 jobs failed");
    assert!(!run.stderr.contains("set aside") && !run.stderr.contains("cmp:"), "{}", run.stderr);
}
