//! A reader that leaves, and a machine on which nothing can be written.

use super::{ranges, sandbox};
use crate::support::Sandbox;

/// With `big.csv`, whose output does not fit into a pipe, and `torn.csv`, which is the same with a bad last row.
fn with_big_caches() -> Sandbox {
    let cache = ranges(&["0,1,7,0"]);
    let (header, row) = cache.split_once('\n').unwrap();
    let rows: String = (0..5000).map(|m| row.replacen(",32,", &format!(",{m},"), 1)).collect();
    let sandbox = sandbox();
    sandbox
        .write("big.csv", format!("{header}\n{rows}"))
        .write("torn.csv", format!("{header}\n{rows}904,1\n"));
    sandbox
}

/// Makes descriptor 4 a pipe whose reader has left.
const CLOSED_PIPE: &str = "rm -f pipe; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-";

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let sandbox = with_big_caches();
    for (verb, status) in [
        ("show -f big.csv", 0),
        ("show -f torn.csv", 1),
        ("get stamp -f torn.csv", 2),
        ("check big.csv --dev-cap 1", 1),
        ("check --fix torn.csv", 1),
        ("diff big.csv te.csv", 1),
        ("diff big.csv big.csv", 0),
    ] {
        sandbox.sh(&format!("{CLOSED_PIPE}; ace {verb} >&4")).exits(status);
    }
}

#[test]
fn a_failed_write_is_exit_2_whatever_the_verdict() {
    let sandbox = with_big_caches();
    for verb in [
        "show -f torn.csv",
        "check torn.csv",
        "check --fix te.csv",
        "diff big.csv te.csv",
        "merge te.csv",
        "bench -f te.csv",
    ] {
        sandbox.sh(&format!("ace {verb} >/dev/full")).refuses("No space left");
        sandbox.sh(&format!("ace {verb} -o absent/out")).refuses("cannot write absent/out");
    }
    sandbox.sh("ace show -f te.csv | ace update -f absent/new --in-place").refuses("cannot write absent/new");
}

#[test]
fn a_copy_that_cannot_be_written_leaves_the_other_files_as_they_were() {
    let sandbox = sandbox();
    sandbox.write("m.csv", "old").write("m0.csv", "old");
    sandbox
        .sh("ln -s /dev/full m1.csv; ace merge tunableop.csv -o m.csv --per-gpu 2")
        .refuses("cannot write m1.csv");
    sandbox.sh("cat m.csv m0.csv").prints("oldold");
}
