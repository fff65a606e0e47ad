//! perf-diff's verdicts.

use crate::support::{Run, Sandbox};

/// Compares two CSV files that share `header`; `;` ends a row.
pub fn diff(options: &str, header: &str, old: &str, new: &str) -> Run {
    let file = |rows: &str| format!("{header}\n{}\n", rows.replace(';', "\n"));
    Sandbox::new()
        .write("old.csv", file(old))
        .write("new.csv", file(new))
        .sh(&format!("perf-diff {options} old.csv new.csv"))
}

pub fn times(old: &str, new: &str) -> Run {
    diff("--format jsonl", "case,time_ms", old, new)
}

/// Rows of `case` for each of the space-separated `values`.
pub fn samples(case: &str, values: &str) -> String {
    values.split(' ').map(|value| format!("{case},{value};")).collect()
}

#[test]
fn one_sample_a_side_is_exact() {
    assert_eq!(times("a,0.7", "a,0.77").ok().rows("verdict change_pct"), ["same 10"]);
    assert_eq!(times("a,100", "a,110.01").exits(1).rows("verdict change_pct"), ["regressed 10.01"]);
    assert_eq!(times("a,100", "a,89").ok().rows("verdict"), ["improved"]);
    assert_eq!(
        diff("--format jsonl --metric allocs", "case,allocs", "a,0;b,0", "a,0;b,1")
            .exits(1)
            .rows("case verdict change_pct"),
        ["b regressed -", "a same 0"]
    );
}

#[test]
fn what_is_missing_failed_or_empty_fails_and_what_is_new_passes() {
    let run = |old: &str, new: &str| diff("--format jsonl", "case,part,status,time_ms", old, new);
    for (new, verdict) in [
        ("", "missing"),
        ("a,,skipped,", "missing"),
        ("a,,,", "failed"),
        ("a,,ok,1;a,,crashed,", "failed"),
        ("a,,odd,1", "failed"),
    ] {
        assert_eq!(run("a,,ok,1", new).exits(1).rows("verdict"), [verdict], "{new}");
    }
    assert_eq!(run("a,x,,1;a,y,,1", "a,x,,1;a,,timeout,").exits(1).rows("verdict"), ["failed"; 2]);
    let repaired = run("a,,failed,;c,,,1;s,,skipped,", "a,,,1;b,,,1;c,,,1;s,,skipped,");
    assert_eq!(repaired.ok().rows("verdict"), ["new", "new", "same"]);
}

#[test]
fn bad_input_never_passes() {
    times("a,1", "a,-1").refuses("new.csv:2: column \"time_ms\": -1 is negative");
    times("a,1;b,inf", "a,1").refuses("old.csv:3:");
    times("a,1", "a,NaN").refuses("new.csv:2:");
    times("a,1", "a,1,5").refuses("new.csv:2:");
    times("", "").refuses("nothing to compare");
    diff("", "case,ms", "a,1", "a,1").refuses("old.csv:2: there is no column \"time_ms\"");
    diff("", "case\ttime_ms", "a\t1,234", "a\t1,234").refuses("could be 1.234 or 1234");
}

#[test]
fn a_test_perf_baseline_compares_with_our_records() {
    let sandbox = Sandbox::new();
    let stored = "MIOpenDriver conv --batchsize 8 --in_channels 3 --forw 0 -V 0 -i 10 -w 1 -t 1 -G 1";
    sandbox.write(
        "old.txt",
        format!("Driver,k_time,wall_time,solver_id,solver_name,fdb_key\r\n{stored},3.0,3.1,139,Fury,\r\n"),
    );
    let new = |solver: &str| {
        let rows = [("fwd", "9.0", "X"), ("bwd", "9.0", "Y"), ("wrw", "3.1", solver)];
        let rows: String = rows
            .map(|(part, time, solver)| format!("./bin/MIOpenDriver conv -n 8,{part},{time},{solver}\n"))
            .concat();
        sandbox.write("new.csv", format!("case,part,time_ms,solver_name\n{rows}"))
    };
    let run = new("Fury<2-3>").sh("perf-diff --format jsonl old.txt new.csv").ok();
    assert_eq!(run.rows("part verdict solver_changed"), ["fwd new -", "bwd new -", "wrw same -"]);
    new("Gemm").sh("perf-diff old.txt new.csv").ok().shows("solver changed from Fury to Gemm");
}

#[test]
fn a_regression_needs_size_and_evidence() {
    let verdict =
        |old: &str, new: &str| times(&samples("a", old), &samples("a", new)).rows("verdict").concat();
    let steady = "1.00 1.01 0.99 1.00 1.02 0.98";
    assert_eq!(verdict(steady, "1.20 1.21 1.19 1.22 1.20 1.18"), "regressed");
    assert_eq!(verdict(steady, "1.05 1.06 1.04 1.05 1.07 1.03"), "same");
    assert_eq!(verdict("1 1.5 0.7", "1.2 0.8 1.7"), "undecided");
    // One slow run of six may be the first of a slow tail.
    assert_eq!(verdict(steady, "1.00 1.01 0.99 9.00 1.02 0.98"), "undecided");
    assert_eq!(verdict("1.00 1.01 0.99 9.00 1.02 0.98", "1.20 1.21 1.19 1.22 1.20 1.18"), "regressed");
    assert_eq!(verdict(steady, "1.5"), "regressed");
    assert_eq!(verdict("1", "1.50 1.51 1.49 1.52 1.50"), "regressed");
    assert_eq!(verdict("2 2 2", "3 3 3"), "regressed");
    assert_eq!(verdict("2 2 2", "2 2 2"), "same");
}

