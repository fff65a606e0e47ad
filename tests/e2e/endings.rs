//! How runs end: grace periods, signals, closed pipes and trouble with the machine.

use crate::support::Sandbox;

/// A sandbox with a space of three configurations, a C source and these programs:
/// - `await` waits until a command succeeds.
/// - `family` runs on with a child, an orphan in another session and a child that ignores TERM.
/// - `slow-cc` is a compiler that runs on with a child.
/// - `all-gone` succeeds when none of their processes runs, and the file `up` exists once all of them do.
/// - `unread` runs a command whose output has no reader.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.csv", "X\n3\n1\n2\n").write("k.c", "int f;\n");
    sandbox.script("bin/await", r#"exec "$FIXTURES/wait-until" "$@""#);
    sandbox.script("bin/member", "echo $$ >> $HOME/pids; touch $HOME/$1; exec sleep 1000");
    sandbox.script(
        "bin/family",
        "member a & setsid -f member b; (trap '' TERM; exec member c) &
        await test -e a -a -e b -a -e c; exec member up",
    );
    sandbox.script(
        "bin/slow-cc",
        r#"[[ $* = *-MD* ]] || exec cc "$@"; member a & await test -e $HOME/a; exec member up"#,
    );
    sandbox.script(
        "bin/all-gone",
        "for pid in $(< pids); do ! grep -qs '^State:.[^Z]' /proc/$pid/status || exit 1; done",
    );
    sandbox.script("bin/unread", r#"exec > >(:); wait $!; exec "$@""#);
    sandbox.script("bin/measure", r#"echo $TUNE_X >> calls; echo "{\"time_ms\": $TUNE_X}""#);
    sandbox
}

/// Sends each signal to the tool that `start` runs, and checks that nothing of its command is left. Only after
/// KILL may that take longer than the tool.
fn assert_nothing_is_left(start: &str, is_waited_for: bool) {
    for (signal, status) in [("TERM", 143), ("INT", 130), ("HUP", 129), ("KILL", 137)] {
        let check = if is_waited_for && signal != "KILL" { "all-gone" } else { "await all-gone" };
        let line = format!(
            "export HOME=$PWD TMPDIR=$PWD CC=$PWD/bin/slow-cc GPUPIPE_GRACE=0.1
            env --default-signal {start} > out & await test -e up
            kill -{signal} $!; wait $!; status=$?; {check} && exit $status"
        );
        sandbox().sh(&line).exits(status);
    }
}

#[test]
fn drv_run_leaves_nothing_running() {
    assert_nothing_is_left("drv-run <<< family", true);
}

#[test]
fn tune_search_leaves_nothing_running() {
    assert_nothing_is_left("tune-search s.csv -- family", true);
}

#[test]
fn kernel_cache_leaves_no_compiler_running() {
    assert_nothing_is_left("kernel-cache k.c", true);
    assert_nothing_is_left(r#"kernel-cache --timeout 1000 <<< '{"source":"k.c"}'"#, true);
}

#[test]
fn a_compiler_that_makes_its_own_process_group_is_stopped_too() {
    assert_nothing_is_left("CC=\"timeout 1000 $PWD/bin/slow-cc\" kernel-cache k.c", false);
}

#[test]
fn kernel_run_leaves_no_compiler_running() {
    assert_nothing_is_left("kernel-run --device cpu $FIXTURES/kernel-run/scale.toml", true);
}

#[test]
fn each_nested_tool_gives_less_grace_than_it_has() {
    let sandbox = sandbox();
    sandbox.script("bin/tell", r#"echo $GPUPIPE_GRACE >> graces; exec "$@""#);
    sandbox.write("in", "tell true\n").write("one.csv", "X\n1\n");
    let line = "gpu-pool --devices cpu:0 --grace 0.9 --lease -- tell tune-search one.csv --confirm 0 --minimize seconds -- \
        tell gpu-pool --devices cpu:1 --grace 1000 --lease -- tell sh -c 'drv-run < in'";
    sandbox.sh(line).ok();
    let graces: Vec<f64> = sandbox.read("graces").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!((graces.len(), graces[0]), (4, 0.9));
    assert!(graces.windows(2).all(|pair| 0.0 < pair[1] && pair[1] < 0.75 * pair[0]), "{graces:?}");
}

#[test]
fn a_tool_that_is_stopped_keeps_to_the_grace_that_it_was_told() {
    let sandbox = sandbox();
    sandbox.script("bin/stubborn", "trap '' TERM; echo begun; touch up; sleep 60; touch survived");
    let stop = "& await rm up 2> /dev/null; kill $!; wait $!";
    sandbox
        .sh(&format!("GPUPIPE_GRACE=0.1 gpu-pool --devices cpu:0 --grace 1000 --lease -- stubborn {stop}"))
        .exits(143);
    let run = sandbox.sh(&format!("GPUPIPE_GRACE=0.1 drv-run <<< stubborn {stop}")).exits(143);
    assert_eq!(run.rows("status log"), ["timeout begun\n"]);
    assert!(!sandbox.path("survived").exists());
}

#[test]
fn an_evaluation_stopped_from_outside_is_tried_again_on_resume() {
    for stop in
        ["kill -TERM $$", "kill -KILL $$", "exit 130", r#"exec drv-run <<< "sh -c 'kill -TERM \$\$'""#]
    {
        let sandbox = sandbox();
        sandbox.script("bin/once", &format!("if [ $TUNE_X = 1 ] && mkdir stopped; then {stop}; fi; measure"));
        let tune = "tune-search s.csv --strategy exhaustive --confirm 0 --journal j -- once";
        sandbox.sh(tune).ok().says("best: X=2").says("1 evaluations were cut short").shows("no result");
        assert_eq!(sandbox.sh("grep -v '^#' j").rows("X"), ["3", "2"]);
        sandbox.sh(tune).ok().says("best: X=1");
        assert_eq!(sandbox.read("calls"), "3\n2\n1\n");
    }
}

#[test]
fn a_stopped_repeat_does_not_count_against_a_finalist() {
    let command = "sh -c '[ $(grep -cx 1 calls) = 2 ] && mkdir stopped && kill $$; measure'";
    sandbox()
        .sh(&format!("touch calls; tune-search s.csv --confirm 1 -- {command}"))
        .ok()
        .says("cut short")
        .says("best: X=1");
}

#[test]
fn a_search_in_which_every_evaluation_is_stopped_ends_without_a_verdict() {
    let sandbox = sandbox();
    sandbox.write("s.toml", "[parameters]\nX = 'range(999)'");
    let run = sandbox
        .sh("tune-search s.toml --patience 4 --journal j -- sh -c 'kill $$'")
        .refuses("4 evaluations were cut short");
    assert_eq!((run.records().len(), sandbox.read("j").lines().count()), (4, 1));
}

#[test]
fn a_closed_pipe_never_turns_a_failure_into_success() {
    let sandbox = sandbox();
    sandbox.write("bad.c", "#error\n");
    let case = "$FIXTURES/kernel-run/scale.toml";
    for (line, status) in [
        ("drv-run --strict <<< false".to_owned(), 1),
        ("drv-run --strict <<< $'true\\nfalse'".into(), 2),
        ("drv-run <<< false".into(), 0),
        ("kernel-cache bad.c".into(), 1),
        ("kernel-cache -j 1 <<< $'source\\nbad.c'".into(), 1),
        ("kernel-cache -j 1 <<< $'source\\nk.c\\nbad.c'".into(), 2),
        (format!("kernel-run --device cpu --samples 3 {case}"), 0),
        (format!("kernel-run --device cpu --samples 3 {case} absent.toml"), 2),
        ("tune-search s.csv -- false".into(), 2),
    ] {
        sandbox.sh(&format!("unread {line}")).exits(status);
    }
}

#[test]
fn a_closed_pipe_leaves_the_earlier_reports_alone() {
    let sandbox = sandbox();
    let tune = "tune-search s.csv --strategy exhaustive --confirm 0 --journal j --best best --t4 t4 --html page -- measure";
    sandbox.sh(&format!("echo old | tee best t4 page; unread {tune}")).refuses("output was closed");
    sandbox.sh("cat best t4 page").prints("old\nold\nold\n");
    sandbox.sh(tune).ok().says("best: X=1");
    assert_eq!(sandbox.read("calls"), "3\n1\n2\n");
}

#[test]
fn trouble_with_the_machine_is_exit_2_and_no_record() {
    let sandbox = sandbox();
    sandbox.write("in", "source\nk.c\n");
    sandbox.script("bin/full-cc", "echo 'ld: final link failed: No space left on device'; exit 1");
    for (line, message) in [
        ("TMPDIR=absent kernel-cache < in", "temporary"),
        ("kernel-cache --dump k.c/dumps < in", "cannot write"),
        ("kernel-cache <<< $'source,output\\nk.c,/dev/full'", "No space left"),
        ("CC=full-cc kernel-cache < in", "No space left"),
        ("CC=full-cc kernel-cache k.c", "No space left"),
        ("TMPDIR=absent drv-run <<< 'head -c 17M /dev/zero'", "cannot keep a log"),
    ] {
        sandbox.sh(line).refuses(message).prints("");
    }
}

#[test]
fn a_command_that_cannot_start_for_want_of_descriptors_has_not_failed() {
    let sandbox = sandbox();
    sandbox.write("in", "true\n").write("one.csv", "X\n1\n");
    for tool in ["drv-run", "tune-search one.csv --confirm 0 -- echo '{\"time_ms\":1}'"] {
        let mut statuses = Vec::new();
        for limit in (8..24).chain([64]) {
            let run = sandbox.sh(&format!("exec < in; ulimit -n {limit}; exec {tool}"));
            let expected: &[&str] = if run.status == 0 { &["ok"] } else { &[] };
            assert_eq!(run.rows("status"), expected, "{}", run.stderr);
            statuses.push(run.status);
        }
        statuses.dedup();
        assert_eq!(statuses, [2, 0]);
    }
}
