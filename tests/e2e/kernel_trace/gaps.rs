//! A trace that is not whole is never ok, says why, and keeps what it has.

use super::{launches, sandbox, sums};
use crate::support::{Run, Sandbox};

/// Waits until a report in `$TMPDIR` holds a kernel.
pub const AWAIT_FLUSH: &str = "$FIXTURES/wait-until sh -c 'grep -qs ^kernel $TMPDIR/*/*.report'";

#[track_caller]
fn assert_not_whole(sandbox: &Sandbox, command: &str, status: &str, reason: &str) -> Run {
    let run =
        sandbox.sh(&format!("mkdir -p tmp; TMPDIR=$PWD/tmp kernel-trace -- {command}")).exits(1).says(reason);
    let rows = run.rows("status error");
    assert!(rows.iter().all(|row| row.starts_with(status) && row.contains(reason)), "{rows:?}");
    assert_eq!(run.rows("part").last().unwrap(), "gpu");
    run
}

#[test]
fn lost_and_untimed_records_are_counted() {
    let sandbox = sandbox();
    for (words, reason) in [
        ("dropped b=1x4", "had 4 records that CUPTI dropped"),
        ("untimed b=1x2", "had 2 launches without timestamps"),
        ("endless b=1", "had 1 launches without timestamps"),
        ("untimed copy:pinned:device:8=1", "had 1 launches without timestamps"),
        ("condition capture replay:1", "a graph with conditional nodes or for launch by the GPU"),
        ("instantiate:4 capture replay:1", "a graph with conditional nodes or for launch by the GPU"),
        ("fork b=1 join", "was forked after its parent had started CUDA"),
    ] {
        let run = assert_not_whole(&sandbox, &format!("gpu-program a=1x3 {words}"), "incomplete", reason);
        assert_eq!(launches(&run), ["a 3", "- 3"]);
    }
}

#[test]
fn a_process_that_ends_unannounced_keeps_what_was_flushed() {
    let sandbox = sandbox();
    sandbox.script("bin/await-flush", AWAIT_FLUSH);
    for (command, status) in [
        ("gpu-program a=1x3 sh:await-flush raw-exit", "incomplete"),
        ("gpu-program fork a=1x3 sh:await-flush kill:9 join", "incomplete"),
        ("gpu-program a=1x3 sh:await-flush kill:1", "crashed killed by SIGHUP"),
    ] {
        let run = assert_not_whole(&sandbox, command, status, "ended before its last kernels were collected");
        assert_eq!(launches(&run), ["a 3", "- 3"]);
    }
}

#[test]
fn another_profiler_is_noticed_whenever_it_starts() {
    let sandbox = sandbox();
    sandbox.script("bin/await-flush", AWAIT_FLUSH);
    for words in [
        "profiler a=1",
        "a=1 profiler a=1",
        "a=1 sh:await-flush profiler a=1",
        "a=1 sh:await-flush profiler copy:pinned:device:8=1",
        "capture a=1 replay:1 sh:await-flush profiler replay:1",
    ] {
        let command = format!("env LD_LIBRARY_PATH=$PWD/lib gpu-program {words}");
        assert_not_whole(&sandbox, &command, "incomplete", "another profiler");
    }
}

#[test]
fn a_run_without_a_kernel_is_not_ok() {
    let sandbox = sandbox();
    assert_not_whole(&sandbox, "true", "incomplete", "no process started CUDA");
    assert_not_whole(&sandbox, "gpu-program init", "incomplete", "no kernel was launched");
}

#[test]
fn a_program_that_fails_keeps_its_kernels_and_its_status() {
    let sandbox = sandbox();
    let run = assert_not_whole(&sandbox, "gpu-program a=1 exit:3", "failed", "exit status 3");
    assert_eq!(sums(&run, "launches exit"), ["1 3", "1 3"]);
    assert_not_whole(&sandbox, "./absent", "failed", "cannot run ./absent");
}

#[test]
fn a_process_that_outlives_the_command_is_stopped_and_named() {
    let sandbox = sandbox();
    sandbox.script("bin/job", &format!("gpu-program a=1 pause & echo $! >pid; {AWAIT_FLUSH}"));
    let run = assert_not_whole(&sandbox, "job", "incomplete", "was still running when the command ended");
    assert_eq!(launches(&run), ["a 1", "- 1"]);
    sandbox.sh("test -d /proc/$(<pid)").exits(1);
    // One that never used the GPU takes nothing from the trace.
    sandbox.sh("kernel-trace -- sh -c 'sleep 1000 & gpu-program a=1'").ok();
}

#[test]
fn a_signal_to_the_tracer_still_gives_records() {
    let sandbox = sandbox();
    let line = format!(
        "mkdir tmp; export TMPDIR=$PWD/tmp; kernel-trace -- gpu-program a=1 pause & {AWAIT_FLUSH}; kill $!; wait $!"
    );
    assert_eq!(sums(&sandbox.sh(&line).exits(143), "launches status"), ["1 timeout", "1 timeout"]);
    sandbox.sh("ls -A tmp").prints("");
}
