//! `--resume` in the flows.

use crate::support::{Run, Sandbox};

/// `count-run` notes a run in `runs`, and kills its pool during the run whose number is in `fatal`.
fn sandbox(fatal: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("fatal", fatal.to_string()).script(
        "bin/count-run",
        r#"echo >> "$SANDBOX/runs"
        (($(wc -l < "$SANDBOX/runs") == $(< "$SANDBOX/fatal"))) || exit 0
        pid=$$
        until grep -qzxe --keeper /proc/$pid/cmdline && [[ $(readlink /proc/$pid/exe) = */gpu-pool ]]; do
            ((pid > 1)) || exit 1
            read -r _ _ _ pid _ < /proc/$pid/stat
        done
        read -r _ _ _ pid _ < /proc/$pid/stat
        kill -KILL $pid; sleep 100"#,
    );
    sandbox
}

/// Kills `flow`, resumes it, and runs it afresh; `redone` is how many runs the killed job had made.
fn check(sandbox: &Sandbox, flow: &str, runs: usize, redone: usize, verify: impl Fn(Run)) {
    let flow = format!("SANDBOX=$PWD GPU_POOL_DEVICES=cpu:0 {flow}");
    sandbox.sh(&format!("{flow} >&2")).refuses("the run did not finish");
    verify(sandbox.sh(&format!("{flow} --resume")));
    assert_eq!(sandbox.read("runs").len(), runs + redone);
    verify(sandbox.sh(&flow));
    assert_eq!(sandbox.read("runs").len(), 2 * runs + redone);
}

#[test]
fn miopen_perf() {
    let sandbox = sandbox(5);
    sandbox.write("rocm/share/miopen/perf_models/m", "./bin/MIOpenDriver conv -F 1\n".repeat(3));
    sandbox.script(
        "rocm/bin/MIOpenDriver",
        "count-run; echo 'GPU Kernel Time Forward Conv. Elapsed: 1 ms (average)'",
    );
    check(&sandbox, "miopen-perf --filename m --install_path rocm --repeat 2", 6, 1, |run| {
        run.ok();
        assert_eq!(sandbox.sh("cat perf_results/m.jsonl").rows("time_ms"), ["1"; 6]);
    });
}

#[test]
fn perf_gate_in_its_second_round() {
    let sandbox = sandbox(24);
    for build in ["old", "new"] {
        let body = r#"count-run; [[ $1 = noisy ]]; echo "BenchmarkK 1 $((1000 + !$? * (GPU_POOL_ROUND % 2) * 600)) ns/op""#;
        sandbox.script(&format!("{build}/bin/bench"), body);
    }
    sandbox.write("cases", "bench steady\nbench noisy\n");
    check(&sandbox, "perf-gate --old old --new new --max-samples 15 --out out < cases", 40, 2, |run| {
        run.ok();
        let verdicts = sandbox.sh("sort out/verdicts.jsonl").rows("case old_samples new_samples");
        assert_eq!(verdicts, ["bench noisy 15 15", "bench steady 5 5"]);
    });
}

#[test]
fn akg_cases() {
    let sandbox = sandbox(2);
    // A tool starts the filters that lie beside it, so a copy of it starts this kernel-run.
    sandbox.sh("cp $(type -P akg-cases) bin && ln -s $(type -P gpu-pool) bin").ok();
    let counting = r#"[[ $* = *--list* ]] || count-run; PATH=${PATH#*/bin:} exec kernel-run "$@""#;
    sandbox.script("bin/kernel-run", counting);
    check(&sandbox, "akg-cases -d $ROOT/examples/akg --prebuilt", 3, 1, |run| {
        assert_eq!(run.ok().stdout.matches("precision correct").count(), 3);
    });
}

#[test]
fn a_killed_flow_stops_its_pool_and_a_refused_resume_keeps_the_results() {
    let sandbox = sandbox(0);
    for build in ["old", "new"] {
        let body = "if rm hold; then echo $$ > held.new; mv held.new held; exec sleep 100; fi; echo 'BenchmarkK 1 9 ns/op'";
        sandbox.script(&format!("{build}/bin/bench"), body);
    }
    let flow = "perf-gate --old old --new new --devices cpu:0 --out out <<< bench";
    sandbox
        .sh(&format!("touch hold; {flow} & $FIXTURES/wait-until test -e held; kill -KILL $!; {flow} --resume && $FIXTURES/has-ended $(< held)"))
        .ok();
    let samples = sandbox.read("out/samples.jsonl");
    sandbox.sh(&format!("{flow} --resume --env A=1")).refuses("another command");
    sandbox.sh(&format!("echo >> new/bin/bench; {flow} --resume")).refuses("the builds have changed");
    assert_eq!(sandbox.read("out/samples.jsonl"), samples);
}

#[test]
fn a_benchmark_that_was_killed_from_outside_runs_again() {
    let sandbox = sandbox(0);
    sandbox.script("bin/bench", "! rm fatal || kill -KILL $$");
    let pool = "gpu-pool --devices cpu:0 --journal j -- drv-run <<< bench";
    assert_eq!(sandbox.sh(&format!("{pool}; {pool}")).rows("exit"), ["137", "0"]);
}
