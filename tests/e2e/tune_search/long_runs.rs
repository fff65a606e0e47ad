use super::sandbox;
use crate::support::eventually;

#[test]
fn after_a_kill_the_same_command_goes_on_as_if_never_stopped() {
    let sandbox = sandbox();
    sandbox.script("bin/stalls", "if [ -e calls ] && [ $(wc -l <calls) = 12 ] && mkdir stalled; then sleep 60; fi; [ $TUNE_X != 3 ] || exit; bowl");
    let tune = "tune-search space.toml --budget 25 --confirm 0 --journal j -- stalls";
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
        .refuses("j:1: this is the journal of another space");
    sandbox.sh("tune-search space.toml --journal j -- bowl x").refuses("another command");
    sandbox.sh("tune-search space.toml --journal j --maximize time_ms -- bowl").refuses("another objective");
    sandbox.sh("printf notes >n; tune-search space.toml --journal n -- bowl").refuses("no journal");
    sandbox
        .sh("sed '1s/journal 2/journal 3/' j >k; tune-search space.toml --journal k -- bowl")
        .refuses("has version 3");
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
    run.exits(143).says("measured only once (1 evaluations, 0 failed)");
    assert_eq!((sandbox.read("best").lines().count(), sandbox.read("j").lines().count()), (1, 3));
    assert_eq!(
        sandbox.sh("tune-search space.toml --max-time 0.000001 --confirm 0 -- bowl").ok().records().len(),
        1
    );
}

#[test]
fn a_run_that_goes_on_after_confirming_names_its_new_best() {
    let sandbox = sandbox();
    let tune = "tune-search space.toml --strategy exhaustive --journal";
    sandbox.sh(&format!("{tune} j --budget 12 --confirm 2 -- bowl && cp j k")).ok().says("best: X=0 Y=10");
    sandbox.sh(&format!("{tune} j --budget 28 --confirm 0 -- bowl")).ok().says("best: X=1 Y=12");
    let run = sandbox.sh(&format!("{tune} k --budget 34 --confirm 2 -- bowl")).ok().says("best: X=1 Y=12");
    assert_eq!(run.rows("X Y tune_repeat").iter().filter(|row| *row == "1 12 true").count(), 3);
}

#[test]
fn a_journal_of_only_failures_says_how_to_try_again() {
    let tune = "tune-search tiny.csv --journal j -- false";
    sandbox().sh(&format!("{tune} 2>/dev/null; {tune}")).exits(1).says("remove it to try them again");
}

#[test]
fn a_report_never_replaces_the_journal_or_the_space() {
    let sandbox = sandbox();
    for (options, message) in [
        ("--journal j --best ./j", "--best ./j would overwrite --journal"),
        ("--html space.toml", "would overwrite the space"),
        ("--best a --t4 a", "--t4 a would overwrite --best"),
    ] {
        sandbox.sh(&format!("tune-search space.toml {options} -- bowl")).refuses(message);
    }
    assert!(!sandbox.path("calls").exists());
}
