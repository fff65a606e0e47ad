//! perf-gate shows which code ran, and compares settings as well as folders.

use crate::support::{Run, Sandbox};

const GATE: &str = "perf-gate --devices cpu:0 --samples 2 --max-samples 2";

/// Two folders with a script `bench`, of which the new one is twice as slow.
fn scripts(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (folder, time) in [(old, 100), (new, 200)] {
        sandbox.script(&format!("{folder}/bench"), &format!("echo BenchmarkK 1 {time} ns/op"));
    }
    sandbox
}

/// A program in `new` that takes its time from a library, which is twice as slow as the copy in `old`.
fn with_library(linking: &str, library: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.c", "int k(void) { return TIME; }");
    sandbox.write(
        "main.c",
        "#include <stdio.h>\nint k(void);\nint main(void) { printf(\"BenchmarkK 1 %d ns/op\\n\", k()); }",
    );
    let library = |time: u32| format!("cc -shared -fPIC -DTIME={time} k.c -o new/{library}/libk.so");
    let program = format!("cc main.c -o new/bench -Lnew -Lnew/lib -lk {linking}");
    sandbox
        .sh(&format!(
            "mkdir -p new/lib && {} && {program} && cp -r new old && {}",
            library(100),
            library(200)
        ))
        .ok();
    sandbox
}

fn gate(sandbox: &Sandbox, options: &str, line: &str) -> Run {
    sandbox.write("cases", line).sh(&format!("{GATE} {options} <cases"))
}

