//! Trouble with the machine is exit 2, and a reader that leaves changes no verdict.

use super::{AKG_CASES, Flow, MIOPEN_PERF, ON_CPU, PERF_GATE, RESUMABLE, ROCPRIM_TUNE, sandbox};

const TOOLS: &str = "perf-gate perf-bisect akg-cases";
const SCRIPTS: &str = "miopen-perf rocprim-tune algo-cache-test akg-compile-classic akg-compile-mlir";
const NO_SPACE: &str = "cannot write";
/// This opens descriptor 7 on a pipe whose reader has left.
const CLOSED_PIPE: &str = "exec 7> >(true); wait $!;";

#[test]
fn a_full_disk_is_trouble() {
    for Flow { command, .. } in RESUMABLE {
        let sandbox = sandbox();
        sandbox.sh(&format!("{ON_CPU} {command} >/dev/full")).refuses(NO_SPACE);
        sandbox.sh(&format!("{ON_CPU} trap '' XFSZ; ulimit -f 0; {command}")).refuses("cannot write");
    }
    let sandbox = sandbox();
    sandbox.sh(&format!("{} --records /dev/full", AKG_CASES.command)).refuses("cannot write the records");
    sandbox.sh("trap '' XFSZ; ulimit -f 0; algo-cache-test -- true").refuses("cannot write in");
    for flow in TOOLS.split(' ').chain(SCRIPTS.split(' ')) {
        sandbox.sh(&format!("{flow} --help >/dev/full")).refuses(NO_SPACE);
    }
}

#[test]
fn a_folder_that_cannot_be_written_is_trouble() {
    for Flow { command, .. } in RESUMABLE {
        let sandbox = sandbox();
        sandbox.sh(&format!("{ON_CPU} GPU_POOL_LOCK_DIR=$PWD/cases/locks; {command}")).refuses("cases/locks");
        sandbox.sh(&format!("rm -r out; touch out; {ON_CPU} {command}")).refuses("out");
    }
    let sandbox = sandbox();
    for command in [PERF_GATE.command, AKG_CASES.command, "algo-cache-test -- true"] {
        sandbox.sh(&format!("{ON_CPU} export TMPDIR=absent; {command}")).refuses("temporary folder");
    }
}

#[test]
fn a_missing_tool_is_trouble() {
    let sandbox = sandbox();
    // An installation has no build folder to fall back on.
    sandbox.sh("\"$ROOT/scripts/dev/install\" prefix nowhere").ok();
    sandbox.sh("cp $(type -P perf-gate akg-cases) prefix/bin").ok();
    let commands = RESUMABLE.map(|flow| flow.command);
    for command in commands.into_iter().chain(["algo-cache-test -- true"]) {
        let run = sandbox.sh(&format!("PATH=$PWD/prefix/bin:/usr/bin:/bin; {command} 2>&1"));
        run.exits(2).shows("cannot find");
    }
    for command in ["akg-cases -f add.info --compile 'absent -O2'", "CC=absent akg-cases -f add.info"] {
        sandbox.sh(command).refuses("cannot find absent");
    }
    sandbox.script("bin/cmake", "exit 1");
    sandbox.sh(&format!("{ON_CPU} {} --compiler absent", ROCPRIM_TUNE.command)).refuses("cannot find absent");
    assert_eq!(sandbox.read("out/gfx942_benchmark_sort.journal").lines().count(), 1);
}

#[test]
fn a_closed_pipe_changes_no_verdict_and_no_result() {
    for Flow { command, program, result } in RESUMABLE {
        let sandbox = sandbox();
        let unread = format!("{ON_CPU} {CLOSED_PIPE} {command} >&7 2>&7");
        sandbox.sh(&unread).ok();
        assert!(sandbox.read(result).trim_end().ends_with('}'), "{command}");
        sandbox.script(program, "exit 1").script("bin/benchmark", "exit 1").sh(&unread).exits(1);
        sandbox.sh(&format!("{unread} --unknown")).exits(2);
    }
    let sandbox = sandbox();
    sandbox.sh(&format!("{CLOSED_PIPE} algo-cache-test -- true >&7 2>&7")).exits(1);
    let compare = "miopen-perf --filename m --compare_results --old_results_path out --results_path slow";
    let slow = "mkdir slow; sed 's/,1,/,2,/' out/m >slow/m";
    sandbox.sh(&format!("{ON_CPU} {} && {slow}", MIOPEN_PERF.command)).ok();
    sandbox.sh(&format!("{CLOSED_PIPE} {compare} >&7 2>&7")).exits(1);
}

#[test]
fn flows_find_their_library_through_a_link_to_a_checkout_or_an_installation() {
    let sandbox = sandbox();
    sandbox.sh("\"$ROOT/scripts/dev/install\" prefix nowhere && mv prefix 'my prefix'").ok();
    for flow in SCRIPTS.split(' ') {
        for folder in ["$ROOT/scripts", "my prefix/bin"] {
            let run = sandbox.sh(&format!("ln -sf \"{folder}/{flow}\" link && ./link --version"));
            run.ok().prints(&format!("{flow} {}\n", env!("CARGO_PKG_VERSION")));
        }
    }
}
