//! How many evaluations run at once.

use super::sandbox;
use crate::support::Sandbox;

/// Ends only once both workers have got this far, so it needs two at once.
const MEET: &str = "touch at-$TUNE_WORKER; until [ -e at-0 ] && [ -e at-1 ]; do sleep 0.01; done";
/// Fails if another evaluation is under way.
const ALONE: &str = "mkdir busy && sleep 0.05 && rmdir busy";

fn with_worker(start: &str, body: &str) -> Sandbox {
    let sandbox = sandbox();
    let script = format!("echo $TUNE_WORKER >>starts; {start}\nwhile read -r _; do {body} && echo 1; done");
    sandbox.script("bin/worker", &script);
    sandbox
}

#[test]
fn workers_that_take_the_lock_use_the_cores() {
    if std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1) {
        with_worker(": <$TUNE_LOCK", MEET).sh("tune-search tiny.csv --serve -- worker").ok();
    }
}

#[test]
fn other_commands_run_one_at_a_time_unless_they_take_turns_and_jobs_are_asked_for() {
    for options in ["", "--serve", "--jobs 3", "--serve --jobs 3"] {
        let sandbox = with_worker("", ALONE);
        let run = sandbox.sh(&format!("tune-search tiny.csv --confirm 0 {options} -- worker")).ok();
        assert_eq!(run.rows("status"), ["ok"; 3]);
        assert_eq!(run.stderr.contains("one at a time"), options.contains("jobs"), "{options}");
    }
    let sandbox = with_worker("flock $TUNE_LOCK true", ALONE);
    assert_eq!(sandbox.sh("tune-search tiny.csv --confirm 0 -- worker").ok().rows("status"), ["ok"; 3]);
    for start in ["flock $TUNE_LOCK true", "gpu-pool --devices cpu --lease -- true </dev/null"] {
        with_worker(start, MEET).sh("tune-search tiny.csv --jobs 2 -- worker").ok();
    }
}

#[test]
fn a_worker_with_a_lease_of_its_own_keeps_none_waiting() {
    let sandbox = with_worker(": <$TUNE_LOCK", "true");
    let tune = "tune-search tiny.csv --serve $JOBS -- gpu-pool --devices cpu --lease -- worker";
    sandbox.sh(tune).ok();
    assert_eq!(sandbox.read("starts"), "0\n");
    sandbox.sh(&format!("JOBS='--jobs 3'; {tune}")).ok();
}