#[test]
fn a_program_or_script_behind_a_wrapper_comes_from_each_build() {
    let sandbox = scripts("old", "new");
    for line in [
        "env A=1 nice ./bench",
        "nice bench",
        "bash bench",
        &format!("nice {}", sandbox.path("new/bench").display()),
    ] {
        sandbox
            .write("cases", line)
            .sh(&format!("cd new; {GATE} --old ../old --new . --out ../out <../cases"))
            .exits(1)
            .shows("+100.00%");
    }
    assert!(sandbox.read("out/old.jsonl").contains(r#""own_code":"bench""#));
}

#[test]
fn a_run_that_is_not_shown_to_use_its_build_is_refused() {
    let sandbox = scripts("old", "new");
    sandbox.script("harness", "echo BenchmarkK 1 7 ns/op").script("chooser", "$DRV_RUN_PREFIX/bench");
    let folders = "--old old --new new";
    gate(&sandbox, folders, "./harness").refuses("used no program, script or library of that folder");
    gate(&sandbox, folders, "sh -c 'true; new/bench'").refuses("new/bench in place of");
    sandbox.sh("perf-diff perf-gate-out/{old,new}.jsonl").refuses("cannot tell which code");
    gate(&sandbox, folders, "./chooser").exits(1);
    gate(&sandbox, "--old old --new new --trust-builds", "./harness").ok();
    gate(&sandbox, "--old new --new ./new", "./harness").ok();
    sandbox.sh("ln -sf ../new/bench old/bench").ok();
    gate(&sandbox, folders, "bench").refuses("cannot tell which code");
}

#[test]
fn a_copied_build_that_still_uses_its_original_is_refused() {
    let sandbox = with_library("-Wl,-rpath,$PWD/new", ".");
    gate(&sandbox, "--old old --new new", "bench").refuses("new/libk.so in place of");
    sandbox.sh("cp -r new third").ok();
    gate(&sandbox, "--old old --new third", "bench").refuses("new/libk.so in place of");
    let sandbox = scripts("old", "new");
    for folder in ["old", "new"] {
        sandbox.script(&format!("{folder}/run"), &format!("exec {}", sandbox.path("new/bench").display()));
    }
    gate(&sandbox, "--old old --new new", "run").refuses("new/bench in place of");
}

#[test]
fn a_folder_whose_name_no_search_path_can_hold_still_gives_its_libraries() {
    let sandbox = with_library("-Wl,--enable-new-dtags,-rpath,$PWD/new/lib", "lib");
    sandbox.sh("mv old 'at 10:30'").ok();
    gate(&sandbox, "--old 'at 10:30' --new new", "bench").exits(1).shows("+100.00%");
}

#[test]
fn a_command_that_starts_on_neither_side_is_no_regression() {
    let sandbox = scripts("old", "new");
    for (lines, cause) in [
        ("absent", "Name the program by its path"),
        ("env absent", "Name the program by its path"),
        ("bench\nabsent", "did not start on either side"),
    ] {
        gate(&sandbox, "--old old --new old", lines).refuses(cause);
    }
    sandbox.sh("rm new/bench").ok();
    gate(&sandbox, "--old old --new new", "bench").exits(1).shows("1 failed");
}

#[test]
fn later_rounds_run_only_the_undecided_benchmarks() {
    let sandbox = Sandbox::new();
    let source = r#"#include <benchmark/benchmark.h>
        #include <unistd.h>
        void Time(benchmark::State& state) {
            for (auto _ : state) state.SetIterationTime(1 + state.range(0) * (getpid() * 7919 % 100) / 10.0);
        }
        BENCHMARK(Time)->Name("a+b<int>")->Arg(0)->Arg(1)->UseManualTime()->Iterations(1);
        BENCHMARK_MAIN();"#;
    if !sandbox
        .write("b.cpp", source)
        .has("Google Benchmark", "mkdir b && c++ b.cpp -o b/bench -lbenchmark -lpthread")
    {
        return;
    }
    for line in ["bench", "named: bench --benchmark_filter=int"] {
        let options = "--old b --new b --max-samples 4 --tolerance 0.1 --alpha 1e-9 --pass-on-undecided";
        gate(&sandbox, options, line).ok().says("after 2 samples a side, 1 of 2 cases are done");
        assert_eq!(
            sandbox.sh("cat perf-gate-out/verdicts.jsonl").rows("verdict new_samples"),
            ["undecided 4", "same 2"]
        );
    }
    let renamed = r#"echo '{"case":"b/bench","only_parts":"other"}' | drv-run | log-parse"#;
    assert_eq!(sandbox.sh(renamed).ok().rows("status only_parts"), ["ok -", "ok -"]);
}

#[test]
fn two_settings_of_one_build_are_compared() {
    let sandbox = Sandbox::new();
    sandbox.script("bin/bench", "echo BenchmarkK 1 $((100 * ${SLOW:-1} * ${1:-1})) ns/op");
    for (options, label) in [
        ("--new-env SLOW=2", "new: with SLOW=2"),
        ("--old-wrap env --new-wrap 'env SLOW=2'", "old: with env"),
        ("--new . --old-append 2 --new-append 4 --label new=wide", "new: wide"),
    ] {
        gate(&sandbox, options, "SLOW=1 bench").exits(1).shows("+100.00%").shows(label);
    }
    gate(&sandbox, "--format wall --new-append 1 --tolerance 1e9", "true").ok().shows("2+2  true");
    gate(&sandbox, "--new-env SLOW", "bench").refuses("expected NAME=VALUE");
}

#[test]
fn a_case_can_have_a_name_a_wrapper_and_a_result_file() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "bin/bench",
        r#"[[ $1 == quiet ]] || echo "BenchmarkK 1 ${TIME:-1}000000 ns/op" | gzip >r.gz"#,
    );
    sandbox.write("cases", "'my gemm': bench a\nbench quiet\n");
    let run = sandbox
        .sh("drv-run --wrap 'env TIME=7' --result-file r.gz <cases | log-parse")
        .ok()
        .says("did not write r.gz");
    assert_eq!(
        run.rows("case case_command time_ms status"),
        ["my gemm bench a 7 ok", "bench quiet - - incomplete"]
    );
    let twice =
        "printf 'a: bench 1\\na: bench 2\\n' | drv-run --result-file r.gz | log-parse >r; perf-diff r r";
    sandbox.sh(twice).refuses("r:2: two different commands are named \"a\"");
}

#[test]
fn a_builds_script_does_not_reach_into_the_current_folder_unseen() {
    let sandbox = scripts("old", "new");
    sandbox.script("bench", "echo BenchmarkK 1 7 ns/op");
    for folder in ["old", "new"] {
        sandbox
            .script(&format!("{folder}/run"), "./bench")
            .script(&format!("{folder}/import"), "$PYTHONPATH/bench");
    }
    gate(&sandbox, "--old old --new new", "run").refuses("bench in place of");
    gate(&sandbox, "--old old --new new", "PYTHONPATH=. import").exits(1).shows("+100.00%");
}
