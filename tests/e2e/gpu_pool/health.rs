//! Setting a faulty device aside, and only that.

use super::sandbox;

const NOTICE: &str = "cpu:1 is set aside";

#[test]
fn a_device_that_fails_at_once_does_not_use_up_the_queue() {
    let sandbox = sandbox();
    sandbox.script("job", "[[ $GPU_POOL_DEVICE != cpu:1 ]] && sleep 0.03 && cat");
    let pool = "seq 60 | gpu-pool --devices cpu:0-1";
    sandbox.sh(&format!("{pool} --retries 1 -- ./job | sort -n | cmp - <(seq 60)")).ok().says(NOTICE);
    // What it failed runs again, and the journal gives the second result.
    let flow = format!("{pool} --journal j --keep-order -- ./job | cmp - <(seq 60)");
    sandbox.sh(&flow).ok().says(NOTICE);
    sandbox.script("job", "exit 1").sh(&flow).ok();
}

#[test]
fn failed_records_count_although_drv_run_exits_0() {
    let sandbox = sandbox();
    sandbox.script("bin/bench", "[[ $GPU_POOL_DEVICE != cpu:1 ]] && sleep 0.03");
    let run = sandbox.sh("seq -f 'bench %g' 40 | gpu-pool --devices cpu:0-1 -- drv-run").ok().says(NOTICE);
    assert_eq!(run.rows("exit"), ["0"; 40]);
}

#[test]
fn jobs_that_fail_everywhere_set_no_device_aside() {
    for (devices, fails) in [("0", "1"), ("0-2", "1"), ("0-1", "n % 2"), ("0-2", "n > 10 && n < 40")] {
        let sandbox = sandbox();
        sandbox.script("job", &format!("read -r n; echo $n; (({fails})) && exit 1; sleep 0.02"));
        let run = sandbox.sh(&format!("seq 60 | gpu-pool --devices cpu:{devices} -- ./job")).exits(1);
        assert!(!run.stderr.contains("set aside"), "{fails}: {}", run.stderr);
        assert_eq!(run.stdout.lines().count(), 60);
    }
}