#[test]
fn a_case_that_looks_worse_and_is_undecided_keeps_the_gate_from_passing() {
    let noisy = |values: &str| samples("a b,x", values) + &samples("a b,y", values) + "c,,1";
    let run = |options: &str| diff(options, "case,part,time_ms", &noisy("1 1.5 0.7"), &noisy("1.2 0.8 1.7"));
    run("--undecided").ok().prints("a b\n");
    run("").refuses("more samples a side are needed").shows("CANNOT TELL: 2 undecided");
    for format in ["markdown", "html", "junit", "test-perf"] {
        run(&format!("--format {format}")).refuses("looks worse").shows("CANNOT TELL").shows("more samples");
    }
    assert_eq!(run("--format jsonl").refuses("looks worse").rows("cannot_tell"), ["true", "true", "-"]);
    run("--pass-on-undecided").ok().shows("PASSED: 2 undecided");
    run("--waive 'a b'").ok();
    run("--fail-on-undecided").exits(1);
}

#[test]
fn a_pass_says_how_large_a_slowdown_could_hide() {
    let (old, new) = (samples("a", "1 1.1 0.9"), samples("a", "1.1 0.9 1"));
    diff("", "case,time_ms", &old, &new).ok().shows("a slowdown of up to 25.6 % could still hide");
    diff("--metric qps", "case,qps", &old, &new).ok().shows("a slowdown of up to 20.4 % could still hide");
    diff("", "case,time_ms", "a,1", "a,1").ok().shows("a slowdown of any size could still hide");
}

#[test]
fn a_proven_change_within_the_tolerance_is_listed_in_every_report() {
    let steady: String = (0..30).map(|case| samples(&format!("c{case}"), "1.000 1.001 1.002")).collect();
    let old = samples("up", "1.000 1.001 1.002") + &samples("down", "1.000 1.001 1.002") + &steady;
    let new = samples("up", "1.070 1.071 1.072") + &samples("down", "0.950 0.951 0.952") + &steady;
    let run = |format: &str| diff(&format!("--format {format}"), "case,time_ms", &old, &new).ok();
    for format in ["table", "markdown", "html", "junit"] {
        run(format).shows("PASSED: 1 worse, 1 better, 30 same").shows("+6.99%").shows("-5.00%");
    }
    run("markdown").shows("<summary>30 unchanged");
    assert_eq!(run("jsonl").rows("case proven_change")[..2], ["up worse", "down better"]);
}

#[test]
fn direction_tolerances_and_waivers() {
    let rates = |options: &str| {
        diff(
            &format!("--format jsonl --metric gflops {options}"),
            "case,gflops",
            "up,10;down,10",
            "up,20;down,8",
        )
    };
    assert_eq!(rates("").exits(1).rows("case verdict"), ["down regressed", "up improved"]);
    assert_eq!(rates("--better lower").exits(1).rows("case verdict"), ["up regressed", "down improved"]);
    rates("--tolerance-for 'do*=25'").ok();
    assert_eq!(rates("--waive down").ok().rows("verdict waived")[0], "regressed true");
    rates("--waive dow").exits(1).says("matches no case");
    rates("--tolerance 90 --tolerance-for dow=5").refuses("matches no case");
}

#[test]
fn different_devices_are_a_warning() {
    diff("", "case,time_ms,device", "a,1,cuda:0", "a,1,cuda:1").ok().says("different devices");
    assert_eq!(diff("", "case,time_ms,device", "a,1,cuda:0", "a,1,cuda:0").ok().stderr, "");
}

