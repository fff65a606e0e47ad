//! The store under damage, crowds and limits.

use super::{assert_steps, project};

#[test]
fn any_damaged_or_vanished_file_is_a_miss_and_is_replaced() {
    let sandbox = project();
    assert_steps(&sandbox, "-Ib k.c", &[("", "one miss")]);
    for files in ["results/*/kernel.so", "results/*/.meta", "requests/*", "{counters,requests/*}"] {
        for damage in [
            "truncate -s 0 $f",
            "truncate -s -1 $f",
            "printf '\\xa5Z' | dd of=$f bs=1 seek=34 conv=notrunc",
            "rm $f",
        ] {
            let damage = format!("for f in .kernels/v1/{files}; do {damage}; done");
            assert_steps(&sandbox, "-Ib k.c", &[(&damage, "one miss"), ("", "one hit")]);
        }
    }
}

#[test]
fn a_discarded_result_is_compiled_again() {
    let sandbox = project();
    let key = sandbox.sh("kernel-cache -Ib k.c").ok().rows("key").remove(0);
    assert_steps(
        &sandbox,
        "-Ib k.c",
        &[(&format!("kernel-cache --discard {key}"), "one miss"), ("", "one hit")],
    );
    sandbox.sh("kernel-cache --discard ../requests").refuses("no result has the key");
}

#[test]
fn many_processes_share_one_compile() {
    let sandbox = project();
    // The compile cannot end before all eight processes have started. A file that it named would be watched.
    let compiler = r#"if [[ $* = *-MD* ]]; then
            echo >>runs
            until cat start* | wc -l | grep -qx 8; do sleep 0.02; done
        fi
        exec gcc "$@""#;
    sandbox.script("bin/cc", compiler).script("bin/ask", "echo >>started; exec value -Ib k.c");
    let line = "seq 8 | xargs -P8 -I{} ask | sort | uniq -c | xargs; wc -l <runs";
    sandbox.sh(line).ok().prints("7 one hit 1 one miss\n1\n");
}

