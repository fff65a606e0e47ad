//! Trouble with the machine is exit 2, and is neither reported as the kernel's failure nor cached.

use super::{assert_steps, project};

#[test]
fn a_temporary_folder_that_cannot_be_written_is_exit_2() {
    let run = project().sh("TMPDIR=$PWD/k.c kernel-cache -Ib k.c");
    run.refuses("cannot write to the temporary folder").prints("");
}

#[test]
fn a_compiler_that_meets_trouble_is_exit_2_and_nothing_is_stored() {
    for (fault, cause) in [
        ("echo 'ld: final link failed: No space left on device'; exit 1", "No space left"),
        ("echo 'OSError: [Errno 122] Disk quota exceeded'; exit 1", "Disk quota exceeded"),
        ("echo 'cc1: fatal error: opening k.d: Read-only file system'; exit 1", "Read-only file system"),
        ("echo half >\"${@: -1}\"; echo 'cat: write error: No space left on device'; exit 0", "write error"),
    ] {
        let sandbox = project();
        sandbox.script(
            "bin/cc",
            &format!("[[ $* = *-MD* ]] && rm once 2>/dev/null || exec gcc \"$@\"\n{fault}"),
        );
        let run = sandbox.sh("touch once; kernel-cache -Ib k.c");
        run.refuses(cause).prints("");
        assert_steps(&sandbox, "-Ib k.c", &[("", "one miss")]);
    }
}

#[test]
fn a_source_that_only_mentions_a_full_disk_fails_as_usual() {
    let sandbox = project();
    sandbox.write(
        "k.c",
        "#error No space left on device is not the cause\nchar *text = \"No space left on device\" 1;\n",
    );
    assert_eq!(sandbox.sh("kernel-cache k.c").exits(1).rows("status"), ["failed"]);
}

#[test]
fn a_compiler_that_fills_the_temporary_disk_is_exit_2() {
    let sandbox = project();
    if !sandbox.has("mount namespaces", "mkdir small; unshare -rm mount -t tmpfs none small") {
        return;
    }
    sandbox.write("k.c", "char large[2000000] = \"value=one\";");
    sandbox.script(
        "on-small-disk",
        "mount -t tmpfs -o size=256k none small; TMPDIR=$PWD/small kernel-cache k.c",
    );
    sandbox.sh("unshare -rm ./on-small-disk").refuses("the temporary folder").prints("");
    assert_steps(&sandbox, "k.c", &[("", "one miss")]);
}

#[test]
fn a_limit_on_the_size_of_files_is_exit_2() {
    let sandbox = project();
    sandbox.write("k.c", "char large[2000000] = \"value=one\";");
    sandbox.sh("ulimit -f 200; kernel-cache k.c").refuses("File size limit exceeded").prints("");
    assert_steps(&sandbox, "k.c", &[("", "one miss")]);
}
