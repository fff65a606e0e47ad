//! How `log-parse` ends when its output cannot be written.

use crate::support::Sandbox;

const PASSED: &str = "BenchmarkA 10 5 ns/op\n";
const FAILED: &str = "--- FAIL: BenchmarkB\n";

/// The exit status of `log-parse ARGUMENTS`, whose reader has left before it starts.
fn status_without_reader(log: &str, arguments: &str) -> i32 {
    let sandbox = Sandbox::new();
    sandbox.write("run.log", log);
    // The pipe is opened for reading and writing, then for writing, and the first descriptor is closed.
    sandbox.sh(&format!("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; log-parse {arguments} >&4")).status
}

#[test]
fn strict_keeps_a_failure_when_the_reader_has_left() {
    assert_eq!(status_without_reader(FAILED, "--strict run.log"), 1);
    let run = r#"{"case":"a","status":"failed","log":""}"#;
    assert_eq!(status_without_reader(run, "--strict run.log"), 1);
}

#[test]
fn strict_does_not_pass_a_log_that_it_could_not_finish() {
    assert_eq!(status_without_reader(&format!("{PASSED}{FAILED}"), "--strict run.log"), 2);
}

#[test]
fn a_bad_input_is_exit_2_when_the_reader_has_left() {
    assert_eq!(status_without_reader(PASSED, "missing.log run.log"), 2);
    assert_eq!(status_without_reader(FAILED, "--strict missing.log run.log"), 2);
}

#[test]
fn without_strict_a_reader_may_leave() {
    assert_eq!(status_without_reader(FAILED, "run.log"), 0);
}

#[test]
fn a_full_disk_is_exit_2() {
    let sandbox = Sandbox::new();
    sandbox.write("run.log", format!("{FAILED}./bin/MIOpenDriver conv -n 8\n"));
    for options in ["", "--strict", "--commands"] {
        sandbox.sh(&format!("log-parse {options} run.log > /dev/full")).refuses("No space left");
    }
}
