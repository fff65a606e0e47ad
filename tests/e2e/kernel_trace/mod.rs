//! `kernel-trace`, with its real injected library, on the stand-ins in `tests/fixtures/gpu-stand-in`.

mod gaps;
mod ranges;
mod rocm;
mod setup;
mod timeline;

use crate::support::{Run, Sandbox};

/// A sandbox with `gpu-program` on its `PATH`. `tests/fixtures/gpu-stand-in/program.c` lists its words.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("$FIXTURES/gpu-stand-in/build .").ok();
    sandbox
}

/// Each kernel's name and launches, and the same for the total.
fn launches(run: &Run) -> Vec<String> {
    sums(run, "kernel launches")
}

/// These fields of the kernels and of `gpu`.
fn sums(run: &Run, fields: &str) -> Vec<String> {
    let is_kept = |part: &str| part.contains("<<<") || part == "gpu";
    let rows = run.rows(fields).into_iter().zip(run.rows("part"));
    rows.filter(|(_, part)| is_kept(part)).map(|(row, _)| row).collect()
}

#[test]
fn launches_are_summed_by_kernel_and_geometry() {
    let run = sandbox()
        .sh("kernel-trace -- gpu-program say:hello grid:64x2 _Z4gemmPfi=250x10 grid:8 block:32x4 _Z4gemmPfi=100 \
            stream:1 copy=12.5x2 stream:2 copy=20")
        .ok()
        .says("hello");
    let expected = [
        "gemm(float*, int) <<<64x2x1, 128x1x1>>> 64x2x1 128x1x1 10 2.5 0.25 ok",
        "gemm(float*, int) <<<8x2x1, 32x4x1>>> 8x2x1 32x4x1 1 0.1 0.1 ok",
        "copy <<<8x2x1, 32x4x1>>> 8x2x1 32x4x1 3 0.045 0.015 ok",
        "gpu - - 14 2.645 2.645 ok",
    ];
    assert_eq!(sums(&run, "part grid block launches total_ms time_ms status"), expected);
    let shared = run.rows("run_id case");
    assert!(
        shared.iter().all(|row| *row == shared[0] && row.contains(" gpu-program say:hello")),
        "{shared:?}"
    );
}

#[test]
fn the_program_keeps_its_input_and_nothing_is_left_behind() {
    let sandbox = sandbox();
    sandbox
        .sh("mkdir 'a b'; echo k=1 | TMPDIR='a b' kernel-trace -o out -- sh -c 'cd /; xargs gpu-program'")
        .ok()
        .prints("");
    assert!(sandbox.read("out").contains(r#""kernel":"k""#));
    sandbox.sh("ls -A 'a b'").ok().prints("");
}

#[test]
fn children_forks_and_threads_are_traced_once_each() {
    let sandbox = sandbox();
    for words in [
        "'sh:gpu-program a=1x2' a=1 'sh:gpu-program a=1x4'",
        "fork a=1x2 join fork a=1x4 _exit join a=1",
        "thread a=1x3 join a=1x4",
        // These children inherit the tracer and its sums, but launch nothing.
        "a=1x3 fork join fork _exit join a=1x4",
    ] {
        assert_eq!(
            launches(&sandbox.sh(&format!("kernel-trace -- gpu-program {words}")).ok()),
            ["a 7", "- 7"]
        );
    }
}

#[test]
fn a_graph_counts_once_for_each_replay_and_a_refused_launch_never() {
    let run = sandbox().sh("kernel-trace -- gpu-program capture a=3 b=1x2 replay:2000 refused c=9").ok();
    assert_eq!(launches(&run), ["a 2000", "b 4000", "- 6000"]);
}

#[test]
fn an_exit_loses_nothing_even_without_handlers_or_with_a_kernel_running() {
    let sandbox = sandbox();
    for words in ["a=1x3 _exit", "a=1x2 running a=1", "a=1x2 running a=1 _exit"] {
        let run = sandbox.sh(&format!("kernel-trace -- gpu-program {words}")).ok();
        assert_eq!(sums(&run, "launches total_ms"), ["3 0.003", "3 0.003"]);
    }
}

#[test]
fn a_worker_that_is_terminated_loses_nothing() {
    let run = sandbox().sh("kernel-trace -- gpu-program fork a=1x3 kill:15 never=1 join").ok();
    assert_eq!(launches(&run), ["a 3", "- 3"]);
}

#[test]
fn a_program_that_ignores_sigterm_still_does() {
    let run = sandbox().sh(r#"kernel-trace -- sh -c 'trap "" TERM; exec gpu-program a=1 kill:15 a=1'"#).ok();
    assert_eq!(launches(&run), ["a 2", "- 2"]);
}

#[test]
fn a_last_graph_without_work_loses_nothing() {
    assert_eq!(
        launches(&sandbox().sh("kernel-trace -- gpu-program a=1 capture replay:1").ok()),
        ["a 1", "- 1"]
    );
}

#[test]
fn memory_does_not_grow_with_launches_and_files_grow_little() {
    let run = sandbox()
        .sh("mkdir tmp; TMPDIR=$PWD/tmp kernel-trace --range r -- gpu-program push:r a=1x10000 peak-memory \
            a=1x1000000 peak-memory 'sh:du -k --apparent-size tmp/*/*.events'")
        .ok();
    assert_eq!(launches(&run), ["a 1010000", "- 1010000"]);
    let sizes: Vec<u64> =
        run.stderr.lines().map(|line| line.split_whitespace().next().unwrap().parse().unwrap()).collect();
    assert!(sizes[1] < sizes[0] + 2000 && sizes[2] < 8000, "{sizes:?} kB");
}

#[test]
fn perf_diff_reads_the_records() {
    let sandbox = sandbox();
    let traces = |name: &str, time: &str| {
        sandbox.script("bin/job", &format!("exec gpu-program gemm=$(({time} + JITTER))x10"));
        sandbox.sh(&format!("for i in 0 1 2 3 4; do JITTER=$i kernel-trace -- job; done >{name}")).ok();
    };
    traces("old", "1000");
    traces("new", "1200");
    sandbox.sh("perf-diff old old").ok();
    sandbox.sh("perf-diff old new").exits(1).shows("gemm");
}
