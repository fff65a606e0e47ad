//! A run is resumed only while all that it measures is the same, and no result is lost on the way.

use super::{Flow, MIOPEN_PERF, ON_CPU, PERF_GATE, RESUMABLE, ROCPRIM_TUNE, sandbox};
use crate::support::Sandbox;

/// `rebuild FILE` changes a file's last line, and keeps its size, its inode and its time.
const REBUILD: &str = r#"rebuild() {
    touch -r "$1" stamp && printf '#' | dd of="$1" bs=1 seek=$(($(stat -Lc %s "$1") - 1)) conv=notrunc status=none &&
        touch -r stamp "$1"
};"#;

/// Resumes `flow`, which must measure nothing again.
#[track_caller]
fn replays(sandbox: &Sandbox, flow: &str) {
    let runs = sandbox.read("runs");
    sandbox.sh(&format!("{ON_CPU} {flow} --resume")).ok();
    assert_eq!(sandbox.read("runs"), runs, "{flow}");
}

/// Rebuilds `file` and expects a refusal that names it. Then puts the earlier file back.
#[track_caller]
fn sees_rebuild(sandbox: &Sandbox, flow: &str, file: &str) {
    let name = file.rsplit('/').next().unwrap();
    let run =
        sandbox.sh(&format!("{ON_CPU} {REBUILD} cp '{file}' kept && rebuild '{file}' && {flow} --resume"));
    run.refuses(&format!("{name} is different"));
    sandbox.sh(&format!("cat kept >'{file}'")).ok();
}

#[test]
fn every_flow_refuses_a_rebuild_and_keeps_its_results() {
    for Flow { command, program, result } in RESUMABLE {
        let sandbox = sandbox();
        sandbox.sh(&format!("{ON_CPU} {command}")).ok();
        let before = sandbox.read(result);
        sees_rebuild(&sandbox, command, program);
        assert_eq!(sandbox.read(result), before, "{command}");
        // The same bytes, written again, are the same program.
        replays(&sandbox, command);
    }
}

#[test]
fn programs_and_libraries_count_anywhere_in_a_build() {
    for Flow { command, .. } in [PERF_GATE, MIOPEN_PERF] {
        let sandbox = sandbox();
        sandbox
            .script("new/bench", "")
            .script("new/a b/.libs/deep", "")
            .write("new/lib/gfx942/kernels.hsaco", "code")
            .write("new/modules/unnamed", "\x7fELF code")
            .write("elsewhere/libblas.so.4", "code")
            .sh(&format!(
                "ln -s ../elsewhere new/linked; ln -s . new/lib/circle; ln -s .. new/up; {ON_CPU} {command}"
            ))
            .ok();
        for file in
            ["bench", "a b/.libs/deep", "lib/gfx942/kernels.hsaco", "modules/unnamed", "linked/libblas.so.4"]
        {
            sees_rebuild(&sandbox, command, &format!("new/{file}"));
        }
        sandbox.write("new/bench.log", "written by a benchmark").script("beside-the-build", "");
        replays(&sandbox, command);
        let resume = format!("{ON_CPU} {command} --resume");
        sandbox.sh(&format!("touch new/lib/libm.so; {resume}")).refuses("new/lib/libm.so is new");
        sandbox.sh(&format!("rm new/lib/libm.so new/bench; {resume}")).refuses("new/bench is gone");
    }
}

#[test]
fn a_file_too_large_to_hash_is_known_by_its_times() {
    let (sandbox, flow) = (sandbox(), MIOPEN_PERF.command);
    sandbox.sh(&format!("truncate -s 1G new/lib/libhuge.so; {ON_CPU} {flow}")).ok();
    replays(&sandbox, flow);
    let run = sandbox.sh(&format!("{ON_CPU} {REBUILD} rebuild new/lib/libhuge.so && {flow} --resume"));
    run.refuses("libhuge.so is different");
}

