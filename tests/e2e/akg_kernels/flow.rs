//! akg-cases, as a user of py_benchmark.py calls it.

use crate::support::{Sandbox, json_lines};

const CORRECT: &str = "Start running Fused_Add\nFused_Add precision correct\n";

/// With a folder of two correct cases, one of them dynamic.
fn sandbox() -> Sandbox {
    let sandbox = super::sandbox();
    let kernels = "for name in add any; do cp $FIXTURES/akg-kernels/cpu.c \"#my cases/$name.c\"; done";
    sandbox.sh(&format!("mkdir '#my cases' && cp *.info '#my cases' && {kernels}")).ok();
    sandbox
}

#[test]
fn the_examples_pass() {
    let run = Sandbox::new().sh("akg-cases -d $ROOT/examples/akg -t 2 -ci 1").ok().shows("dir test success");
    assert!(run.stdout.matches("precision correct").count() > 1);
}

#[test]
fn a_folder_passes_only_if_every_case_does() {
    let sandbox = sandbox();
    sandbox
        .sh("akg-cases -d '#my cases' -f ignored -t2 --ci=True")
        .ok()
        .prints(&format!("{CORRECT}{CORRECT}Finish profiling, total file 2\ndir test success\n"));
    sandbox.sh("sed -i 's/define FLAW 0/define FLAW 1/' '#my cases/add.c'").ok();
    let run = sandbox
        .sh("akg-cases -d '#my cases' -ci 1 -tr 5")
        .exits(1)
        .says("dir test fail : ./#my cases/add.info");
    run.prints("Start running Fused_Add\nFused_Add precision error\nFinish profiling, total file 2\n");
    sandbox.write("#my cases/broken.info", "{");
    let run = sandbox.sh("akg-cases -d '#my cases' --records all.jsonl").exits(1).shows(CORRECT);
    run.shows("broken.info precision error = 9999999997ms\n").shows("total file 3");
    let statuses: Vec<_> =
        json_lines(&sandbox.read("all.jsonl")).iter().map(|record| record["status"].clone()).collect();
    assert_eq!(statuses, ["failed", "wrong", "ok"]);
}

