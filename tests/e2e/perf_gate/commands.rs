//! Two commands, compared with no flag.

use crate::support::Sandbox;

/// The wall times are real, so these gates accept any difference.
const GATE: &str = "perf-gate --tolerance 1e9 --samples 2 --max-samples 2";

#[test]
fn commands_that_print_no_result_are_warmed_up_prepared_and_timed_whole() {
    let sandbox = Sandbox::new();
    let gate = format!("{GATE} --prepare 'printf p >>runs' 'printf o >>runs' 'printf n >>runs'");
    let run = sandbox
        .sh(&gate)
        .ok()
        .shows("old: printf o >>runs")
        .shows("[wall time]")
        .shows("\npeak memory: old ");
    assert!(run.stdout.lines().last().unwrap().contains(" times as ") && !run.stderr.contains("no result"));
    assert_eq!(sandbox.read("runs"), "popn".to_owned() + "popn" + "pnpo");
    sandbox.sh(&format!("{gate} --resume")).ok();
    assert_eq!(sandbox.read("runs").len(), 12);
}

#[test]
fn commands_that_print_results_are_compared_by_those() {
    Sandbox::new()
        .sh("perf-gate 'echo BenchmarkK 1 108 ns/op' 'echo BenchmarkK 1 100 ns/op'")
        .ok()
        .shows("command [BenchmarkK]")
        .shows("new is 1.080 times as fast");
}

#[test]
fn if_only_one_prints_results_both_are_timed_whole() {
    Sandbox::new().sh(&format!("{GATE} 'echo BenchmarkK 1 1 ns/op' true")).ok().shows("[wall time]");
}

#[test]
fn each_run_has_its_own_peak_memory() {
    let sandbox = Sandbox::new();
    let gate = format!("{GATE} --metric peak_mib 'dd if=/dev/zero of=/dev/null bs=100M count=1' true");
    sandbox.sh(&gate).ok();
    let peaks = sandbox.sh("cat perf-gate-out/samples.jsonl").records();
    for record in peaks {
        assert_eq!(record["peak_mib"].as_f64().unwrap() > 100.0, record["build"] == "old", "{record}");
        assert!(record["user_ms"].is_number());
    }
}

#[test]
fn a_command_or_a_preparation_that_fails_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("{GATE} true 'exit 3'")).exits(1).shows("exit status 3");
    sandbox.sh(&format!("{GATE} 'ls absent' true")).refuses("cannot access 'absent'");
    sandbox.sh(&format!("{GATE} --prepare 'echo no room; false' true true")).refuses("--prepare failed");
}
