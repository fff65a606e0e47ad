use super::sandbox;
use crate::support::eventually;

#[test]
fn after_a_kill_the_same_command_goes_on_as_if_never_stopped() {
    let sandbox = sandbox();
    sandbox.script("bin/stalls", "if [ -e calls ] && [ $(wc -l <calls) = 12 ] && mkdir stalled; then sleep 60; fi; [ $TUNE_X != 3 ] || exit; bowl");
    let tune = "tune-search space.toml --budget 25 --journal j -- stalls";
    let mut first = sandbox.command(&format!("exec {tune} >/dev/null 2>&1")).spawn().unwrap();
    eventually("the stall", || sandbox.path("stalled").exists());
    first.kill().and_then(|()| first.wait()).unwrap();
    let resumed = sandbox.sh(&format!("printf '{{\"X\":1,\"Y' >>j; {tune}")).ok().says("already");
    let calls = sandbox.read("calls");
    sandbox.sh(&format!("{tune}; csv-merge j >/dev/null")).ok().prints(&resumed.stdout);
    assert_eq!(sandbox.read("calls"), calls);
    sandbox.sh(&format!("rm j calls; {tune}")).ok().prints(&resumed.stdout);
    assert_eq!(sandbox.read("calls"), calls);
    assert_eq!(sandbox.sh(&tune.replace("25", "30")).ok().records().len(), 30);
}

#[test]
fn a_journal_of_other_work_is_refused_and_left_alone() {
    let sandbox = sandbox();
    sandbox.sh("tune-search space.toml --budget 2 --journal j -- bowl").ok();
    let journal = sandbox.read("j");
    sandbox
        .sh("tune-search tiny.csv --journal j -- bowl")
        .exits(2)
        .says("j:1: this is the journal of another space");
    sandbox.sh("tune-search space.toml --journal j -- bowl x").exits(2).says("another command");
    sandbox
        .sh("tune-search space.toml --journal j --maximize time_ms -- bowl")
        .exits(2)
        .says("another objective");
    sandbox.sh("printf notes >n; tune-search space.toml --journal n -- bowl").exits(2).says("no journal");
    sandbox
        .sh("sed '1s/journal 1/journal 2/' j >k; tune-search space.toml --journal k -- bowl")
        .exits(2)
        .says("has version 2");
    sandbox.sh("echo '# a remark' >>space.toml; tune-search space.toml --budget 2 --journal j -- bowl").ok();
    assert_eq!((sandbox.read("j"), sandbox.read("n")), (journal, "notes".into()));
}

#[test]
fn a_journal_of_version_1_opens_whole() {
    let sandbox = sandbox();
    let run = sandbox.sh("cp $FIXTURES/journals/tune-search-1 j; tune-search tiny.csv --confirm 1 --journal j -- sh -c '[ {X} != 3 ] && bowl'");
    assert_eq!(run.ok().says("best: X=7 Y=12").records().len(), 6);
    assert!(!sandbox.path("calls").exists());
}

#[test]
fn a_signal_or_the_time_budget_still_names_the_best_so_far() {
    let sandbox = sandbox();
    let slow = "sh -c 'if [ -e calls ]; then touch began; exec sleep 60; fi; bowl'";
    let run = sandbox.sh(&format!("tune-search space.toml --best best --journal j -- {slow} & until [ -e began ]; do sleep 0.02; done; kill $!; wait $!"));
    run.exits(143).says("(1 evaluations, 0 failed)");
    assert_eq!((sandbox.read("best").lines().count(), sandbox.read("j").lines().count()), (1, 2));
    assert_eq!(
        sandbox.sh("tune-search space.toml --max-time 0.5 -- sh -c 'sleep 0.6; bowl'").ok().records().len(),
        1
    );
}
