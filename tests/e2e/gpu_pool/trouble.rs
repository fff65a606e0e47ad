//! Trouble with the machine is exit 2 and never a job's result, and a closed pipe hides nothing.

use super::sandbox;

const POOL: &str = "gpu-pool --devices cpu:0";

#[test]
fn what_the_pool_cannot_do_is_exit_2() {
    let sandbox = sandbox();
    for (line, message) in [
        ("echo echo x | gpu-pool > /dev/full", "No space left"),
        ("echo 'echo x; exit 1' | gpu-pool > /dev/full", "No space left"),
        ("echo x | gpu-pool -- no-such-program", "no such program"),
        ("touch file; GPU_POOL_LOCK_DIR=file/locks gpu-pool", "cannot use the lock folder"),
        ("gpu-pool --journal absent/j", "cannot open the journal absent/j"),
        ("gpu-pool < /dev/zero", "<stdin>:1: the line is longer than the limit of 1 MiB"),
        ("gpu-pool --devices tpu:0", "expected auto"),
        ("gpu-pool --timeout 0", "above 0"),
    ] {
        sandbox.sh(&format!("export GPU_POOL_DEVICES=cpu:0; {line}")).refuses(message);
    }
}

#[test]
fn output_that_cannot_be_kept_is_named_and_its_job_is_not_journalled() {
    for (job, lost, printed) in [
        ("seq 100000; echo note >&2", "stdout", ""),
        ("seq 100000 >&2; echo result", "stderr", "result\n"),
        ("seq 100000 >&2; echo result; exit 1", "stderr", "result\n"),
    ] {
        let sandbox = sandbox();
        sandbox.write("in", format!("echo >> runs; {job}\n"));
        sandbox
            .sh(&format!("TMPDIR=absent {POOL} --journal j < in"))
            .refuses(&format!("line 1: lost the job's {lost}: "))
            .prints(printed)
            .says("absent (TMPDIR names another folder)");
        sandbox.sh(&format!("{POOL} --journal j < in 2>&1")).shows("\n100000\n");
        // The journal has the job by now, and its output is as hard to keep when it comes from there.
        sandbox.sh(&format!("TMPDIR=absent {POOL} --journal j < in")).refuses("line 1: lost the job's");
        assert_eq!(sandbox.read("runs").len(), 2);
    }
}

#[test]
fn a_result_that_cannot_wait_on_disk_for_its_turn_is_still_printed() {
    let sandbox = sandbox();
    sandbox.write("in", "exec sleep 1000\necho result; echo note >&2\n");
    sandbox
        .sh("TMPDIR=absent gpu-pool --devices cpu:0-1 --keep-order < in")
        .refuses("TMPDIR names another")
        .prints("result\n")
        .says("note\n");
}

#[test]
fn a_full_stderr_is_exit_2_and_neither_that_nor_a_closed_one_costs_a_result() {
    let sandbox = sandbox();
    sandbox.write("in", "await closed; echo note >&2; echo a\necho b\n");
    sandbox.sh(&format!("{POOL} < in 2> >(exec <&-; touch closed)")).ok().prints("a\nb\n");
    // With stderr full there can be no message.
    sandbox.sh(&format!("{POOL} < in 2> /dev/full; echo $?")).prints("a\nb\n2\n");
}

#[test]
fn a_job_that_cannot_be_started_is_exit_2_and_the_others_run() {
    sandbox()
        .sh(&format!("printf 'echo a\\0b\\necho c\\n' | {POOL}"))
        .refuses("line 1: cannot run /bin/sh")
        .prints("c\n")
        .says("1 of the jobs could not be started");
}

#[test]
fn running_out_of_files_fails_no_job() {
    let sandbox = sandbox();
    sandbox.sh(&format!("ulimit -n 20; {POOL} <<< true")).refuses("the limit on open files");
    // The jobs never end, so each lane that gets one keeps its files.
    let line = format!("ulimit -n 64; {POOL} --slots 64 < <(yes exec sleep 1000)");
    sandbox.sh(&line).refuses("Too many open files").says("gpu-pool: 0 of ");
}

#[test]
fn running_out_of_processes_at_any_point_fails_no_job() {
    let sandbox = sandbox();
    // The limit does not bind root, and it counts all of a user's processes. So the pool gets a user of its own.
    let user = 1_000_000 + std::process::id();
    let as_user = format!("setpriv --reuid {user} --regid {user} --clear-groups");
    if !sandbox.has("root and setpriv", &format!("{as_user} true")) {
        return;
    }
    let line = format!(
        "chmod 777 .; cp \"$(type -P gpu-pool)\" .; echo true > in
        for limit in {{1..12}} 99; do {as_user} prlimit --nproc=$limit ./{POOL} < in; echo $?; done | sort -u"
    );
    sandbox.sh(&line).ok().prints("0\n2\n").says("cannot start a thread");

    // Which step meets a limit depends on the order of the pool's threads. So the first job sets the limit, for
    // the process that starts the second.
    sandbox.write("in", "prlimit --pid $PPID --nproc=1\ntrue\n");
    sandbox.sh(&format!("{as_user} ./{POOL} < in")).refuses("cannot run /bin/sh").says("0 of 2 jobs failed");
}

/// Runs the pool on the file `in` with a reader that leaves at once, and then makes the file `closed`.
fn into_closed_pipe(options: &str) -> String {
    format!("gpu-pool {options} < in | {{ exec <&-; touch closed; }}")
}

#[test]
fn a_closed_pipe_keeps_a_failure_and_without_one_is_no_pass() {
    let sandbox = sandbox();
    let line = into_closed_pipe("--devices cpu:0");
    sandbox.write("in", "exit 3\nawait closed; echo x\n");
    sandbox.sh(&line).exits(1).says("line 1: exit status 3");
    sandbox.write("in", "await closed; echo x\nexec sleep 1000\n");
    sandbox.sh(&format!("rm closed; {line}")).refuses("the output was closed");
    sandbox.sh(&format!("{POOL} < <(yes echo x) | head -n 1")).refuses("the output was closed").prints("x\n");
}

#[test]
fn a_closed_pipe_does_not_hide_trouble() {
    let sandbox = sandbox();
    sandbox.write("in", "await closed; seq 100000 >&2; echo x; exit 1\n");
    let line = format!("TMPDIR=absent {}", into_closed_pipe("--devices cpu:0"));
    sandbox.sh(&line).refuses("lost the job's stderr");
}

#[test]
fn at_a_closed_pipe_the_jobs_are_gone_before_the_pool_and_are_not_journalled() {
    let sandbox = sandbox();
    sandbox.write(
        "in",
        "test -e up && exec echo second; trap '' TERM; echo $$ > pid; touch up; exec sleep 1000
        await up; await closed; echo first\n",
    );
    let options = "--devices cpu:0-1 --grace 0.2 --journal j";
    let line = format!("{}; test ! -e /proc/$(< pid)", into_closed_pipe(options));
    sandbox.sh(&line).ok();
    sandbox.sh(&format!("gpu-pool {options} --keep-order < in")).ok().prints("second\nfirst\n");
}
