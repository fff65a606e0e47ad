//! examples/conv-driver, the stand-in for MIOpenDriver, on the CPU.

use std::sync::LazyLock;

use crate::support::{Sandbox, skip};

/// An install folder with the driver, which is built once.
fn install() -> Option<&'static str> {
    const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/conv-driver");
    static IS_BUILT: LazyLock<bool> = LazyLock::new(|| {
        let sandbox = Sandbox::new();
        let build = format!(
            "c++ -std=c++17 -O1 \"$ROOT/examples/conv-driver/main.cpp\" -o MIOpenDriver &&
            install -D -t '{FOLDER}/bin' MIOpenDriver"
        );
        sandbox.sh("command -v c++").status == 0 && sandbox.sh(&build).ok().status == 0
    });
    if !*IS_BUILT {
        skip("c++");
    }
    IS_BUILT.then_some(FOLDER)
}

#[test]
fn both_algorithms_verify_in_every_direction() {
    let Some(install) = install() else { return };
    let shapes = [
        "",
        "-p 1 -q 2 -u 2 -v 3 -l 2 -y 2",
        "-g 2",
        "-g 4 -k 4 -z same",
        "-m trans -u 2 -v 2 -Y 1 -g 2",
        "-I NHWC -f NHWC -O NHWC -g 2",
        "--out_layout NHWC",
        "-_ 3 -! 5 -@ 2 --pad_d 1 --conv_stride_d 2",
        "-_ 3 -! 3 -m trans -I NDHWC -f NDHWC -O NDHWC",
    ];
    for (id, solver) in [(1, "StandInDirect"), (2, "StandInTiledGemm")] {
        for shape in shapes {
            let line = format!(
                "'{install}/bin/MIOpenDriver' conv -n 2 -c 4 -k 6 -H 9 -W 11 {shape} -S {id} -t 1 -i 1"
            );
            let run = Sandbox::new().sh(&line).ok();
            let counts = [" Verifies OK ", solver].map(|text| run.stdout.matches(text).count());
            assert_eq!(counts, [3, 3], "{line}\n{}", run.stdout);
        }
    }
}

#[test]
fn its_lines_go_through_the_pipeline() {
    let Some(install) = install() else { return };
    let sandbox = Sandbox::new();
    sandbox.write("model", "./bin/MIOpenDriver conv -n 1 -F 0\n./bin/MIOpenDriver convfp16 -n 1 -k 1 -F 1\n");
    let measure =
        format!("gpu-pool --devices cpu:0-1 -- drv-run --miopen '{install}' < model | log-parse | csv-merge");
    let run = sandbox.sh(&format!("{measure} | tee old.csv | csv-merge --to jsonl")).ok();
    let solvers = ["bwd ok StandInTiledGemmBwd", "fwd ok StandInTiledGemmFwd", "wrw ok StandInTiledGemmWrw"];
    assert_eq!(run.rows("part status solver_name"), [&solvers[..], &["fwd ok StandInDirectFwd"]].concat());
    assert!(
        run.records().iter().all(|record| record["time_ms"].is_number() && record["wall_ms"].is_number())
    );
    sandbox.sh("perf-diff old.csv old.csv").ok();

    // The driver refuses the first with exit 0, as the real one does, and the second with exit 1.
    sandbox.write("model", "MIOpenDriver conv -n 1 -F 0 --bogus 1\nMIOpenDriver conv -F 1 -g 2\n");
    let run =
        sandbox.sh(&format!("{measure} | tee new.csv | csv-merge --to jsonl --keep first --by case")).ok();
    assert_eq!(run.rows("status"), ["failed", "failed"]);
    sandbox.sh("perf-diff old.csv new.csv").exits(1);
}
