//! Runs that a release left half done go on without measuring anything twice.

use super::in_repository;
use crate::support::Sandbox;

fn half_done() -> Sandbox {
    let sandbox = Sandbox::new();
    let unpack =
        "cp -r $FIXTURES/runs/half-done/. . && grep -rl @TOP@ gate bisect | xargs sed -i \"s|@TOP@|$PWD|g\"";
    sandbox.sh(&format!("$FIXTURES/runs/history && {unpack}")).ok();
    sandbox
}

const GATE: &str = "printf 'bench %s\\n' steady noisy |
    perf-gate --git c0..c7 --env A=1 --samples 2 --max-samples 4 --out ../gate --resume --build";

#[test]
fn a_gate_goes_on_with_its_builds_and_samples() {
    let sandbox = half_done();
    in_repository(&sandbox, &format!("{GATE} true --timeout 100")).exits(1).shows("bench steady");
    assert_eq!(sandbox.read("runs"), "noisy\nnoisy\n");
    assert_eq!(sandbox.read("gate/samples.jsonl").lines().count(), 12);
    in_repository(&sandbox, &format!("{GATE} true")).exits(1);
    assert_eq!(sandbox.read("runs"), "noisy\nnoisy\n");
}

#[test]
fn a_gate_does_not_go_on_with_other_builds() {
    in_repository(&half_done(), &format!("{GATE} :")).refuses("--prefix new differs");
    in_repository(&half_done(), &format!("rm -r ../builds; {GATE} true"))
        .refuses("that the last run measured is gone");
}

#[test]
fn a_search_goes_on_with_its_rounds() {
    let sandbox = half_done();
    let stored = sandbox.read("bisect/samples.jsonl");
    let culprit = sandbox.sh("git -C repo rev-parse c3").stdout;
    let run =
        in_repository(&sandbox, "perf-bisect c0 c7 --build true --out ../bisect --resume <<<'bench steady'");
    assert_eq!(run.exits(1).rows("commit"), [culprit.trim()]);
    let samples = sandbox.read("bisect/samples.jsonl");
    let added = samples.strip_prefix(&stored).unwrap();
    assert_eq!(added.lines().count(), sandbox.read("runs").lines().count());
}
