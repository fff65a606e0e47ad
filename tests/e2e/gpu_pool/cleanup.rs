//! Nothing of a job outlives its lease.

use crate::support::Sandbox;

/// `./family` starts a child, an orphan in another session and a child that ignores TERM, and touches `up`.
/// `./survivors` prints how many of them are alive.
fn sandbox() -> Sandbox {
    let sandbox = super::sandbox();
    sandbox.script("member", "echo $$ >> pids; touch $1; exec sleep 100");
    sandbox.script(
        "family",
        "./member a & setsid -f ./member b; (trap '' TERM; exec ./member c) &
        await a; await b; await c; touch up",
    );
    sandbox.script("survivors", "for pid in $(< pids); do ls -d /proc/$pid 2> /dev/null; done | wc -l");
    sandbox
}

const POOL: &str = "gpu-pool --devices cpu:0 --grace 0.2";

#[test]
fn after_the_jobs_own_exit() {
    sandbox().sh(&format!("printf './family\\n./survivors\\n' | {POOL}")).ok().prints("0\n");
    sandbox().sh(&format!("{POOL} --lease -- ./family && ./survivors")).ok().prints("0\n");
}

#[test]
fn after_a_timeout_which_sends_term_first() {
    let sandbox = sandbox();
    sandbox.script("job", "trap 'touch warned; exit' TERM; ./family; sleep 100 & wait");
    // A round counts only if the family was up before the timeout, so a slow machine tries a longer one.
    let line = "for limit in 1 5 25; do rm -f a b c up warned
            echo ./job | gpu-pool --devices cpu:0 --grace $limit --timeout $limit; status=$?
            test -e up -a -e warned && ./survivors && exit $status
        done";
    sandbox.sh(line).exits(1).prints("0\n").says("line 1: timed out after");
}

#[test]
fn after_a_signal_of_which_the_pool_then_dies() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        for mode in ["", "--lease -- sh"] {
            let sandbox = sandbox();
            sandbox.write("in", "echo begun; ./family; exec sleep 100\necho late\n");
            let line =
                format!("{POOL} {mode} < in & await up; kill -{signal} $!; wait $!; echo $?; ./survivors");
            sandbox.sh(&line).prints(&format!("begun\n{status}\n0\n"));
        }
    }
}

#[test]
fn a_killed_pool_keeps_the_device_until_its_job_is_gone() {
    for mode in ["--grace 100", "--lease -- sh"] {
        let sandbox = sandbox();
        sandbox.write("in", "trap '' TERM; touch up; await release; touch over\n");
        let line = format!(
            "gpu-pool --devices cpu:0 {mode} < in & await up; kill -KILL $!; wait $!
            is-free cpu:0 || echo held
            gpu-pool --devices cpu:0 --lease -- ls over & touch release; wait $!"
        );
        sandbox.sh(&line).ok().prints("held\nover\n");
    }
}

#[test]
fn a_killed_pools_job_is_stopped() {
    let line = format!(
        "{POOL} <<< './family; sleep 100' & await up; kill -KILL $!; wait $!; {POOL} --lease -- ./survivors"
    );
    sandbox().sh(&line).ok().prints("0\n");
}

#[test]
fn a_job_whose_supervisor_is_killed_fails_and_is_gone() {
    let sandbox = sandbox();
    sandbox.write("in", "./family; kill -KILL $PPID; sleep 100\n./survivors\n");
    sandbox
        .sh(&format!("{POOL} < in"))
        .exits(1)
        .prints("0\n")
        .says("the process that supervised it was killed");
}