#[test]
fn programs_that_the_cases_name_count_outside_the_builds() {
    let sandbox = sandbox();
    let report = "echo >>runs; echo 'BenchmarkK 1 9 ns/op'";
    let programs = ["bin/on-path", "tools/by path", "tools/nested", "tools/in-record"];
    for program in programs {
        sandbox.script(program, report);
    }
    let cases = "\u{feff}on-path\r\nenv LD_LIBRARY_PATH=libs 'tools/by path'\r\nsh -c 'true;tools/nested --log=log'\r\n\
        {\"case\":\"tools/in-record\"}\r\n";
    sandbox.write("cases", cases).write("libs/libx.so", "code").write("hook.py", "code");
    let flow = format!("{} --samples 2 --max-samples 2 --trust-builds --env HOOK=hook.py", PERF_GATE.command);
    sandbox.sh(&format!("{ON_CPU} {flow}")).ok();
    for file in programs.into_iter().chain(["libs/libx.so", "hook.py"]) {
        sees_rebuild(&sandbox, &flow, file);
    }
    // A line may leave the list and come back, but its program is remembered meanwhile.
    replays(
        sandbox.write("log", "written by a case").write("cases", "{\"case\":\"tools/in-record\"}"),
        &flow,
    );
    sees_rebuild(sandbox.write("cases", cases), &flow, "bin/on-path");
}

#[test]
fn cases_kernels_and_sources_count() {
    let sandbox = sandbox();
    let prebuilt = "KERNEL_META_DIR=meta akg-cases -f add.info --prebuilt";
    sandbox.write("src/include/sort.hpp", "code");
    sandbox.sh("mkdir meta && cd meta && AKG_KERNEL=Fused_Add compiler").ok();
    sandbox.sh(&format!("{ON_CPU} {prebuilt} && {}", ROCPRIM_TUNE.command)).ok();
    sees_rebuild(&sandbox, prebuilt, "meta/Fused_Add.so");
    sees_rebuild(&sandbox, ROCPRIM_TUNE.command, "src/include/sort.hpp");
    sandbox.sh(&format!("echo >>add.info; {ON_CPU} {prebuilt} --resume")).refuses("the cases have changed");
    replays(sandbox.write("src/build/tune-0/generated.cpp", "code"), ROCPRIM_TUNE.command);
}

#[test]
fn the_results_may_lie_in_the_build() {
    let sandbox = sandbox();
    for flow in [
        format!("{} --out new", PERF_GATE.command),
        format!("{} --results_path new/lib/results", MIOPEN_PERF.command),
        format!("{} --artifacts src/results", ROCPRIM_TUNE.command),
    ] {
        sandbox.sh(&format!("{ON_CPU} {flow}")).ok();
        replays(&sandbox, &flow);
        replays(&sandbox, &flow);
    }
}

#[test]
fn no_later_run_loses_a_result() {
    for Flow { command, result, .. } in RESUMABLE {
        let sandbox = sandbox();
        sandbox
            .sh(&format!(
                "{ON_CPU} for run in 1 2 3; do {command} && echo run $run >{result} || exit; done; {command}"
            ))
            .ok();
        sandbox.sh("grep -rhx 'run .' out | sort").prints("run 1\nrun 2\nrun 3\n");
    }
}

#[test]
fn a_second_run_is_kept_out() {
    let mut waiting = Vec::new();
    for Flow { command, .. } in RESUMABLE {
        let sandbox = sandbox();
        // Each waits some seconds for the lock, so they wait side by side.
        waiting.push(std::thread::spawn(move || {
            sandbox.sh(&format!("{ON_CPU} {command}")).ok();
            let hold = "exec 9>>\"$(find out .state -name '*lock' -o -name contents 2>/dev/null)\"; flock 9";
            sandbox.sh(&format!("{ON_CPU} {hold}; {command}")).refuses("another run is using");
        }));
    }
    for thread in waiting {
        thread.join().unwrap();
    }
}
