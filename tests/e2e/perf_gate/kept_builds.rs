//! A build is a supervised child, and is kept for as long as all that made it is the same.

use super::{in_repository, repository};
use crate::support::{Sandbox, eventually};

/// This adds a line to `built` for each build.
const COUNTED: &str = "gate --git fast..slow --build 'echo >>$TOP/built'";

/// Gates after `set_up`, and gives the number of builds that this took.
fn builds_after(sandbox: &Sandbox, set_up: &str) -> usize {
    in_repository(sandbox.write("built", ""), &format!("{set_up}\n{COUNTED}")).exits(1);
    sandbox.read("built").lines().count()
}

#[test]
fn a_build_is_reused_from_another_login_or_job() {
    let sandbox = repository();
    assert_eq!(builds_after(&sandbox, "export GITHUB_RUN_ID=1 SSH_TTY=/dev/pts/1"), 2);
    assert_eq!(builds_after(&sandbox, "export GITHUB_RUN_ID=2 SLURM_JOB_ID=7; mkdir below; cd below"), 0);
}

#[test]
fn a_build_is_not_reused_under_other_variables() {
    let sandbox = repository();
    for (set_up, builds) in [
        ("", 2),
        ("export CFLAGS=-O0", 2),
        ("export MAX_TOKENS=1", 2),
        ("export MAKEFLAGS=V=slow", 2),
        ("export MAKEFLAGS=-j8", 0),
        ("", 0),
    ] {
        assert_eq!(builds_after(&sandbox, set_up), builds, "{set_up}");
    }
}

#[test]
fn a_build_is_not_reused_after_the_compiler_behind_a_wrapper_has_changed() {
    let sandbox = repository();
    sandbox.script("bin/nvcc", "cat $TOP/version").write("version", "12");
    assert_eq!(builds_after(&sandbox, ""), 2);
    assert_eq!(builds_after(sandbox.write("version", "13"), ""), 2);
    assert_eq!(builds_after(sandbox.script("bin/nvcc", "cat $TOP/version # -O0"), ""), 2);
}

#[test]
fn a_script_outside_the_commit_counts_and_the_checkouts_own_files_do_not() {
    let sandbox = repository();
    let gate = "gate --git fast..slow --build '${TOP}/make-it bench'";
    in_repository(sandbox.script("make-it", "echo >>$TOP/built"), gate).exits(1);
    in_repository(&sandbox, &format!("bench 1; {gate}")).exits(1);
    assert_eq!(sandbox.read("built"), "\n\n");
    in_repository(sandbox.script("make-it", "echo again >>$TOP/built"), gate).exits(1);
    assert_eq!(sandbox.read("built"), "\n\nagain\nagain\n");
}

#[test]
fn the_least_recently_used_builds_go_first() {
    let sandbox = repository();
    let script = r#"export GPUPIPE_BUILDS_MAX_SIZE=35M; mkdir -p ../builds/notes
        touch a; commit third; touch b; commit fourth
        for range in fast..slow fast..third fast..fourth fast..third slow..slow; do
            gate --git $range --build 'head -c 10M /dev/urandom >large; git describe --tags >>$TOP/built'
        done; cat ../builds/*/tree/.git/HEAD | xargs git describe --tags | sort >../kept"#;
    in_repository(&sandbox, script).ok();
    assert_eq!(sandbox.read("built"), "fast\nslow\nthird\nfourth\nslow\n");
    assert_eq!(sandbox.read("kept"), "fast\nslow\nthird\n");
    assert!(sandbox.path("builds/notes").exists());
}

#[test]
fn builds_in_use_stay_whatever_the_limit() {
    assert_eq!(builds_after(&repository(), "export GPUPIPE_BUILDS_MAX_SIZE=1"), 2);
}

#[test]
fn a_build_may_install_into_its_prefix() {
    let sandbox = repository();
    let head = sandbox.sh("git -C repo rev-parse HEAD").stdout;
    in_repository(&sandbox, "gate --git fast.. --build 'mv bench $PREFIX'")
        .exits(1)
        .shows(&format!("new: HEAD, commit {head:.12} of "));
}

#[test]
fn a_build_has_a_time_limit() {
    in_repository(&repository(), "gate --git fast..slow --build 'sleep infinity' --build-timeout 1")
        .refuses("timed out after");
}

#[test]
fn a_build_inherits_no_lock() {
    let sandbox = repository();
    in_repository(&sandbox, "gate --git fast..slow --build 'ls -l /proc/$$/fd >>$TOP/open'").exits(1);
    let open = sandbox.read("open");
    assert!(open.contains("/dev/null") && !open.contains("lock"), "{open}");
}

#[test]
fn a_build_stops_with_its_tool_and_is_not_kept() {
    for signal in ["TERM", "KILL"] {
        let sandbox = repository();
        let build = "test -e $TOP/pid || { echo $$ >$TOP/pid; kill -$(cat $TOP/signal) $(cat $TOP/tool); sleep infinity; }";
        let gate = format!("perf-gate --git fast..slow --build '{build}' --out ../out <<<bench");
        in_repository(sandbox.write("signal", signal), &format!("echo $$ >../tool; exec {gate}")).exits(-1);
        eventually("the build has ended", || sandbox.sh("$FIXTURES/has-ended $(cat pid)").status == 0);
        in_repository(&sandbox, &gate).exits(1).says(" fast\n");
    }
}

#[test]
fn a_build_that_was_killed_is_not_called_broken() {
    in_repository(&repository(), "gate --git fast..slow --build 'kill -KILL $$'")
        .refuses("the build was stopped");
}

#[test]
fn a_makefile_outside_the_commit_counts() {
    let sandbox = repository();
    for word in ["one", "two"] {
        sandbox.write("own.mk", format!("all:\n\techo {word} >>$(TOP)/built\n"));
        in_repository(&sandbox, "gate --git fast..fast --build 'make -f $TOP/own.mk'").ok();
    }
    assert_eq!(sandbox.read("built"), "one\ntwo\n");
}
