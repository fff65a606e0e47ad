//! examples/gemm-subject, the stand-in for TransformerEngine, on the CPU.

use std::sync::Once;

use crate::support::Sandbox;

/// A sandbox with `gemm-subject` on its `PATH`.
pub fn sandbox() -> Option<Sandbox> {
    static BUILD: Once = Once::new();
    let sandbox = Sandbox::new();
    sandbox.has("make and g++", "command -v make && command -v g++").then(|| {
        BUILD.call_once(|| drop(sandbox.sh("MAKEFLAGS= make -C \"$ROOT\" build/gemm-subject").ok()));
        sandbox.sh("mkdir bin && ln -s \"$ROOT/build/gemm-subject\" bin/").ok();
        sandbox
    })
}

const CACHED: &str = "TE_HIPBLASLT_ALGO_LOAD=cache TE_HIPBLASLT_ALGO_SAVE=cache";

fn rows(sandbox: &Sandbox) -> Vec<String> {
    sandbox
        .sh("algo-cache-edit check -f cache >&2 && algo-cache-edit show -f cache")
        .ok()
        .rows("ws_min ws_max algo_id aidx")
}

#[test]
fn every_kernel_verifies() {
    let Some(sandbox) = sandbox() else { return };
    for shape in ["", "-m 1 -n 1 -k 1", "-m 37 -n 5 -k 3", "-m 3 -n 19 -k 1001"] {
        let all =
            format!("for i in 0 1 2 3; do TE_HIPBLASLT_ALGO_SELECTION=$i gemm-subject {shape} || exit; done");
        sandbox.sh(&format!("{all} | cut -d ' ' -f 3 | sort")).ok().prints("7103\n7211\n7349\n7457\n");
    }
    let beyond = sandbox.sh("TE_HIPBLASLT_ALGO_SELECTION=2 gemm-subject --workspace 4095");
    beyond.exits(1).says("Unable to find any suitable algorithms");
}

#[test]
fn tuning_picks_within_its_range_and_only_once() {
    let Some(sandbox) = sandbox() else { return };
    let tune = format!(
        "{CACHED} TE_HIPBLASLT_LOG_TUNING=1 TE_HIPBLASLT_ALGO_SELECTION=1 TE_HIPBLASLT_TUNING_RUN_COUNT=3 \
        TE_HIPBLASLT_TUNING_ALGO_COUNT=2 gemm-subject --workspace 9000"
    );
    sandbox.sh(&tune).ok().shows("in range [1-2] with 3 loops");
    let tuned = rows(&sandbox);
    assert!(tuned == ["4096 9000 7349 1"] || tuned == ["0 9000 7103 2"], "{tuned:?}");
    assert!(!sandbox.sh(&tune).ok().shows("(cached").stdout.contains("algo selection"));
    assert_eq!(rows(&sandbox), tuned);
}

#[test]
fn only_the_current_generation_finds_an_id_beyond_the_index() {
    let Some(sandbox) = sandbox() else { return };
    let run = |flags: &str| sandbox.sh(&format!("{CACHED} gemm-subject --workspace 9000 {flags}")).ok();
    run("");
    sandbox.sh("algo-cache-edit set algo_id=7349 aidx=0 -f cache -i").ok();
    run("--no-index-repair").shows("algorithm 7349 (cached");
    assert_eq!(rows(&sandbox), ["4096 9000 7349 0"]);
    run("").shows("Cannot find cached algoId 7349").shows("algorithm 7211 (picked");
}

#[test]
fn a_larger_workspace_gets_its_own_row() {
    let Some(sandbox) = sandbox() else { return };
    let deep = format!("{CACHED} gemm-subject -m 4 -n 4 -k 64 --workspace");
    sandbox.sh(&format!("{deep} 100 && {deep} 500 && {deep} 900")).ok();
    assert_eq!(rows(&sandbox), ["0 100 7211 0", "256 900 7457 0"]);
    sandbox.sh("TE_HIPBLASLT_ALGO_SAVE=rank-%i gemm-subject & wait $! && test -s rank-$!").ok();
}

#[test]
fn bad_input_is_named_and_costs_nothing() {
    let Some(sandbox) = sandbox() else { return };
    sandbox.sh(&format!("{CACHED} gemm-subject && sed -i 's/,7211,/,72x,/' cache")).ok();
    let damaged = sandbox.read("cache");
    sandbox.sh(&format!("{CACHED} gemm-subject")).exits(1).says("cache:2: algo_id: \"72x\"");
    assert_eq!(sandbox.read("cache"), damaged);
    for arguments in ["-m", "-m 0", "-k -1", "-n 1e3", "-m 65536 -n 65536", "--bogus"] {
        sandbox.sh(&format!("gemm-subject {arguments}")).refuses("gemm-subject: ");
    }
}
