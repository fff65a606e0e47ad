//! A gate that compares nothing says why, in its reports too, and leaves no earlier verdict behind.

use expect_test::expect_file;

use super::{in_repository, repository};
use crate::support::Sandbox;

/// Holds a gate that has passed.
fn passed() -> Sandbox {
    let sandbox = repository();
    in_repository(&sandbox, "gate --git slow..slow --build true").ok();
    sandbox
}

#[test]
fn a_failed_build_gets_a_report_and_keeps_its_log() {
    let sandbox = passed();
    let build = "grep -q 100 bench || { echo \"k.cu:3: error: <T> is *no* type\"; exit 3; }";
    in_repository(&sandbox, &format!("gate --git fast..slow --build '{build}'"))
        .refuses("slow does not build: exit status 3")
        .says("k.cu:3: error");
    let reports =
        sandbox.sh(r#"cat out/report.{txt,md} | sed -E "s|$PWD/||; s/build-[0-9a-f]+/build-HASH/""#);
    expect_file!["../../fixtures/golden/failed-build.txt"].assert_eq(&reports.stdout);
    sandbox.sh("cat out/logs/build-*.log").prints("k.cu:3: error: <T> is *no* type\n");
    sandbox.sh("grep -l PASSED out/*.* out/.previous/report.txt").prints("out/.previous/report.txt\n");
}

#[test]
fn no_mistake_leaves_an_earlier_verdict() {
    for (options, cause) in [
        ("--git fast..absent --build true", "absent is not a commit"),
        ("--git slow..slow --build true --rule absent.toml", "absent.toml"),
        ("--git slow..slow --build true --env A=1 --resume", "--env differs"),
        ("--git ..HEAD --build true", "expected OLD..NEW"),
        ("--old . --new absent", "absent does not exist"),
    ] {
        let sandbox = passed();
        in_repository(&sandbox, &format!("gate {options}")).refuses(cause);
        sandbox.sh("grep -ls 'PASSED\\|\"same\"' out/*.*").prints("");
    }
}

#[test]
fn a_mistake_in_the_set_up_stops_after_the_first_sample_with_a_remedy() {
    for (body, shown, remedy) in [
        ("echo sort: 12 ticks", "sort: 12 ticks", "Add --format wall"),
        ("echo no such size >&2; exit 1", "no such size", "Mend the command"),
        ("absent", "absent: command not found", "Name the program by its path"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.script("build/bench", &format!("echo >>runs; {body}"));
        sandbox.sh("perf-gate --old build --new build <<<bench").refuses(remedy);
        assert_eq!(sandbox.read("runs"), "\n\n");
        assert!(sandbox.read("perf-gate-out/report.md").contains(shown));
    }
}

#[test]
fn the_log_of_a_crash_is_kept() {
    let sandbox = Sandbox::new();
    sandbox
        .script("old/bench", "echo BenchmarkK 1 1 ns/op")
        .script("new/bench", "echo tile 7; echo bye; kill -SEGV $$");
    sandbox.sh("perf-gate --old old --new new <<<bench").exits(1).shows("1 failed");
    let log = sandbox.sh("head -n 1 perf-gate-out/new.jsonl").rows("log_file");
    assert_eq!(sandbox.read(&log[0]), "tile 7\nbye\n");
}

#[test]
fn a_run_that_never_measured_does_not_resume_the_one_before_it() {
    let sandbox = repository();
    let gate = "gate --git fast..slow --build '[ $MODE = real ] || echo echo BenchmarkK 1 1 ns/op >bench; test ! -e $TOP/stop'";
    in_repository(&sandbox, &format!("MODE=level {gate} --wrap sh")).ok();
    in_repository(sandbox.write("stop", ""), &format!("MODE=real {gate} --wrap sh"))
        .refuses("does not build");
    in_repository(&sandbox, &format!("rm ../stop; MODE=real {gate} --wrap sh --resume")).exits(1);
}

#[test]
fn a_run_that_timed_out_is_not_replayed_under_a_longer_limit() {
    let sandbox = Sandbox::new();
    let gate = "perf-gate --old build --new build <<<bench";
    sandbox
        .script("build/bench", "sleep infinity")
        .sh(&format!("{gate} --timeout 0.1"))
        .refuses("longer --timeout");
    sandbox.sh(&format!("{gate} --timeout 100 --resume")).refuses("cannot go on with a longer one");
}
