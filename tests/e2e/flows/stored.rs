//! Run folders as each release stores them.

use super::{AKG_CASES, MIOPEN_PERF, ON_CPU, PERF_GATE, ROCPRIM_TUNE, sandbox};
use crate::support::Sandbox;

/// Holds the run of perf-gate and of miopen-perf that tests/fixtures/runs has in the folder `format`.
fn with_stored_run(format: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.sh(&format!("cp -r $FIXTURES/runs/{format}/. out")).ok();
    sandbox
}

#[test]
fn stored_runs_resume_until_a_rebuild() {
    for format in ["checksum", "fingerprint-1", "fingerprint-2"] {
        for flow in [PERF_GATE, MIOPEN_PERF] {
            let resume = format!("{ON_CPU} {} --resume", flow.command);
            let sandbox = with_stored_run(format);
            sandbox.sh(&format!("{resume} && {resume}")).ok();
            assert!(!sandbox.path("runs").exists() && sandbox.read(flow.result).contains("time_ms"));
            for file in ["new/lib/libMIOpen.so.1", "new/plugin.so"] {
                let rebuild = format!("echo >>{file}; touch -d tomorrow {file}");
                with_stored_run(format)
                    .sh(&format!("{rebuild}; {resume}"))
                    .refuses("the builds have changed");
            }
        }
    }
}

#[test]
fn a_fingerprint_vouches_for_journals_that_are_older_than_the_same_programs() {
    for flow in [PERF_GATE, MIOPEN_PERF] {
        let sandbox = with_stored_run("fingerprint-1");
        let age = "touch -d '1 hour ago' out/m.journal out/journals/after-0; touch new/bin/MIOpenDriver";
        sandbox.sh(&format!("{age}; {ON_CPU} {} --resume", flow.command)).ok();
        assert!(!sandbox.path("runs").exists());
    }
}

#[test]
fn a_newer_or_damaged_fingerprint_is_refused() {
    for (edit, message) in
        [("s/\"version\":1/\"version\":3/", "has version 3"), ("s/builds.*//", "is damaged")]
    {
        let line = format!("sed -i '{edit}' out/m.fingerprint; {ON_CPU} {} --resume", MIOPEN_PERF.command);
        with_stored_run("fingerprint-1").sh(&line).refuses("m.fingerprint").says(message);
    }
}

/// The journals of these two flows name absolute paths, so the test takes a run back to what 0.1.0 stored.
#[test]
fn runs_of_akg_cases_and_rocprim_tune_resume_without_a_fingerprint() {
    let sandbox = sandbox();
    let (akg, rocprim) = (AKG_CASES.command, ROCPRIM_TUNE.command);
    sandbox.sh(&format!("{ON_CPU} {akg} && {rocprim}")).ok();
    let runs = sandbox.read("runs");
    let take_back =
        "rm -f .state/*/*/*/*.fingerprint out/*.{fingerprint,lock}; cksum <add.info >.state/*/*/*/contents";
    sandbox
        .sh(&format!("{take_back}; {ON_CPU} {akg} --resume && {rocprim} --resume"))
        .ok()
        .says("has no fingerprint");
    assert_eq!(sandbox.read("runs"), runs);
    sandbox
        .sh(&format!("{take_back}; echo >>add.info; {ON_CPU} {akg} --resume"))
        .refuses("the cases have changed");
}