#[test]
fn a_run_that_checks_nothing_is_no_success() {
    let sandbox = sandbox();
    sandbox.sh("akg-cases -d '#my cases' -ci 1 -- --no-check").refuses("no kernel was checked");
    sandbox.sh("akg-cases -d '#my cases' -- --no-check").ok().shows("precision not checked");
    sandbox.sh(r#"sed -i 's/"Add"/"Custom"/' '#my cases/add.info'"#).ok();
    sandbox.sh("akg-cases -d '#my cases' -ci 1").ok().shows("dir test success");
    sandbox.sh("akg-cases -f '#my cases/add.info'").refuses("no kernel was checked").shows("skipped");
}

#[test]
fn a_compiler_that_was_rebuilt_behind_a_script_is_run() {
    let sandbox = sandbox();
    sandbox.script("compile", "exec inner").script("bin/inner", "so cpu.c Fused_Add.so -DFLAW=0");
    sandbox.sh("akg-cases -f add.info -e cpu --compile ./compile").ok().prints(CORRECT);
    sandbox
        .sh("sed -i s/FLAW=0/FLAW=1/ bin/inner; akg-cases -f add.info -e cpu --compile ./compile")
        .exits(1);
}

#[test]
fn timing_comes_after_the_check() {
    let run = sandbox().sh("akg-cases -f '#my cases/add.info' -tr 7 -p 1").ok();
    run.shows("profiling  Fused_Add\nFused_Add precision correct\nFused_Add : Running  7  times, the average execution time is  [0.0");
}

#[test]
fn kernels_in_the_meta_folder_run_only_when_asked_for() {
    let sandbox = sandbox();
    sandbox.sh("mkdir m && so cpu.c m/Fused_Add.so && so cpu.c m/Fused_Add_custom.so -DFLAW=1").ok();
    let cases = |flags: &str| sandbox.sh(&format!("KERNEL_META_DIR=m akg-cases -f add.info {flags}"));
    cases("").exits(1).says("akg-opt was not found").shows("9999999997ms");
    cases("--prebuilt").ok().prints(CORRECT);
    cases("-r 1").exits(1).shows("precision error\n");
    sandbox.sh("mkdir .akg && mv m .akg/Fused_Add && akg-cases -f add.info --prebuilt").ok().prints(CORRECT);
    sandbox.sh("akg-cases -f add.info -r 1").exits(1).shows("precision error\n");
}

#[test]
fn misuse_is_refused() {
    let sandbox = sandbox();
    sandbox.sh("akg-cases -f any_static.info -ci 1").ok().prints("Skip static info\nprecision correct\n");
    for (arguments, message) in [
        ("", "give --file or --dir"),
        ("-d bin", "no .info case"),
        ("-f add.info -e tpu", "possible values: cpu, gpu, ascend"),
        ("-f add.info -t 0", "0 is not in 1..=1024"),
        ("-f add.info --pro 1", "unexpected argument '--pro'"),
        ("-f add.info -ci", "a value is required"),
        ("-f add.info -- --bogus", "--bogus"),
    ] {
        sandbox.sh(&format!("akg-cases {arguments}")).refuses(message).prints("");
    }
}

#[test]
fn options_are_spelt_as_py_benchmark_takes_them() {
    let sandbox = sandbox();
    for options in ["-tr7", "-tr=7", "--prof_t 7", "-tr 1 -tr 7 -O2 -ol 1 -af No -dump1 -time 1 -p '' -e ''"]
    {
        let run = sandbox.sh(&format!("akg-cases '-f#my cases/add.info' --prebuilt {options}")).ok();
        run.shows(&format!("{CORRECT}Fused_Add : Running  7  times"));
    }
}

#[test]
fn a_script_that_cargo_does_not_install_is_named() {
    let install =
        "mkdir cargo; for name in akg-cases kernel-run gpu-pool; do cp $(type -P $name) cargo; done";
    let run = sandbox().sh(&format!("{install}; PATH=$PWD/cargo AKG_MLIR_HOME=akg akg-cases -f add.info"));
    run.refuses("cannot find akg-compile-mlir").says("scripts folder");
}

#[test]
fn a_stopped_run_leaves_no_temporary_folder() {
    let sandbox = sandbox();
    sandbox.script("bin/compiler", "echo >$BEGAN; exec sleep 600").sh("mkdir scratch; mkfifo began").ok();
    let start = "BEGAN=$PWD/began TMPDIR=$PWD/scratch akg-cases -f add.info --compile compiler";
    sandbox
        .sh(&format!("{start} & read <began; ls scratch/.*/cases; kill $!; wait $!"))
        .exits(143)
        .shows("cases");
    sandbox.sh("find scratch -name cases").ok().prints("");
}

/// 5e80b1d was stopped in the third case. Its fingerprint is kept without the entry for that machine's `cc`.
#[test]
fn a_run_that_the_shell_script_left_half_done_resumes() {
    let sandbox = sandbox();
    let restore = r#"mkdir cases; for name in a b c; do
            cp add.info cases/$name.info; cp $FIXTURES/akg-kernels/cpu.c cases/$name.c
        done
        name=$(printf '%s\0' "$PWD" akg_kernel_meta cases '' --samples 7 --seed 3 --device cpu | sha256sum)
        mkdir -p state/gpupipe/akg-cases
        cp -r $FIXTURES/akg-kernels/half-done state/gpupipe/akg-cases/${name::32}"#;
    sandbox.sh(restore).ok();
    let resume =
        "XDG_STATE_HOME=state akg-cases -d cases -e cpu -tr 7 --prebuilt --resume --records all -- --seed 3";
    sandbox.sh(resume).ok().shows("total file 3");
    let records = sandbox.sh("cat all");
    assert_eq!(records.rows("case status"), ["cases/a.info ok", "cases/b.info ok", "cases/c.info ok"]);
    assert_eq!(records.rows("run_id")[..2], ["r9142a7120c7bbecf", "r0baf95ec3d150078"]);
}