#[test]
fn sides_may_be_folders() {
    let sandbox = Sandbox::new();
    sandbox.write("old/1.csv", "case,time_ms\na,1\n").write("old/sub/2.jsonl", r#"{"case":"b","time_ms":1}"#);
    sandbox.write("new/all.csv", "case,time_ms\na,1\nb,2\n").write("new/report.html", "<p>");
    assert_eq!(
        sandbox.sh("perf-diff --format jsonl old new").exits(1).rows("case verdict"),
        ["b regressed", "a same"]
    );
}

#[test]
fn results_stored_in_format_1_still_open() {
    let sandbox = Sandbox::new();
    for name in ["results.csv", "results.jsonl"] {
        sandbox
            .sh(&format!("csv-merge --to jsonl $FIXTURES/v1/{name} | diff - $FIXTURES/v1/results.jsonl"))
            .ok();
    }
}

#[test]
fn a_zero_among_the_samples_does_not_widen_the_tolerance() {
    diff("--metric gflops --tolerance 60", "case,gflops", "a,9;a,9", "a,0;a,0").exits(1);
    let side = |value: &str| format!("a,0;{}", samples("a", value).repeat(400));
    for metric in ["time_ms", "allocs"] {
        let options = format!("--format jsonl --metric {metric}");
        let run = |new: &str| diff(&options, &format!("case,{metric}"), &side("1"), &side(new));
        assert_eq!(run("1.15").rows("verdict"), ["regressed"]);
        assert_eq!(run("1.09").rows("verdict"), ["same"]);
    }
}

#[test]
fn no_baseline_in_a_folder_is_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.write("old/a.csv", "case,time_ms\na,1\n").write("store/b.csv", "case,time_ms\nb,1\n");
    sandbox.write("new", "case,time_ms\na,1\nb,2\n").write("old/run.log.gz", "x");
    let run = sandbox.sh("ln -s ../store old/; ln -s . old/self; perf-diff --format jsonl old new");
    assert_eq!(run.exits(1).rows("case verdict old_samples"), ["b regressed 1", "a same 1"]);
    sandbox.sh("gzip store/b.csv && perf-diff old new").exits(1).shows("1 regressed, 1 same");
}

#[test]
fn a_baseline_that_measured_nothing_passes_nothing_but_one_repair() {
    let run = |old: &str, new: &str| diff("--format jsonl", "case,part,status,time_ms", old, new);
    let both = "a,,,1;b,,,1";
    run("a,,crashed,;b,,timeout,", both).refuses("old.csv: there is no ok time_ms").says("a: crashed");
    for old in ["a,,,;b,,,", "a,,skipped,;b,,skipped,", "other,,failed,"] {
        run(old, both).refuses("nothing to compare").prints("");
    }
    run("a,,crashed,", "a,,skipped,;b,,,1").refuses("nothing to compare");
    diff("--waive b", "case,status,time_ms", "a,crashed,", "a,,1;b,failed,").refuses("nothing to compare");
    let (dead, half) = ("a,,failed,;b,,failed,", "a,,,1;b,,failed,");
    run(dead, half).exits(1);
    diff("--waive b", "case,part,status,time_ms", dead, half).refuses("nothing to compare");
    run("x/iterations:5,,failed,", "x/iterations:9,,,1").refuses("nothing to compare");
    run("a,x,failed,;a,y,failed,", "a,x,,1;a,y,,1").refuses("nothing to compare");
    run("a,,failed,;b,,failed,;c,,,1", "a,,,1;b,,,1;c,,,1").ok();
}

#[test]
fn a_stale_twin_is_refused_behind_a_bad_cell_or_another_metric() {
    let sandbox = Sandbox::new();
    sandbox.write("d/r.csv.jsonl", r#"{"case":"a","time_ms":1,"gflops":100}"#);
    sandbox.write("d/r.csv", "case,time_ms\na,n/a\n").sh("perf-diff d d").refuses("r.csv:2");
    sandbox.write("d/r.csv", "case,time_ms,gflops\na,1,50\n");
    sandbox.sh("perf-diff --metric gflops d d").refuses("are not from the same run");
}

#[test]
fn a_twin_may_hold_the_median_of_the_undisturbed_samples() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "case,time_ms,disturbed\na,1,\na,1.01,\na,9,busy\n");
    sandbox.sh("mkdir d; csv-merge --to jsonl -o d/m.jsonl in.csv; csv-merge --to miopen -o d/m in.csv").ok();
    sandbox.sh("perf-diff d d").ok();
}

#[test]
fn a_report_replaces_no_result_that_was_passed_over() {
    let sandbox = Sandbox::new();
    for name in ["gate/new.jsonl", "gate/old.jsonl", "gate/samples.jsonl", "d/r.csv", "d/r.csv.jsonl"] {
        sandbox.write(name, r#"{"case":"a","time_ms":1}"#);
    }
    sandbox.sh("perf-diff -o gate/samples.jsonl d gate").refuses("would overwrite");
    sandbox.sh("perf-diff -o d/r.csv gate d").refuses("would overwrite");
}

#[test]
fn a_file_and_its_twin_in_a_folder_must_agree() {
    let sandbox = Sandbox::new();
    let records =
        |times: &str| format!("printf '{{\"case\":\"MIOpenDriver conv -F 1\",\"time_ms\":%s}}\\n' {times}");
    let store =
        format!("mkdir old; {} >old/m.jsonl; csv-merge --to miopen -o old/m old/m.jsonl", records("1 1.01"));
    sandbox.sh(&format!("{store}; gzip -k old/m.jsonl; cp /bin/true old/x; cp old/m.jsonl old/x.jsonl")).ok();
    sandbox.sh("perf-diff old old").ok();
    for replace in ["csv-merge --to miopen >new/m", "gzip >new/m.jsonl.gz"] {
        let line = format!("rm -rf new; cp -r old new; {} | {replace}; perf-diff old new", records("3"));
        sandbox.sh(&line).refuses("are not from the same run");
    }
}
