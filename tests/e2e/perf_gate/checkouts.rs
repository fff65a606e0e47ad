//! A commit is checked out whole or refused, and the user's repository stays as it was.

use super::{in_repository, repository, with_git};
use crate::support::Sandbox;

const GATE: &str = "gate --git fast..slow --build true";

/// Holds `server`, whose benchmark reports what `file` holds: 100 in `fast` and 200 in `slow`.
fn server(file: &str, set_up: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = format!(
        "set -e; git init -q server; cd server; git config uploadpack.allowFilter true; {set_up}
        bench '$(grep -x [0-9]* {file} || echo 7)'
        echo 100 >{file}; commit fast; echo 200 >{file}; commit slow"
    );
    with_git(&sandbox, &script).ok();
    sandbox
}

#[test]
fn a_build_cannot_touch_the_users_repository() {
    let sandbox = repository();
    let edits =
        "echo mine >bench; git stash -q; echo staged >new; git add new; git config core.hooksPath $TOP/hooks";
    in_repository(sandbox.script("hooks/reference-transaction", "touch $TOP/hooked"), edits).ok();
    let state = || sandbox.sh("find repo -type f | sort | xargs cksum").ok().stdout;
    let before = state();
    let build = "git describe --tags && git stash clear && git checkout -qb other && git config a.b c";
    in_repository(&sandbox, &format!("gate --git fast..slow --build '{build}'")).exits(1).shows("+100.00%");
    assert_eq!(state(), before);
    assert!(!sandbox.path("hooked").exists());
}

#[test]
fn partial_shallow_and_sparse_clones_give_whole_commits() {
    for clone in [
        "--filter=blob:none",
        "--filter=tree:0",
        "--bare",
        "--depth 1 && git -C repo fetch -q --depth 1 origin tag fast",
        "--sparse",
    ] {
        let sandbox = server("data/time", "mkdir data");
        with_git(&sandbox, &format!("git clone -q file://$PWD/server repo {clone}")).ok();
        in_repository(&sandbox, GATE).exits(1).shows("+100.00%");
    }
}

#[test]
fn a_partial_clone_without_its_server_is_refused() {
    let sandbox = server("time", "");
    with_git(&sandbox, "git clone -q --filter=blob:none file://$PWD/server repo && rm -rf server").ok();
    in_repository(&sandbox, GATE).refuses("its files cannot all be checked out");
}

#[test]
fn a_file_that_could_not_be_written_leaves_no_build() {
    let sandbox = server("time", "seq 300000 >large");
    with_git(&sandbox, "mv server repo").ok();
    in_repository(&sandbox, &format!("trap '' XFSZ; ulimit -f 1200; {GATE}"))
        .refuses("cannot all be checked out");
    in_repository(&sandbox, GATE).exits(1);
    sandbox.sh("cat builds/*/tree/large | wc -l").prints("600000\n");
}

#[test]
fn files_in_lfs_are_fetched_even_where_the_user_skips_them() {
    if !Sandbox::new().has("git-lfs", "git lfs version") {
        return;
    }
    let sandbox = server("time", "git lfs install --skip-repo; git lfs track time");
    with_git(&sandbox, "git lfs install --skip-repo --skip-smudge && git clone -q file://$PWD/server repo")
        .ok();
    in_repository(&sandbox, GATE).exits(1).shows("+100.00%");
    in_repository(&sandbox, &format!("rm -rf ../builds ../server; {GATE}"))
        .refuses("cannot fetch its files from LFS");
}

/// Holds `app` and `lib` beside it, and a clone `repo` of `app`. Only the submodule differs between the commits.
fn with_submodule(clone: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = format!(
        "set -e; git init -q lib; (cd lib; echo 100 >time; commit one; echo 200 >time; commit two)
        git init -q app; cd app; bench '$(cat lib/time || echo 7)'; git submodule -q add ../lib
        git -C lib checkout -q one; commit fast; git -C lib checkout -q two; commit slow
        cd ..; git clone -q {clone} app repo"
    );
    with_git(&sandbox, &script).ok();
    sandbox
}

#[test]
fn a_submodule_comes_from_the_checkout_without_its_server() {
    let sandbox = with_submodule("--recurse-submodules");
    let build = "rm -rf ../lib; gate --git fast..slow --build 'git submodule update --init'";
    in_repository(&sandbox, build).exits(1).shows("+100.00%");
    let linked = format!("rm -rf ../builds; git worktree add -q --detach ../linked; cd ../linked; {GATE}");
    in_repository(&sandbox, &linked).exits(1).shows("+100.00%");
}

#[test]
fn a_submodule_that_the_checkout_lacks_is_fetched_or_refused() {
    let sandbox = with_submodule("");
    in_repository(&sandbox, GATE).exits(1).shows("+100.00%");
    in_repository(&sandbox, &format!("rm -rf ../lib ../builds; {GATE}"))
        .refuses("cannot fetch the submodule lib");
    in_repository(&sandbox, &format!("git config submodule.lib.update none; {GATE}")).ok();
    in_repository(&sandbox, &format!("git config --unset submodule.lib.update; {GATE}"))
        .refuses("submodule lib");
}

#[test]
fn three_dots_start_from_where_the_branches_parted() {
    let sandbox = repository();
    let script = "git checkout -qb topic fast; bench 300; commit topic1; gate --git main... --build true";
    in_repository(&sandbox, script).exits(1).shows("+200.00%");
}
