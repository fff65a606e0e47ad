//! scripts/algo-cache-test, with sound and broken subjects.

use crate::gemm_subject::sandbox;
use crate::support::{Run, Sandbox};

/// A letter for each step: `o`k, `F`ailed or `s`kipped.
fn verdicts(run: &Run) -> String {
    assert!(run.stdout.starts_with("1..6\n"), "{}", run.stdout);
    let letter = |line: &str| match (line.starts_with("ok "), line.contains("# SKIP")) {
        (true, false) => 'o',
        (true, true) => 's',
        (false, _) => 'F',
    };
    run.stdout.lines().skip(1).filter(|line| !line.starts_with('#')).map(letter).collect()
}

/// Runs the flow on a script, which has the cache's paths in `$load` and `$save`.
fn test_script(sandbox: &Sandbox, options: &str, body: &str) -> Run {
    sandbox.script("subject", &format!("load=$TE_HIPBLASLT_ALGO_LOAD save=$TE_HIPBLASLT_ALGO_SAVE\n{body}"));
    sandbox.sh(&format!("algo-cache-test {options} -- ./subject"))
}

#[test]
fn sound_subjects_pass() {
    let Some(sandbox) = sandbox() else { return };
    let cases = [
        ("", "oooooo"),
        ("-- gemm-subject -m 8 -n 8 -k 512", "oooooo"),
        ("-- gemm-subject --workspace 1", "oooooo"),
        ("-- gemm-subject --workspace 18446744073709551615", "oooooo"),
        ("-- gemm-subject --workspace 0", "oosooo"),
        ("--no-index-repair -- gemm-subject --no-index-repair", "ooosoo"),
    ];
    for (arguments, expected) in cases {
        let run = sandbox.sh(&format!("mkdir -p 'a b' && TMPDIR='a b' algo-cache-test {arguments}")).ok();
        assert_eq!(verdicts(&run), expected, "{arguments}");
    }
    sandbox.sh("ls -A 'a b'").prints("");

    let with_newest_header = "[[ -e $load ]] && algo-cache-edit migrate --to H1 -f $load -o old
        TE_HIPBLASLT_ALGO_LOAD=${load:+old} gemm-subject && algo-cache-edit migrate --to H4 -f $save -i";
    assert_eq!(verdicts(&test_script(&sandbox, "-v", with_newest_header).ok().shows("fp4_alpha")), "oooooo");
}

#[test]
fn each_step_catches_its_own_fault() {
    let Some(sandbox) = sandbox() else { return };
    let cases = [
        ("Fsssss", "saved no cache", "TE_HIPBLASLT_ALGO_SAVE= gemm-subject"),
        ("Fsssss", "expected 1 row, found 2", "gemm-subject && gemm-subject -m 16"),
        ("Fsssss", "expected 1 row, found 0", "gemm-subject && sed -i 2d $save"),
        ("Fsssss", "no column \"aidx\"", "gemm-subject && sed -i 's/,[^,]*$//' $save"),
        ("oFoooo", "found:", "gemm-subject && sed -i /,99932,/d $save"),
        ("ooFooo", "found:", "gemm-subject && if grep -qs ,33554431, \"$load\"; then cp $load $save; fi"),
        ("ooFooo", "found:", "gemm-subject && algo-cache-edit set ws_min=0 -f $save -i"),
        ("oooFoo", "found:", "gemm-subject --no-index-repair"),
        ("ooooFs", "gave the same algo_id", "TE_HIPBLASLT_ALGO_SELECTION= gemm-subject"),
        ("oooooF", "found:", "rm -f $save; gemm-subject"),
    ];
    for (expected, reason, body) in cases {
        assert_eq!(verdicts(&test_script(&sandbox, "", body).exits(1).shows(reason)), expected, "{body}");
    }
}

#[test]
fn a_failing_status_fails_even_with_the_right_cache() {
    let Some(sandbox) = sandbox() else { return };
    let run = test_script(&sandbox, "", "gemm-subject; printf 'ok 7\\nno newline'; exit 3").exits(1);
    assert_eq!(verdicts(&run.shows("exited with status 3").shows("# subject: no newline\nok 2")), "Fsssss");
    let run = test_script(&sandbox, "", "gemm-subject; [[ -e ran ]] && exit 77; touch ran").exits(1);
    assert_eq!(verdicts(&run), "oFFFFs");
}

