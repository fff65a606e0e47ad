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
        ("-f add.info -e tpu", "--backend takes"),
        ("-f add.info -t 0", "--threads takes"),
        ("-f add.info --pro 1", "could be any of"),
        ("-f add.info -ci", "needs a value"),
        ("-f add.info -- --bogus", "--bogus"),
    ] {
        sandbox.sh(&format!("akg-cases {arguments}")).refuses(message).prints("");
    }
}
