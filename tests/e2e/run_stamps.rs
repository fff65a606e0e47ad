//! The fields that say which process made a sample, when, and from which commit.

use std::collections::HashSet;

use crate::support::Sandbox;

#[test]
fn every_process_has_its_own_id_and_log_parse_keeps_it() {
    let sandbox = Sandbox::new();
    sandbox.script("bin/bench", "echo 'BenchmarkA 1 5 ns/op'; echo 'BenchmarkB 1 5 ns/op'");
    let before = sandbox.sh("date -u +%FT%T").stdout;
    let run = sandbox
        .sh(r#"echo '{"case":"bench","run_id":"stale"}' | gpu-pool --devices cpu:0 --repeat 2 -- drv-run --repeat 2 | log-parse"#)
        .ok();
    let after = sandbox.sh("date -u +%FT%T.999Z").stdout;
    let ids = run.rows("run_id");
    assert!(ids.chunks(2).all(|pair| pair[0] == pair[1]));
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), 4);
    assert!(run.rows("started").iter().all(|time| (before.trim()..=after.trim()).contains(&time.as_str())));
}

#[test]
fn kernel_run_stamps_each_record_anew() {
    let sandbox = Sandbox::new();
    let run = "kernel-run --device cpu --samples 1 $FIXTURES/kernel-run/scale.toml";
    let stamps =
        sandbox.sh(&format!("{run} >first && cat first && {run} <first")).ok().rows("run_id started");
    assert!(
        stamps.len() == 2 && stamps[0][..17] != stamps[1][..17] && stamps[1].ends_with('Z'),
        "{stamps:?}"
    );
}

#[test]
fn a_commit_is_claimed_only_where_it_is_known() {
    let sandbox = Sandbox::new();
    let commit = "GIT_COMMITTER_DATE=2024-05-06T07:08:09+02:00 git -c user.name=a -c user.email=a@b commit -qm a --allow-empty";
    let make =
        format!("mkdir -p repo/a repo/b plain && cd repo && git init -q && {commit} && git rev-parse HEAD");
    let head = format!("{} 2024-05-06T07:08:09+02:00", sandbox.sh(&make).ok().stdout.trim());
    let (head, unknown) = (head.as_str(), "- -");
    for (command, expected) in [
        ("drv-run --prefix old=plain --prefix new=repo/a", [unknown, head]),
        ("drv-run --prefix old=repo/a --prefix new=repo/a", [head, head]),
        ("drv-run --prefix old=repo/a --prefix new=repo/b", [unknown, unknown]),
        ("drv-run --prefix old=repo/a --prefix new=repo", [unknown, head]),
        (
            "DRV_RUN_COMMIT=1 DRV_RUN_COMMIT_NEW=2 drv-run --prefix old=plain --prefix new=repo",
            [unknown, "2 -"],
        ),
        ("DRV_RUN_COMMIT=1 DRV_RUN_COMMIT_DATE=then drv-run --repeat 2", ["1 then", "1 then"]),
    ] {
        assert_eq!(
            sandbox.sh(&format!("{command} <<<true")).ok().rows("commit commit_date"),
            expected,
            "{command}"
        );
    }
    let given = sandbox.sh(r#"drv-run --prefix a=repo <<<'{"case":"true","commit":"abc"}'"#).ok();
    assert_eq!(given.rows("commit commit_date"), ["abc -"]);
}