#[test]
fn old_output_never_passes_for_new() {
    let Some(sandbox) = sandbox() else { return };
    for (idle_run, expected) in [(3, "ooFooo"), (4, "oooFoo"), (5, "ooooFs"), (6, "oooooF")] {
        sandbox.write("runs", "");
        let body = format!("echo >>runs; (($(wc -l <runs) == {idle_run})) || gemm-subject");
        assert_eq!(verdicts(&test_script(&sandbox, "", &body).exits(1).shows("saved no cache")), expected);
    }
}

#[test]
fn inherited_settings_do_not_reach_the_subject() {
    let Some(sandbox) = sandbox() else { return };
    sandbox.write("mine", "hours of tuning");
    let settings =
        "TE_HIPBLASLT_ALGO_SAVE=mine TE_HIPBLASLT_ALGO_SELECTION=3 TE_HIPBLASLT_TUNING_RUN_COUNT=2";
    sandbox.sh(&format!("{settings} algo-cache-test -- sh -c 'env >>seen; gemm-subject'")).ok();
    sandbox.sh("grep -E '^TE_HIPBLASLT_(TUNING|ALGO_SEL)' seen").prints("TE_HIPBLASLT_ALGO_SELECTION=1\n");
    assert_eq!(sandbox.read("mine"), "hours of tuning");
}

#[test]
fn a_subject_that_cannot_run_here_is_no_pass() {
    let sandbox = Sandbox::new();
    test_script(&sandbox, "", "exit 77")
        .refuses("nothing was tested")
        .prints("1..0 # SKIP the subject cannot run here\n");
    if sandbox.has("python3", "python3 --version") {
        // Without site packages there is no PyTorch, whatever is installed.
        let run = sandbox.sh("algo-cache-test -- python3 -IS \"$ROOT/examples/gemm-subject/te_gemm.py\"");
        run.refuses("nothing was tested")
            .prints("1..0 # SKIP the subject cannot run here: it needs the Python package torch\n");
    }
}

#[test]
fn a_hung_subject_is_stopped() {
    let sandbox = Sandbox::new();
    let run = sandbox.sh("algo-cache-test --timeout=0.1 -- sleep 600").exits(1);
    assert_eq!(verdicts(&run.shows("timed out after 0.1 s")), "Fsssss");

    let terminate = "algo-cache-test -- sh -c 'echo $$ >pid; exec sleep 600' &
        until [[ -s pid ]]; do sleep 0.01; done; kill $!; wait $!; echo $?
        $FIXTURES/wait-until $FIXTURES/has-ended $(cat pid)";
    sandbox.sh(terminate).ok().prints("143\n");
}

#[test]
fn mistakes_are_trouble_and_no_verdict() {
    let cases = [
        ("true", "a command goes after --"),
        ("--", "needs a subject"),
        ("--timeout", "needs a value"),
        ("--timeout 0 -- true", "above 0"),
        ("-- ./absent", "./absent is not a program"),
    ];
    for (arguments, message) in cases {
        Sandbox::new().sh(&format!("algo-cache-test {arguments}")).refuses(message).prints("");
    }
    Sandbox::new().sh("algo-cache-test -- true >/dev/full").refuses("cannot write standard output");
}

#[test]
fn it_works_installed() {
    let Some(sandbox) = sandbox() else { return };
    let install = "\"$ROOT/scripts/dev/install\" 'my prefix' \"$(dirname \"$(type -P algo-cache-edit)\")\" algo-cache-edit";
    sandbox.sh(&format!("{install} && mv 'my prefix' moved && ln -s moved/bin/algo-cache-test link")).ok();
    assert_eq!(verdicts(&sandbox.sh("PATH=/usr/bin:/bin ./link").ok()), "oooooo");
    sandbox.sh("test -x moved/share/gpupipe/te_gemm.py").ok();
}
