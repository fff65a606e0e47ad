//! Input, output, failures and exit statuses.

use super::sandbox;

#[test]
fn a_line_is_a_shell_command_or_the_commands_input() {
    let sandbox = sandbox();
    sandbox.write("in", "\u{feff}# note\r\n\r\necho $GPU_POOL_DEVICE; cat\r\n  # note\necho err >&2");
    sandbox.sh("gpu-pool --devices cpu:3 < in").ok().prints("cpu:3\n").says("err\n");
    sandbox
        .sh("GPU_POOL_DEVICES=cpu:0 gpu-pool -- cat < in")
        .ok()
        .prints("echo $GPU_POOL_DEVICE; cat\necho err >&2\n");
    sandbox.sh("gpu-pool --devices cpu").ok().prints("");
}

#[test]
fn a_job_runs_and_is_printed_before_the_input_ends() {
    let line = "{ echo echo first; $FIXTURES/wait-until test -s out; echo echo second; } |
        gpu-pool --devices cpu:0 > out && cat out";
    let run = sandbox().sh(line).ok().prints("first\nsecond\n");
    assert_eq!(run.stderr, "");
}

#[test]
fn large_outputs_come_whole_and_are_not_held_in_memory() {
    let sandbox = sandbox();
    // Each job has written half of its output before either goes on.
    sandbox.script(
        "job",
        "read -r me; half() { head -c 24M < <(yes $me); }; half; touch $me; await a; await b; half",
    );
    sandbox.write("in", "a\nb\n");
    for order in ["", "--keep-order"] {
        let line = format!(
            "rm -f a b out; {{ cat in; $FIXTURES/wait-until sh -c 'test $(wc -c < out) = {size}'
                awk '/VmHWM/ {{ print $2 }}' /proc/$(< pid)/status > peak; }} 2> /dev/null |
            (echo $BASHPID > pid; exec gpu-pool --devices cpu:0-1 {order} -- ./job > out)
            head -c 48M out | tr -d '\\n' | tr -s ab; tail -c 48M out | tr -d '\\n' | tr -s ab",
            size = 96 << 20
        );
        let run = sandbox.sh(&line).ok();
        assert!(["ab", "ba"].contains(&run.stdout.as_str()), "{:.100}", run.stdout);
        let peak_kib: u64 = sandbox.read("peak").trim().parse().unwrap();
        assert!(peak_kib < 32 << 10, "{peak_kib} KiB");
    }
}

#[test]
fn keep_order_holds_back_what_finishes_early() {
    let sandbox = sandbox();
    sandbox.write("in", "await third; echo 1; echo one >&2\necho 2; echo two >&2\ntouch third; echo 3\n");
    sandbox.sh("gpu-pool --devices cpu:0-1 --keep-order < in").ok().prints("1\n2\n3\n").says("one\ntwo\n");
    sandbox.write("in", "$FIXTURES/wait-until test -s out; echo 1\necho 2\n");
    sandbox.sh("gpu-pool --devices cpu:0-1 < in > out && cat out").ok().prints("2\n1\n");
}

#[test]
fn repeats_come_in_rounds() {
    let sandbox = sandbox();
    sandbox.write("in", "echo a$GPU_POOL_ROUND\necho b$GPU_POOL_ROUND\n");
    sandbox.sh("gpu-pool --devices cpu:0 --repeat 3 < in | xargs").ok().prints("a0 b0 a1 b1 a2 b2\n");
    sandbox
        .sh("gpu-pool --devices cpu:0-2 --repeat 3 --keep-order < in | xargs")
        .ok()
        .prints("a0 a1 a2 b0 b1 b2\n");
}

#[test]
fn failed_jobs_stop_nothing_and_the_summary_names_each() {
    let sandbox = sandbox();
    sandbox.write("in", "exit 3\n\nprintf cut; kill -KILL $$\nkill 0\necho last\n");
    sandbox
        .sh("gpu-pool --devices cpu:0 < in")
        .exits(1)
        .prints("cut\nlast\n")
        .says("line 1: exit status 3 on cpu:0: exit 3\n")
        .says("line 3: killed by SIGKILL on cpu:0")
        .says("line 4: killed by SIGTERM on cpu:0")
        .says("3 of 4 jobs failed\n");
}

#[test]
fn a_failed_jobs_open_line_does_not_spoil_the_next_jobs_output() {
    let sandbox = sandbox();
    sandbox.write("in", "printf cut; exit 1\nprintf exact\n");
    sandbox.sh("gpu-pool --devices cpu:0 < in").exits(1).prints("cut\nexact");
}

#[test]
fn only_the_last_attempt_is_printed() {
    let sandbox = sandbox();
    sandbox.write("in", "echo >> tries; wc -l < tries; test $(wc -l < tries) = 3\n");
    sandbox.sh("gpu-pool --devices cpu:0-1 --retries 5 < in").ok().prints("3\n").says("trying again");
    sandbox
        .sh("rm tries; gpu-pool --devices cpu:0 --retries 1 < in")
        .exits(1)
        .prints("2\n")
        .says("1 of 1 jobs failed");
}

#[test]
fn fail_fast_stops_running_jobs_and_starts_no_more() {
    let sandbox = sandbox();
    sandbox.write("in", "echo begun; touch up; sleep 1000\nawait up; await fed; exit 1\ntouch late\n");
    sandbox
        .sh("feed < in | gpu-pool --devices cpu:0-1 --fail-fast")
        .exits(1)
        .prints("begun\n")
        .says("1 of 3 jobs failed, 1 were stopped and 1 never started");
    assert!(!sandbox.path("late").exists());
}
