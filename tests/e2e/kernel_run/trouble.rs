//! Trouble with the machine is exit 2, and is never reported as a kernel's failure.

use super::sandbox;

#[test]
fn trouble_with_the_machine_fails_no_kernel() {
    let sandbox = sandbox();
    sandbox.script("full-cc", "echo 'ld: final link failed: No space left on device'; exit 1");
    for (line, message) in [
        ("TMPDIR=$PWD/scale.toml run scale.toml", "cannot write to the temporary folder"),
        ("CC=$PWD/full-cc run scale.toml", "No space left on device"),
        ("run --compile ./full-cc $FIXTURES/akg-kernels/add.info", "No space left on device"),
        ("run --dump scale.toml/dump scale.toml", "cannot write to the folder scale.toml/dump"),
    ] {
        let statuses = sandbox.sh(line).refuses(message).rows("status");
        assert!(statuses.iter().all(|status| status == "incomplete"), "{line}: {statuses:?}");
    }
}

#[test]
fn a_closed_pipe_does_not_hide_a_failure() {
    let sandbox = sandbox();
    // The pipe's only reader has left before the command starts.
    let closed = "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; rm pipe;";
    sandbox.sh(&format!("{closed} run scale.toml -D 'FLAW=y[0] = 9' >&4")).exits(1);
    sandbox.sh(&format!("{closed} kernel-cache scale.c -- -no-such-option >&4")).exits(1);
}
