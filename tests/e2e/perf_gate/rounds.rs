//! Rounds of samples, until each case is decided.

use crate::support::Sandbox;

/// Two builds of `bench NAME`, which notes each run in `runs`. The new one is slower on `slow`, and dies on `dies`.
fn builds() -> Sandbox {
    let sandbox = Sandbox::new();
    for (build, slow) in [("old", 1000), ("new", 1300)] {
        let body = format!(
            r#"echo "$1 {build} $GPU_POOL_DEVICE" >> runs
            count=$(grep -c "^$1 {build}" runs)
            case $1-{build} in slow-*) time={slow};; noisy-*) time=$((1000 + count % 2 * 600));; dies-new) exit 3;; *) time=1000;; esac
            echo "BenchmarkK 1 $((time + count % 3)) ns/op""#
        );
        sandbox.script(&format!("{build}/bin/bench"), &body);
    }
    sandbox
}

const GATE: &str = "perf-gate --old old --new new --devices cpu:0 --max-samples 10 --out out";

#[test]
fn only_undecided_cases_are_measured_again() {
    let sandbox = builds();
    sandbox
        .sh(&format!("printf 'bench %s\\n' slow steady noisy | {GATE}"))
        .exits(1)
        .shows("FAILED: 1 regressed, 1 undecided, 1 same");
    let verdicts = sandbox.sh("cat out/verdicts.jsonl").rows("case verdict old_samples new_samples");
    assert_eq!(
        verdicts,
        ["bench slow regressed 5 5", "bench noisy undecided 10 10", "bench steady same 5 5"]
    );
    assert_eq!(sandbox.read("out/samples.jsonl").lines().count(), 40);
    for kind in ["txt", "md", "xml", "html"] {
        assert!(sandbox.read(&format!("out/report.{kind}")).contains("bench slow"));
    }

    let runs = sandbox.read("runs");
    let runs: Vec<Vec<&str>> = runs.lines().map(|line| line.split(' ').collect()).collect();
    assert!(
        runs.chunks(2)
            .all(|pair| pair[0][0] == pair[1][0] && pair[0][1] != pair[1][1] && pair[0][2] == pair[1][2])
    );
    assert!(["old", "new"].iter().all(|build| runs.chunks(2).any(|pair| pair[0][1] == *build)));
}

/// Two builds of `bench NAME`, whose times in `NAME.old` and `NAME.new` repeat from run to run.
fn builds_with_times(cases: &[(&str, &str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for build in ["old", "new"] {
        let body = format!(
            r#"echo >> "runs.$1.{build}"; count=$(wc -l < "runs.$1.{build}")
            set -- $(cat "$1.{build}"); shift $(((count - 1) % $#))
            echo "BenchmarkK 1 $1 ns/op""#
        );
        sandbox.script(&format!("{build}/bin/bench"), &body);
    }
    for (name, old, new) in cases {
        sandbox.write(&format!("{name}.old"), old).write(&format!("{name}.new"), new);
    }
    sandbox
}

const UNLIMITED_GATE: &str = "perf-gate --old old --new new --devices cpu:0 --samples 30 --out out";
const NOISY: &str = "600 800 1000 1250 1650";
const NOISY_AND_SLOWER: &str = "1490 720 1970 950 1190";

#[test]
fn only_a_case_that_looks_worse_gets_more_than_30_samples() {
    let sandbox =
        builds_with_times(&[("slower", NOISY, NOISY_AND_SLOWER), ("level", NOISY, "1250 600 1650 1000 800")]);
    sandbox.sh(&format!("printf 'bench %s\\n' slower level | {UNLIMITED_GATE}")).exits(1);
    let verdicts = sandbox.sh("cat out/verdicts.jsonl").rows("case verdict");
    assert_eq!(verdicts, ["bench slower regressed", "bench level undecided"]);
    let runs = |name: &str| sandbox.read(&format!("runs.{name}.new")).len();
    assert!(runs("slower") > 30 && runs("level") == 30);
}

#[test]
fn a_case_that_looks_worse_at_the_limit_cannot_be_told() {
    let sandbox = builds_with_times(&[("slower", NOISY, NOISY_AND_SLOWER)]);
    let run = sandbox.sh(&format!("echo bench slower | {UNLIMITED_GATE} --max-samples 5"));
    run.refuses("more samples a side are needed").shows("CANNOT TELL").shows("5+5");
}

#[test]
fn no_further_samples_go_to_a_case_that_they_cannot_settle() {
    let sandbox = builds_with_times(&[("wild", "100 300 1000 3000 9000", "3450 115 10350 345 1150")]);
    sandbox.sh(&format!("echo bench wild | {UNLIMITED_GATE}")).refuses("noise is too large").shows("30+30");
}

#[test]
fn it_exits_as_perf_diff_does_and_never_reuses_an_earlier_run() {
    let sandbox = builds();
    sandbox.sh(&format!("echo bench dies | {GATE}")).exits(1).shows("1 failed");
    sandbox.sh(&format!("echo bench steady | {GATE}")).ok().shows("PASSED: 1 same");
    sandbox.sh(&format!("{GATE} < /dev/null")).refuses("there is no case");
    assert!(!sandbox.path("out/report.txt").exists());
}

#[test]
fn a_bad_option_shows_before_anything_runs() {
    let sandbox = builds();
    for (options, cause) in [
        ("--tolerance x", "expected a percentage"),
        ("--new absent", "absent does not exist"),
        ("--rule absent.toml", "absent.toml"),
        ("--samples 0", "--samples"),
        ("--devices x", "--devices"),
        ("--what", "unexpected argument"),
    ] {
        sandbox.sh(&format!("echo bench slow | {GATE} {options}")).refuses(cause);
    }
    assert!(!sandbox.path("runs").exists() && !sandbox.path("out").exists());
}

#[test]
fn it_never_decides_on_too_little() {
    let sandbox = builds();
    sandbox.sh(&format!("echo bench noisy | {GATE} --samples 1")).ok().shows("10+10");
    sandbox.script("old/bin/bench", "exit 1");
    sandbox.sh(&format!("echo bench slow | {GATE}")).refuses("the old build gave no result");
}