#[test]
fn writers_without_a_working_lock_all_get_whole_results() {
    let sandbox = project();
    // With a folder in its place, the lock cannot be opened.
    let line = "value -Ib k.c >/dev/null; cd .kernels/v1
        for request in requests/*; do mkdir tmp/gpupipe-${request#*/}.lock; done; rm -r requests/* results/*; cd ../..
        seq 6 | xargs -P6 -I{} value -Ib k.c | cut -d' ' -f1 | xargs; value -Ib k.c";
    sandbox.sh(line).ok().prints("one one one one one one\none hit\n");
}

#[test]
fn a_killed_writer_leaves_nothing_in_the_way_and_its_litter_is_swept() {
    let sandbox = project();
    sandbox
        .script("bin/cc", "[[ $* = *-MD* ]] && rmdir once 2>/dev/null && kill -KILL $PPID; exec gcc \"$@\"");
    sandbox.sh("mkdir once; TMPDIR=$PWD value -Ib k.c").exits(137);
    assert_steps(&sandbox, "-Ib k.c", &[("", "one miss"), ("", "one hit")]);
    let line = "cd .kernels/v1/tmp; mkdir gpupipe-old gpupipe-new; touch -d yesterday gpupipe-old mine; kernel-cache --trim; ls";
    sandbox.sh(line).ok().prints("gpupipe-new\nmine\n");
}

#[test]
fn the_next_compile_removes_the_temporary_folder_of_a_killed_one_and_no_other() {
    let sandbox = project();
    sandbox.script("bin/cc", r#"[[ $* = *-DKILL* ]] && kill -KILL $PPID; [[ $* = *-DNEST* ]] && TMPDIR=$T kernel-cache -Ia k.c; exec gcc "$@""#);
    let count = |line: &str| {
        sandbox.sh(&format!("export T=$PWD/t TMPDIR=$PWD/t; {line} >/dev/null && ls t | wc -l")).ok().stdout
    };
    assert_eq!(count("mkdir t; ! kernel-cache -DKILL -Ib k.c"), "1\n");
    // A compile that starts during another leaves that one's folder alone.
    assert_eq!(count("kernel-cache -DNEST -Ib k.c"), "0\n");
    assert_eq!(
        count("kernel-cache --no-cache -Ib k.c >record; kernel-cache -DOTHER -Ib k.c"),
        "1\n",
        "its path was given out"
    );
}

#[test]
fn a_compiler_is_hashed_once_whatever_links_name_it() {
    let sandbox = project();
    let notes = "find .kernels/v1/hashes -type f | wc -l";
    let first = sandbox.sh(&format!("kernel-cache -Ib k.c >/dev/null; {notes}")).ok().stdout;
    assert_ne!(first.trim(), "0");
    sandbox
        .sh(&format!("ln -s $(command -v cc) gcc; CC=$PWD/gcc kernel-cache -Ib k.c >/dev/null; {notes}"))
        .ok()
        .prints(&first);
}

#[test]
fn a_store_that_cannot_be_written_still_compiles() {
    let line = "export TMPDIR=$PWD; KERNEL_CACHE_DIR=k.c/store value -Ib k.c";
    project().sh(line).ok().prints("one miss\n").says("cannot write to the kernel cache");
}

#[test]
fn a_full_or_read_only_disk_still_compiles() {
    let sandbox = project();
    if !sandbox.has("mount namespaces", "mkdir .kernels; unshare -rm mount -t tmpfs none .kernels") {
        return;
    }
    sandbox.script(
        "on-small-disk",
        "export TMPDIR=$PWD; mount -t tmpfs -o size=256k none .kernels; value -Ib k.c
        cat /dev/zero >.kernels/filler; value -Ib -DA k.c; rm .kernels/filler
        mount -o remount,ro .kernels; value -Ib k.c; value -Ib -DA k.c",
    );
    sandbox
        .sh("unshare -rm ./on-small-disk")
        .ok()
        .prints("one miss\none miss\none hit\none miss\n")
        .says("cannot write to the kernel cache");
}

#[test]
fn eviction_takes_the_least_recently_used_and_only_our_own_files() {
    let sandbox = project();
    sandbox.write("k.c", "char m[300000] = \"value=one\";");
    let line = "export KERNEL_CACHE_SIZE=1200K KERNEL_CACHE_GRACE=0
        for n in 1 2 3 1 4 1 3 4 2; do value -DN=$n k.c; touch -d 2001-01-01 .kernels/v1/results/mine; sleep 0.02; done | cut -d' ' -f2 | xargs";
    sandbox.sh(line).ok().prints("miss miss miss hit miss hit hit hit miss\n");
    let counts = sandbox.sh("kernel-cache --stats").ok();
    assert_eq!(counts.rows("hits misses evictions entries"), ["4 5 2 3"]);
    assert!(counts.records()[0]["bytes"].as_u64().unwrap() <= 1200 << 10);
    // What was just handed out is spared, whatever the limit.
    assert_eq!(
        sandbox.sh("KERNEL_CACHE_GRACE=86400 kernel-cache --max-size 1 --trim --stats").rows("entries"),
        ["3"]
    );
    assert_eq!(sandbox.sh("kernel-cache --clear --stats").rows("hits misses entries bytes"), ["0 0 0 0"]);
    sandbox.sh("ls .kernels/v1/results").prints("mine\n");
}

#[test]
fn the_store_is_private_unless_shared_on_purpose() {
    let sandbox = project();
    let line = "unset KERNEL_CACHE_DIR; umask 0; XDG_CACHE_HOME=$PWD/xdg value -Ib k.c; stat -c %a xdg/gpupipe/kernels/v1";
    sandbox.sh(line).prints("one miss\n700\n");
    sandbox
        .sh("umask 002; KERNEL_CACHE_SHARED=1 value -Ib k.c; stat -c %a .kernels/v1")
        .prints("one miss\n775\n");
    sandbox.sh("kernel-cache -Ib k.c").refuses("other users can write to the kernel cache");
}
