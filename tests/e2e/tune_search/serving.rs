//! Workers that stay alive, and what a command may print.

use super::sandbox;
use crate::support::Sandbox;

const SWEEP: &str = "tune-search s.csv --strategy exhaustive --confirm 0";

/// With X from 1 to 6, and a `worker` that runs `body` for each `$x` and notes its starts and clean ends.
fn with_worker(body: &str) -> Sandbox {
    let sandbox = sandbox();
    let script = format!(
        "echo $TUNE_WORKER >>starts\nwhile read -r line; do x=${{line//[^0-9]/}}\n{body}\ndone\necho >>ends"
    );
    sandbox.write("s.csv", "X\n1\n2\n3\n4\n5\n6\n").script("bin/worker", &script);
    sandbox
}

#[test]
fn a_worker_is_started_once_and_told_the_best_time() {
    let sandbox =
        with_worker(r#"echo "$(<"$TUNE_BEST")" >>bests; echo "{\"time_ms\": $((1 + (x - 3) ** 2))}""#);
    let run = sandbox.sh(&format!("{SWEEP} --serve -- worker")).ok().says("best: X=3");
    assert_eq!(run.rows("time_ms"), ["5", "2", "1", "2", "5", "10"]);
    assert_eq!([sandbox.read("starts"), sandbox.read("ends")], ["0\n", "\n"]);
    assert_eq!(sandbox.read("bests"), "\n5\n2\n1\n1\n1\n");
    sandbox.sh(&format!("{SWEEP} --serve -- worker {{X}}")).refuses("{X} cannot be filled in");
}

#[test]
fn a_worker_that_goes_wrong_costs_one_configuration() {
    let failure = r#"echo '{"status":"failed","error":"illegal address"}'"#;
    for (flaw, status) in [
        ("kill -SEGV $$", "crashed"),
        ("echo hello; continue", "failed"),
        (&*format!("{failure}; exit 1"), "failed"),
        (&*format!("{failure}; while read -r _; do {failure}; done; exit"), "failed"),
        ("echo 2; exit", "ok"),
    ] {
        let sandbox = with_worker(&format!("if ((x == 2)); then {flaw}; fi; echo $x"));
        let run = sandbox.sh(&format!("{SWEEP} --serve -- worker")).ok();
        assert_eq!(run.rows("status"), ["ok", status, "ok", "ok", "ok", "ok"], "{flaw}");
        assert_eq!(run.rows("time_ms")[2..], ["3", "4", "5", "6"], "{flaw}");
        assert_eq!(sandbox.read("starts"), "0\n0\n", "{flaw}");
    }
}

#[test]
fn a_second_answer_does_not_pass_for_the_next_configuration() {
    let sandbox =
        with_worker(r#"echo "${late:-{\"X\":$x,\"time_ms\":$x\}}"; late='{"X":'$x',"time_ms":'$x'}'"#);
    let run = sandbox.sh(&format!("{SWEEP} --serve -- worker")).ok();
    assert_eq!(run.rows("time_ms"), ["1", "2", "3", "4", "5", "6"]);
}

/// Sweeps with `options` until the statuses are as `expected`. Some workers hang and the others must start within
/// the timeout, so a slow machine gets a longer one.
#[track_caller]
fn assert_statuses_under_a_timeout(body: &str, options: &str, expected: &[&str]) {
    let mut statuses = Vec::new();
    for limit in [1, 5, 25] {
        let run = with_worker(body).sh(&format!("{SWEEP} --serve {options} --timeout {limit} -- worker"));
        statuses = run.rows("X status");
        statuses.sort();
        if statuses == expected {
            break;
        }
    }
    assert_eq!(statuses, expected);
}

#[test]
fn a_worker_that_hangs_is_replaced() {
    let body = "if ((x == 1)); then sleep infinity; fi; echo $x";
    assert_statuses_under_a_timeout(body, "--budget 2", &["1 timeout", "2 ok"]);
}

#[test]
fn waiting_for_the_lock_is_no_timeout() {
    // The holder ignores TERM, so the other worker waits for the timeout and the grace after it.
    let hang = "trap '' TERM; flock $TUNE_LOCK sh -c 'touch held; sleep infinity'";
    let wait = "until [ -e held ]; do sleep 0.01; done";
    // A worker that does not say that it waits is given a second try, alone.
    for say in ["", "echo waiting >$TUNE_STATE;"] {
        let body = format!(
            ": <$TUNE_LOCK; if ((x == 2)); then {hang}; else {wait}; {say} flock $TUNE_LOCK true; fi; echo $x"
        );
        assert_statuses_under_a_timeout(&body, "--jobs 2 --budget 2", &["1 ok", "2 timeout"]);
    }
}

#[test]
fn a_command_may_print_a_number_or_several_samples() {
    let sandbox = sandbox();
    for (printed, row) in [
        (" 1.50", "ok 1.5"),
        ("3\\n1e0\\n2", "ok 2"),
        ("case,time_ms\\na,9\\na,1\\na,4", "ok 4"),
        ("time_ms,disturbed\\n9,heat\\n8,heat\\n4,", "ok 4"),
        ("time_ms,status\\n1,ok\\n2,wrong\\n3,ok", "wrong -"),
        ("1\\n0\\n2", "failed -"),
        ("nan", "failed -"),
    ] {
        let run = sandbox.sh(&format!("tune-search tiny.csv --budget 1 -- printf '{printed}\\n'"));
        assert_eq!(run.rows("status time_ms"), [row], "{printed}");
    }
    assert_eq!(
        sandbox.sh("tune-search tiny.csv --budget 1 --maximize rate -- echo 7").ok().rows("rate"),
        ["7"]
    );
}

#[test]
fn a_disturbed_evaluation_is_taken_again_and_never_wins() {
    let marked = r#"echo '{"time_ms":0.1,"disturbed":"another process"}'"#;
    let body = format!(
        "echo $x >>calls; if ((x == 1 || $(grep -c $x calls) == 1)); then {marked}; else echo $x; fi"
    );
    for serve in ["", "--serve"] {
        let sandbox = with_worker(&body);
        let run =
            sandbox.sh(&format!("{SWEEP} {serve} --budget 2 --journal j -- worker")).ok().says("best: X=2");
        assert_eq!(run.rows("time_ms disturbed"), ["0.1 another process", "2 -"]);
        assert_eq!(sandbox.read("calls"), "1\n1\n1\n2\n2\n");
        assert!(!sandbox.read("j").contains("another process"));
        sandbox.sh(&format!("{SWEEP} {serve} --budget 1 -- worker")).refuses("disturbed");
    }
}

#[test]
fn the_triton_examples_space_has_a_default_for_each_of_its_shapes() {
    let tune = "tune-search $ROOT/examples/triton/space.toml --groups $ROOT/examples/triton/shapes.csv";
    let run = with_worker("echo 1").sh(&format!("{tune} --budget 1 --serve --jobs 2 -- worker")).ok();
    assert_eq!(run.rows("BM BN BK K"), ["64 64 64 4096"; 24]);
}

#[test]
fn a_worker_that_is_out_of_step_names_no_wrong_winner() {
    let tune = format!("{SWEEP} --serve --budget 3 --");
    for greeting in [r#"{"ready":1}"#, r#"{"status":"ready"}"#] {
        let sandbox = with_worker("[[ -z $last ]] || echo $last; last=$x");
        sandbox.script("bin/greeter", &format!("echo '{greeting}'; exec worker"));
        sandbox.sh(&format!("{tune} greeter")).exits(1).says("no winner");
    }
    // Both samples come in one write, so they are known to belong together.
    let run = with_worker(r#"cat <<<"$x"$'\n'"$x""#).sh(&format!("{tune} worker")).ok();
    assert_eq!(run.rows("time_ms"), ["1", "2", "3"]);
    with_worker("echo $x")
        .sh(&format!("{tune} sh -c 'worker; echo 9'"))
        .refuses("more measurements than it was asked for");
    let run = with_worker(r#"echo "{\"X\":$((x == 1 ? 99 : x)).0,\"time_ms\":$x}""#)
        .sh(&format!("{tune} worker"))
        .ok();
    assert_eq!(run.says("answered for X=99").rows("X status"), ["1 failed", "2 ok", "3 ok"]);
}
